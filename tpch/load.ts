import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { RecordBatch } from 'apache-arrow';
import { type Database, QuoinError } from '../api/index.ts';
import { TPCH_TABLES, TpchGenerator, type TpchProgress } from './generator/generate.ts';
import { formatTbl } from './tbl.ts';

export interface TpchOptions {
  /** 1, the default, is six million line items and about a gigabyte as text. From 0.001 up. */
  readonly scale?: number;
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: TpchProgress) => void;
}

/**
 * Generates the eight TPC-H tables into a database or a scope, replacing any of the same names.
 *
 * @example
 * await loadTpch(db, { scale: 0.1 });
 */
export async function loadTpch(db: Pick<Database, 'load'>, options: TpchOptions = {}): Promise<void> {
  const generator = new TpchGenerator(options.scale ?? 1, options.onProgress);
  for (const table of TPCH_TABLES) await db.load(table, generator.batches(table), { signal: options.signal });
}

/** Writes the eight `.tbl` files, byte for byte as dbgen does. Each appears whole or not at all. */
export async function writeTpch(directory: string, options: TpchOptions = {}): Promise<void> {
  const generator = new TpchGenerator(options.scale ?? 1, options.onProgress);
  for (const table of TPCH_TABLES) {
    const path = join(directory, `${table}.tbl`);
    const partial = `${path}.${process.pid}.partial`;
    try {
      await mkdir(directory, { recursive: true });
      await writeFile(partial, asTbl(generator.batches(table)), { signal: options.signal });
      await rename(partial, path);
    } catch (cause) {
      await rm(partial, { force: true }).catch(() => undefined);
      if (options.signal?.aborted) throw new QuoinError('CANCELLED', `Writing ${path} was cancelled.`, { cause });
      throw new QuoinError('INPUT', `Cannot write ${path}: ${(cause as Error).message}`, { cause });
    }
  }
}

async function* asTbl(batches: AsyncIterable<RecordBatch>): AsyncGenerator<Uint8Array> {
  for await (const batch of batches) yield formatTbl(batch);
}
