import { encodeModule } from '../../wasm/module.ts';
import type { Operand } from '../../wasm/operand.ts';
import { importedRoutine, type Routine, routine, tableRoutine } from '../../wasm/routine.ts';
import { I32 } from '../../wasm/scalars.ts';

// What kernels ask of JavaScript. V8 compiles a wrapper for each function that a module imports, which takes longer than
// all the rest of a small module. So one module imports these, and kernels call them through a table.

/** `(region, cursor, bytes)`: afterwards the cursor has room for that many. */
export const refill = tableRoutine('refill', 0, [I32, I32, I32], []);
/** `(errorId)`: throws, and so ends the kernel. */
export const raise = tableRoutine('raise', 1, [I32], []);
/** `(hostCallId)`: gives 0, or the id of an error. */
export const callHost = tableRoutine('callHost', 2, [I32], [I32]);
/** Throws if the query has been cancelled. */
export const checkInterrupt = tableRoutine('checkInterrupt', 3, [], []);
/** `(a, aEnd, b, bEnd)`: orders two collated values whose rough keys are equal. */
export const compareByLocale = tableRoutine('compareByLocale', 4, [I32, I32, I32, I32], [I32]);

/** In the order of their places. */
const SERVICES: readonly Routine[] = [refill, raise, callHost, checkInterrupt, compareByLocale];

export type HostServices = Readonly<
  Record<'refill' | 'raise' | 'callHost' | 'checkInterrupt' | 'compareByLocale', (...args: number[]) => unknown>
>;

let forwarder: WebAssembly.Module | undefined;

/** Gives a maker of tables. Each instance needs its own, since a table keeps alive all that have imported it. */
export function serviceTables(services: HostServices, memory: WebAssembly.Memory): () => WebAssembly.Table {
  forwarder ??= new WebAssembly.Module(encodeModule(SERVICES.map(forwarding)));
  const { exports } = new WebAssembly.Instance(forwarder, { env: { ...services, memory } });
  return () => {
    const table = new WebAssembly.Table({ element: 'anyfunc', initial: SERVICES.length });
    for (const [place, { name }] of SERVICES.entries()) table.set(place, exports[name]);
    return table;
  };
}

function forwarding({ name, parameters, results }: Routine): Routine {
  const imported = importedRoutine<readonly Operand[], readonly Operand[]>(name, parameters, results);
  return routine(name, parameters, results, (f, ...args) => f.return(...f.call(imported, ...args)));
}
