import { createReadStream, existsSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, resolve } from 'node:path';
import { type Database, type LoadProgress, type LoadSource, QuoinError } from '../api/index.ts';
import { inTermsOfFlags, type LoadFlags, loadOptionsOf, rethrowInTermsOfFlags } from './flags.ts';
import { withProgress } from './progress.ts';
import { isPlainName, quoteName } from './statements.ts';
import { counted, remark } from './terminal.ts';

export const STANDARD_INPUT = '-';

export interface TableFiles {
  readonly table: string;
  readonly paths: string[];
  /** Whether the user chose the table's name. */
  readonly named: boolean;
}

/** A file's name without its extensions. A glob is named by what precedes its first wildcard, or else by its folder. */
function nameAfter(path: string): string {
  if (path === STANDARD_INPUT) return 'stdin';
  const stem = basename(path).replace(/(?<=.)\.[a-z\d]+(\.gz)?$/i, '');
  if (existsSync(path)) return stem;
  return stem.replace(/[-_. ]*[*?[{].*/, '') || nameAfter(dirname(resolve(path))) || 'data';
}

export function withHome(path: string): string {
  return path.replace(/(?<=^|=)~(?=\/)/, homedir);
}

/** Reads `FILE` and `NAME=FILE` arguments. Files that are given one name make one table. */
export function sourcesOf(args: readonly string[]): TableFiles[] {
  const sources = new Map<string, TableFiles>();
  for (const arg of args) {
    const match = existsSync(arg) ? null : /^([^=/\\]+)=(.+)$/s.exec(arg);
    const [table, path] = match ? [match[1], match[2]] : [nameAfter(arg), arg];
    const earlier = sources.get(table);
    if (!earlier) sources.set(table, { table, paths: [path], named: match !== null });
    else if (earlier.named && match) earlier.paths.push(path);
    else
      throw new QuoinError(
        'INPUT',
        `${earlier.paths[0]} and ${path} would both be the table ${table}. Name one with NAME=FILE.`,
      );
  }
  return [...sources.values()];
}

/** Pipes, such as `/dev/stdin` and the shell's `<(…)`, can be read only as streams. */
function openSource(paths: string[]): LoadSource {
  if (paths.length > 1) return paths;
  const [path] = paths;
  if (path === STANDARD_INPUT) return process.stdin;
  return existsSync(path) && statSync(path).isFIFO() ? createReadStream(path) : path;
}

/** Loads each source, and says what was guessed. Returns the row counts. */
export async function loadSources(
  db: Database,
  sources: readonly TableFiles[],
  flags: LoadFlags,
  signal?: AbortSignal,
): Promise<number[]> {
  const tables = sources.map(({ table }) => table);
  const rowCounts: number[] = [];
  for (const { table, paths } of sources) {
    const { rowCount, notes } = await withProgress(`Loading ${table}`, (progress) => {
      const onProgress = ({ rows, bytes = 0, totalBytes }: LoadProgress): void =>
        progress.update(`Loading ${table}: ${counted(rows, 'row')}`, totalBytes ? bytes / totalBytes : 0);
      return db.load(table, openSource(paths), { ...loadOptionsOf(flags, table, tables), signal, onProgress });
    }).catch((error: unknown) => {
      // Not every message names its file.
      const namesTable = sources.length > 1 && error instanceof QuoinError;
      return rethrowInTermsOfFlags(namesTable ? new QuoinError(error.code, `${table}: ${error.message}`) : error);
    });
    for (const note of notes) remark(`${table}: ${inTermsOfFlags(note)}`);
    rowCounts.push(rowCount);
  }
  for (const { table, named } of sources) if (!named && !isPlainName(table)) await addPlainName(db, table);
  return rowCounts;
}

const tablesWithPlainNames = new Set<string>();

/** Lets `sales-2024.csv` be queried as `sales_2024`, without quotes. */
async function addPlainName(db: Database, table: string): Promise<void> {
  const plain = table.replace(/[^\p{L}\p{M}\d_]+/gu, '_').replace(/^\d/, '_$&');
  const holder = (await db.schema()).find(({ name }) => name.toLowerCase() === plain.toLowerCase());
  if (holder && !(holder.kind === 'view' && tablesWithPlainNames.has(table))) return;
  // A view's columns are fixed, and a file that is loaded again may have others.
  await db.query(`create or replace view ${quoteName(plain)} as select * from ${quoteName(table)}`);
  tablesWithPlainNames.add(table);
}
