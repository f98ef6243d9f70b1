import type { Column, ColumnId, Expr } from '../../planner/logical/expr.ts';
import type { Scan } from '../../planner/physical/operators.ts';
import { type Range, rangeIntersection, rangeOfType } from '../../planner/types/value.ts';
import type { WindowSpec } from '../execution/work.ts';
import type { Arena } from '../runtime/arena.ts';
import type { StoredBatch, StoredColumn, StoredDictionary, TableVersion } from '../storage/table-version.ts';
import { bytesDatum, type Datum, formOf, intDatum } from '../values/datum.ts';
import { loadDatum } from '../values/row-layout.ts';
import { type Cell, type Dictionary, ONLY_ZERO, type Shape } from '../values/shape.ts';
import { bytesOf } from '../vectors/read.ts';
import { load, loadUnsigned } from '../wasm/memory.ts';
import type { Row } from './expressions/row.ts';
import { type PipelineBuilder, ROW_LANE } from './pipeline-builder.ts';

/** A table's column, and the buffers that kernels read it from. */
export interface ScannedColumn extends WindowSpec {
  /** Its place among the scan's windows. */
  readonly window: number;
  readonly stored: StoredColumn;
  readonly shape: Shape;
}

/** The dictionaries that a query reads, so that two scans of a column share one and can compare its codes. */
export class Dictionaries {
  private readonly known = new Map<StoredDictionary, Dictionary>();

  constructor(private readonly arena: Arena) {}

  of(stored: StoredDictionary, { slabs }: TableVersion): Dictionary {
    const known = this.known.get(stored);
    if (known) return known;
    const { size } = stored;
    const offsets = new Int32Array(slabs[stored.offsets.slab], stored.offsets.offset, size + 1);
    const values = new Uint8Array(slabs[stored.values.slab], stored.values.offset, offsets[size]);
    let address: number | undefined;
    const copy = (): number => {
      const start = this.arena.allocate(offsets.byteLength + values.length);
      this.arena.heap.write(start, bytesOf(offsets));
      this.arena.heap.write(start + offsets.byteLength, values);
      return start;
    };
    const dictionary = { size, strings: { offsets, values }, address: () => (address ??= copy()) };
    this.known.set(stored, dictionary);
    return dictionary;
  }
}

/** A table as a pipeline's source. */
export class TableScan {
  private readonly scanned = new Map<ColumnId, ScannedColumn>();
  private batches: { readonly index: number; readonly batch: StoredBatch }[];

  constructor(
    private readonly pipeline: PipelineBuilder,
    scan: Scan,
    table: TableVersion,
    dictionaries: Dictionaries,
  ) {
    const sample = scan.sample === true;
    this.batches = (sample ? table.sample : table.batches).map((batch, index) => ({ batch, index }));
    const windows = scan.columns.map(({ column, index }, window) => {
      const { encoding, nullCount, range } = table.columns[index];
      const shape: Shape = {
        type: column.type,
        range: rangeOfType(column.type) && (range ?? ONLY_ZERO),
        nullable: nullCount > 0,
        dictionary: encoding.layout === 'dictionary' ? dictionaries.of(encoding.dictionary, table) : undefined,
      };
      const spec = this.newWindow(index, table.columns[index]);
      this.provide(column, { ...spec, window, stored: table.columns[index], shape });
      return spec;
    });
    const rowsLeft = (): number => this.batches.reduce((sum, { batch }) => sum + batch.rowCount, 0);
    pipeline.readFrom({
      versionId: table.versionId,
      get rows(): number {
        return rowsLeft();
      },
      cut: (morselRows) => {
        const largest = this.batches.reduce((most, { batch }) => Math.max(most, batch.rowCount), 0);
        const morselsPerBatch = Math.ceil(largest / morselRows);
        const batches = this.batches.map(({ index }) => index);
        const sparseFetch = pipeline.uses('sparse-fetch');
        return {
          work: { kind: 'table', sample, batches, morselRows, morselsPerBatch, windows, sparseFetch },
          morselCount: batches.length * morselsPerBatch,
        };
      },
    });
  }

  /** The table's column that an expression is, if it is one. */
  columnOf(expr: Expr): ScannedColumn | undefined {
    const resolved = this.pipeline.columns.resolve(expr);
    return resolved.kind === 'column' ? this.scanned.get(resolved.id) : undefined;
  }

  /** Skips the batches in which the column has no value within the range. */
  restrict({ column }: ScannedColumn, wanted: Range): void {
    if (!this.pipeline.uses('zone-maps')) return;
    this.batches = this.batches.filter(({ batch }) => {
      const { min, max } = rangeIntersection(wanted, batch.chunks[column].range ?? wanted);
      return min <= max;
    });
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

function readScanned(row: Row, scanned: ScannedColumn): Cell {
  const { f, k } = row;
  k.windows.add(scanned.window);
  const datum = readDatum(row, scanned);
  if (scanned.validity === undefined) return { datum };
  const place = row.lane(ROW_LANE);
  const validity = load.u8(k.frame.add(place.shrU(3)), scanned.validity);
  return { datum, isNull: f.let(validity.shrU(place.and(7)).and(1).xor(1)) };
}

function readDatum(row: Row, { width, values, textSlot, shape }: ScannedColumn): Datum {
  const { f, k } = row;
  const address = k.frame.add(row.lane(ROW_LANE).mul(width));
  if (shape.dictionary) return intDatum(f.let(loadUnsigned(width === 1 ? 1 : 2, address, values).toI64U()));
  if (textSlot === undefined) return loadDatum(f, formOf(shape), width, address, values);
  const start = f.let(load.i32(address, values));
  return bytesDatum(f.let(k.initial(textSlot).add(start)), f.let(load.i32(address, values + 4).sub(start)));
}
