import { encodeModule } from './module.ts';
import type { Routine } from './routine.ts';
import type { I32 } from './scalars.ts';

/** They outlive a memory, so that the next one starts with the code that V8 has optimized. */
const modules = new WeakMap<Routine, WebAssembly.Module>();

export type Addresses<Parameters extends readonly I32[]> = { [Index in keyof Parameters]: number };

/** Calls routines from JavaScript, on one memory. Each is compiled on its first use. */
export class RoutineRunner {
  private readonly functions = new Map<Routine, (...args: number[]) => number>();

  constructor(private readonly memory: WebAssembly.Memory) {}

  run<Parameters extends readonly I32[]>(routine: Routine<Parameters>, ...args: Addresses<Parameters>): number {
    let compiled = this.functions.get(routine);
    if (!compiled) {
      const module = modules.get(routine) ?? new WebAssembly.Module(encodeModule([routine]));
      modules.set(routine, module);
      const { exports } = new WebAssembly.Instance(module, { env: { memory: this.memory } });
      compiled = exports[routine.name] as (...args: number[]) => number;
      this.functions.set(routine, compiled);
    }
    return compiled(...args);
  }
}
