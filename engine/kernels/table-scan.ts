import { columnAt } from '../../core/shreds.ts';
import type { Alignment } from '../../core/types/alignment.ts';
import type { SqlType } from '../../core/types/sql-type.ts';
import { type Range, rangeContains, rangeOfType } from '../../core/types/value.ts';
import type { CodeWidth } from '../../core/vectors/vector.ts';
import { LOOSE_BYTES, type Packing, scaleBitsOf } from '../../core/vectors/vector.ts';
import { ROW_ID } from '../../planner/catalog.ts';
import type { Column, ColumnId, Expr } from '../../planner/logical/expr.ts';
import { SIZE_THRESHOLDS } from '../../planner/physical/fast-paths.ts';
import type { Scan } from '../../planner/physical/operators.ts';
import { type Fact, isChecked } from '../../planner/scanned-table.ts';
import type { Chunk, StoredBatch, StoredColumn } from '../../storage/table-version.ts';
import { MAX_BATCH_ROWS } from '../../storage/table-version.ts';
import type { FunctionBuilder } from '../../wasm/function-builder.ts';
import { load, loadSigned, loadUnsigned, type Width } from '../../wasm/memory.ts';
import { type I64, i32 } from '../../wasm/scalars.ts';
import type { ScanBufferSpec, SoughtExtreme, TableWork } from '../runtime/work.ts';
import { BEST } from '../runtime/work.ts';
import { alignedDatum, bytesDatum, type Datum, formOf, intDatum } from '../values/datum.ts';
import { loadDatum } from '../values/row-layout.ts';
import { type Cell, ONLY_ZERO, type Shape } from '../values/shape.ts';
import type { Row } from './expressions/row.ts';
import { capacityOf, lastingRange, roundedOutward, rowBoundOf } from './lasting-facts.ts';
import { type PipelineBuilder, ROW_LANE, type SourceRows } from './pipeline-builder.ts';
import type { Late, Run } from './run.ts';
import { WantedKeys } from './wanted-keys.ts';

/** A table's column, and the buffers that kernels read it from. */
export interface ScannedColumn extends ScanBufferSpec {
  /** Its place among the scan's buffers. */
  readonly scanBuffer: number;
  readonly shape: Shape;
  /** The column as a run finds it. */
  readonly stored: Late<StoredColumn>;
  /** The code comes to assume the answer. */
  isSorted(): boolean;
}

/** A column that the first stage needs only in some batches. A slot tells it which. */
interface SkippableColumn {
  readonly column: ScannedColumn;
  readonly slot: number;
  readonly isNeededIn: Late<(chunk: Chunk) => boolean>;
}

/** How many times wider than its column's an assumed range may be. */
const LOOSEST_FIT = 8n;

/** Finding a row by its key, and taking it through the stages alone, costs about as much as scanning this many. */
const ROWS_PER_LOOKUP = 4096;
const ROW_IDS: Range = { min: 0n, max: 2n ** 48n };

/** A table as a pipeline's source. */
export class TableScan {
  private readonly scanned = new Map<ColumnId, ScannedColumn>();
  /** A buffer with a bit for each row of the vector that is not deleted. Absent if the table has no deleted row. */
  readonly liveBits: number | undefined;
  /** What the rows that pass must have in some columns, which may lead to them through a key's index. */
  readonly wanted = new WantedKeys();
  private readonly assumptions: Late<boolean>[] = [];
  private suitedVersionId: number | undefined = undefined;
  private readonly scanBuffers: ScanBufferSpec[];
  private readonly rowIdSlot: number | undefined;
  private readonly restrictions: { readonly column: number; readonly range: Late<Range | undefined> }[] = [];
  private readonly skippable: SkippableColumn[] = [];
  private readonly extremes: SoughtExtreme[] = [];
  private ranking: { readonly column: number; readonly slot: number; rankOf(chunk: Chunk): number } | undefined =
    undefined;

  constructor(
    private readonly pipeline: PipelineBuilder,
    private readonly scan: Scan,
  ) {
    pipeline.decide((run) => this.assumptionsHoldIn(run));
    const rowId = scan.columns.find(({ index }) => index === ROW_ID);
    this.rowIdSlot = rowId && this.provideRowId(rowId.column);
    const hasDeleted = this.assume('deleted', (run) => run.table(scan.table).deadRows > 0);
    this.liveBits = hasDeleted ? pipeline.program.buffer(Math.ceil(pipeline.vectorRows / 8)) : undefined;
    this.scanBuffers = scan.columns
      .filter((column) => column !== rowId)
      .map(({ column, index }, scanBuffer) => {
        const stored: Late<StoredColumn> = (run) => columnAt(run.table(scan.table), index);
        const shape = this.shapeOf(column.type, index, stored);
        const spec = this.newScanBuffer(index, stored, shape.nullable);
        const isSorted = (): boolean => this.assume('sorted', (run) => stored(run).sorted);
        this.provide(column, { ...spec, scanBuffer, shape, stored, isSorted });
        return spec;
      });
    pipeline.readFrom(
      (run) => this.rowsIn(run),
      this.assume('row-bound', (run) => rowBoundOf(run.table(scan.table).rowCount)),
    );
  }

