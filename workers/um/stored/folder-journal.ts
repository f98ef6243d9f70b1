import { QuoinError } from '../../../core/errors.ts';
import { DatabaseFolder } from '../../../storage/folder/database-folder.ts';
import type { Disk } from '../../../storage/folder/disk.ts';
import { SYSTEM_DISK } from '../../../storage/folder/system-disk.ts';
import type { RowChange } from '../catalog/draft.ts';
import type { Journal } from '../catalog/session.ts';
import { Session } from '../catalog/session.ts';
import type { Snapshot } from '../catalog/snapshot.ts';
import type { VersionStore } from '../catalog/version-store.ts';
import { contentsOf, recordOf } from './lasting.ts';
import { replay, type TableMemory } from './replay.ts';

/** A log this long is folded into a checkpoint, which bounds the time that opening takes after a crash. */
const LONGEST_LOG = { records: 2000, bytes: 16 * 2 ** 20 } as const;

interface Commit {
  readonly snapshot: Snapshot;
  readonly changes: readonly RowChange[] | undefined;
  readonly resolve: () => void;
  readonly reject: (error: unknown) => void;
}

/** Stores a database's commits in its folder. Those that come while the disk is busy are stored together. */
export class FolderJournal implements Journal {
  private readonly waiting: Commit[] = [];
  private lastTurn: Promise<unknown> = Promise.resolve();
  private checkpointAt: DatabaseFolder['logged'] = LONGEST_LOG;
  private isClosed = false;

  private constructor(
    private readonly folder: DatabaseFolder,
    private readonly versions: VersionStore,
    /** What the folder holds, which this keeps alive. */
    private stored: Snapshot,
  ) {}

  /** Opens a stored database, and gives the session that has its tables. */
  static async open(
    memory: TableMemory,
    path: string,
    disk: Disk = SYSTEM_DISK,
  ): Promise<{ journal: FolderJournal; session: Session }> {
    const [folder, snapshot] = await DatabaseFolder.open(disk, path, memory.budget, (found) => replay(memory, found));
    const journal = new FolderJournal(folder, memory.versions, snapshot.retain());
    return { journal, session: Session.open(memory.versions, snapshot, journal) };
  }

  commit(snapshot: Snapshot, changes: readonly RowChange[] | undefined): Promise<void> {
    return new Promise((resolve, reject) => {
      if (this.waiting.push({ snapshot, changes, resolve, reject }) === 1) void this.inTurn(() => this.storeWaiting());
    });
  }

  /** Stores all that was committed before, and empties the log. */
  checkpoint(): Promise<void> {
    return this.inTurn(() => this.storeWhole(this.stored));
  }

  /** Waits for the commits so far, and gives up the folder. */
  close(): Promise<void> {
    return this.inTurn(async () => {
      // If this fails, the log still has everything.
      if (this.folder.logged.records > 0 && !this.folder.isOutdated) await this.storeWhole(this.stored).catch(() => {});
      this.isClosed = true;
      await this.folder.close();
    });
  }

  private inTurn(work: () => Promise<void>): Promise<void> {
    const turn = this.lastTurn.then(work);
    this.lastTurn = turn.catch(() => {});
    return turn;
  }

  private async storeWaiting(): Promise<void> {
    const group = this.waiting.splice(0);
    if (group.length === 0) return;
    const { snapshot } = group[group.length - 1];
    try {
      await (fitsInLog(group) ? this.append(group) : this.storeWhole(snapshot));
    } catch (error) {
      // With nothing else queued on the thread, the session hears of the failure before any other write can commit.
      await new Promise(setImmediate);
      for (const { reject } of [...group, ...this.waiting.splice(0)]) reject(error);
      return;
    }
    this.stored.release();
    this.stored = snapshot.retain();
    for (const { resolve } of group) resolve();
    await this.checkpointIfDue();
  }

  private async append(group: readonly Commit[]): Promise<void> {
    const records = group.flatMap(({ snapshot, changes = [] }) => changes.map((change) => recordOf(change, snapshot)));
    if (records.length === 0) return;
    if (this.folder.isOutdated) await this.storeWhole(group[group.length - 1].snapshot);
    else await this.openFolder.append(records);
  }

  private async storeWhole(snapshot: Snapshot): Promise<void> {
    await this.openFolder.checkpoint(contentsOf(snapshot, this.versions));
    this.checkpointAt = LONGEST_LOG;
  }

  private async checkpointIfDue(): Promise<void> {
    const { records, bytes } = this.folder.logged;
    if (records < this.checkpointAt.records && bytes < this.checkpointAt.bytes) return;
    // The commits are answered first.
    await new Promise(setImmediate);
    await this.storeWhole(this.stored).catch(() => {
      // Nobody waits for this one, and the log still has everything.
      this.checkpointAt = { records: records + LONGEST_LOG.records, bytes: bytes + LONGEST_LOG.bytes };
    });
  }

  private get openFolder(): DatabaseFolder {
    if (this.isClosed) throw new QuoinError('CLOSED', 'The database is closed.');
    return this.folder;
  }
}

function fitsInLog(group: readonly Commit[]): boolean {
  let bytes = 0;
  for (const { changes } of group) {
    if (!changes) return false;
    for (const { added } of changes) for (const { values } of added.columns) bytes += values.length;
  }
  return bytes <= LONGEST_LOG.bytes;
}
