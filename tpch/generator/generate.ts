import { setImmediate } from 'node:timers/promises';
import { RecordBatch } from 'apache-arrow';
import { type Sizes, sizesAt } from '../scale.ts';
import { Rows, type TableState } from './rows.ts';
import { RECIPES, type TpchTable } from './tables.ts';
import { writeTextPool } from './text-pool.ts';

const BATCH_ROWS = 32_768;

export const TPCH_TABLES = Object.keys(RECIPES) as readonly TpchTable[];

export interface TpchProgress {
  readonly table: TpchTable;
  /** The share of all eight tables' rows that has been generated, from 0 to 1. */
  readonly fraction: number;
}

let recentPool: WeakRef<DataView> | undefined;

/** The pool takes a second to write and 300 MB to keep, so generators share one until it is collected. */
async function textPool(): Promise<DataView> {
  const pool = recentPool?.deref() ?? (await writeTextPool());
  recentPool = new WeakRef(pool);
  return pool;
}

/** Makes the data that the TPC's dbgen makes, as Arrow record batches. Its memory does not grow with the scale. */
export class TpchGenerator {
  private readonly sizes: Sizes;
  private readonly onProgress?: (progress: TpchProgress) => void;
  private readonly expectedRows: number;
  private rowsDone = 0;
  private pool?: Promise<DataView>;

  constructor(scale: number, onProgress?: (progress: TpchProgress) => void) {
    this.sizes = sizesAt(scale);
    this.onProgress = onProgress;
    this.expectedRows = Object.values(RECIPES).reduce(
      (sum, recipe) => sum + recipe.entities(this.sizes) * recipe.rowsPerEntity,
      0,
    );
  }

  async *batches(table: TpchTable): AsyncGenerator<RecordBatch> {
    this.report(table);
    this.pool ??= textPool();
    const state: TableState = { pool: await this.pool, streams: new Map() };
    const { entities, rowsPerEntity, columns } = RECIPES[table];
    const total = entities(this.sizes);
    for (let done = 0; done < total; ) {
      const count = Math.min(BATCH_ROWS / rowsPerEntity, total - done);
      yield new RecordBatch(columns(new Rows(state, new Int32Array(count).fill(1), 1), done + 1, this.sizes));
      done += count;
      this.rowsDone += count * rowsPerEntity;
      this.report(table);
      await setImmediate();
    }
  }

  private report(table: TpchTable): void {
    this.onProgress?.({ table, fraction: Math.min(1, this.rowsDone / this.expectedRows) });
  }
}
