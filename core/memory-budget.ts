import { QuoinError } from './errors.ts';

export type MemoryUse = 'tables' | 'queries';

const LIMIT = 0;
const TOTAL = 1;
const USE: Readonly<Record<MemoryUse, number>> = { tables: 2, queries: 3 };

/** Counts the bytes of tables and heaps against the memory limit. Every thread wraps the same counters. */
export class MemoryBudget {
  readonly buffer: SharedArrayBuffer;
  private readonly counters: BigInt64Array;

  constructor(buffer: SharedArrayBuffer) {
    this.buffer = buffer;
    this.counters = new BigInt64Array(buffer);
  }

  static withLimit(bytes: number): MemoryBudget {
    const budget = new MemoryBudget(new SharedArrayBuffer(4 * BigInt64Array.BYTES_PER_ELEMENT));
    budget.limit = bytes;
    return budget;
  }

  get limit(): number {
    return this.read(LIMIT);
  }

  set limit(bytes: number) {
    Atomics.store(this.counters, LIMIT, BigInt(bytes));
  }

  get available(): number {
    return this.limit - this.read(TOTAL);
  }

  used(use: MemoryUse): number {
    return this.read(USE[use]);
  }

  /** Takes bytes from the budget, or throws OUT_OF_MEMORY and takes none. */
  reserve(use: MemoryUse, bytes: number): void {
    const amount = BigInt(bytes);
    if (Number(Atomics.add(this.counters, TOTAL, amount)) + bytes > this.limit) {
      Atomics.sub(this.counters, TOTAL, amount);
      throw new QuoinError(
        'OUT_OF_MEMORY',
        `Out of memory: ${use === 'tables' ? 'a table' : 'a query'} needs ${megabytes(bytes)} more, but tables hold ` +
          `${megabytes(this.used('tables'))} and queries ${megabytes(this.used('queries'))} of the ` +
          `${megabytes(this.limit)} allowed. Raise memoryLimit, or drop tables.`,
      );
    }
    Atomics.add(this.counters, USE[use], amount);
  }

  release(use: MemoryUse, bytes: number): void {
    Atomics.sub(this.counters, USE[use], BigInt(bytes));
    Atomics.sub(this.counters, TOTAL, BigInt(bytes));
  }

  private read(counter: number): number {
    return Number(Atomics.load(this.counters, counter));
  }
}

export function megabytes(bytes: number): string {
  return `${(bytes / 1e6).toFixed(1)} MB`;
}
