import { required } from '../../planner/errors.ts';

/** About 32,500 live modules abort the process, and each holds some tens of kilobytes. */
const CAPACITY = 1024;

/** Compiled kernels by their bytes. A module that is used again keeps the code that V8 has optimized for it. */
export class ModuleCache {
  /** The least recently used comes first. */
  private readonly ids = new Map<string, number>();
  private readonly modules = new Map<number, WebAssembly.Module>();
  private nextId = 0;

  idOf(bytes: Uint8Array<ArrayBuffer>): number {
    const key = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString('latin1');
    let id = this.ids.get(key);
    if (id === undefined) {
      id = this.nextId++;
      this.modules.set(id, new WebAssembly.Module(bytes));
    }
    this.ids.delete(key);
    this.ids.set(key, id);
    if (this.ids.size > CAPACITY) {
      const [[oldestKey, oldestId]] = this.ids;
      this.ids.delete(oldestKey);
      this.modules.delete(oldestId);
    }
    return id;
  }

  moduleOf(id: number): WebAssembly.Module {
    return required(this.modules.get(id), 'a compiled module');
  }
}
