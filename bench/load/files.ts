import { existsSync } from 'node:fs';
import { mkdir, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { Duck, quoteText } from '../../test/support/duckdb.ts';
import { CACHE, tableFilesOf } from '../data.ts';

/** TPC-H `lineitem`, or its first tenth, as DuckDB writes it by default. The file is made on first use. */
export async function lineitemFile(scale: number, format: string, part: 'whole' | 'tenth'): Promise<string> {
  const directory = join(CACHE, `load-${scale}`);
  const path = join(directory, `${part}.${format}`);
  if (existsSync(path)) return path;
  const tables = await tableFilesOf({ name: 'tpch', scale });
  const source = quoteText(tables.find(({ table }) => table === 'lineitem')?.path ?? '');
  const partial = join(directory, `partial-${process.pid}.${format}`);
  await mkdir(directory, { recursive: true });
  const duck = await Duck.open();
  try {
    await duck.run(`copy (from ${source} ${part === 'tenth' ? 'limit 10%' : ''}) to ${quoteText(partial)}`);
  } finally {
    duck.close();
  }
  await rename(partial, path);
  return path;
}
