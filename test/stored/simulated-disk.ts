// A disk in memory that promises no more than POSIX does: only what was synced is sure to outlast a power cut.

import { basename, dirname } from 'node:path';
import type { Disk, DiskFile, OpenMode, Unlock } from '../../storage/folder/disk.ts';
import type { Random } from '../fuzz/random.ts';

type FileChange = { readonly position: number; readonly bytes: Uint8Array } | { readonly size: number };
/** Names that come and go in one step, as the two of a rename do. */
type NameChange = readonly (readonly [name: string, entry: Entry | undefined])[];
type Entry = File | Folder;

/** Smaller than any real one, so that even a short write can be torn in the middle. */
const SECTOR_BYTES = 64;
const MOST_TEARS = 32;

function changed(bytes: Uint8Array, change: FileChange): Uint8Array {
  const size = 'size' in change ? change.size : Math.max(bytes.length, change.position + change.bytes.length);
  const result = new Uint8Array(size);
  result.set(bytes.subarray(0, size));
  if ('bytes' in change) result.set(change.bytes, change.position);
  return result;
}

class File {
  constructor(
    public synced: Uint8Array = new Uint8Array(0),
    public unsynced: FileChange[] = [],
    public bytes = synced,
  ) {}

  change(change: FileChange): void {
    this.unsynced.push(change);
    this.bytes = changed(this.bytes, change);
  }

  afterPowerCut(random: Random): File {
    let bytes = this.synced;
    for (const change of this.unsynced) {
      const fate = random.pick(['kept', 'dropped', 'cut', 'torn']);
      if (fate === 'dropped') continue;
      if (fate === 'kept' || 'size' in change) bytes = changed(bytes, change);
      else if (fate === 'cut') {
        bytes = changed(bytes, { ...change, bytes: change.bytes.subarray(0, random.between(0, change.bytes.length)) });
      } else {
        const before = bytes;
        bytes = changed(bytes, change);
        const end = change.position + change.bytes.length;
        const step = SECTOR_BYTES * Math.ceil(change.bytes.length / SECTOR_BYTES / MOST_TEARS);
        for (let at = change.position; at < end; at += step) {
          if (random.chance(0.7)) continue;
          const sectorEnd = Math.min(at + step, end);
          // Where the file grew, a lost sector holds whatever the disk had there.
          bytes.fill(random.pick([0, 0xa5]), at, sectorEnd).set(before.subarray(at, sectorEnd), at);
        }
      }
    }
    return new File(bytes);
  }
}

function withChanges(names: ReadonlyMap<string, Entry>, changes: readonly NameChange[]): Map<string, Entry> {
  const result = new Map(names);
  for (const [name, entry] of changes.flat()) {
    if (entry) result.set(name, entry);
    else result.delete(name);
  }
  return result;
}

class Folder {
  constructor(
    public synced = new Map<string, Entry>(),
    public unsynced: NameChange[] = [],
  ) {}

  get names(): Map<string, Entry> {
    return withChanges(this.synced, this.unsynced);
  }

  afterPowerCut(random: Random): Folder {
    const names = withChanges(
      this.synced,
      this.unsynced.filter(() => random.chance(0.5)),
    );
    return new Folder(new Map([...names].map(([name, entry]) => [name, entry.afterPowerCut(random)])));
  }
}

function copyOf<T extends Entry>(entry: T, copies: Map<Entry, Entry>): T {
  const copy = (other: Entry | undefined): Entry => other && copyOf(other, copies);
  if (!copies.has(entry)) {
    const made =
      entry instanceof File
        ? new File(entry.synced, [...entry.unsynced], entry.bytes)
        : new Folder(
            new Map([...entry.synced].map(([name, other]) => [name, copy(other)])),
            entry.unsynced.map((change) => change.map(([name, other]) => [name, copy(other)])),
          );
    copies.set(entry, made);
  }
  return copies.get(entry) as T;
}

export function systemError(code: string): Error {
  return Object.assign(new Error(code), { code });
}

export type CallName = keyof Disk | keyof DiskFile;

