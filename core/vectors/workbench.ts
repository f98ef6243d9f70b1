import type { Routine } from '../../wasm/routine.ts';
import type { Addresses } from '../../wasm/runner.ts';
import { RoutineRunner } from '../../wasm/runner.ts';
import type { I32 } from '../../wasm/scalars.ts';
import { QuoinError } from '../errors.ts';

const PAGE_BYTES = 65_536;
/** Under 2 GiB, so that an address is a positive number in both worlds. */
const MAX_PAGES = 32_767;
/** Follows each allocation, so that a routine may read or write a whole SIMD vector past its end. */
const SLACK_BYTES = 32;
/** A workbench that has grown past this is left to the collector between uses. */
const KEPT_BYTES = 32 * 2 ** 20;

const ZEROS = new Uint8Array(256);
const ONES = new Uint8Array(256).fill(0xff);

/**
 * A thread's scratch memory for the WebAssembly routines that loop over whole columns. Even with the copying in and
 * out they are several times faster than loops over typed arrays, and they leave no buffers for the collector, which
 * marks the whole heap after every 64 MB of those. No allocation is at address 0, so that can stand for "none".
 */
export class Workbench {
  private readonly memory = refusable(() => new WebAssembly.Memory({ initial: 1, maximum: MAX_PAGES, shared: true }));
  private readonly routines = new RoutineRunner(this.memory);
  /** Growing gives a new buffer object, but views of the earlier ones stay good. */
  private readonly buffers = new WeakSet<ArrayBufferLike>([this.memory.buffer]);
  private all = Buffer.from(this.memory.buffer);
  private top = SLACK_BYTES;

  get size(): number {
    return this.all.length;
  }

  /** Frees whatever `work` takes when it returns. */
  scoped<T>(work: (bench: Workbench) => T): T {
    const { top } = this;
    try {
      return work(this);
    } finally {
      this.top = top;
    }
  }

  /** Frees all that was taken. */
  clear(): void {
    this.top = SLACK_BYTES;
  }

  /** The address of room that holds anything. */
  take(length: number): number {
    const address = this.top;
    const end = address + Math.ceil(length / 16) * 16 + SLACK_BYTES;
    if (end > MAX_PAGES * PAGE_BYTES) {
      throw new QuoinError('LIMIT', 'A page, or a block of rows, takes more than 2 GiB to convert.');
    }
    if (end > this.size) {
      refusable(() => this.memory.grow(Math.ceil((end - this.size) / PAGE_BYTES)));
      this.all = Buffer.from(this.memory.buffer);
      this.buffers.add(this.all.buffer);
    }
    this.top = end;
    return address;
  }

  /** The address of room that holds zeros. Filling shared memory with a number goes byte by byte, unlike with bytes. */
  takeZeros(length: number): number {
    return this.takeFilled(length, ZEROS);
  }

  /** The address of room whose every bit is set, so that each word is -1. */
  takeOnes(length: number): number {
    return this.takeFilled(length, ONES);
  }

  private takeFilled(length: number, pattern: Uint8Array): number {
    const address = this.take(length);
    if (length > 0) this.all.fill(pattern, address, address + length);
    return address;
  }

  /** The address of an array's contents, which are copied here unless they are here already. */
  place(array: ArrayBufferView | undefined): number {
    if (!array) return 0;
    if (this.buffers.has(array.buffer)) return array.byteOffset;
    const address = this.take(array.byteLength);
    copyInto(this.all, address, new Uint8Array(array.buffer, array.byteOffset, array.byteLength));
    return address;
  }

  /** An array as it is once placed. */
  view(array: Uint8Array): Uint8Array {
    return this.bytes(this.place(array), array.length);
  }

  bytes(address: number, length: number): Buffer {
    return this.all.subarray(address, address + length);
  }

  words(address: number, count: number): Int32Array {
    return new Int32Array(this.all.buffer, address, count);
  }

  doubles(address: number, count: number): Float64Array {
    return new Float64Array(this.all.buffer, address, count);
  }

  /** A copy in a buffer of its own. */
  copy(address: number, length: number): Uint8Array {
    const copy = Buffer.allocUnsafeSlow(length);
    copyInto(copy, 0, this.bytes(address, length));
    return new Uint8Array(copy.buffer, 0, length);
  }

  run<Parameters extends readonly I32[]>(routine: Routine<Parameters>, ...args: Addresses<Parameters>): number {
    return this.routines.run(routine, ...args);
  }
}

/** `Buffer.fill` is a plain memcpy, which `set` is not when either side is shared memory. */
export function copyInto(target: Buffer, at: number, source: Uint8Array): void {
  if (source.length > 0) target.fill(source, at, at + source.length);
}

/** Copies parts end to end. */
export function copyAllInto(target: Buffer, at: number, parts: readonly Uint8Array[]): void {
  let end = at;
  for (const part of parts) {
    copyInto(target, end, part);
    end += part.length;
  }
}

export function lengthOf(parts: readonly Uint8Array[]): number {
  return parts.reduce((sum, { length }) => sum + length, 0);
}

function refusable<T>(allocate: () => T): T {
  try {
    return allocate();
  } catch (cause) {
    const message =
      'The system refused WebAssembly memory for converting rows. Is the address space limited (ulimit -v)?';
    throw new QuoinError('OUT_OF_MEMORY', message, { cause });
  }
}

let kept: Workbench | undefined;
let latest: WeakRef<Workbench> | undefined;

/** Lends this thread's workbench to synchronous work, which must return no view of it. Calls may nest. */
export function withWorkbench<T>(work: (bench: Workbench) => T): T {
  const bench = kept ?? latest?.deref() ?? new Workbench();
  if (bench !== kept) latest = new WeakRef(bench);
  kept = bench;
  try {
    return bench.scoped(work);
  } finally {
    if (bench.size > KEPT_BYTES) kept = undefined;
  }
}

/** Takes this thread's workbench away for work that pauses. Whoever needs one meanwhile gets another. */
export async function holdWorkbench<T>(work: (bench: Workbench) => Promise<T>): Promise<T> {
  const bench = withWorkbench((lent) => lent);
  kept = latest = undefined;
  try {
    return await work(bench);
  } finally {
    bench.clear();
    latest = new WeakRef(bench);
    kept = bench.size > KEPT_BYTES ? undefined : bench;
  }
}
