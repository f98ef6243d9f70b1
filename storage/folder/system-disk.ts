import { writeSync } from 'node:fs';
import { type FileHandle, mkdir, open, readdir, rename, rm } from 'node:fs/promises';
import type { Disk, DiskFile, OpenMode } from './disk.ts';
import { tryLock } from './lock.ts';

const FLAGS: Readonly<Record<OpenMode, string>> = { read: 'r', update: 'r+', create: 'w' };
const PRIVATE = { file: 0o600, folder: 0o700 } as const;
/** Up to this, copying into the system's cache takes less time than a trip to the thread pool. */
const DIRECT_WRITE_BYTES = 64 * 1024;
/** Node refuses a call of 2 GiB. */
const MAX_CALL_BYTES = 2 ** 30;

export const SYSTEM_DISK: Disk = {
  list: (folder) => readdir(folder).catch(ignoring('ENOENT')),
  makeFolder: (folder) => mkdir(folder, PRIVATE.folder).catch(ignoring('EEXIST')),
  async syncFolder(folder) {
    // Windows has no such call.
    if (process.platform === 'win32') return;
    const handle = await open(folder, 'r');
    try {
      await handle.sync();
    } finally {
      await handle.close();
    }
  },
  open: async (path, mode) => fileOf(await open(path, FLAGS[mode], PRIVATE.file)),
  rename,
  remove: (path) => rm(path, { force: true, recursive: true }),
  tryLock,
};

function ignoring(code: string): (error: NodeJS.ErrnoException) => undefined {
  return (error) => {
    if (error.code !== code) throw error;
    return undefined;
  };
}

function fileOf(handle: FileHandle): DiskFile {
  return {
    size: async () => (await handle.stat()).size,
    async read(target, position) {
      let done = 0;
      while (done < target.length) {
        const length = Math.min(target.length - done, MAX_CALL_BYTES);
        const { bytesRead } = await handle.read(target, done, length, position + done);
        if (bytesRead === 0) break;
        done += bytesRead;
      }
      return done;
    },
    async write(bytes, position) {
      for (let done = 0; done < bytes.length; ) {
        const length = Math.min(bytes.length - done, MAX_CALL_BYTES);
        if (length <= DIRECT_WRITE_BYTES) done += writeSync(handle.fd, bytes, done, length, position + done);
        else done += (await handle.write(bytes, done, length, position + done)).bytesWritten;
      }
    },
    truncate: (size) => handle.truncate(size),
    sync: () => handle.datasync(),
    close: () => handle.close(),
  };
}