  /** The generators' one door to a table's exact facts. The code is used again only where each answer is the same. */
  private assume<Answer>(fact: Fact, ask: Late<Answer>): Answer {
    const { decisions, disabled } = this.pipeline.context;
    const answer = decisions.example(ask);
    if (isChecked(fact, disabled)) this.assumptions.push((run) => ask(run) === answer);
    return answer;
  }

  /** They depend on nothing but the version, so a table that has not changed is not asked again. */
  private assumptionsHoldIn(run: Run): boolean {
    const { versionId } = run.table(this.scan.table);
    if (versionId !== this.suitedVersionId && !this.assumptions.every((holds) => holds(run))) return false;
    this.suitedVersionId = versionId;
    return true;
  }

  private assumeRange(ask: Late<Range | undefined>, round: (range: Range) => Range): Range {
    const { decisions } = this.pipeline.context;
    const assumed = round(decisions.example(ask) ?? ONLY_ZERO);
    this.assume('range', (run) => {
      const range = ask(run) ?? ONLY_ZERO;
      // Code for a far wider range would be right too, but slower.
      return rangeContains(assumed, range) && assumed.max - assumed.min <= LOOSEST_FIT * (range.max - range.min + 1n);
    });
    return assumed;
  }

  private shapeOf(type: SqlType, column: number, stored: Late<StoredColumn>): Shape {
    const nullable = this.assume('no-nulls', (run) => stored(run).nullCount > 0);
    if (rangeOfType(type)) {
      return {
        type,
        nullable,
        range: this.assumeRange(
          (run) => stored(run).range,
          (range) => lastingRange(range, type),
        ),
      };
    }
    if (type.kind === 'numeric') return { type, nullable, alignment: this.alignmentOf(stored) };
    const capacity = this.assume('dictionary', (run) => {
      const { encoding } = stored(run);
      return encoding.layout === 'dictionary' ? capacityOf(encoding.dictionary.size) : 0;
    });
    const { code } = this.pipeline.context;
    return {
      type,
      nullable,
      dictionary: capacity > 0 ? code.dictionaryOf(this.scan.table, column, capacity) : undefined,
    };
  }

  private alignmentOf(stored: Late<StoredColumn>): Alignment | undefined {
    const minScale = this.assume('scales', (run) => packingOf(stored(run))?.minScale);
    const maxScale = this.assume('scales', (run) => packingOf(stored(run))?.maxScale);
    if (minScale === undefined || maxScale === undefined) return undefined;
    return { minScale, maxScale, range: this.assumeRange((run) => stored(run).alignment?.range, roundedOutward) };
  }

  /** The table's column that an expression is, if it is one. */
  columnOf(expr: Expr): ScannedColumn | undefined {
    const resolved = this.pipeline.columns.resolve(expr);
    return resolved.kind === 'column' ? this.scanned.get(resolved.id) : undefined;
  }

  /** A column of strings without their text, which then need not be copied. */
  offsetsOf(column: ScannedColumn): ScannedColumn {
    const { pipeline } = this;
    const validity =
      column.validity === undefined ? undefined : pipeline.program.buffer(Math.ceil(pipeline.vectorRows / 8));
    const spec = { column: column.column, width: column.width, values: pipeline.vectorBuffer(column.width), validity };
    return { ...column, ...spec, textSlot: undefined, scanBuffer: this.scanBuffers.push(spec) - 1 };
  }

  /** Skips the batches in which the column has no value within the range. */
  restrict({ column }: ScannedColumn, range: Late<Range | undefined>): void {
    if (this.pipeline.uses('zone-maps')) this.restrictions.push({ column, range });
  }

