import { QuoinError } from '../../../core/errors.ts';
import { Wakeup } from '../../wakeup.ts';
import type { Task } from '../task.ts';

/**
 * Every query comes in as `light`. One that reaches a large job needs a `bulk` place, so small queries never
 * queue behind large ones. One that ran out of memory beside others asks to run `alone`.
 */
export type Weight = 'light' | 'bulk' | 'alone';

export const MAX_ACTIVE = 32;
const MAX_BULK = 16;
/** More bulk queries than this at once only evict each other's cache lines and fault in more heaps. */
const MAX_FRESH_BULK = 2;
/** After this long a bulk query no longer counts as fresh, so that long ones do not block the queue. */
const FRESH_MS = 200;
/** How long a query waits to run alone before it takes its chances. */
const PATIENCE_MS = 10_000;
const RECHECK_MS = 20;

interface Place {
  weight: Weight;
  since: number;
  /** It waits for something outside, such as its reader, and may do so forever. */
  stalled: boolean;
}

interface Waiter {
  readonly task: Task;
  readonly weight: Weight;
  readonly since: number;
  readonly admit: () => void;
}

/** Decides when a query may hold a heap. */
export class Admission {
  /** Fires when a query gives up its place. */
  readonly departures = new Wakeup();
  private readonly maxQueued: number;
  private readonly memoryIsShort: () => boolean;
  private readonly places = new Map<Task, Place>();
  private readonly lightQueue: Waiter[] = [];
  private readonly bulkQueue: Waiter[] = [];
  private readonly queuedInBackground = new Set<Task>();
  private recheck: NodeJS.Timeout | undefined;

  constructor(maxQueued: number, memoryIsShort: () => boolean) {
    this.maxQueued = maxQueued;
    this.memoryIsShort = memoryIsShort;
  }

  /** Upkeep and the rehearsal are nobody's queries, so neither this nor `queued` counts them. */
  get running(): number {
    return [...this.places.keys()].filter((task) => !task.isBackground).length;
  }

  get hasOneTask(): boolean {
    return this.places.size === 1;
  }

  get queued(): number {
    return this.lightQueue.length + this.bulkQueue.length - this.queuedInBackground.size;
  }

  /** Waits for a place. Whatever happens, call `leave` afterwards. */
  async enter(task: Task, weight: Weight): Promise<void> {
    const queue = weight === 'light' ? this.lightQueue : this.bulkQueue;
    const since = performance.now();
    if (queue.length === 0 && this.hasRoom(weight, since)) {
      this.places.set(task, { weight, since, stalled: false });
      return;
    }
    if (this.queued >= this.maxQueued) {
      throw new QuoinError(
        'BUSY',
        `The queue is full: ${this.queued} queries are waiting. Try again later, or raise maxQueued.`,
      );
    }
    if (task.isBackground) this.queuedInBackground.add(task);
    const admitted = new Promise<void>((admit) => queue.push({ task, weight, since, admit }));
    this.admitWaiters();
    await task.waitFor(admitted);
    task.startSlice();
  }

  /** Turns a light place into a bulk one, if there is one free. */
  tryBulk(task: Task): boolean {
    const place = this.places.get(task);
    if (place?.weight !== 'light') return true;
    const now = performance.now();
    if (this.bulkQueue.length > 0 || !this.hasRoom('bulk', now)) return false;
    place.weight = 'bulk';
    place.since = now;
    return true;
  }

  leave(task: Task): void {
    if (!this.places.delete(task)) {
      this.queuedInBackground.delete(task);
      for (const queue of [this.lightQueue, this.bulkQueue]) {
        const index = queue.findIndex((waiter) => waiter.task === task);
        if (index >= 0) queue.splice(index, 1);
      }
    }
    this.departures.notify();
    this.admitWaiters();
  }

  /** Waits for something outside the engine. Meanwhile the task keeps its heap, and holds nobody up. */
  async stall(task: Task, until: Promise<void>): Promise<void> {
    const place = this.places.get(task);
    if (place) place.stalled = true;
    this.admitWaiters();
    try {
      await task.waitForCaller(until);
    } finally {
      if (place) place.stalled = false;
    }
  }

  /** Whether any other query is on its way to giving up its heap. */
  othersAreActive(task: Task): boolean {
    for (const [other, place] of this.places) if (other !== task && !place.stalled) return true;
    return false;
  }

  private hasRoom(weight: Weight, waitingSince: number): boolean {
    if (this.places.size === 0) return true;
    // A cancelled query is on its way out, and only one that needs its memory waits for that.
    const active = [...this.places]
      .filter(([task, place]) => !place.stalled && (weight === 'alone' || !task.cancelled))
      .map(([, place]) => place);
    if (weight === 'light') return active.length < MAX_ACTIVE;
    const bulk = active.filter((place) => place.weight !== 'light');
    if (bulk.length === 0) return true;
    const now = performance.now();
    if (weight === 'alone') return now - waitingSince > PATIENCE_MS;
    if (bulk.length >= MAX_BULK || bulk.some((place) => place.weight === 'alone')) return false;
    return bulk.filter((place) => now - place.since < FRESH_MS).length < MAX_FRESH_BULK && !this.memoryIsShort();
  }

  private admitWaiters(): void {
    if (this.lightQueue.length + this.bulkQueue.length === 0) return;
    for (const queue of [this.bulkQueue, this.lightQueue]) {
      while (queue.length > 0 && this.hasRoom(queue[0].weight, queue[0].since)) {
        const [{ task, weight, admit }] = queue.splice(0, 1);
        this.places.set(task, { weight, since: performance.now(), stalled: false });
        this.queuedInBackground.delete(task);
        admit();
      }
    }
    this.recheck ??= setTimeout(() => {
      this.recheck = undefined;
      this.admitWaiters();
    }, RECHECK_MS);
  }
}
