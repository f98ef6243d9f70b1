import type { MemoryBudget } from '../core/memory-budget.ts';
import type { Shipment } from '../formats/format.ts';

// An errand is work for a PP that is no part of a query, such as parsing or encoding a piece of a file.

type Errand = (work: never, budget: MemoryBudget) => Shipment | Promise<Shipment>;

/**
 * An errand is a short piece of work that the UM hands to a PP outside any query's heap, such as parsing a block of a
 * file. What it takes and gives travels by structured clone. Each kind is imported on first use.
 */
const ERRANDS = {
  read: async () => (await import('./load/load-task.ts')).runLoadTask,
  encode: async () => (await import('./save/encode-errand.ts')).encodeBlock,
} as const satisfies Record<string, () => Promise<Errand>>;

export type ErrandKind = keyof typeof ERRANDS;

/** Each errand starts in a turn of the event loop of its own, so that queries wait for one and not for all that queue. */
let lastTurn: Promise<void> = Promise.resolve();

export async function runErrand(kind: ErrandKind, work: unknown, budget: MemoryBudget): Promise<Shipment> {
  const errand: Errand = await ERRANDS[kind]();
  lastTurn = lastTurn.then(() => new Promise((resolve) => setImmediate(resolve)));
  await lastTurn;
  return errand(work as never, budget);
}
