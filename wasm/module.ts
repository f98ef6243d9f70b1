import { ByteWriter } from './bytes.ts';
import { type FunctionBody, LINKED_CALL, PLAIN_CALL } from './function-builder.ts';
import type { Routine } from './routine.ts';

const HEADER = Uint8Array.of(0x00, 0x61, 0x73, 0x6d, 1, 0, 0, 0);
const SECTION = { custom: 0, types: 1, imports: 2, functions: 3, exports: 7, code: 10 } as const;
const [FUNCTION_TYPE, FUNCTION_REFERENCE, FUNCTION_NAMES] = [0x60, 0x70, 1];
const [FUNCTION, TABLE, MEMORY] = [0, 1, 2];
const [WITHOUT_MAXIMUM, SHARED_WITH_MAXIMUM] = [0, 3];
const MAX_PAGES = 65_536;

/**
 * A module has a custom section of this name for each place in its table: the routine's name, a space, and for a shared
 * routine its whole module. So a thread needs nothing else to run it.
 */
export const LINK_SECTION = 'link';

const sharedModules = new WeakMap<Routine, Uint8Array>();

/** Links routines, exported under their names, into a module that imports a shared memory as `env.memory`. */
export function encodeModule(exported: readonly Routine[]): Uint8Array<ArrayBuffer> {
  const bodies = new Map<Routine, FunctionBody>();
  const imports = new Set<Routine>();
  const links = new Set<Routine>();
  const reach = (routine: Routine): void => {
    if (!routine.body) (routine.link ? links : imports).add(routine);
    else if (!bodies.has(routine)) {
      const body = routine.body();
      bodies.set(routine, body);
      for (const { callee } of body.calls) reach(callee);
    }
  };
  exported.forEach(reach);
  const functions = [...imports, ...bodies.keys()];
  const routines = [...functions, ...links];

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
  const imported = [
    ...Array.from(imports, ({ name }, index) => ({ name, fields: [FUNCTION, index] })),
    { name: 'memory', fields: [MEMORY, SHARED_WITH_MAXIMUM, 1, MAX_PAGES] },
    ...(links.size > 0 ? [{ name: 'table', fields: [TABLE, FUNCTION_REFERENCE, WITHOUT_MAXIMUM, 0] }] : []),
  ];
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
  section(SECTION.code, () =>
    out.list([...bodies.values()], (body) => writeBody(out, body, routines, functions.length)),
  );
  for (const { name, link } of links) {
    section(SECTION.custom, () => {
      out.name(LINK_SECTION);
      out.bytes(Buffer.from(`${name} `));
      if (typeof link === 'object') out.bytes(moduleOfShared(link));
    });
  }
  // Profilers and traps show these names.
  section(SECTION.custom, () => {
    const names = new ByteWriter();
    names.list(functions, ({ name }, index) => {
      names.unsigned(index);
      names.name(name);
    });
    out.name('name');
    out.byte(FUNCTION_NAMES);
    out.sized(names.view());
  });
  return module.view() as Uint8Array<ArrayBuffer>;
}

function moduleOfShared(routine: Routine): Uint8Array {
  const module = sharedModules.get(routine) ?? encodeModule([routine]);
  sharedModules.set(routine, module);
  return module;
}

/** Copies a body, and fills the blanks of its calls. The routines from `firstLink` on are in the table. */
function writeBody(out: ByteWriter, body: FunctionBody, routines: readonly Routine[], firstLink: number): void {
  out.sized(body.bytes);
  const written = out.view();
  const start = written.length - body.bytes.length;
  const fill = (position: number, value: number): void => {
    written[start + position] = (value & 0x7f) | 0x80;
    written[start + position + 1] = value >> 7;
  };
  for (const { position, callee } of body.calls) {
    const index = routines.indexOf(callee);
    fill(position + (callee.link ? LINKED_CALL : PLAIN_CALL).index, index);
    if (callee.link) fill(position + LINKED_CALL.place, index - firstLink);
  }
}
