import { QuoinError } from '../../planner/errors.ts';
import { type MemoryBudget, megabytes } from '../runtime/memory-budget.ts';
import { bytesOf } from '../vectors/read.ts';
import type { Vector } from '../vectors/vector.ts';
import type { Chunk, Span } from './table-version.ts';

const ALIGNMENT = 16;
const LARGEST_SHARED_SLAB = 64 * 2 ** 20;
/** Stands where a dropped slab was, so that the spans into later slabs keep their indexes. */
const VACANT = new SharedArrayBuffer(0);

/** The bytes of a slab that a span takes. Even an empty span takes some, which keeps its slab alive. */
export function footprintOf(length: number): number {
  return Math.max(1, Math.ceil(length / ALIGNMENT)) * ALIGNMENT;
}

export function footprintOfVectors(vectors: readonly Vector[]): number {
  let bytes = 0;
  for (const vector of vectors) {
    bytes += footprintOf(vector.values.length);
    if (vector.layout === 'bytes') bytes += footprintOf(vector.offsets.byteLength);
    if (vector.validity) bytes += footprintOf(vector.validity.length);
  }
  return bytes;
}

export function spansOf({ values, offsets, validity }: Chunk): Span[] {
  return [values, offsets, validity].filter((span) => span !== undefined);
}

export function spanBytes(slabs: readonly SharedArrayBuffer[], { slab, offset, length }: Span): Uint8Array {
  return new Uint8Array(slabs[slab], offset, length);
}

/**
 * The slabs of a version being written: those of the version that it extends, which it only reads, and new ones,
 * which it counts against the budget. Once the version is finished, the catalog releases each with its last user.
 */
export class Slabs {
  readonly buffers: SharedArrayBuffer[];
  private readonly budget: MemoryBudget;
  private readonly own = new Set<SharedArrayBuffer>();
  private open = { slab: 0, used: 0, size: 0 };
  private written = 0;

  constructor(budget: MemoryBudget, inherited: readonly SharedArrayBuffer[] = []) {
    this.budget = budget;
    this.buffers = [...inherited];
  }

  /** Makes an empty slab, and returns its index. */
  create(size: number): number {
    this.budget.reserve('tables', size);
    let buffer: SharedArrayBuffer;
    try {
      buffer = new SharedArrayBuffer(size);
    } catch (cause) {
      this.budget.release('tables', size);
      throw new QuoinError('OUT_OF_MEMORY', `The system refused ${megabytes(size)} for a table.`, { cause });
    }
    this.own.add(buffer);
    const vacancy = this.buffers.indexOf(VACANT);
    const slab = vacancy < 0 ? this.buffers.length : vacancy;
    this.buffers[slab] = buffer;
    return slab;
  }

  /** Sends the next writes to a new slab of exactly this size. */
  openExactly(size: number): void {
    this.open = { slab: this.create(size), used: 0, size };
  }

  /** Makes room for the next writes. Slabs grow with the table, so a large one has few and a small one wastes little. */
  makeRoom(bytes: number): void {
    if (this.open.used + bytes <= this.open.size) return;
    const wanted = Math.min(this.written / 4, LARGEST_SHARED_SLAB, this.budget.available / 4);
    this.openExactly(bytes * Math.max(1, Math.floor(wanted / bytes)));
  }

  /** Copies bytes into room already made. */
  write(bytes: Uint8Array): Span {
    const span = { slab: this.open.slab, offset: this.open.used, length: bytes.length };
    this.read(span).set(bytes);
    this.open.used += footprintOf(bytes.length);
    this.written += footprintOf(bytes.length);
    return span;
  }

  writeVector(vector: Vector, range?: Chunk['range']): Chunk {
    return {
      values: this.write(vector.values),
      offsets: vector.layout === 'bytes' ? this.write(bytesOf(vector.offsets)) : undefined,
      validity: vector.validity && this.write(vector.validity),
      range,
    };
  }

  read(span: Span): Uint8Array {
    return spanBytes(this.buffers, span);
  }

  drop(slab: number): void {
    const buffer = this.buffers[slab];
    if (this.own.delete(buffer)) this.budget.release('tables', buffer.byteLength);
    this.buffers[slab] = VACANT;
    if (this.open.slab === slab) this.open = { slab: 0, used: 0, size: 0 };
  }

  /** Gives up the slabs to a finished version. */
  handOver(): readonly SharedArrayBuffer[] {
    this.own.clear();
    return this.buffers;
  }

  /** Releases the new slabs, unless they were handed over. */
  abandon(): void {
    for (const buffer of this.own) this.budget.release('tables', buffer.byteLength);
    this.own.clear();
  }
}
