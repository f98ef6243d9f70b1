import type { ColumnDefinition } from '../core/columns.ts';
import { required } from '../core/errors.ts';
import type { MemoryBudget } from '../core/memory-budget.ts';
import { TEXT_BYTES } from '../core/phrases/compress.ts';
import type { SqlType } from '../core/types/sql-type.ts';
import { nullVector } from '../core/vectors/build.ts';
import { samePacking, unpackNumerics } from '../core/vectors/numerics.ts';
import { rowCountOf, sliceVector } from '../core/vectors/slice.ts';
import { KEPT_ROWS, type SurveyedBatch } from '../core/vectors/survey.ts';
import type { Vector } from '../core/vectors/vector.ts';
import { FULL_BATCH_BYTES, isSmall } from './batch-merges.ts';
import { ColumnWriter, type Piece } from './column-writer.ts';
import { compactSlabs, pinnedSlabs } from './compaction.ts';
import { dictionaryPays } from './dictionary.ts';
import { countDistinct, type Distinctness } from './distinct.ts';
import type { NewChunk } from './new-chunk.ts';
import { footprintOfAll } from './new-chunk.ts';
import type { Removal } from './removal.ts';
import { liveCountOf, livePositionsOf } from './row-ids.ts';
import { drawSample, SAMPLE_ROWS } from './sample.ts';
import { Slabs } from './slabs.ts';
import {
  type Chunk,
  MAX_BATCH_ROWS,
  newBatchId,
  plainBytesOf,
  type StoredBatch,
  type StoredColumn,
  type TableVersion,
} from './table-version.ts';
import { uniformBatch, uniformVersion, withChunks, withLiveRows } from './uniform.ts';

export interface TableWriterOptions {
  readonly columns: readonly ColumnDefinition[];
  readonly budget: MemoryBudget;
  /** The version to append to, which has the same columns. It is never changed. */
  readonly base?: TableVersion;
  /** Rows of the base to delete. It may grow until `finish`. */
  readonly removal?: Removal;
  /** The base's row ids stay right for the new version, since no row is moved or dropped. */
  readonly keepsRowIds?: boolean;
  /** The table is read about once and dropped, so compressing its text would not pay. */
  readonly isShortLived?: boolean;
  /** Awaited between steps of a few milliseconds. It may let other work run, or throw to stop the write. */
  readonly checkpoint?: () => Promise<void> | void;
}

/** Distinct values are counted afresh, and the sample is redrawn, once such a share of the rows has come or gone. */
const RECOUNT_CHURN = 0.2;
export const SAMPLE_CHURN = 0.1;

/**
 * Turns batches of rows, in any layouts and sizes, into an immutable table version. Nothing is visible until
 * `finish` returns; after any failure, call `abort`. Make one call at a time.
 */
export class TableWriter {
  protected readonly budget: MemoryBudget;
  protected readonly base?: TableVersion;
  protected readonly checkpoint: () => Promise<void> | void;
  protected readonly slabs: Slabs;
  protected readonly columns: ColumnWriter[];
  protected readonly batches: StoredBatch[];
  /** For each column, the rows of the batch being filled. */
  protected readonly pending: Piece[][];
  private pendingRows = 0;
  private pendingBytes = 0;
  protected rowCount: number;
  protected readonly removal?: Removal;
  private readonly keepsRowIds: boolean;
  private readonly isShortLived: boolean;

