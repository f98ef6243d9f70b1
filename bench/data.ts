import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rename, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { Duck, quoteText } from '../test/support/duckdb.ts';
import { type WorkloadChoice, workloadOf } from './workloads/workload.ts';

export const CACHE = join(tmpdir(), 'quoin-bench');

/** A Parquet file, and the columns of it to load. Every engine reads the same files. */
export interface TableFile {
  readonly table: string;
  readonly path: string;
  readonly columns: readonly string[];
  readonly schema?: Readonly<Record<string, string>>;
}

/** The workload's tables, generated on first use. A run of chosen queries gets only the columns that they name. */
export async function tableFilesOf(choice: WorkloadChoice): Promise<TableFile[]> {
  const workload = workloadOf(choice);
  const directory = join(CACHE, workload.dataKey);
  await mkdir(CACHE, { recursive: true });
  const duck = await Duck.open();
  try {
    if (!existsSync(directory)) {
      console.error(`Generating ${directory}, once.`);
      const partial = await mkdtemp(`${directory}-partial-`);
      await duck.run(`set temp_directory = ${quoteText(join(CACHE, 'spill'))}`);
      if (workload.preamble) await duck.run(workload.preamble);
      await workload.generate((table, query) =>
        duck.run(`copy (${query}) to ${quoteText(join(partial, `${table}.parquet`))} (compression uncompressed)`),
      );
      // Another run may have finished first.
      await (existsSync(directory) ? rm(partial, { recursive: true }) : rename(partial, directory));
    }
    const words = new Set(workload.queries.flatMap((query) => query.sql(1).match(/\w+/g) ?? []));
    const isNeeded = (name: string): boolean => !choice.only || words.has(name);
    const files: TableFile[] = [];
    for (const name of await readdir(directory)) {
      const [table, path] = [basename(name, '.parquet'), join(directory, name)];
      const { reader } = await duck.read(`from ${quoteText(path)} limit 0`);
      const columns = reader.columnNames().filter(isNeeded);
      const typed = Object.entries(workload.columnTypes ?? {}).filter(([column]) => columns.includes(column));
      if (isNeeded(table)) files.push({ table, path, columns, schema: Object.fromEntries(typed) });
    }
    return files;
  } finally {
    duck.close();
  }
}
