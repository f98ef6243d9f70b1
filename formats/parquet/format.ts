import type { MemoryBudget } from '../../core/memory-budget.ts';
import { freeBuffers } from '../../core/vectors/free-buffers.ts';
import { buffersOf, rowBuffersOf, sliceVector } from '../../core/vectors/slice.ts';
import { withWorkbench } from '../../core/vectors/workbench.ts';
import { checkRoom, type Format, type InputFile, inOrder, type ReadContext, type Shipment } from '../format.ts';
import { restoreArrays, restoreType } from '../remembered-types.ts';
import type { Stretch } from '../share.ts';
import { locatedError, type SourceBatch, type SourceColumn, withSurveys } from '../source-batch.ts';
import { assembleColumn } from './assemble.ts';
import { decompressorOf } from './codecs.ts';
import { readLists } from './lists.ts';
import { readLeaf } from './pages.ts';
import type { ColumnWork, ParquetTask, PlannedTask } from './plan.ts';

// Loads Parquet files.

const BATCH_ROWS = 2 ** 16;
/** Kernels take so many rows at a time. */
const VECTOR_ROWS = 2 ** 13;

/** Cuts a row group into batches of nearly one size, which a table can store as they are. There is at least one. */
function batchesOf(rowCount: number): { start: number; rowCount: number }[] {
  const count = Math.max(1, Math.ceil(rowCount / BATCH_ROWS));
  const size = VECTOR_ROWS * Math.ceil(rowCount / count / VECTOR_ROWS);
  return Array.from({ length: count }, (_, index) => ({
    start: index * size,
    rowCount: Math.min(size, rowCount - index * size),
  }));
}

/** Takes over a row group's column, and gives its surveyed part of each batch. */
function inBatches(column: SourceColumn, rowCount: number): SourceColumn[] {
  const parts = batchesOf(rowCount).flatMap((batch) =>
    withSurveys([{ ...column, vector: sliceVector(column.vector, batch.start, batch.rowCount) }]),
  );
  freeBuffers(rowBuffersOf([column.vector]));
  return parts;
}

/** For each of the task's columns, its part of each batch. */
interface TaskResult {
  readonly columns: readonly (readonly SourceColumn[])[];
  readonly notes: readonly string[];
}

type Decoded = TaskResult & Omit<PlannedTask, 'read'> & Omit<ParquetTask, 'columns'>;

async function runTask(task: ParquetTask, budget: MemoryBudget): Promise<Shipment<TaskResult>> {
  const { rowCount, firstRow } = task;
  const notes = new Set<string>();
  let claimed = 0;
  const claim = (bytes: number): void => {
    claimed += bytes;
    checkRoom(budget, claimed);
  };
  const readColumn = async (work: ColumnWork): Promise<SourceColumn[]> => {
    const { name, schema, leaves, rememberedType, notNull, wantsArrays } = work;
    try {
      const decompressors = await Promise.all(leaves.map(({ codec }) => decompressorOf(codec)));
      return withWorkbench((bench) => {
        const read = leaves.map((leaf, index) =>
          readLeaf(bench, { ...leaf, decompress: decompressors[index] }, notes, claim),
        );
        freeBuffers(leaves.map(({ bytes }) => bytes.buffer as ArrayBuffer));
        const lists = wantsArrays && readLists(schema, read, rowCount);
        const column = lists
          ? restoreArrays(lists, rememberedType, firstRow)
          : restoreType(assembleColumn(schema, read, rowCount, notes), rememberedType, firstRow);
        return inBatches({ ...column, name, notNull }, rowCount);
      });
    } catch (error) {
      throw locatedError(`column "${name}", rows ${firstRow + 1} to ${firstRow + rowCount}`, error);
    }
  };
  const columns = await Promise.all(task.columns.map(readColumn));
  return { result: { columns, notes: [...notes] }, transfer: buffersOf(columns.flat().map(({ vector }) => vector)) };
}

async function* readBatches(file: InputFile, context: ReadContext): AsyncGenerator<[SourceBatch, Stretch]> {
  // A PP has no use for the part of the library that reads metadata, which is slow to import.
  const { tasksOf } = await import('./plan.ts');
  const decode = async ({ read, ...planned }: PlannedTask): Promise<Decoded> => {
    const task = await read();
    const buffers = task.columns.flatMap(({ leaves }) => leaves.map(({ bytes }) => bytes.buffer as ArrayBuffer));
    return {
      ...(await context.run<TaskResult>(task, buffers)),
      ...planned,
      rowCount: task.rowCount,
      firstRow: task.firstRow,
    };
  };
  const columns: (readonly SourceColumn[])[] = [];
  try {
    for await (const part of inOrder(tasksOf(file, context), () => 3 * context.threads, decode)) {
      for (const note of part.notes) context.note(note);
      columns.push(...part.columns);
      if (!part.endsGroup) continue;
      const group = columns.splice(0);
      for (const [index, { start, rowCount }] of batchesOf(part.rowCount).entries()) {
        const first = part.firstRow + start;
        const stretch = { from: first / part.fileRows, to: (first + rowCount) / part.fileRows };
        yield [{ rowCount, columns: group.map((parts) => parts[index]), notes: [] }, stretch];
      }
    }
  } catch (error) {
    throw locatedError(file.name, error);
  }
}

export const PARQUET: Format = {
  async read(context) {
    for await (const file of context.files()) {
      for await (const [batch, stretch] of readBatches(file, context)) await context.emit(batch, stretch);
    }
  },
  runTask,
};
