import { randomUUID } from 'node:crypto';
import { dirname } from 'node:path';
import { QuoinError, restate } from '../../core/errors.ts';
import { prepareCheckpoint, swapManifest } from './checkpoint.ts';
import type { Contents } from './contents.ts';
import type { Disk } from './disk.ts';
import { attempt, FolderFiles } from './files.ts';

/** Writes a database's folder beside `path`, and then gives it that name. Both calls of `work` may throw to stop it. */
export async function writeBackup(
  disk: Disk,
  path: string,
  contents: Contents,
  work: { checkpoint(): Promise<void> | void; commit(): void },
): Promise<void> {
  if ((await new FolderFiles(disk, path).list())?.length) {
    throw new QuoinError('STORAGE', `Cannot back up to "${path}": the folder is not empty. Name a new one.`);
  }
  const parent = new FolderFiles(disk, dirname(path));
  const unfinished = new FolderFiles(disk, parent.pathOf(`.quoin-${randomUUID()}.tmp`));
  try {
    await unfinished.makeFolder();
    await prepareCheckpoint(unfinished, contents, { generation: 1, pause: () => work.checkpoint() });
    await swapManifest(unfinished);
    work.commit();
    await attempt('back up to', path, () => disk.rename(unfinished.path, path));
  } catch (error) {
    await disk.remove(unfinished.path).catch(() => {});
    if (!(error instanceof QuoinError) || error.code !== 'STORAGE') throw error;
    throw restate(
      error,
      error.message.replace(unfinished.path, () => path),
    );
  }
  await parent.syncNames();
}
