import type { Stats } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { fileError } from '../../formats/file-error.ts';
import { inputError } from '../../formats/source-batch.ts';
import type { FoundFile } from './input-files.ts';
import { PARTITION_FOLDER } from './partitions.ts';

const WILDCARD = /[*?[{]/;
/** What people, Windows and object stores leave in a folder beside the data. */
const BYSTANDER = /^(?:(?:readme|licen[cs]e)(?:\.(?:md|txt))?|thumbs\.db|desktop\.ini|.*_\$folder\$)$/i;
/** Such a table's folder also holds files whose rows have been deleted, and only its log says which. */
const TABLE_LOGS: Readonly<Record<string, string>> = { _delta_log: 'Delta Lake', '.hoodie': 'Hudi' };

/**
 * The files that paths, folders and globs name, those of each in order of name. A file or folder that exists wins
 * over a glob.
 */
export async function findFiles(patterns: readonly string[]): Promise<FoundFile[]> {
  const files: FoundFile[] = [];
  for (const pattern of patterns) {
    const isGlob = WILDCARD.test(pattern) && !(await stat(pattern).catch(() => undefined));
    const countBefore = files.length;
    for (const path of isGlob ? await expandGlob(pattern) : [pattern]) {
      const status = await statusOf(path);
      if (status.isDirectory())
        for (const inner of await filesIn(path)) files.push(foundFile(inner, await statusOf(inner)));
      else files.push(foundFile(path, status));
    }
    if (files.length > countBefore) continue;
    throw inputError(isGlob ? `No file matches "${pattern}".` : `The folder "${pattern}" has no files to load.`);
  }
  return files;
}

function statusOf(path: string): Promise<Stats> {
  return stat(path).catch((error) => Promise.reject(fileError(`read "${path}"`, error)));
}

function foundFile(path: string, status: Stats): FoundFile {
  if (!status.isFile()) throw inputError(`"${path}" is not a regular file. Pass a stream of it instead.`);
  return { path, size: status.size };
}

/** Writers mark their own bookkeeping, such as `_SUCCESS`, `_temporary/` and `.part-0.crc`, by its first character. */
function isHidden(name: string): boolean {
  return name.startsWith('.') || (name.startsWith('_') && !PARTITION_FOLDER.test(name));
}

/** All the data files in a folder and below it. A folder that cannot be read is an error, as its rows would be missed. */
async function filesIn(folder: string): Promise<string[]> {
  const names = await readdir(folder).catch((error) => Promise.reject(fileError(`read "${folder}"`, error)));
  const log = names.find((name) => Object.hasOwn(TABLE_LOGS, name));
  if (log) {
    const reason = `is a ${TABLE_LOGS[log]} table, whose log Quoin does not read, so it would load deleted rows too`;
    throw inputError(`"${folder}" ${reason}. Export the table, or name its files with a glob.`);
  }
  const paths: string[][] = [];
  for (const name of names.filter((name) => !isHidden(name) && !BYSTANDER.test(name)).sort()) {
    const path = join(folder, name);
    paths.push((await statusOf(path)).isDirectory() ? await filesIn(path) : [path]);
  }
  return paths.flat();
}

/** The files that match, or if none does, the folders. A hidden name matches only a pattern that spells its start. */
async function expandGlob(pattern: string): Promise<string[]> {
  const { glob, escapePath } = await import('tinyglobby');
  // The folders before the first wildcard are meant literally, even if their names hold parentheses.
  const root = pattern.slice(0, pattern.replaceAll('\\', '/').lastIndexOf('/', pattern.search(WILDCARD)) + 1);
  const rest = pattern.slice(root.length).replace(/[()]/g, (mark) => escapePath(mark));
  const asksForHidden = rest.split(/[/{,]/).some(isHidden);
  const matches = async (onlyDirectories: boolean): Promise<string[]> =>
    (await glob(rest, { cwd: root, expandDirectories: false, onlyDirectories }))
      .filter((path) => (asksForHidden || !path.split('/').some(isHidden)) && !BYSTANDER.test(basename(path)))
      .sort()
      .map((path) => resolve(root, path));
  const files = await matches(false);
  // The library takes a folder that it may not read for an empty one.
  if (files.length === 0) await checkReadable(root || '.');
  return files.length > 0 || rest.includes('**') ? files : matches(true);
}

async function checkReadable(folder: string): Promise<void> {
  await readdir(folder).catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'EACCES' || error.code === 'ERR_ACCESS_DENIED') throw fileError(`read "${folder}"`, error);
  });
}
