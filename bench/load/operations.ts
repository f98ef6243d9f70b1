import { join } from 'node:path';
import type { Database } from '../../dist/api/index.js';
import { type Duck, quoteText } from '../../test/support/duckdb.ts';
import { CACHE } from '../data.ts';
import { FORMATS, type Format, fileOf, KEYED_TABLES, TABLES, type Table } from './tables.ts';

/** A load or a copy makes the table `made`. A save or a copy reads the table `source`. */
export interface Operation {
  readonly name: string;
  readonly kind: 'load' | 'save' | 'copy';
  /** Of a copy. */
  readonly filter?: string;
  readonly table: Table;
  /** Of the file that is saved, or else the one that is loaded. */
  readonly format: Format;
}

export const OPERATIONS: readonly Operation[] = TABLES.flatMap((table): Operation[] => [
  ...(['load', 'save'] as const).flatMap((kind) =>
    (Object.keys(FORMATS) as Format[]).map((format) => ({
      name: `${kind} ${FORMATS[format]}, ${table.name}`,
      kind,
      table,
      format,
    })),
  ),
  {
    name: `CREATE TABLE AS with a filter, ${table.name}`,
    kind: 'copy',
    filter: 'user_id > 0',
    table,
    format: 'parquet',
  },
]);

/** Quoin shares the source's memory and reads no row, so a mean of ratios that had these would say little. */
export const PLAIN_COPIES: readonly Operation[] = TABLES.map((table) => ({
  name: `CREATE TABLE AS of a whole table, ${table.name}`,
  kind: 'copy',
  table,
  format: 'parquet',
}));

export const KEYED_LOADS: readonly Operation[] = KEYED_TABLES.map((table) => ({
  name: `load Parquet with a primary key of ${table.name}`,
  kind: 'load',
  table,
  format: 'parquet',
}));

function copyOf({ filter }: Operation): string {
  return `create table made as select * from source${filter ? ` where ${filter}` : ''}`;
}

export function savedPath({ format }: Operation): string {
  return join(CACHE, `saved-${process.pid}.${format}`);
}

/** Nothing in a CSV file says that a column is JSON, so both engines are told. */
export function duckReader({ table: { jsonColumn }, format }: Operation, path: string): string {
  return format === 'csv' && jsonColumn
    ? `read_csv(${quoteText(path)}, types = {${jsonColumn}: 'json'})`
    : quoteText(path);
}

/** Does what comes before the clock starts, and gives the work to time. */
export async function prepareQuoin(db: Database, operation: Operation, rows: number): Promise<() => Promise<unknown>> {
  const { kind, table, format } = operation;
  if (kind === 'load') {
    const path = await fileOf(table, rows, format);
    const schema = format === 'csv' && table.jsonColumn ? { [table.jsonColumn]: 'jsonb' } : {};
    if (!table.definition) return () => db.load('made', path, { schema });
    return async () => {
      await db.query(`create table made (${table.definition})`);
      await db.load('made', path, { mode: 'append' });
    };
  }
  await db.load('source', await fileOf(table, rows, 'parquet'));
  return kind === 'copy'
    ? () => db.query(copyOf(operation))
    : () => db.save(savedPath(operation), 'select * from source');
}

export async function prepareDuck(duck: Duck, operation: Operation, rows: number): Promise<() => Promise<unknown>> {
  const { kind, table, format } = operation;
  if (kind === 'load') {
    const reader = duckReader(operation, await fileOf(table, rows, format));
    const { definition } = table;
    const start = definition ? `create table made (${definition}); insert into made` : 'create table made as';
    return () => duck.run(`${start} from ${reader}`);
  }
  await duck.run(`create or replace table source as from ${quoteText(await fileOf(table, rows, 'parquet'))}`);
  return () => duck.run(kind === 'copy' ? copyOf(operation) : `copy source to ${quoteText(savedPath(operation))}`);
}

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}
