import { closeSync, lstatSync, openSync, readlinkSync, realpathSync, rmSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, sep } from 'node:path';
import { fileError } from '../../formats/file-error.ts';
import { inputError } from '../../formats/source-batch.ts';
import type { FileSpec } from '../../workers/save/target.ts';

/*
 * The calling thread makes and removes a save's temporary file, since only it hears that the process is ending. It uses
 * a few synchronous calls, so that the file is never made behind its back.
 */

const FATAL_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
/** A file that will replace another is private until it is given that one's mode. */
const MODES = { replacing: 0o600, new: 0o666 } as const;

const unfinished = new Set<string>();

function remove(path: string): void {
  try {
    rmSync(path, { force: true });
  } catch {
    // The save's own outcome is what the caller must hear of.
  }
}

function removeAll(): void {
  for (const path of unfinished) remove(path);
}

/** Listening to a signal stops it from ending the process, so it is raised again unless the program handles it. */
function onSignal(signal: NodeJS.Signals): void {
  if (process.listenerCount(signal) > 0) return;
  removeAll();
  process.kill(process.pid, signal);
}

/** Where a path leads through any links, even if nothing is there yet. */
function followLinks(path: string): string {
  const real = join(realpathSync.native(dirname(path)), basename(path));
  if (!lstatSync(real, { throwIfNoEntry: false })?.isSymbolicLink()) return real;
  const next = readlinkSync(real);
  // Joining would cancel `..` against a folder that may itself be a link.
  return followLinks(isAbsolute(next) ? next : dirname(real) + sep + next);
}

function createBeside(name: string): FileSpec | undefined {
  // This also refuses a circle of links.
  const replaced = statSync(name, { throwIfNoEntry: false });
  if (replaced && !replaced.isFile()) return undefined;
  const path = followLinks(name);
  const temporary = join(dirname(path), `.quoin-${crypto.randomUUID()}.tmp`);
  closeSync(openSync(temporary, 'wx', replaced ? MODES.replacing : MODES.new));
  return { name, path, temporary };
}

/** Lends an empty file beside the one named. Unless `work` renames it, it goes when that ends, or the process does. */
export async function withTemporaryFile<T>(name: string, work: (file: FileSpec) => Promise<T>): Promise<T> {
  // Listening comes first, or a signal could end the process just after the file is made.
  if (unfinished.size === 0) {
    process.on('exit', removeAll);
    for (const signal of FATAL_SIGNALS) process.prependOnceListener(signal, onSignal);
  }
  let file: FileSpec | undefined;
  try {
    file = createOrRefuse(name);
    unfinished.add(file.temporary);
    return await work(file);
  } finally {
    if (file) {
      remove(file.temporary);
      unfinished.delete(file.temporary);
    }
    if (unfinished.size === 0) {
      process.off('exit', removeAll);
      for (const signal of FATAL_SIGNALS) process.off(signal, onSignal);
    }
  }
}

function createOrRefuse(name: string): FileSpec {
  let file: FileSpec | undefined;
  try {
    file = createBeside(name);
  } catch (error) {
    throw fileError(`write "${name}"`, error);
  }
  if (!file) throw inputError(`Cannot write "${name}": it is a folder or a device.`);
  return file;
}
