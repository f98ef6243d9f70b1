import { encodeForwarders, Linker } from '../../wasm/linker.ts';
import { hostRoutine } from '../../wasm/routine.ts';
import { I32 } from '../../wasm/scalars.ts';

// What kernels ask of JavaScript.

/** `(region, cursor, bytes)`: afterwards the cursor has room for that many. */
export const refill = hostRoutine('refill', [I32, I32, I32], []);
/** `(errorId)`: throws, and so ends the kernel. */
export const raise = hostRoutine('raise', [I32], []);
/** `(hostCallId)`: gives 0, or the id of an error. */
export const callHost = hostRoutine('callHost', [I32], [I32]);
/** Throws if the query has been cancelled. */
export const checkInterrupt = hostRoutine('checkInterrupt', [], []);
/** `(a, aEnd, b, bEnd)`: orders two collated values whose rough keys are equal. */
export const compareByLocale = hostRoutine('compareByLocale', [I32, I32, I32, I32], [I32]);

export type HostServices = Readonly<
  Record<'refill' | 'raise' | 'callHost' | 'checkInterrupt' | 'compareByLocale', (...args: number[]) => unknown>
>;

let forwarders: WebAssembly.Module | undefined;

export function linkerFor(
  memory: WebAssembly.Memory,
  services: HostServices,
  imports: WebAssembly.ModuleImports,
): Linker {
  forwarders ??= new WebAssembly.Module(encodeForwarders([refill, raise, callHost, checkInterrupt, compareByLocale]));
  return new Linker({ ...imports, ...services, memory }, forwarders);
}
