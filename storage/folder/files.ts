import { dirname, join } from 'node:path';
import { QuoinError } from '../../core/errors.ts';
import { systemReasonOf } from '../../core/system-reasons.ts';
import type { Disk, DiskFile, OpenMode } from './disk.ts';

// The names in a database's folder, and calls on them whose failures are STORAGE errors that name the file.

export const MANIFEST = 'quoin.manifest';
export const NEXT_MANIFEST = 'quoin.manifest.next';

/** Each checkpoint has a number, its *generation*, which names the data file and the log that it makes. */
export const dataName = (generation: number): string => `quoin-${generation}.data`;
export const logName = (generation: number): string => `quoin-${generation}.log`;

export function isMadeByCheckpoint(name: string): boolean {
  return name === NEXT_MANIFEST || /^quoin-\d+\.(data|log)$/.test(name);
}

/** `action` is like `write`. */
export async function attempt<T>(action: string, path: string, call: () => Promise<T>): Promise<T> {
  try {
    return await call();
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    const reason = code === 'ENOTDIR' ? 'a file is in the way' : (systemReasonOf(cause) ?? message);
    throw new QuoinError('STORAGE', `Cannot ${action} "${path}": ${reason}.`, { cause });
  }
}

/** Waits for all, even if one fails, so that nothing is still being written when the clearing up begins. */
export async function allEnded(calls: readonly Promise<unknown>[]): Promise<void> {
  for (const outcome of await Promise.allSettled(calls)) if (outcome.status === 'rejected') throw outcome.reason;
}

export class FolderFiles {
  /**
   * Why it is not known what the disk holds. After a failed sync, the system may have dropped the bytes and yet report
   * the next sync as a success.
   */
  doubt: QuoinError | undefined;

  constructor(
    readonly disk: Disk,
    readonly path: string,
  ) {}

  pathOf(name: string): string {
    return join(this.path, name);
  }

  damaged(name: string, how: string): QuoinError {
    return new QuoinError(
      'STORAGE',
      `The file "${this.pathOf(name)}" is damaged: ${how}. Restore the folder from a backup.`,
    );
  }

  list(): Promise<string[] | undefined> {
    return attempt('open the folder', this.path, () => this.disk.list(this.path));
  }

  /** Makes the folder and any missing ones above it, so that they outlast a power cut. */
  async makeFolder(): Promise<void> {
    const parent = new FolderFiles(this.disk, dirname(this.path));
    const make = (): Promise<void> => attempt('create', this.path, () => this.disk.makeFolder(this.path));
    await make().catch(async (error: QuoinError) => {
      if ((error.cause as NodeJS.ErrnoException).code !== 'ENOENT' || parent.path === this.path) throw error;
      await parent.makeFolder();
      await make();
    });
    await parent.syncNames();
  }

  syncNames(): Promise<void> {
    return this.sync(this.path, () => this.disk.syncFolder(this.path));
  }

  async open(name: string, mode: OpenMode): Promise<DiskFile> {
    const path = this.pathOf(name);
    const file = await attempt(mode === 'create' ? 'create' : 'open', path, () => this.disk.open(path, mode));
    return {
      size: () => attempt('read', path, () => file.size()),
      read: (target, position) => attempt('read', path, () => file.read(target, position)),
      write: (bytes, position) => attempt('write', path, () => file.write(bytes, position)),
      truncate: (size) => attempt('write', path, () => file.truncate(size)),
      sync: () => this.sync(path, () => file.sync()),
      // What matters was synced before.
      close: () => file.close().catch(() => {}),
    };
  }

  async using<T>(name: string, mode: OpenMode, work: (file: DiskFile) => Promise<T>): Promise<T> {
    const file = await this.open(name, mode);
    try {
      return await work(file);
    } finally {
      await file.close();
    }
  }

  /** The bytes start a buffer of their own, so that whatever is aligned in the file is aligned in memory. */
  readWhole(name: string): Promise<Buffer> {
    return this.using(name, 'read', async (file) => {
      const bytes = Buffer.allocUnsafeSlow(await file.size());
      return bytes.subarray(0, await file.read(bytes, 0));
    });
  }

  writeWhole(name: string, bytes: Uint8Array): Promise<void> {
    return this.using(name, 'create', async (file) => {
      await file.write(bytes, 0);
      await file.sync();
    });
  }

  rename(from: string, to: string): Promise<void> {
    return attempt('replace', this.pathOf(to), () => this.disk.rename(this.pathOf(from), this.pathOf(to)));
  }

  /** Removes the files of checkpoints, but for some. One that will not go only takes room, until the next try. */
  async removeAllBut(kept: readonly string[]): Promise<void> {
    const names = (await this.list().catch(() => undefined)) ?? [];
    const unused = names.filter((name) => isMadeByCheckpoint(name) && !kept.includes(name));
    await Promise.allSettled(unused.map((name) => this.disk.remove(this.pathOf(name))));
  }

  private sync(path: string, call: () => Promise<void>): Promise<void> {
    return attempt('sync', path, call).catch((error: QuoinError) => {
      this.doubt ??= error;
      throw error;
    });
  }
}
