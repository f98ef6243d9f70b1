import { join } from 'node:path';
import { Database } from '../dist/api/index.js';
import type { Answer } from '../test/support/answers.ts';
import { asQuoinValues, Duck, quoteText } from '../test/support/duckdb.ts';
import { CACHE, type TableFile } from './data.ts';
import { openDuckdbWasm } from './duckdb-wasm.ts';

export type EngineName = 'quoin' | 'duckdb' | 'duckdb-compressed' | 'duckdb-wasm';

/** DuckDB's two storage modes. Each query is scored against the quicker. */
export const DUCKDB_MODES: readonly EngineName[] = ['duckdb', 'duckdb-compressed'];

export interface Engine {
  /** Runs a query through to an array of JS values for each row. What it returns is called off the clock. */
  run(sql: string): Promise<() => Answer>;
  close(): Promise<void> | void;
}

export async function loadQuoin(files: readonly TableFile[], workers: number): Promise<Database> {
  const db = await Database.open({ workers, tuning: { explainsKeptPlans: true } });
  for (const { table, path, columns } of files) await db.load(table, path, { columns: [...columns] });
  return db;
}

export function quoinEngine(db: Database): Engine {
  return {
    async run(sql) {
      const result = await db.query(sql);
      const rows = result.arrays();
      return () => ({ columns: result.columns.map((column) => column.name), rows });
    },
    close: () => db.close(),
  };
}

async function openDuckdb(files: readonly TableFile[], threads: number, compress: boolean): Promise<Engine> {
  const duck = await Duck.open({ threads, compress });
  await duck.run(`set temp_directory = ${quoteText(join(CACHE, 'spill'))}`);
  for (const { table, path, columns } of files) {
    await duck.run(`create table ${table} as select ${columns.join()} from ${quoteText(path)}; checkpoint`);
  }
  return {
    async run(sql) {
      const { rows, reader } = await duck.read(sql);
      return () => ({ columns: reader.columnNames(), rows: asQuoinValues(rows, reader) });
    },
    close: () => duck.close(),
  };
}

/** DuckDB gets as many threads as Quoin gets PPs. */
export async function openEngine(name: EngineName, files: readonly TableFile[], workers: number): Promise<Engine> {
  if (name === 'quoin') return quoinEngine(await loadQuoin(files, workers));
  if (name === 'duckdb-wasm') return openDuckdbWasm(files);
  return openDuckdb(files, Math.max(1, workers), name === 'duckdb-compressed');
}
