import { type FileHandle, open, rename, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { fileError } from '../../formats/file-error.ts';
import type { FileSpec, Target } from './target.ts';

/** The disk is set to work after this many bytes, so that little is left for the final sync to wait for. */
const FLUSH_BYTES = 2 ** 23;
const PERMISSION_BITS = 0o777;
/** How a system says that it does not do this here, or not for this user. */
const REFUSALS: readonly unknown[] = ['EACCES', 'EPERM', 'EISDIR', 'EINVAL', 'ENOTSUP', 'ENOSYS', 'ERR_ACCESS_DENIED'];

function unlessRefused(error: NodeJS.ErrnoException): void {
  if (!REFUSALS.includes(error.code)) throw error;
}

/** Fills a temporary file, which takes the path's place only once it is whole and on the disk. */
export class FileTarget implements Target {
  isUnseen = true;
  private readonly spec: FileSpec;
  private readonly file: FileHandle;
  private readonly commit: () => void;
  private unflushedBytes = 0;
  /** A flush under way. One that has failed stays here, since the system reports a lost write only once. */
  private flush: Promise<void> | undefined;

  private constructor(spec: FileSpec, file: FileHandle, commit: () => void) {
    this.spec = spec;
    this.file = file;
    this.commit = commit;
  }

  /** It never creates the file, which the calling thread may have removed for good. `commit` may veto the renaming. */
  static async open(spec: FileSpec, commit: () => void): Promise<FileTarget> {
    return new FileTarget(spec, await writing(spec, () => open(spec.temporary, 'r+')), commit);
  }

  ready(): void {}

  write(parts: readonly Uint8Array[]): Promise<void> {
    return writing(this.spec, async () => {
      const size = parts.reduce((sum, { length }) => sum + length, 0);
      const { bytesWritten } = await this.file.writev([...parts]);
      // A full disk first shows as a short write. Writing the rest brings out the error.
      if (bytesWritten < size) await this.file.writeFile(Buffer.concat(parts).subarray(bytesWritten));
      this.unflushedBytes += size;
      if (this.unflushedBytes >= FLUSH_BYTES && !this.flush) this.startFlush();
    });
  }

  async finish(): Promise<void> {
    const { spec, file } = this;
    await writing(spec, async () => {
      await this.inheritAccess();
      await Promise.all([this.flush, file.sync()]);
      await file.close();
    });
    this.commit();
    this.isUnseen = false;
    await writing(spec, async () => {
      const replaced = await holdOpen(spec.path);
      try {
        await rename(spec.temporary, spec.path);
        await syncFolder(dirname(spec.path)).catch(unlessRefused);
      } finally {
        replaced?.close().catch(() => {});
      }
    });
  }

  /** Leaves an unfinished file empty, for another try. */
  async close(): Promise<void> {
    await Promise.allSettled([this.file.truncate(), this.file.close()]);
  }

  private startFlush(): void {
    this.unflushedBytes = 0;
    this.flush = this.file.datasync().then(() => {
      this.flush = undefined;
    });
    this.flush.catch(() => {});
  }

  /** Takes over the group, the owner and the mode of the file that is replaced, as far as the system allows. */
  private async inheritAccess(): Promise<void> {
    const replaced = await stat(this.spec.path).catch(() => undefined);
    if (!replaced) return;
    await this.file.chown(-1, replaced.gid).catch(unlessRefused);
    await this.file.chmod(replaced.mode & PERMISSION_BITS).catch(unlessRefused);
    await this.file.chown(replaced.uid, -1).catch(unlessRefused);
  }
}

/**
 * Freeing a large file's blocks is slow, and whoever lets go of it last waits for that. Holding it through the rename
 * moves the wait to a `close` that nobody needs to hear of. Windows cannot replace a file that is open.
 */
async function holdOpen(path: string): Promise<FileHandle | undefined> {
  return process.platform === 'win32' ? undefined : open(path, 'r').catch(() => undefined);
}

/** A rename survives a power cut only once its folder is on the disk. */
async function syncFolder(path: string): Promise<void> {
  const folder = await open(path, 'r');
  await folder.sync().finally(() => folder.close());
}

function writing<T>({ name }: FileSpec, work: () => Promise<T>): Promise<T> {
  return work().catch((error: unknown) => Promise.reject(fileError(`write "${name}"`, error)));
}
