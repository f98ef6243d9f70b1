import { QuoinError } from '../core/errors.ts';
import { type MemoryBudget, megabytes } from '../core/memory-budget.ts';
import { copyAllInto, lengthOf } from '../core/vectors/workbench.ts';
import type { Chunk, Span } from './table-version.ts';

// A slab is one large shared buffer, which holds many chunks of a table.

const ALIGNMENT = 16;
const LARGEST_SHARED_SLAB = 32 * 2 ** 20;
/** Stands where a dropped slab was, so that the spans into later slabs keep their indexes. */
export const VACANT = new SharedArrayBuffer(0);

/** The bytes of a slab that a span takes. Even an empty span takes some, which keeps its slab alive. */
export function footprintOf(length: number): number {
  return Math.max(1, Math.ceil(length / ALIGNMENT)) * ALIGNMENT;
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

  hasRoomFor(size: number): boolean {
    return size <= this.budget.available;
  }

  /** Sends the next writes to a new slab of exactly this size. */
  openExactly(size: number): void {
    this.open = { slab: this.create(size), used: 0, size };
  }

  /**
   * Makes room for the next write. A new slab also holds the rest of its batch, `batchBytes` in all. Slabs grow with
   * the table, so a large one has few and a small one wastes little.
   */
  makeRoom(bytes: number, batchBytes = bytes): void {
    if (this.open.used + bytes <= this.open.size) return;
    const wanted = Math.min(this.written / 4, LARGEST_SHARED_SLAB, this.budget.available / 4);
    this.openExactly(Math.max(batchBytes, bytes * Math.floor(wanted / bytes)));
  }

  /** Copies bytes, end to end, into room already made. */
  write(parts: readonly Uint8Array[]): Span {
    const { slab, used: offset } = this.open;
    const length = lengthOf(parts);
    copyAllInto(Buffer.from(this.buffers[slab]), offset, parts);
    this.open.used += footprintOf(length);
    this.written += footprintOf(length);
    return { slab, offset, length };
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
