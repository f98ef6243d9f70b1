import type { Table } from 'apache-arrow';
import { QuoinError } from '../core/errors.ts';
import { checkJsonNumbers } from '../core/js/json-numbers.ts';
import { jsValuesOf } from '../core/js/values.ts';
import { withDocumentsAsText } from '../core/json/vector.ts';
import { isDocument, typeName } from '../core/types/sql-type.ts';
import type { RowBatch } from '../core/vectors/vector.ts';
import type { ResultColumn } from '../workers/protocol.ts';
import { BOOLEAN_RULE, checkOptions, type Rules } from './options.ts';
import { RoomForRows } from './room-for-rows.ts';
import { arrayBuilder, objectBuilder, type RowBuilder } from './row-builder.ts';

/**
 * A column's name, and its SQL type as text such as `'DECIMAL(15,2)'`.
 *
 * @example
 * const header = result.columns.map((column) => column.name);
 */
export interface ColumnInfo {
  readonly name: string;
  readonly type: string;
}

/**
 * Options of `rows` and `arrays`.
 *
 * @example
 * result.rows({ exact: true }); // [{ id: 9007199254740993n, total: '12.30' }]
 */
export interface RowOptions {
  /** Gives BIGINT as bigint, and DECIMAL, timestamps, JSON and JSONB as text, so that nothing is rounded. */
  readonly exact?: boolean;
}

const ROW_RULES: Rules<RowOptions> = { exact: BOOLEAN_RULE };

/**
 * The rows of a query, held as columns. Each call of `rows` or `arrays` builds JS values anew on the calling
 * thread, in time proportional to the result, so read a large one through `db.stream`. They throw `OUT_OF_MEMORY`
 * if the rows would not fit the JS heap.
 *
 * @example
 * const result = await db.query('select 1 as one');
 * result.rows(); // [{ one: 1 }]
 */
export class Result {
  readonly columns: ColumnInfo[];
  readonly rowCount: number;
  /** The rows that a write inserted, updated or deleted. Undefined for a query. */
  readonly affectedRows: number | undefined;
  readonly #columns: readonly ResultColumn[];
  readonly #batches: readonly RowBatch[];

  /** Results come from a `Database`; there is no use in making one. */
  constructor(columns: readonly ResultColumn[], batches: readonly RowBatch[], affectedRows?: number) {
    this.columns = columns.map(({ name, type }) => ({ name, type: typeName(type) }));
    this.rowCount = batches.reduce((count, batch) => count + batch.rowCount, 0);
    this.affectedRows = affectedRows;
    this.#columns = columns;
    this.#batches = batches;
  }

  /**
   * One object a row. Throws `NAME` if two columns have one name.
   *
   * @example
   * const [{ revenue }] = result.rows<{ revenue: number }>();
   */
  rows<T = Record<string, unknown>>(options?: RowOptions): T[] {
    const names = this.#columns.map((column) => column.name);
    if (new Set(names).size < names.length) {
      const repeated = JSON.stringify(names.find((name, index) => names.indexOf(name) < index));
      throw new QuoinError(
        'duplicate_column',
        `Two columns are named ${repeated}. Give one an alias, or use arrays().`,
      );
    }
    return this.#build(objectBuilder(names, this.rowCount), options) as T[];
  }

  /**
   * One array a row, in the order of `columns`.
   *
   * @example
   * const [[count]] = (await db.query('select count(*) from orders')).arrays();
   */
  arrays<T extends unknown[] = unknown[]>(options?: RowOptions): T[] {
    return this.#build(arrayBuilder(this.#columns.length, this.rowCount), options) as T[];
  }

  /**
   * The result as an apache-arrow Table. The first call imports that library.
   *
   * @example
   * const totals = (await result.toArrow()).getChild('total');
   */
  async toArrow(): Promise<Table> {
    const { toArrowTable } = await import('./result-arrow.ts');
    return toArrowTable(this.#columns, this.#batches);
  }

  /**
   * The result in Arrow's IPC format.
   *
   * @example
   * reply.type('application/vnd.apache.arrow.stream').send(await result.toIPC());
   */
  async toIPC(): Promise<Uint8Array> {
    const { toIpcBytes } = await import('./result-arrow.ts');
    return toIpcBytes(this.#columns, this.#batches);
  }

  #build(builder: RowBuilder, options: unknown): unknown[] {
    const { exact = false } = checkOptions(options, ROW_RULES);
    const room = new RoomForRows(this.#columns, this.rowCount, exact);
    const rows = new Array<unknown>(this.rowCount);
    let start = 0;
    for (const held of this.#batches) {
      const batch = withDocumentsAsText(held, this.#columns);
      const { columns, rowCount } = batch;
      room.check(batch);
      const values = this.#columns.map((column, index) => {
        if (isDocument(column.type) && !exact) checkJsonNumbers(columns[index], rowCount, column.name);
        return jsValuesOf(columns[index], rowCount, column, exact);
      });
      builder(values, rowCount, rows, start);
      start += rowCount;
    }
    return rows;
  }
}
