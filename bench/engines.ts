import { join } from 'node:path';
import { Database, type Result } from '../dist/api/index.js';
import type { Answer } from '../test/support/answers.ts';
import { asQuoinValues, Duck, quoteText } from '../test/support/duckdb.ts';
import { CACHE, type TableFile } from './data.ts';
import { openDuckdbWasm } from './duckdb-wasm.ts';

export type EngineName = 'quoin' | 'duckdb' | 'duckdb-compressed' | 'duckdb-wasm';

/** DuckDB's two storage modes. Each query is scored against the quicker. */
export const DUCKDB_MODES = ['duckdb', 'duckdb-compressed'] as const;

export type Scalar = string | number | null;
export type Row = Readonly<Record<string, Scalar>>;

export interface Engine {
  /** Runs a query through to an array of JS values for each row. What it returns is called off the clock. */
  run(sql: string, parameters?: Scalar[]): Promise<() => Answer>;
  /** The memory that its tables take. */
  tableBytes?(): Promise<number>;
  close(): Promise<void> | void;
}

export interface WritableEngine extends Engine {
  /** Every row has the same keys in the same order. */
  append(table: string, rows: readonly Row[]): Promise<unknown>;
}

export async function loadQuoin(files: readonly TableFile[], workers: number): Promise<Database> {
  const db = await Database.open({ workers, tuning: { explainsKeptPlans: true } });
  for (const { table, path, columns, schema } of files) await db.load(table, path, { columns: [...columns], schema });
  return db;
}

/** An integer that no JS number holds must be read exactly. It is rounded off the clock, as DuckDB's are. */
function rowsOf(result: Result): () => unknown[][] {
  try {
    const rows = result.arrays();
    return () => rows;
  } catch {
    const rows = result.arrays({ exact: true });
    const rounded = (value: unknown, column: number): unknown => {
      const { type } = result.columns[column];
      if (value !== null && /^(BIGINT|DECIMAL|NUMERIC)/.test(type)) return Number(value);
      return typeof value === 'string' && type === 'TIMESTAMP' ? new Date(`${value.replace(/Z?$/, 'Z')}`) : value;
    };
    return () => rows.map((row) => row.map(rounded));
  }
}

export function quoinEngine(db: Database): WritableEngine {
  return {
    async run(sql, parameters) {
      const result = await db.query(sql, parameters);
      // As DuckDB answers a write.
      if (result.columns.length === 0) return () => ({ columns: ['Count'], rows: [[result.affectedRows]] });
      const columns = result.columns.map((column) => column.name);
      const rows = rowsOf(result);
      return () => ({ columns, rows: rows() });
    },
    append: (table, rows) => db.load(table, rows, { mode: 'append' }),
    tableBytes: async () => (await db.stats()).tableBytes,
    close: () => db.close(),
  };
}

async function openDuckdb(files: readonly TableFile[], threads: number, compress: boolean): Promise<WritableEngine> {
  const duck = await Duck.open({ threads, compress });
  await duck.run(`set temp_directory = ${quoteText(join(CACHE, 'spill'))}`);
  for (const { table, path, columns } of files) {
    await duck.run(`create table ${table} as select ${columns.join()} from ${quoteText(path)}; checkpoint`);
  }
  return {
    async run(sql, parameters) {
      const { rows, reader } = await duck.read(sql, parameters);
      return () => ({ columns: reader.columnNames(), rows: asQuoinValues(rows, reader) });
    },
    append(table, rows) {
      const literal = (value: Scalar): string => (typeof value === 'string' ? quoteText(value) : String(value));
      const values = rows.map((row) => `(${Object.values(row).map(literal)})`);
      return duck.run(`insert into ${table} (${Object.keys(rows[0])}) values ${values}`);
    },
    tableBytes: async () => Number((await duck.read('select sum(memory_usage_bytes) from duckdb_memory()')).rows[0][0]),
    close: () => duck.close(),
  };
}

/** DuckDB gets as many threads as Quoin gets PPs. */
export async function openWritableEngine(
  name: Exclude<EngineName, 'duckdb-wasm'>,
  files: readonly TableFile[],
  workers: number,
): Promise<WritableEngine> {
  if (name === 'quoin') return quoinEngine(await loadQuoin(files, workers));
  return openDuckdb(files, Math.max(1, workers), name === 'duckdb-compressed');
}

export function openEngine(name: EngineName, files: readonly TableFile[], workers: number): Promise<Engine> {
  return name === 'duckdb-wasm' ? openDuckdbWasm(files) : openWritableEngine(name, files, workers);
}
