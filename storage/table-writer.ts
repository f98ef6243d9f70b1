import type { ColumnDefinition } from '../core/columns.ts';
import type { MemoryBudget } from '../core/memory-budget.ts';
import type { SqlType } from '../core/types/sql-type.ts';
import { type Range, rangeUnion } from '../core/types/value.ts';
import { nullVector } from '../core/vectors/build.ts';
import { samePacking, unpackNumerics } from '../core/vectors/numerics.ts';
import { rowCountOf, sliceVector } from '../core/vectors/slice.ts';
import { KEPT_ROWS, type SurveyedBatch } from '../core/vectors/survey.ts';
import type { Vector } from '../core/vectors/vector.ts';
import { ColumnWriter, type Piece } from './column-writer.ts';
import { compactSlabs, pinnedSlabs } from './compaction.ts';
import { dictionaryPays } from './dictionary.ts';
import { countDistinct, type Distinctness } from './distinct.ts';
import { drawSample, SAMPLE_ROWS } from './sample.ts';
import { footprintOfChunks, Slabs } from './slabs.ts';
import { type Chunk, MAX_BATCH_ROWS, type StoredBatch, type StoredColumn, type TableVersion } from './table-version.ts';

export interface TableWriterOptions {
  readonly columns: readonly ColumnDefinition[];
  readonly budget: MemoryBudget;
  /** The version to append to, which has the same columns. It is never changed. */
  readonly base?: TableVersion;
  /** Awaited between steps of a few milliseconds. It may let other work run, or throw to stop the write. */
  readonly checkpoint?: () => Promise<void> | void;
}

/** A batch with fewer rows and bytes than these is merged into the rows that follow it. */
const SMALL_BATCH_ROWS = MAX_BATCH_ROWS / 2;
const FULL_BATCH_BYTES = 64 * 2 ** 20;
/** Appends count distinct values afresh, and redraw the sample, each time the table has grown by these factors. */
const RECOUNT_GROWTH = 1.25;
const SAMPLE_GROWTH = 1.1;

/**
 * Turns batches of rows, in any layouts and sizes, into an immutable table version. Nothing is visible until
 * `finish` returns; after any failure, call `abort`. Make one call at a time.
 */
export class TableWriter {
  private readonly budget: MemoryBudget;
  private readonly base?: TableVersion;
  private readonly checkpoint: () => Promise<void> | void;
  private readonly slabs: Slabs;
  private readonly columns: ColumnWriter[];
  private readonly batches: StoredBatch[];
  /** For each column, the rows of the batch being filled. */
  private readonly pending: Piece[][];
  private pendingRows = 0;
  private pendingBytes = 0;
  private rowCount: number;

  constructor({ columns, budget, base, checkpoint }: TableWriterOptions) {
    const kept = base?.rowCount ? base : undefined;
    this.budget = budget;
    this.base = kept;
    this.checkpoint = checkpoint ?? ((): void => {});
    this.slabs = new Slabs(budget, kept?.slabs);
    this.batches = [...(kept?.batches ?? [])];
    this.rowCount = kept?.rowCount ?? 0;
    this.columns = columns.map(
      (column, index) =>
        new ColumnWriter(this.slabs, column, kept && { column: kept.columns[index], rowCount: kept.rowCount }),
    );
    this.pending = columns.map(() => []);
  }

  /** How many of the latest rows are still in the buffers that they came in. */
  get heldRows(): number {
    return this.pendingRows;
  }

  /** Adds rows, and surveys the columns that come without a survey. The writer may hold on to the batch's buffers. */
  async append(batch: SurveyedBatch): Promise<void> {
    // Rows that were made to be a batch stay one, so that their buffers can be kept.
    const standsAlone = batch.rowCount >= KEPT_ROWS && batch.surveys?.some((survey) => survey !== undefined);
    if (standsAlone) await this.flush();
    else this.reopenSmallBatches(batch.rowCount);
    const slicers = this.columns.map((column, index) => slicerOf(column, batch, index));
    for (let start = 0; start < batch.rowCount; ) {
      if (this.pendingRows === MAX_BATCH_ROWS || this.pendingBytes >= FULL_BATCH_BYTES) await this.flush();
      const count = Math.min(batch.rowCount - start, MAX_BATCH_ROWS - this.pendingRows);
      for (const [index, pieceAt] of slicers.entries()) {
        this.hold(index, pieceAt(start, count));
        if (count > SAMPLE_ROWS) await this.checkpoint();
      }
      this.pendingRows += count;
      this.rowCount += count;
      start += count;
    }
    if (standsAlone) await this.flush();
  }