export class SimulatedDisk implements Disk {
  /** Runs before each call. If it throws, a write has still written half of its bytes. */
  beforeCall: (call: CallName, path: string) => Promise<void> | void = () => {};
  /** The bytes that all files may take together. */
  capacity = Number.POSITIVE_INFINITY;
  openFiles = 0;
  readonly locks = new Set<string>();

  constructor(private readonly root = new Folder()) {}

  /** The disk that the next process finds if this one dies now. What was not synced is still at risk. */
  afterKill(): SimulatedDisk {
    return new SimulatedDisk(copyOf(this.root, new Map()));
  }

  afterPowerCut(random: Random): SimulatedDisk {
    return new SimulatedDisk(this.root.afterPowerCut(random));
  }

  get usedBytes(): number {
    const bytesIn = (entry: Entry): number =>
      entry instanceof File
        ? entry.bytes.length
        : [...entry.names.values()].reduce((sum, one) => sum + bytesIn(one), 0);
    return bytesIn(this.root);
  }

  async list(folder: string): Promise<string[] | undefined> {
    await this.beforeCall('list', folder);
    const found = this.find(folder) as Folder | undefined;
    return found && [...found.names.keys()];
  }

  async makeFolder(folder: string): Promise<void> {
    await this.beforeCall('makeFolder', folder);
    if (!this.find(folder)) this.parentOf(folder).unsynced.push([[basename(folder), new Folder()]]);
  }

  async syncFolder(path: string): Promise<void> {
    await this.beforeCall('syncFolder', path);
    const folder = this.get<Folder>(path);
    folder.synced = folder.names;
    folder.unsynced = [];
  }

  async rename(from: string, to: string): Promise<void> {
    await this.beforeCall('rename', to);
    this.parentOf(to).unsynced.push([
      [basename(to), this.get(from)],
      [basename(from), undefined],
    ]);
  }

  async remove(path: string): Promise<void> {
    await this.beforeCall('remove', path);
    this.parentOf(path).unsynced.push([[basename(path), undefined]]);
  }

  async tryLock(folder: string): Promise<Unlock | undefined> {
    await this.beforeCall('tryLock', folder);
    if (this.locks.has(folder)) return undefined;
    this.locks.add(folder);
    return async () => void this.locks.delete(folder);
  }

  async open(path: string, mode: OpenMode): Promise<DiskFile> {
    await this.beforeCall('open', path);
    if (mode === 'create' && !this.find(path)) this.parentOf(path).unsynced.push([[basename(path), new File()]]);
    const file = this.get<File>(path);
    if (mode === 'create') file.change({ size: 0 });
    this.openFiles++;
    return {
      size: async () => {
        await this.beforeCall('size', path);
        return file.bytes.length;
      },
      read: async (target, position) => {
        await this.beforeCall('read', path);
        const bytes = file.bytes.subarray(position, position + target.length);
        target.set(bytes);
        return bytes.length;
      },
      write: async (bytes, position) => {
        let length = bytes.length >> 1;
        try {
          await this.beforeCall('write', path);
          const room = Math.max(0, this.capacity - this.usedBytes) + file.bytes.length - position;
          length = Math.min(bytes.length, Math.max(0, room));
          if (length < bytes.length) throw systemError('ENOSPC');
        } finally {
          if (length > 0) file.change({ position, bytes: new Uint8Array(bytes.subarray(0, length)) });
        }
      },
      truncate: async (size) => {
        await this.beforeCall('truncate', path);
        file.change({ size });
      },
      sync: async () => {
        await this.beforeCall('sync', path);
        file.synced = file.bytes;
        file.unsynced = [];
      },
      close: async () => void this.openFiles--,
    };
  }

  private find(path: string): Entry | undefined {
    return path === '/' ? this.root : (this.find(dirname(path)) as Folder | undefined)?.names.get(basename(path));
  }

  private get<T extends Entry>(path: string): T {
    const entry = this.find(path);
    if (!entry) throw systemError('ENOENT');
    return entry as T;
  }

  private parentOf(path: string): Folder {
    return this.get(dirname(path));
  }
}
