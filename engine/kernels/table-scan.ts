import type { Alignment } from '../../core/types/alignment.ts';
import { type Range, rangeOfType } from '../../core/types/value.ts';
import { LOOSE_BYTES, type Packing, scaleBitsOf } from '../../core/vectors/vector.ts';
import type { Column, ColumnId, Expr } from '../../planner/logical/expr.ts';
import type { Scan } from '../../planner/physical/operators.ts';
import type { Chunk, StoredColumn } from '../../storage/table-version.ts';
import type { FunctionBuilder } from '../../wasm/function-builder.ts';
import { load, loadSigned, loadUnsigned, type Width } from '../../wasm/memory.ts';
import { type I64, i32 } from '../../wasm/scalars.ts';
import type { TableWork, WindowSpec } from '../execution/work.ts';
import { alignedDatum, bytesDatum, type Datum, formOf, intDatum } from '../values/datum.ts';
import { loadDatum } from '../values/row-layout.ts';
import { ALIGNED_ZERO, type Cell, type Dictionary, ONLY_ZERO, type Shape } from '../values/shape.ts';
import type { Row } from './expressions/row.ts';
import { type PipelineBuilder, ROW_LANE, type SourceRows } from './pipeline-builder.ts';
import type { Late, Run } from './run.ts';

/** A table's column, and the buffers that kernels read it from. */
export interface ScannedColumn extends WindowSpec {
  /** Its place among the scan's windows. */
  readonly window: number;
  readonly stored: StoredColumn;
  readonly shape: Shape;
}

/** So that two scans of a column share one, and can compare its codes. */
const dictionaries = new WeakMap<readonly StoredColumn[], Map<string, Dictionary>>();

function dictionaryOf(columns: readonly StoredColumn[], versionId: number, column: number): Dictionary | undefined {
  const { encoding } = columns[column];
  if (encoding.layout !== 'dictionary') return undefined;
  const known = dictionaries.get(columns) ?? new Map<string, Dictionary>();
  const key = `${versionId} ${column}`;
  const dictionary = known.get(key) ?? { ...encoding.dictionary, versionId, column };
  dictionaries.set(columns, known.set(key, dictionary));
  return dictionary;
}

/** A table as a pipeline's source. */
export class TableScan {
  private readonly scanned = new Map<ColumnId, ScannedColumn>();
  private readonly windows: readonly WindowSpec[];
  private readonly restrictions: { readonly column: number; readonly range: Late<Range | undefined> }[] = [];
  private ranking: { readonly column: number; readonly slot: number; rankOf(chunk: Chunk): number } | undefined;

  constructor(
    private readonly pipeline: PipelineBuilder,
    private readonly scan: Scan,
  ) {
    const { versionId, rowCount } = scan.table;
    const columns = pipeline.decide((run) => run.table(versionId).columns);
    this.windows = scan.columns.map(({ column, index }, window) => {
      const stored = columns[index];
      const shape: Shape = {
        type: column.type,
        range: rangeOfType(column.type) && (stored.range ?? ONLY_ZERO),
        alignment: packingOf(stored) && (stored.alignment ?? ALIGNED_ZERO),
        nullable: stored.nullCount > 0,
        dictionary: dictionaryOf(columns, versionId, index),
      };
      const spec = this.newWindow(index, stored);
      this.provide(column, { ...spec, window, stored, shape });
      return spec;
    });
    pipeline.readFrom((run) => this.rowsIn(run), rowCount);
  }

  /** The table's column that an expression is, if it is one. */
  columnOf(expr: Expr): ScannedColumn | undefined {
    const resolved = this.pipeline.columns.resolve(expr);
    return resolved.kind === 'column' ? this.scanned.get(resolved.id) : undefined;
  }

  /** Skips the batches in which the column has no value within the range. */
  restrict({ column }: ScannedColumn, range: Late<Range | undefined>): void {
    if (this.pipeline.uses('zone-maps')) this.restrictions.push({ column, range });
  }

  /** Reads the batches from the lowest rank up, and skips those whose rank exceeds the 32 bits in the slot. */
  rankBatches({ column }: ScannedColumn, slot: number, rankOf: (chunk: Chunk) => number): void {
    if (this.pipeline.uses('zone-maps')) this.ranking = { column, slot, rankOf };
  }

  private rowsIn(run: Run): SourceRows {
    const { windows, ranking } = this;
    const { table, sample = false } = this.scan;
    const version = run.table(table.versionId);
    const stored = sample ? version.sample : version.batches;
    let batches = stored.map((_, index) => index);
    for (const { column, range: rangeIn } of this.restrictions) {
      const range = rangeIn(run);
      if (range) batches = batches.filter((index) => overlap(range, stored[index].chunks[column].range ?? range));
    }
    let cutoff: TableWork['cutoff'];
    if (ranking) {
      const ranks = stored.map(({ chunks }) => ranking.rankOf(chunks[ranking.column]));
      batches.sort((a, b) => ranks[a] - ranks[b]);
      cutoff = { slot: ranking.slot, ranks: batches.map((index) => ranks[index]) };
    }
    const count = batches.reduce((sum, index) => sum + stored[index].rowCount, 0);
    const largest = batches.reduce((most, index) => Math.max(most, stored[index].rowCount), 0);
    return {
      count,
      versionId: table.versionId,
      cut: (morselRows) => {
        const morselsPerBatch = Math.ceil(largest / morselRows);
        const sparseFetch = this.pipeline.uses('sparse-fetch');
        return {
          work: { kind: 'table', sample, batches, cutoff, morselRows, morselsPerBatch, windows, sparseFetch },
          morselCount: batches.length * morselsPerBatch,
        };
      },
    };
  }

  private newWindow(column: number, { encoding, nullCount }: StoredColumn): WindowSpec {
    const { pipeline } = this;
    const width = encoding.layout === 'bytes' ? 4 : encoding.layout === 'interval' ? 16 : encoding.width;
    return {
      column,
      width,
      values: pipeline.vectorBuffer(width),
      validity: nullCount > 0 ? pipeline.program.buffer(Math.ceil(pipeline.vectorRows / 8)) : undefined,
      textSlot: encoding.layout === 'bytes' ? pipeline.program.slot(4) : undefined,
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

function overlap(a: Range, b: Range): boolean {
  return a.min <= b.max && b.min <= a.max && a.min <= a.max;
}

function readScanned(row: Row, scanned: ScannedColumn): Cell {
  const { f, k } = row;
  k.windows.add(scanned.window);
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
  if (shape.dictionary) return intDatum(f.let(loadUnsigned(width === 1 ? 1 : 2, address, values).toI64U()));
  if (width === LOOSE_BYTES) return loadDatum(f, 'loose', 16, address, values);
  if (shape.alignment) return unpacked(f, f.let(loadSigned(width as Width, address, values)), shape.alignment);
  if (textSlot === undefined) return loadDatum(f, formOf(shape), width, address, values);
  const start = f.let(load.i32(address, values));
  return bytesDatum(f.let(k.initial(textSlot).add(start)), f.let(load.i32(address, values + 4).sub(start)));
}