  /** Whether a buffer that came with some rows has become a part of the table. */
  keeps(buffer: SharedArrayBuffer): boolean {
    return this.slabs.buffers.includes(buffer);
  }

  /** Adds a column that is NULL in all the rows so far. */
  async addColumn(definition: ColumnDefinition): Promise<void> {
    const column = new ColumnWriter(this.slabs, definition);
    const nulls = (rowCount: number): Piece => column.add(nullVector(rowCount, definition.type));
    const index = this.columns.push(column) - 1;
    await this.rewriteChunks(index, (batch) => nulls(batch.rowCount));
    this.pending.push(this.pendingRows > 0 ? [nulls(this.pendingRows)] : []);
  }

  /** Gives a column another type. `convert` gets the rows so far, a slice at a time. */
  async changeType(index: number, type: SqlType, convert: (slice: Vector) => Vector): Promise<void> {
    const old = this.columns[index];
    const column = new ColumnWriter(this.slabs, { ...old.definition, type });
    const converted = (vector: Vector): Piece => {
      const slice = convert(vector.layout === 'numeric' ? unpackNumerics(vector) : vector);
      return column.add(sliceVector(slice, 0, rowCountOf(vector)));
    };
    this.columns[index] = column;
    await this.rewriteChunks(index, (batch) => converted(old.read(batch.chunks[index], batch.rowCount)));
    this.pending[index] = this.pending[index].map(({ vector }) => converted(vector));
  }

  /** Completes the version. From then on its slabs are the caller's to release from the budget. */
  async finish(versionId: number): Promise<TableVersion> {
    for (const column of this.columns) column.settleEncoding();
    await this.flush();
    const columns: StoredColumn[] = [];
    for (const index of this.columns.keys()) columns.push(await this.finishColumn(index));
    const sample = this.rowCount > SAMPLE_ROWS ? this.sampleOf(columns) : undefined;
    const { rowCount, batches } = this;
    await compactSlabs(this.slabs, batches, pinnedSlabs(columns, sample), this.checkpoint);
    return { versionId, rowCount, columns, slabs: this.slabs.handOver(), batches, sample: sample ? [sample] : batches };
  }

  /** Gives back what an unfinished write took. It does nothing after `finish`. */
  abort(): void {
    this.slabs.abandon();
  }

  private hold(index: number, piece: Piece): void {
    this.pending[index].push(piece);
    this.pendingBytes += piece.vector.values.length;
  }

  /**
   * Takes small batches off the end of the table, to be written again with the new rows. A batch is taken only by
   * at least half as many rows as its own, so a row is copied a bounded number of times before its batch is large.
   */
  private reopenSmallBatches(arriving: number): void {
    for (let last = this.batches.at(-1); last; last = this.batches.at(-1)) {
      const { rowCount, chunks } = last;
      if (rowCount >= SMALL_BATCH_ROWS || rowCount > 2 * (this.pendingRows + arriving)) return;
      const bytes = chunks.reduce((sum, chunk) => sum + chunk.values.length, 0);
      if (rowCount + this.pendingRows > MAX_BATCH_ROWS || bytes >= FULL_BATCH_BYTES / 2) return;
      this.batches.pop();
      this.columns.forEach((column, index) => {
        this.pending[index].unshift({ vector: column.read(chunks[index], rowCount), range: chunks[index].range });
      });
      this.pendingRows += rowCount;
      this.pendingBytes += bytes;
    }
  }

  private async flush(): Promise<void> {
    if (this.pendingRows === 0) return;
    const pieces = this.pending.map((held) => held.splice(0));
    const slices = this.columns.map((column, index) => pieces[index].map(({ vector }) => column.conform(vector)));
    let bytesLeft = footprintOfChunks(slices);
    const chunks: Chunk[] = [];
    for (const [index, held] of pieces.entries()) {
      const bytes = footprintOfChunks([slices[index]]);
      this.slabs.makeRoom(bytes, bytesLeft);
      bytesLeft -= bytes;
      chunks.push(this.slabs.writeChunk(slices[index], rangeOfPieces(held)));
      this.columns[index].sketchAhead(chunks[index], this.pendingRows, held);
      if (this.pendingRows > SAMPLE_ROWS) await this.checkpoint();
    }
    this.batches.push({ rowCount: this.pendingRows, chunks });
    this.pendingRows = 0;
    this.pendingBytes = 0;
  }

