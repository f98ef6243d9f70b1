import { QuoinError } from '../../../core/errors.ts';
import { typeName } from '../../../core/types/sql-type.ts';
import { freeBuffers } from '../../../core/vectors/free-buffers.ts';
import type { RowBatch } from '../../../core/vectors/vector.ts';
import {
  type Assembler,
  ownBuffersOf,
  type RowBlock,
  type SavedColumn,
  type SaveSettings,
  type Writer,
} from '../../../formats/writer.ts';
import { declaredNotNullIdsOf } from '../../../planner/logical/declared-not-null.ts';
import type { Query } from '../../../planner/logical/plan.ts';
import { byteSizeOf } from '../../batch-buffers.ts';
import type { ResultColumn } from '../../protocol.ts';
import { RowGatherer } from '../../row-gatherer.ts';
import { buffersOfBlock, type EncodeWork } from '../../save/encode-errand.ts';
import type { Target } from '../../save/target.ts';
import { ErrandRunner } from '../scheduling/errand-runner.ts';
import { InOrder } from '../scheduling/in-order.ts';
import type { Services } from '../services.ts';
import type { Task } from '../task.ts';
import type { RowSink } from './sinks.ts';

/** The blocks that are being encoded or wait to be written take about this much at most. */
const PENDING_BYTES = 2 ** 27;
/** Where a block's columns may be encoded apart, an errand takes columns until it has this much. */
const ERRAND_BYTES = 2 ** 21;

/** What is being saved, in which form. */
export interface SaveJob {
  readonly settings: SaveSettings;
  readonly writer: Writer;
  /** The places of the columns that are known to need writing as text. */
  readonly textColumns: Set<number>;
}

interface OpenFile {
  readonly columns: readonly SavedColumn[];
  readonly assembler: Assembler;
  readonly gatherer: RowGatherer;
}

/** Gathers a query's rows into blocks, has the PPs encode them, and writes the pieces in order. */
export class SaveSink implements RowSink {
  readonly isFinal = true;
  rowCount = 0;
  private readonly task: Task;
  private readonly threads: number;
  private readonly errands: ErrandRunner;
  private readonly job: SaveJob;
  private readonly target: Target;
  private columns: readonly SavedColumn[] | undefined;
  private file: OpenFile | undefined;
  private pending: InOrder<unknown[]> | undefined;
  private isClosed = false;

  constructor(services: Services, task: Task, job: SaveJob, target: Target) {
    this.task = task;
    this.threads = services.threads;
    this.errands = new ErrandRunner(services, task);
    this.job = job;
    this.target = target;
  }

  open(columns: readonly ResultColumn[], bind?: () => Query): void {
    const query = bind?.();
    this.columns = columns.map((column, index) => ({
      ...column,
      notNull: query && declaredNotNullIdsOf(query.plan).has(query.outputs[index].column.id),
      asText: this.job.textColumns.has(index),
    }));
  }

  async write(batch: RowBatch): Promise<void> {
    const file = await this.openFile();
    this.checkFit(file.columns, batch);
    this.rowCount += batch.rowCount;
    for (const batches of file.gatherer.add(batch)) await this.encode(file, batches, false);
  }

  rewind(): boolean {
    return this.rowCount === 0;
  }

  /** Writes the rest of the file, and makes it final. */
  async finish(): Promise<void> {
    const file = await this.openFile();
    const [rest = []] = file.gatherer.end();
    const pending = await this.encode(file, rest, true);
    await this.task.waitFor(pending.drained());
    await this.emit(file.assembler.end());
    await this.target.finish();
  }

  /** Pieces that come later are dropped. */
  async close(): Promise<void> {
    this.isClosed = true;
    await this.target.close();
  }

  private async openFile(): Promise<OpenFile> {
    const { columns } = this;
    if (!columns) throw new QuoinError('INPUT', 'There is nothing to save: the last statement must be a query.');
    if (this.file) return this.file;
    const assembler = await this.job.writer.open(columns, this.job.settings);
    this.file = { columns, assembler, gatherer: new RowGatherer(assembler.blockSize) };
    return this.file;
  }

  /** A file has one type for each column, so a value that does not fit it means starting over. */
  private checkFit(columns: readonly SavedColumn[], batch: RowBatch): void {
    const { writer, textColumns, settings } = this.job;
    const unfit = columns.filter(
      ({ type, asText }, index) => !asText && writer.holds?.(batch.columns[index], type) === false,
    );
    if (unfit.length === 0) return;
    for (const column of unfit) textColumns.add(columns.indexOf(column));
    const [{ name, type }] = unfit;
    const what = `The column "${name}" has a ${typeName(type)} that the format ${settings.format} cannot hold`;
    throw new QuoinError('DATA', `${what}, and the stream has begun. Cast the column to TEXT.`);
  }

  private async encode(
    { columns, assembler }: OpenFile,
    batches: RowBatch[],
    isLast: boolean,
  ): Promise<InOrder<unknown[]>> {
    const block = { columns, batches, isFirst: !this.pending, isLast };
    this.pending ??= new InOrder(this.mostPending(block), (pieces) =>
      this.emit(pieces.flatMap((piece) => assembler.add(piece))),
    );
    await this.target.ready();
    const pieces = (assembler.splitsColumns ? splitColumns(block) : [block]).map((part) => {
      const work: EncodeWork = { block: part, settings: this.job.settings };
      return this.errands.run('encode', work, buffersOfBlock(part));
    });
    await this.task.waitFor(this.pending.add(Promise.all(pieces)));
    return this.pending;
  }

  /** Enough blocks of this size to keep each thread busy while an earlier one is written. */
  private mostPending(block: RowBlock): number {
    return Math.max(2, Math.min(2 * this.threads + 2, Math.floor(PENDING_BYTES / Math.max(1, bytesOf(block.batches)))));
  }

  private async emit(parts: readonly Uint8Array[]): Promise<void> {
    const filled = parts.filter(({ length }) => length > 0);
    if (filled.length > 0 && !this.isClosed) await this.target.write(filled);
    freeBuffers(ownBuffersOf(filled));
  }
}

function bytesOf(batches: readonly RowBatch[]): number {
  return batches.reduce((sum, batch) => sum + byteSizeOf(batch), 0);
}

function splitColumns(block: RowBlock): RowBlock[] {
  const parts: RowBlock[] = [];
  const between = (start: number, end: number): RowBatch[] =>
    block.batches.map(({ rowCount, columns }) => ({ rowCount, columns: columns.slice(start, end) }));
  for (let start = 0, end = 1, bytes = 0; end <= block.columns.length; end++) {
    bytes += bytesOf(between(end - 1, end));
    if (bytes < ERRAND_BYTES && end < block.columns.length) continue;
    parts.push({ ...block, columns: block.columns.slice(start, end), batches: between(start, end) });
    [start, bytes] = [end, 0];
  }
  return parts;
}
