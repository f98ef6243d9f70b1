import { ByteWriter } from './bytes.ts';
import type { FunctionBody } from './function-builder.ts';
import type { Routine } from './routine.ts';

const HEADER = Uint8Array.of(0x00, 0x61, 0x73, 0x6d, 1, 0, 0, 0);
const SECTION = { custom: 0, types: 1, imports: 2, functions: 3, exports: 7, code: 10 } as const;
const [FUNCTION_TYPE, FUNCTION_REFERENCE, FUNCTION_NAMES] = [0x60, 0x70, 1];
const [FUNCTION, TABLE, MEMORY] = [0, 1, 2];
const [WITHOUT_MAXIMUM, SHARED_WITH_MAXIMUM] = [0, 3];
const MAX_PAGES = 65_536;

/** Links routines, exported under their names, into a module that imports a shared memory as `env.memory`. */
export function encodeModule(exported: readonly Routine[]): Uint8Array<ArrayBuffer> {
  const bodies = new Map<Routine, FunctionBody>();
  const imports = new Set<Routine>();
  const reach = (routine: Routine): void => {
    if (!routine.body) imports.add(routine);
    else if (!bodies.has(routine)) {
      const body = routine.body();
      bodies.set(routine, body);
      for (const { callee } of body.calls) reach(callee);
    }
  };
  exported.forEach(reach);
  const routines = [...imports, ...bodies.keys()];

  let capacity = 256 + 64 * routines.length;
  for (const { bytes } of bodies.values()) capacity += bytes.length;
  const module = new ByteWriter(capacity);
  const out = new ByteWriter(capacity);
  const section = (id: number, write: () => void): void => {
    out.length = 0;
    write();
    module.byte(id);
    module.sized(out.view());
  };
  module.bytes(HEADER);
  // Each routine has a type of its own, at its own index.
  section(SECTION.types, () =>
    out.list(routines, ({ parameters, results }) => {
      out.byte(FUNCTION_TYPE);
      out.list(parameters, (type) => out.byte(type.typeCode));
      out.list(results, (type) => out.byte(type.typeCode));
    }),
  );
  const imported = [...imports].map(({ name }, index) => ({ name, fields: [FUNCTION, index] }));
  imported.push({ name: 'memory', fields: [MEMORY, SHARED_WITH_MAXIMUM, 1, MAX_PAGES] });
  if ([...bodies.values()].some(({ usesTable }) => usesTable)) {
    imported.push({ name: 'table', fields: [TABLE, FUNCTION_REFERENCE, WITHOUT_MAXIMUM, 0] });
  }
  section(SECTION.imports, () =>
    out.list(imported, ({ name, fields }) => {
      out.name('env');
      out.name(name);
      for (const field of fields) out.unsigned(field);
    }),
  );
  section(SECTION.functions, () => out.list([...bodies], (_, index) => out.unsigned(imports.size + index)));
  section(SECTION.exports, () =>
    out.list(exported, (routine) => {
      out.name(routine.name);
      out.byte(FUNCTION);
      out.unsigned(routines.indexOf(routine));
    }),
  );
  section(SECTION.code, () => out.list([...bodies.values()], (body) => writeLinked(out, body, routines)));
  // Profilers and traps show these names.
  section(SECTION.custom, () => {
    const names = new ByteWriter();
    names.list(routines, ({ name }, index) => {
      names.unsigned(index);
      names.name(name);
    });
    out.name('name');
    out.byte(FUNCTION_NAMES);
    out.sized(names.view());
  });
  return module.view() as Uint8Array<ArrayBuffer>;
}

/** Copies a body, and fills the two bytes that each call left for its callee's index. */
function writeLinked(out: ByteWriter, body: FunctionBody, routines: readonly Routine[]): void {
  out.sized(body.bytes);
  const written = out.view();
  const start = written.length - body.bytes.length;
  for (const { position, callee } of body.calls) {
    const index = routines.indexOf(callee);
    written[start + position] = (index & 0x7f) | 0x80;
    written[start + position + 1] = index >> 7;
  }
}
