import { encodeModule, LINK_SECTION } from './module.ts';
import type { Operand } from './operand.ts';
import { importedRoutine, type Routine, routine } from './routine.ts';

/** By their sections. V8 gives all threads the same machine code for the same bytes. */
const sharedModules = new Map<string, WebAssembly.Module>();

/**
 * Instantiates modules on one memory, each once, and fills their tables. Routines are not simply imported, because V8
 * compiles a wrapper for each function that a module imports, which takes longer than all the rest of a small module.
 */
export class Linker {
  private readonly instances = new WeakMap<WebAssembly.Module, WebAssembly.Exports>();

  constructor(
    private readonly env: WebAssembly.ModuleImports & { readonly memory: WebAssembly.Memory },
    /** The module that `encodeForwarders` makes of the host's routines. */
    private readonly forwarders: WebAssembly.Module,
  ) {}

  exportsOf(module: WebAssembly.Module): WebAssembly.Exports {
    const exports = this.instances.get(module) ?? this.instantiate(module);
    this.instances.set(module, exports);
    return exports;
  }

  private instantiate(module: WebAssembly.Module): WebAssembly.Exports {
    const links = WebAssembly.Module.customSections(module, LINK_SECTION);
    // Each instance needs its own, since a table keeps alive all that have imported it.
    const table = new WebAssembly.Table({ element: 'anyfunc', initial: links.length });
    for (const [place, link] of links.entries()) table.set(place, this.functionOf(Buffer.from(link)));
    return new WebAssembly.Instance(module, { env: Object.create(this.env, { table: { value: table } }) }).exports;
  }

  private functionOf(link: Buffer<ArrayBuffer>): WebAssembly.ExportValue {
    const text = link.toString('latin1');
    const name = text.slice(0, text.indexOf(' '));
    const bytes = link.subarray(name.length + 1);
    if (bytes.length === 0) return this.exportsOf(this.forwarders)[name];
    const module = sharedModules.get(text) ?? new WebAssembly.Module(bytes);
    sharedModules.set(text, module);
    return this.exportsOf(module)[name];
  }
}

/** A table takes no function of JavaScript's. This module imports some, and exports each as one of WebAssembly's. */
export function encodeForwarders(hostRoutines: readonly Routine[]): Uint8Array<ArrayBuffer> {
  const forwarding = ({ name, parameters, results }: Routine): Routine => {
    const imported = importedRoutine<readonly Operand[], readonly Operand[]>(name, parameters, results);
    return routine(name, parameters, results, (f, ...args) => f.return(...f.call(imported, ...args)));
  };
  return encodeModule(hostRoutines.map(forwarding));
}