  constructor({
    columns,
    budget,
    base,
    removal,
    keepsRowIds = false,
    isShortLived = false,
    checkpoint,
  }: TableWriterOptions) {
    const kept = base?.batches.length ? base : undefined;
    this.removal = removal;
    this.keepsRowIds = keepsRowIds;
    this.isShortLived = isShortLived;
    this.budget = budget;
    this.base = kept;
    this.checkpoint = checkpoint ?? ((): void => {});
    this.slabs = new Slabs(budget, kept?.slabs);
    this.batches = [...(kept?.batches ?? [])];
    this.rowCount = kept?.rowCount ?? 0;
    this.columns = columns.map(
      (column, index) =>
        new ColumnWriter(
          this.slabs,
          column,
          kept && { column: kept.columns[index], rowCount: kept.rowCount + kept.deadRows },
        ),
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
    else if (!this.removal) this.reopenSmallBatches(batch.rowCount);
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

  /** Writes some neighbouring batches again as one, without their deleted rows. It must come before any `append`. */
  async merge(first: number, count: number): Promise<void> {
    const later = this.batches.splice(first + count);
    while (this.batches.length > first) this.reopenLastBatch();
    await this.flush();
    for (const batch of later) this.batches.push(batch);
  }

  /** Completes the version. From then on its slabs are the caller's to release from the budget. */
  async finish(versionId: number): Promise<TableVersion> {
    const changedRows = this.rowCount - (this.base?.rowCount ?? 0) + (this.removal?.count ?? 0);
    this.applyRemoval();
    this.reopenSmallBatches(0);
    for (const column of this.columns) column.settleEncoding();
    await this.flush();
    const { rowCount, batches } = this;
    const aged = (before: number | undefined, share: number): number | undefined => {
      const churn = (before ?? Number.POSITIVE_INFINITY) + changedRows;
      return rowCount > SAMPLE_ROWS && churn < share * rowCount ? churn : undefined;
    };
    const sinceCount = aged(this.base?.churn.sinceCount, RECOUNT_CHURN);
    const columns: StoredColumn[] = [];
    for (const index of this.columns.keys()) columns.push(await this.finishColumn(index, sinceCount !== undefined));
    const sampleChurn = this.hasRoomForSample(columns) ? SAMPLE_CHURN : Number.POSITIVE_INFINITY;
    const sinceSample = this.canKeepSample(columns) ? aged(this.base?.churn.sinceSample, sampleChurn) : undefined;
    let sample: StoredBatch | undefined;
    if (sinceSample !== undefined) sample = this.base?.sample[0];
    else if (rowCount > SAMPLE_ROWS) sample = drawSample(this.slabs, this.columns, batches, rowCount);
    await compactSlabs(this.slabs, batches, pinnedSlabs(columns, sample), this.checkpoint);
    return uniformVersion({
      versionId,
      rowCount,
      deadRows: batches.reduce((sum, batch) => sum + batch.rowCount, -rowCount),
      churn: { sinceSample: sinceSample ?? 0, sinceCount: sinceCount ?? 0 },
      columns,
      slabs: this.slabs.handOver(),
      batches,
      sample: sample ? [sample] : batches,
    });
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
    for (let last = this.batches.at(-1); last && !this.keepsRowIds; last = this.batches.at(-1)) {
      const rowCount = liveCountOf(last);
      if (!isSmall(last) || rowCount > 2 * (this.pendingRows + arriving)) return;
      if (rowCount + this.pendingRows > MAX_BATCH_ROWS || this.pendingBytes >= FULL_BATCH_BYTES) return;
      this.reopenLastBatch();
    }
  }

  private reopenLastBatch(): void {
    const batch = required(this.batches.pop(), 'a batch to reopen');
    const positions = batch.live && livePositionsOf(batch);
    this.columns.forEach((column, index) => {
      const vector = column.read(batch.chunks[index], batch.rowCount, positions);
      if (positions) column.forgetDeleted(batch.chunks[index], batch.rowCount, vector);
      this.pending[index].unshift({ vector, range: batch.chunks[index].range });
      this.pendingBytes += vector.values.length;
    });
    this.pendingRows += liveCountOf(batch);
  }

  private applyRemoval(): void {
    const { removal, batches } = this;
    if (!removal) return;
    for (const [place, live] of removal.remaining) batches[place] = withLiveRows(batches[place], live);
    this.rowCount -= removal.count;
    for (let place = batches.length - 1; place >= 0 && !this.keepsRowIds; place--) {
      if (liveCountOf(batches[place]) > 0) continue;
      const [{ chunks, rowCount }] = batches.splice(place, 1);
      for (const [index, column] of this.columns.entries()) column.forgetDeleted(chunks[index], rowCount);
    }
  }

  private async flush(): Promise<void> {
    if (this.pendingRows === 0) return;
    const pieces = this.pending.map((held) => held.splice(0));
    const fresh: NewChunk[] = [];
    for (const [index, held] of pieces.entries()) {
      fresh.push(this.columns[index].newChunk(held, !this.isShortLived));
      if (this.pendingBytes >= TEXT_BYTES.least) await this.checkpoint();
    }
    let bytesLeft = footprintOfAll(fresh);
    const chunks: Chunk[] = [];
    for (const [index, held] of pieces.entries()) {
      this.slabs.makeRoom(fresh[index].footprint, bytesLeft);
      bytesLeft -= fresh[index].footprint;
      chunks.push(fresh[index].writeTo(this.slabs));
      this.columns[index].sketchAhead(chunks[index], this.pendingRows, held);
      if (this.pendingRows > SAMPLE_ROWS) await this.checkpoint();
    }
    this.batches.push(uniformBatch(newBatchId(), this.pendingRows, chunks));
    this.pendingRows = 0;
    this.pendingBytes = 0;
  }

  /** Replaces a column's chunk in each batch for which `pieceOf` gives rows. */
  private async rewriteChunks(index: number, pieceOf: (batch: StoredBatch) => Piece | undefined): Promise<void> {
    for (const [place, batch] of this.batches.entries()) {
      const piece = pieceOf(batch);
      if (!piece) continue;
      const fresh = this.columns[index].newChunk([piece], !this.isShortLived);
      this.slabs.makeRoom(fresh.footprint);
      const chunks: Chunk[] = [...batch.chunks];
      chunks[index] = fresh.writeTo(this.slabs);
      this.batches[place] = withChunks(batch, chunks);
      await this.checkpoint();
    }
  }

  private async finishColumn(index: number, mayExtrapolate: boolean): Promise<StoredColumn> {
    const column = this.columns[index];
    const laggard = ({ chunks, rowCount }: StoredBatch): Piece | undefined => {
      if (chunks[index].offsets) return undefined;
      const vector = column.read(chunks[index], rowCount);
      return column.lags(vector) ? { vector, range: chunks[index].range } : undefined;
    };
    // Encodings only widen, so if any chunk lags, the first does.
    if (this.batches.length > 0 && laggard(this.batches[0])) await this.rewriteChunks(index, laggard);

    let distinctness = column.knownDistinctness ?? (mayExtrapolate ? this.extrapolate(column) : undefined);
    if (!distinctness) {
      distinctness = await this.countDistinct(index);
      const { distinct } = distinctness;
      const pays = dictionaryPays(
        distinct,
        (distinct * this.bytesOfColumn(index)) / column.valueCount,
        column.valueCount,
      );
      if (column.hasUntriedStrings && column.mayRecode && pays) {
        await this.changeType(index, column.definition.type, (slice) => slice);
        this.columns[index].settleEncoding();
        return this.finishColumn(index, false);
      }
    }
    return column.finish(distinctness, this.bytesOfColumn(index) / Math.max(1, this.rowCount));
  }

  private bytesOfColumn(index: number): number {
    let bytes = 0;
    for (const { chunks } of this.batches) bytes += plainBytesOf(chunks[index]) + (chunks[index].offsets?.length ?? 0);
    return bytes;
  }

  /** After a small append to a large table, scales the last count instead of reading every row again. */
  private extrapolate({ base, addedValues }: ColumnWriter): Distinctness | undefined {
    if (!base || !this.base) return undefined;
    if (addedValues === 0) return base;
    const before = this.base.rowCount + this.base.deadRows - base.nullCount;
    if (addedValues > RECOUNT_CHURN * before) return undefined;
    const shareOfNew = Math.min(1, base.distinct / before) ** 2;
    return { distinct: base.distinct + Math.round(addedValues * shareOfNew), unique: false };
  }

  private countDistinct(index: number): Promise<Distinctness> {
    const column = this.columns[index].whole(this.batches.map(({ chunks, rowCount }) => [chunks[index], rowCount]));
    return countDistinct({ ...column, budget: this.budget, checkpoint: this.checkpoint });
  }

  /** A stale sample only costs speed, and a delete must work when memory is full. */
  protected hasRoomForSample(columns: readonly StoredColumn[]): boolean {
    return this.slabs.hasRoomFor(2 * SAMPLE_ROWS * columns.reduce((sum, { averageBytes }) => sum + averageBytes, 1));
  }

  protected canKeepSample(columns: readonly StoredColumn[]): boolean {
    const { base } = this;
    return (
      base !== undefined &&
      base.rowCount > SAMPLE_ROWS &&
      columns.every((column, index) => this.columns[index].base && sameLayout(column, base.columns[index]))
    );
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
    compressed: count === batch.rowCount && admitted === vector ? survey.compressed : undefined,
  });
}

function sameLayout({ encoding: a }: StoredColumn, { encoding: b }: StoredColumn): boolean {
  if (a.layout === 'numeric' && b.layout === 'numeric' && !samePacking(a.packing, b.packing)) return false;
  return a.layout === b.layout && ('width' in a && a.width) === ('width' in b && b.width);
}