  /**
   * For a test of the first stage that a column lies in a range. If some batches lie in it whole, as those after a
   * time do, gives a slot that is 0 while one of them is read. The scan then copies the column only where that is 1.
   */
  skipWhereWithin(column: ScannedColumn, range: Late<Range>): number | undefined {
    const { pipeline } = this;
    const fewest = pipeline.uses(SIZE_THRESHOLDS) ? MAX_BATCH_ROWS / 4 : 1;
    const pays = (run: Run): boolean => {
      const wanted = range(run);
      return run
        .table(this.scan.table)
        .batches.some(({ rowCount, chunks }) => rowCount >= fewest && liesWithin(chunks[column.column], wanted));
    };
    if (this.scan.sample || !pipeline.uses('zone-maps') || !pipeline.decide(pays)) return undefined;
    return this.skipUnless(column, (run) => {
      const wanted = range(run);
      return (chunk) => !liesWithin(chunk, wanted);
    });
  }

  /**
   * The same for a first stage that takes the extreme of all the column's rows, of which none is NULL. A batch cannot have
   * it if another lies wholly beyond.
   */
  skipWhereSurpassed(column: ScannedColumn, end: SoughtExtreme['end']): number | undefined {
    if (!this.pipeline.uses('zone-maps') || this.pipeline.context.allStages.length > 0) return undefined;
    const surpasses = (a: Range, b: Range): boolean => (end === 'min' ? a.max < b.min : a.min > b.max);
    return this.skipUnless(column, (run) => {
      // A scan that seeks nothing else skips whole batches instead, for which it needs every extreme of those that it reads.
      if (this.extremes.length > 0) return () => true;
      const ranges = run.table(this.scan.table).batches.flatMap(({ chunks }) => chunks[column.column].range ?? []);
      const best = ranges.reduce<Range | undefined>(
        (a, b) => (a && (end === 'min' ? a.max <= b.max : a.min >= b.min) ? a : b),
        undefined,
      );
      return ({ range }) => !best || !range || !surpasses(best, range);
    });
  }

  private skipUnless(column: ScannedColumn, isNeededIn: SkippableColumn['isNeededIn']): number {
    const slot = this.pipeline.program.slot(4);
    this.skippable.push({ column, slot, isNeededIn });
    return slot;
  }

  /** Reads the batches from the lowest rank up, and skips those whose rank exceeds the 32 bits in the slot. */
  rankBatches({ column }: ScannedColumn, slot: number, rankOf: (chunk: Chunk) => number): void {
    if (this.pipeline.uses('zone-maps')) this.ranking = { column, slot, rankOf };
  }

  /** For a sink that wants nothing but such extremes. Gives the slot in which it is to keep its `BEST` of this one. */
  seek({ column }: ScannedColumn, end: SoughtExtreme['end']): number {
    const slot = this.pipeline.program.slot(BEST.bytes);
    this.extremes.push({ column, end, slot });
    return slot;
  }

  private rowsIn(run: Run): SourceRows {
    const { scanBuffers, extremes, ranking, liveBits, rowIdSlot } = this;
    const { table, sample = false } = this.scan;
    const version = run.table(table);
    const stored = sample ? version.sample : version.batches;
    let batches = [...stored.keys()];
    for (const { column, range: rangeIn } of this.restrictions) {
      const range = rangeIn(run);
      if (range) batches = batches.filter((index) => overlap(range, stored[index].chunks[column].range ?? range));
    }
    if (extremes.length > 0) batches = mostPromisingFirst(batches, stored, extremes);
    let cutoff: TableWork['cutoff'];
    if (ranking) {
      const ranks = stored.map(({ chunks }) => ranking.rankOf(chunks[ranking.column]));
      batches.sort((a, b) => ranks[a] - ranks[b]);
      cutoff = { slot: ranking.slot, ranks: batches.map((index) => ranks[index]) };
    }
    const count = batches.reduce((sum, index) => sum + stored[index].rowCount, 0);
    const largest = batches.reduce((most, index) => Math.max(most, stored[index].rowCount), 0);
    const usesIndex = !sample && this.pipeline.uses('key-lookups');
    const most = this.pipeline.uses(SIZE_THRESHOLDS) ? count / ROWS_PER_LOOKUP : count;
    const picked = usesIndex ? this.wanted.rowIdsIn(run, version, most) : undefined;
    return {
      count: picked ? picked.length : count,
      versionId: version.versionId,
      cut: (morselRows) => {
        const morselsPerBatch = Math.ceil(largest / morselRows);
        const sparseFetch = this.pipeline.uses('sparse-fetch');
        const skippedTests = Array.from(this.skippable, ({ column: { column, scanBuffer }, slot, isNeededIn }) => {
          const isNeeded = isNeededIn(run);
          return { scanBuffer, slot, isNeeded: batches.map((index) => isNeeded(stored[index].chunks[column])) };
        });
        const reading = { extremes, skippedTests, scanBuffers, sparseFetch, liveBits, rowIdSlot };
        return {
          work: { kind: 'table', sample, batches, cutoff, morselRows, morselsPerBatch, picked, ...reading },
          morselCount: picked ? picked.length : batches.length * morselsPerBatch,
        };
      },
    };
  }

