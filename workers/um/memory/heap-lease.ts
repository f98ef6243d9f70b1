import { required } from '../../../core/errors.ts';
import { toQuoinError } from '../../failure.ts';
import type { Weight } from '../scheduling/admission.ts';
import type { Services } from '../services.ts';
import type { Task } from '../task.ts';
import type { PooledHeap } from './heap-pool.ts';

/** A statement's place among the running queries, with the heap that comes with it. It may be given up and retaken. */
export class HeapLease {
  private readonly services: Services;
  private readonly task: Task;
  private pooled: PooledHeap | undefined = undefined;
  private hasRunQuery = false;

  constructor(services: Services, task: Task) {
    this.services = services;
    this.task = task;
  }

  get heap(): PooledHeap {
    return required(this.pooled, 'the heap of a running query');
  }

  async acquire(weight: Weight): Promise<void> {
    const { admission, heaps } = this.services;
    await admission.enter(this.task, weight);
    while (!this.pooled) {
      try {
        this.pooled = heaps.borrow();
      } catch (error) {
        // There is no memory or address space for another heap, but a running query will give one back.
        if (toQuoinError(error).code !== 'OUT_OF_MEMORY' || !admission.othersAreActive(this.task)) throw error;
        await admission.stall(this.task, admission.departures.next());
      }
    }
  }

  /** A statement may run several queries in its one place. Each starts with an empty heap. */
  startQuery(): void {
    const isFirst = !this.hasRunQuery;
    this.hasRunQuery = true;
    if (isFirst) return;
    const used = this.heap;
    this.pooled = undefined;
    this.services.heaps.giveBack(used);
    this.pooled = this.services.heaps.borrow();
  }

  /** Gives up the place, and the heap if it is still held. */
  release(): void {
    if (this.pooled) this.services.heaps.giveBack(this.pooled);
    this.pooled = undefined;
    this.services.admission.leave(this.task);
  }

  /** Destroys the heap: it may be damaged, or its memory is needed. */
  discardHeap(): void {
    if (this.pooled) this.services.heaps.discard(this.pooled);
    this.pooled = undefined;
  }
}
