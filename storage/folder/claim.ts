import { dirname } from 'node:path';
import { QuoinError } from '../../core/errors.ts';
import { prepareCheckpoint, swapManifest } from './checkpoint.ts';
import type { Unlock } from './disk.ts';
import { attempt, FolderFiles, isMadeByCheckpoint, logName, MANIFEST, NEXT_MANIFEST } from './files.ts';
import { isLockName } from './lock.ts';

/** What systems and tools put in a folder that is otherwise empty. */
const CLUTTER = ['lost+found', '.DS_Store', '.gitkeep'];
/** All that a crash can leave of a new database. It has no table yet, so its log can have no commit. */
const BEGINNINGS = [NEXT_MANIFEST, logName(0)];

/** Locks a database's folder. If the folder is missing or empty, it makes an empty database there. */
export async function claimFolder(files: FolderFiles): Promise<Unlock> {
  const names = await files.list();
  if (!names) await files.makeFolder();
  // Not even a lock is put in somebody else's folder.
  else if (!names.some(isMadeByCheckpoint)) holdsDatabase(files, names);
  const unlock = await attempt('lock', files.path, () => files.disk.tryLock(files.path));
  if (!unlock) {
    const advice = 'Close it there first, or share the one that is open.';
    throw new QuoinError(
      'STORAGE',
      `The database "${files.path}" is locked: this process or another has it open. ${advice}`,
    );
  }
  try {
    if (!holdsDatabase(files, (await files.list()) ?? [])) {
      // Whoever made the folder may not have synced its name. A parent that may not be read is long settled.
      if (names) await new FolderFiles(files.disk, dirname(files.path)).syncNames().catch(unlessDenied);
      await prepareCheckpoint(files, { tables: [], views: [] }, { generation: 0 });
      await swapManifest(files);
    }
    return unlock;
  } catch (error) {
    await unlock();
    throw error;
  }
}

function unlessDenied(error: QuoinError): void {
  const { code } = error.cause as NodeJS.ErrnoException;
  if (!['EACCES', 'EPERM', 'EINVAL', 'EROFS', 'ERR_ACCESS_DENIED'].includes(code ?? '')) throw error;
}

/** False if the folder is as good as empty. It throws if it holds anything else. */
function holdsDatabase(files: FolderFiles, names: readonly string[]): boolean {
  if (names.includes(MANIFEST)) return true;
  const others = names.filter((name) => !CLUTTER.includes(name) && !BEGINNINGS.includes(name) && !isLockName(name));
  if (others.length === 0) return false;
  if (others.some(isMadeByCheckpoint)) {
    throw new QuoinError(
      'STORAGE',
      `The file "${files.pathOf(MANIFEST)}" is missing. Restore the folder from a backup.`,
    );
  }
  throw new QuoinError(
    'STORAGE',
    `The folder "${files.path}" is not a Quoin database: it has no ${MANIFEST}, and holds ${JSON.stringify(others[0])}. ` +
      'A new database needs a new or empty folder.',
  );
}
