// Node cannot lock a file, and a process id means nothing in another container. So whoever has a folder open listens on
// a socket in it. The system stops the listening when the process dies, and a socket that refuses a call holds nothing.

import { createHash, randomBytes } from 'node:crypto';
import { open, readdir, realpath, rm, symlink } from 'node:fs/promises';
import { connect, createServer, type Server } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Unlock } from './disk.ts';

const LOCK_NAME = /^quoin-[0-9a-f]{12}\.lock$/;
/** A socket's whole path must fit in about a hundred bytes. */
const LONGEST_FOLDER_BYTES = 76;
/** Two that come at the same moment see each other, and both step back. */
const RETRIES = { count: 5, longestWaitMs: 12 } as const;
const NOBODY_LISTENS = ['ECONNREFUSED', 'ENOENT', 'ENOTSOCK'];

export function isLockName(name: string): boolean {
  return LOCK_NAME.test(name);
}

export async function tryLock(folder: string): Promise<Unlock | undefined> {
  // Node's permission model does not see that a socket is a file.
  if (process.permission?.has('fs.write', join(folder, randomName())) === false) {
    throw Object.assign(new Error('Writing is not allowed'), { code: 'ERR_ACCESS_DENIED' });
  }
  if (process.platform === 'win32') return lockByPipe(folder);
  return withShortPath(folder, async (shortPath) => {
    for (let retries = 0; ; retries++) {
      const unlock = await lockBySocket(folder, shortPath);
      if (unlock || retries === RETRIES.count) return unlock;
      await sleep(Math.random() * RETRIES.longestWaitMs);
    }
  });
}

/** Each listens first and looks second, so of any two, at least one sees the other. */
async function lockBySocket(folder: string, shortPath: string): Promise<Unlock | undefined> {
  const own = `${randomName()}.lock`;
  const server = await listen(join(shortPath, own));
  const unlock = async (): Promise<void> => {
    await stop(server);
    await rm(join(folder, own), { force: true });
  };
  let isHeld = false;
  try {
    const others = (await readdir(folder)).filter((name) => isLockName(name) && name !== own);
    for (const name of others) if (await isListening(join(shortPath, name))) return undefined;
    // An earlier holder may have cleared this socket away, in the instant between its making and its listening.
    if (!(await readdir(folder)).includes(own)) return undefined;
    for (const name of others) await rm(join(folder, name), { force: true });
    isHeld = true;
    return unlock;
  } finally {
    if (!isHeld) await unlock();
  }
}

/** On Windows a pipe is no file, and only one can have a name. */
async function lockByPipe(folder: string): Promise<Unlock | undefined> {
  const name = createHash('sha256')
    .update((await realpath(folder)).toLowerCase())
    .digest('hex');
  try {
    const server = await listen(`\\\\.\\pipe\\quoin-${name}`);
    return () => stop(server);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EADDRINUSE') return undefined;
    throw error;
  }
}

async function withShortPath<T>(folder: string, work: (shortPath: string) => Promise<T>): Promise<T> {
  if (Buffer.byteLength(folder) <= LONGEST_FOLDER_BYTES) return work(folder);
  if (process.platform === 'linux') {
    const handle = await open(folder, 'r');
    return work(`/proc/self/fd/${handle.fd}`).finally(() => handle.close());
  }
  const link = join('/tmp', randomName());
  await symlink(folder, link);
  return work(link).finally(() => rm(link, { force: true }));
}

function randomName(): string {
  return `quoin-${randomBytes(6).toString('hex')}`;
}

function listen(path: string): Promise<Server> {
  return new Promise((resolve, reject) => {
    const server = createServer((caller) => caller.destroy());
    server.on('error', reject).listen({ path, exclusive: true }, () => resolve(server.unref()));
  });
}

function stop(server: Server): Promise<void> {
  return new Promise((resolve) => server.close(() => resolve()));
}

function isListening(path: string): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect(path, () => {
      socket.destroy();
      resolve(true);
    });
    socket.on('error', ({ code = '' }: NodeJS.ErrnoException) => resolve(!NOBODY_LISTENS.includes(code)));
  });
}