  /** Returns the slot that it is computed from. */
  private provideRowId(column: Column): number {
    const slot = this.pipeline.program.slot(8);
    this.pipeline.columns.provide(column, {
      shape: { type: column.type, nullable: false, range: ROW_IDS },
      read: (row) => {
        const position = row.k.initial(slot + 4).add(row.lane(ROW_LANE));
        return { datum: intDatum(row.f.let(row.k.initial(slot).toI64U().mul(MAX_BATCH_ROWS).add(position.toI64U()))) };
      },
    });
    return slot;
  }

  private newScanBuffer(column: number, stored: Late<StoredColumn>, nullable: boolean): ScanBufferSpec {
    const { pipeline } = this;
    const layout = this.assume('encoding', (run) => stored(run).encoding.layout);
    const width = this.assume('encoding', (run) => {
      const { encoding } = stored(run);
      return encoding.layout === 'bytes' ? 4 : encoding.layout === 'interval' ? 16 : encoding.width;
    });
    return {
      column,
      width,
      values: pipeline.vectorBuffer(width),
      validity: nullable ? pipeline.program.buffer(Math.ceil(pipeline.vectorRows / 8)) : undefined,
      textSlot: layout === 'bytes' ? pipeline.program.slot(4) : undefined,
    };
  }

  private provide(column: Column, scanned: ScannedColumn): void {
    this.scanned.set(column.id, scanned);
    this.pipeline.columns.provide(column, { shape: scanned.shape, read: (row) => readScanned(row, scanned) });
  }
}

function packingOf({ encoding }: StoredColumn): Packing | undefined {
  return encoding.layout === 'numeric' ? encoding.packing : undefined;
}

function unpacked(f: FunctionBuilder, packed: I64, alignment: Alignment): Datum {
  const bits = scaleBitsOf(alignment);
  if (bits === 0) return alignedDatum(packed, i32(alignment.minScale), alignment);
  const scale = packed
    .toI32()
    .and(2 ** bits - 1)
    .add(alignment.minScale);
  return alignedDatum(f.let(packed.shr(bits)), f.let(scale), alignment);
}

/** Takes turns among the extremes, with the batch whose bound is best for each. */
function mostPromisingFirst(
  places: readonly number[],
  batches: readonly StoredBatch[],
  extremes: readonly SoughtExtreme[],
): number[] {
  const orders = extremes.map(({ column, end }) => {
    const ranks = batches.map(({ chunks }) => (end === 'min' ? 1 : -1) * Number(chunks[column].range?.[end] ?? 0));
    return places.toSorted((a, b) => ranks[a] - ranks[b]);
  });
  return [...new Set(places.flatMap((_, turn) => orders.map((order) => order[turn])))];
}

function liesWithin({ range, validity }: Chunk, wanted: Range): boolean {
  return range !== undefined && !validity && rangeContains(wanted, range);
}

function overlap(a: Range, b: Range): boolean {
  return a.min <= b.max && b.min <= a.max && a.min <= a.max;
}

function readScanned(row: Row, scanned: ScannedColumn): Cell {
  const { f, k } = row;
  k.scanBuffers.add(scanned.scanBuffer);
  const datum = readDatum(row, scanned);
  if (scanned.validity === undefined) return { datum };
  const place = row.lane(ROW_LANE);
  const validity = load.u8(k.frame.add(place.shrU(3)), scanned.validity);
  return { datum, isNull: f.let(validity.shrU(place.and(7)).and(1).xor(1)) };
}

function readDatum(row: Row, { width, values: buffer, textSlot, shape }: ScannedColumn): Datum {
  const { f, k, unrolled } = row;
  const address = k.frame.add((unrolled?.place ?? row.lane(ROW_LANE)).mul(width));
  const values = buffer + width * (unrolled?.distance ?? 0);
  if (shape.dictionary) return intDatum(f.let(loadUnsigned(width as CodeWidth, address, values).toI64U()));
  if (width === LOOSE_BYTES) return loadDatum(f, 'loose', 16, address, values);
  if (shape.alignment) return unpacked(f, f.let(loadSigned(width as Width, address, values)), shape.alignment);
  if (textSlot === undefined) return loadDatum(f, formOf(shape), width, address, values);
  const start = f.let(load.i32(address, values));
  return bytesDatum(f.let(k.initial(textSlot).add(start)), f.let(load.i32(address, values + 4).sub(start)));
}
