import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  type DuckDBConnection,
  DuckDBInstance,
  type DuckDBResultReader,
  DuckDBTypeId,
  type DuckDBValue,
  type JS,
} from '@duckdb/node-api';
import { DataType } from 'apache-arrow';
import { TPCH_TABLES, TpchGenerator } from '../../dist/tpch/generator/generate.js';
import { writeTpch } from '../../dist/tpch/load.js';

export interface DuckOptions {
  readonly threads?: number;
  /** Stores tables compressed, once they are checkpointed. Some queries are quicker so, and others slower. */
  readonly compress?: boolean;
}

export function quoteText(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

/** An in-memory DuckDB, set to PostgreSQL's rules for division and for ordering NULLs. */
export class Duck {
  private readonly instance: DuckDBInstance;
  private readonly connection: DuckDBConnection;

  private constructor(instance: DuckDBInstance, connection: DuckDBConnection) {
    this.instance = instance;
    this.connection = connection;
  }

  static async open({ threads = 2, compress = false }: DuckOptions = {}): Promise<Duck> {
    const instance = await DuckDBInstance.create(':memory:', {
      threads: String(threads),
      autoinstall_known_extensions: 'false',
    });
    const duck = new Duck(instance, await instance.connect());
    await duck.run("set integer_division = true; set default_null_order = 'nulls_last_on_asc_first_on_desc'");
    if (compress) await duck.run("attach ':memory:' as compressed (compress); use compressed");
    return duck;
  }

  async run(sql: string): Promise<void> {
    await this.connection.run(sql);
  }

  /** The rows as DuckDB's client converts them to JS, and the result's column names and types. */
  async read(sql: string, parameters?: DuckDBValue[]): Promise<{ rows: JS[][]; reader: DuckDBResultReader }> {
    const reader = await this.connection.runAndReadAll(sql, parameters);
    return { rows: reader.getRowsJS(), reader };
  }

  /** The rows in DuckDB's own values, which hold what a JS Date cannot. */
  async values(sql: string): Promise<DuckDBValue[][]> {
    return (await this.connection.runAndReadAll(sql)).getRows();
  }

  /** The rows in the form of Quoin's `Result.arrays()`. */
  async arrays(sql: string): Promise<unknown[][]> {
    const { rows, reader } = await this.read(sql);
    return asQuoinValues(rows, reader);
  }

  loadTpch(scale: number): Promise<void> {
    return withTpchSources(scale, (table, source) => this.run(`create table ${table} as from ${source}`));
  }

  close(): void {
    this.connection.closeSync();
    this.instance.closeSync();
  }
}

/** Calls `use` for each TPC-H table, with a DuckDB table function that reads it from a temporary file. */
export async function withTpchSources(
  scale: number,
  use: (table: string, source: string) => Promise<void>,
): Promise<void> {
  const directory = await mkdtemp(join(tmpdir(), 'quoin-tbl-'));
  try {
    const smallest = new TpchGenerator(0.001);
    await writeTpch(directory, { scale });
    for (const table of TPCH_TABLES) {
      const { value: batch } = await smallest.batches(table).next();
      const fields: { name: string; type: DataType }[] = batch.schema.fields;
      const columns = fields.map(({ name, type }) => `${name}: '${sqlTypeOf(type)}'`);
      const path = quoteText(join(directory, `${table}.tbl`));
      await use(table, `read_csv(${path}, delim = '|', auto_detect = false, columns = {${columns.join()}})`);
    }
  } finally {
    await rm(directory, { recursive: true });
  }
}

function sqlTypeOf(type: DataType): string {
  if (DataType.isDecimal(type)) return `decimal(${type.precision}, ${type.scale})`;
  if (DataType.isDate(type)) return 'date';
  return DataType.isInt(type) ? 'integer' : 'text';
}

/** Makes bigints numbers and DATEs text, as Quoin gives them by default. */
export function asQuoinValues(rows: readonly JS[][], reader: DuckDBResultReader): unknown[][] {
  const isDate = reader.columnTypes().map((type) => type.typeId === DuckDBTypeId.DATE);
  return rows.map((row) =>
    row.map((value, column) => {
      if (value instanceof Date && isDate[column]) return value.toISOString().slice(0, 10);
      return typeof value === 'bigint' ? Number(value) : value;
    }),
  );
}
