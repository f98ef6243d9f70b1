import { stat } from 'node:fs/promises';
import { QuoinError } from '../../core/errors.ts';
import { fileError } from '../../formats/file-error.ts';
import { findFiles } from '../../workers/load/find-files.ts';
import type { SourceFile } from '../messages.ts';

async function asItIs(path: string): Promise<SourceFile> {
  const { size, mtimeMs } = await stat(path).catch((error) => Promise.reject(fileError(`read "${path}"`, error)));
  return { path, size, modifiedMs: mtimeMs };
}

export async function findSourceFiles(patterns: readonly string[]): Promise<SourceFile[]> {
  return Promise.all((await findFiles(patterns)).map(({ path }) => asItIs(path)));
}

/** Shares that were read from different contents would not add up to either. */
export async function checkUnchanged(files: readonly SourceFile[]): Promise<void> {
  for (const { path, size, modifiedMs } of files) {
    const now = await asItIs(path);
    if (now.size === size && now.modifiedMs === modifiedMs) continue;
    throw new QuoinError(
      'INPUT',
      `"${path}" has changed since its table's load began, or is not the same file on every node. Load the table again.`,
    );
  }
}
