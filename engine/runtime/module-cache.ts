import { LRUCache } from 'lru-cache';
import { QuoinError, required } from '../../core/errors.ts';

/** About 32,500 live modules abort the process, and each holds some tens of kilobytes. */
const CAPACITY = 1024;

export interface ModuleListener {
  onCompile?(id: number, bytes: Uint8Array): void;
  onForget?(): void;
}

/** Compiled kernels by their bytes. A module that is used again keeps the code that V8 has optimized for it. */
export class ModuleCache {
  private readonly modules = new Map<number, WebAssembly.Module>();
  private readonly ids = new LRUCache<string, number>({
    max: CAPACITY,
    dispose: (id) => {
      this.modules.delete(id);
      this.listener.onForget?.();
    },
  });
  private nextId = 0;

  constructor(private readonly listener: ModuleListener = {}) {}

  /** `binary` has a character for each byte. */
  idOf(binary: string): number {
    const known = this.ids.get(binary);
    if (known !== undefined) return known;
    const bytes = Buffer.from(binary, 'latin1');
    this.listener.onCompile?.(this.nextId, bytes);
    this.modules.set(this.nextId, compile(bytes));
    this.ids.set(binary, this.nextId);
    return this.nextId++;
  }

  moduleOf(id: number): WebAssembly.Module {
    return required(this.modules.get(id), 'a compiled module');
  }
}

function compile(bytes: Uint8Array<ArrayBuffer>): WebAssembly.Module {
  try {
    return new WebAssembly.Module(bytes);
  } catch (cause) {
    const isTooLarge =
      cause instanceof WebAssembly.CompileError && /too large|maximum function size/.test(cause.message);
    if (!isTooLarge) throw cause;
    throw new QuoinError(
      'LIMIT',
      'The expressions of one step of this query are too large to compile. Split the query.',
    );
  }
}
