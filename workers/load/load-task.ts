import type { MemoryBudget } from '../../core/memory-budget.ts';
import type { Shipment } from '../../formats/format.ts';
import { FORMATS } from '../../formats/registry.ts';
import type { LoadTask } from './protocol.ts';

/** A PP's part in a load: it parses one piece of a file into columns. */
export async function runLoadTask(task: unknown, budget: MemoryBudget): Promise<Shipment> {
  const { format, work } = task as LoadTask;
  const { runTask } = await FORMATS[format].load();
  return work === undefined ? { result: undefined } : runTask(work as never, budget);
}
