import type { MemoryBudget } from '../../../core/memory-budget.ts';
import { Heap } from '../../../engine/runtime/heap.ts';
import { MAX_ACTIVE } from '../scheduling/admission.ts';
import type { Reclaimer } from './reclaimer.ts';

/** Any fewer, and each burst of queries would end in a collection, which also costs V8's optimized code. */
const MAX_IDLE_HEAPS = MAX_ACTIVE;
/** A heap is given back to the system when no query has needed it for between one and two of these. */
const IDLE_MS = 15_000;
/** A heap reserves 10 GiB of address space however little it holds, so dropping even an empty one counts as this. */
const LEAST_GARBAGE_BYTES = 2 * 1024 * 1024;
/** With less room than this, large idle heaps make way before new work starts. */
const COMFORTABLE_BYTES = 512 * 1024 * 1024;
const SMALL_HEAP_BYTES = 4 * 1024 * 1024;
/** A trickle of small queries must not keep what one large query left, so using less of a heap is not needing it. */
const NEEDED_SHARE = 1 / 8;
const NEGLIGIBLE_BYTES = 64 * 1024 * 1024;

/** PPs know heaps by their ids, whichever pool they are from. */
let heapCount = 0;

export interface PooledHeap {
  readonly id: number;
  readonly heap: Heap;
  neededAt: number;
}

/** Keeps heaps between queries, since the first touch of a page costs more than most uses of it. */
export class HeapPool {
  private readonly budget: MemoryBudget;
  private readonly reclaimer: Reclaimer;
  /** From the smallest to the largest. */
  private idle: PooledHeap[] = [];
  /** Runs only while there are idle heaps, so that it keeps no finished pool alive. */
  private sweeper: NodeJS.Timeout | undefined;

  constructor(budget: MemoryBudget, reclaimer: Reclaimer) {
    this.budget = budget;
    this.reclaimer = reclaimer;
  }

  get idleBytes(): number {
    return this.idle.reduce((bytes, { heap }) => bytes + heap.heldBytes, 0);
  }

  /** Lends the largest heap, so that only as many grow as there are large queries at once. */
  borrow(): PooledHeap {
    const largest = this.idle.pop();
    this.makeRoom();
    // Its spare pages are of no use to a result or a table, so it must leave those at least as much.
    if (largest && largest.heap.heldBytes <= this.budget.available) return largest;
    if (largest) this.discard(largest);
    return this.create();
  }

  /** No thread may still run in the heap. */
  giveBack(pooled: PooledHeap): void {
    const { heldBytes, neededBytes } = pooled.heap;
    if (heldBytes < NEGLIGIBLE_BYTES || neededBytes >= heldBytes * NEEDED_SHARE) pooled.neededAt = performance.now();
    pooled.heap.reset();
    this.idle.splice(this.idle.findLastIndex(({ heap }) => heap.heldBytes <= heldBytes) + 1, 0, pooled);
    if (this.idle.length > MAX_IDLE_HEAPS) this.freeIdle((_, index) => index === 0);
    this.sweeper ??= setInterval(() => this.sweep(), IDLE_MS).unref();
  }

  /** For a borrowed heap that is not fit to be used again. */
  discard({ id, heap }: PooledHeap): void {
    const bytes = Math.max(heap.heldBytes, LEAST_GARBAGE_BYTES);
    heap.dispose();
    this.reclaimer.retire('heap', id, bytes);
  }

  /** Frees idle heaps if memory is getting short. For work that could not start again after running out. */
  makeRoom(): void {
    this.reclaimer.collectIfDue();
    if (this.idle.length === 0) return;
    const { available } = this.budget;
    if (available >= COMFORTABLE_BYTES) return;
    const evenSmallOnes = available < 8 * SMALL_HEAP_BYTES;
    this.freeIdle(({ heap }) => evenSmallOnes || heap.heldBytes > SMALL_HEAP_BYTES);
  }

  freeIdle(chosen: (pooled: PooledHeap, index: number) => boolean = () => true): void {
    const freed = this.idle.filter(chosen);
    this.idle = this.idle.filter((pooled) => !freed.includes(pooled));
    for (const pooled of freed) this.discard(pooled);
  }

  private sweep(): void {
    this.freeIdle(({ neededAt }) => performance.now() - neededAt > IDLE_MS);
    if (this.idle.length > 0) return;
    clearInterval(this.sweeper);
    this.sweeper = undefined;
  }

  private create(): PooledHeap {
    try {
      return { id: heapCount++, heap: Heap.create(this.budget), neededAt: 0 };
    } catch (error) {
      // Discarded heaps keep their address space until every thread has collected.
      this.reclaimer.collectAnyGarbage();
      throw error;
    }
  }
}