  /** Replaces a column's chunk in each batch for which `pieceOf` gives rows. */
  private async rewriteChunks(index: number, pieceOf: (batch: StoredBatch) => Piece | undefined): Promise<void> {
    for (const [place, batch] of this.batches.entries()) {
      const piece = pieceOf(batch);
      if (!piece) continue;
      const vector = this.columns[index].conform(piece.vector);
      this.slabs.makeRoom(footprintOfChunks([[vector]]));
      const chunks: Chunk[] = [...batch.chunks];
      chunks[index] = this.slabs.writeChunk([vector], piece.range);
      this.batches[place] = { rowCount: batch.rowCount, chunks };
      await this.checkpoint();
    }
  }

  private async finishColumn(index: number): Promise<StoredColumn> {
    const column = this.columns[index];
    const laggard = ({ chunks, rowCount }: StoredBatch): Piece | undefined => {
      const vector = column.read(chunks[index], rowCount);
      return column.lags(vector) ? { vector, range: chunks[index].range } : undefined;
    };
    // Encodings only widen, so if any chunk lags, the first does.
    if (this.batches.length > 0 && laggard(this.batches[0])) await this.rewriteChunks(index, laggard);

    let distinctness = column.knownDistinctness ?? this.extrapolate(column);
    if (!distinctness) {
      distinctness = await this.countDistinct(index);
      if (column.hasUntriedStrings && dictionaryPays(distinctness.distinct, column.valueCount)) {
        await this.changeType(index, column.definition.type, (slice) => slice);
        this.columns[index].settleEncoding();
        return this.finishColumn(index);
      }
    }
    let bytes = 0;
    for (const { chunks } of this.batches) bytes += chunks[index].values.length + (chunks[index].offsets?.length ?? 0);
    return column.finish(distinctness, bytes / Math.max(1, this.rowCount));
  }

  /** After a small append to a large table, scales the last count instead of reading every row again. */
  private extrapolate({ base, valueCount }: ColumnWriter): Distinctness | undefined {
    if (!base || !this.base || this.rowCount <= SAMPLE_ROWS) return undefined;
    const before = this.base.rowCount - base.nullCount;
    if (before === valueCount) return base;
    if (hasGrown(before, valueCount, RECOUNT_GROWTH)) return undefined;
    const shareOfNew = (base.distinct / before) ** 2;
    return { distinct: base.distinct + Math.round((valueCount - before) * shareOfNew), unique: false };
  }

  private countDistinct(index: number): Promise<Distinctness> {
    const column = this.columns[index].whole(this.batches.map(({ chunks, rowCount }) => [chunks[index], rowCount]));
    return countDistinct({ ...column, budget: this.budget, checkpoint: this.checkpoint });
  }

  private sampleOf(columns: readonly StoredColumn[]): StoredBatch {
    const { base } = this;
    const isCurrent =
      base !== undefined &&
      base.rowCount > SAMPLE_ROWS &&
      !hasGrown(base.rowCount, this.rowCount, SAMPLE_GROWTH) &&
      columns.every((column, index) => this.columns[index].base && sameLayout(column, base.columns[index]));
    return isCurrent ? base.sample[0] : drawSample(this.slabs, this.columns, this.batches, this.rowCount);
  }
}

/** Gives the encoded pieces of a batch's column, which must be asked for in order. */
function slicerOf(column: ColumnWriter, batch: SurveyedBatch, index: number): (start: number, count: number) => Piece {
  const [vector, survey] = [batch.columns[index], batch.surveys?.[index]];
  if (!survey) return (start, count) => column.add(sliceVector(vector, start, count));
  const admitted = column.admit({ vector, survey });
  return (start, count) => ({
    ...(count === batch.rowCount
      ? column.encode(admitted, survey.range)
      : column.encode(sliceVector(admitted, start, count))),
    isSketched: survey.sketch !== undefined,
  });
}

function rangeOfPieces(pieces: readonly Piece[]): Range | undefined {
  let range: Range | undefined;
  for (const piece of pieces) range = range && piece.range ? rangeUnion(range, piece.range) : (range ?? piece.range);
  return range;
}

/** Whether a count has passed a power of the factor. */
function hasGrown(before: number, after: number, factor: number): boolean {
  return Math.floor(Math.log(before) / Math.log(factor)) !== Math.floor(Math.log(after) / Math.log(factor));
}

function sameLayout({ encoding: a }: StoredColumn, { encoding: b }: StoredColumn): boolean {
  if (a.layout === 'numeric' && b.layout === 'numeric' && !samePacking(a.packing, b.packing)) return false;
  return a.layout === b.layout && ('width' in a && a.width) === ('width' in b && b.width);
}
