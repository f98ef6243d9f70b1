import type { MemoryBudget } from '../../core/memory-budget.ts';
import { buffersOf } from '../../core/vectors/slice.ts';
import { checkRoom, type Format, type InputFile, inOrder, type ReadContext, type Shipment } from '../format.ts';
import { restoreType } from '../remembered-types.ts';
import { locatedError, type SourceBatch, type SourceColumn } from '../source-batch.ts';
import { assembleColumn } from './assemble.ts';
import { decompressorOf } from './codecs.ts';
import { readLeaf } from './pages.ts';
import type { ColumnWork, ParquetTask, PlannedTask } from './plan.ts';

async function runTask(
  { columns: work, rowCount, firstRow }: ParquetTask,
  budget: MemoryBudget,
): Promise<Shipment<SourceBatch>> {
  const notes = new Set<string>();
  let claimed = 0;
  const claim = (bytes: number): void => {
    claimed += bytes;
    checkRoom(budget, claimed);
  };
  const readColumn = async ({ name, schema, leaves, rememberedType, notNull }: ColumnWork): Promise<SourceColumn> => {
    try {
      const decompressors = await Promise.all(leaves.map(({ codec }) => decompressorOf(codec)));
      const column = assembleColumn(
        schema,
        leaves.map((leaf, index) => readLeaf({ ...leaf, decompress: decompressors[index] }, notes, claim)),
        rowCount,
        notes,
      );
      return { name, notNull, ...restoreType(column, rememberedType, firstRow) };
    } catch (error) {
      throw locatedError(`column "${name}", rows ${firstRow + 1} to ${firstRow + rowCount}`, error);
    }
  };
  const columns = await Promise.all(work.map(readColumn));
  return { result: { rowCount, columns, notes: [...notes] }, transfer: buffersOf(columns.map(({ vector }) => vector)) };
}

async function* rowGroupsOf(file: InputFile, context: ReadContext): AsyncGenerator<SourceBatch> {
  // A PP has no use for the part of the library that reads metadata, which is slow to import.
  const { tasksOf } = await import('./plan.ts');
  const decode = async ({ read, endsGroup }: PlannedTask): Promise<{ part: SourceBatch; endsGroup: boolean }> => {
    const task = await read();
    const buffers = task.columns.flatMap(({ leaves }) => leaves.map(({ bytes }) => bytes.buffer as ArrayBuffer));
    return { part: await context.run<SourceBatch>(task, buffers), endsGroup };
  };
  let columns: SourceColumn[] = [];
  try {
    for await (const { part, endsGroup } of inOrder(tasksOf(file, context), () => 4 * context.threads, decode)) {
      for (const note of part.notes) context.note(note);
      columns.push(...part.columns);
      if (!endsGroup) continue;
      yield { rowCount: part.rowCount, columns, notes: [] };
      columns = [];
    }
  } catch (error) {
    throw locatedError(file.name, error);
  }
}

export const PARQUET: Format = {
  async read(context) {
    for await (const file of context.files()) {
      for await (const batch of rowGroupsOf(file, context)) await context.emit(batch);
    }
  },
  runTask,
};
