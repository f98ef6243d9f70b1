import { QuoinError } from '../../core/errors.ts';
import type { MemoryBudget } from '../../core/memory-budget.ts';
import { type Checkpoint, checkpointOf, namesUsedBy, prepareCheckpoint, swapManifest } from './checkpoint.ts';
import { claimFolder } from './claim.ts';
import { type Contents, restoreTable } from './contents.ts';
import { readBlocks } from './data-files.ts';
import type { Disk, Unlock } from './disk.ts';
import { FolderFiles, logName, MANIFEST, NEXT_MANIFEST } from './files.ts';
import { EMPTY_LOG_END, LogWriter, readLog } from './log.ts';
import { decodeRecords, encodeRecords, type LogRecord } from './log-records.ts';
import { decodeManifest, FORMAT_VERSION, formatVersionOf } from './manifest.ts';

/** What a folder held when it was opened: its last checkpoint, and the writes since. */
export interface Recovered {
  readonly formatVersion: number;
  readonly contents: Contents;
  readonly records: readonly LogRecord[];
  /** The error for a record that does not fit the tables. */
  damagedLog(how: string): QuoinError;
}

/** The folder of an open database. Make one call at a time. One that fails leaves the folder as it was. */
export class DatabaseFolder {
  /** A number is never used twice, since a failed checkpoint's files may linger. */
  private lastGeneration: number;

  private constructor(
    private readonly files: FolderFiles,
    private readonly unlock: Unlock,
    private last: Checkpoint,
    private log: LogWriter,
    private recordCount: number,
  ) {
    this.lastGeneration = last.generation;
  }

  /** No file is changed until all has been read, and `restore` has accepted it. */
  static async open<T>(
    disk: Disk,
    path: string,
    budget: MemoryBudget,
    restore: (recovered: Recovered) => Promise<T>,
  ): Promise<[DatabaseFolder, T]> {
    const files = new FolderFiles(disk, path);
    const unlock = await claimFolder(files);
    let log: LogWriter | undefined;
    try {
      const manifestBytes = await files.readWhole(MANIFEST);
      const manifest = decodeManifest(manifestBytes, files);
      const name = logName(manifest.generation);
      const { payloads, end } = await readLog(files, manifest);
      const records = payloads.flatMap((payload) => decodeRecords(payload, files, name));
      const memories = await readBlocks(files, manifest, budget);
      const contents = { tables: manifest.tables.map((table) => restoreTable(table, memories)), views: manifest.views };
      const last = checkpointOf(manifest, manifestBytes, contents, memories);
      const restored = await restore({
        formatVersion: formatVersionOf(manifestBytes),
        contents,
        records,
        damagedLog: (how) => files.damaged(name, how),
      });

      // A killed process may have left a swap or a frame that was never synced, and from now on both are built upon.
      await files.syncNames();
      log = await LogWriter.open(files, last, end);
      await log.dropTail();
      await files.removeAllBut(namesUsedBy(last));
      return [new DatabaseFolder(files, unlock, last, log, records.length), restored];
    } catch (error) {
      await log?.close();
      await unlock();
      throw error;
    }
  }

  /** What the log has gathered since the last checkpoint. */
  get logged(): { readonly records: number; readonly bytes: number } {
    return { records: this.recordCount, bytes: this.log.end.bytes };
  }

  /** Whether it is in an earlier format, whose log cannot take today's records. A checkpoint brings it up to date. */
  get isOutdated(): boolean {
    return formatVersionOf(this.last.manifestBytes) < FORMAT_VERSION;
  }

  /** Resolves once the records would survive a power cut, which they do all together or not at all. */
  async append(records: readonly LogRecord[]): Promise<void> {
    this.checkWritable();
    await this.log.append(encodeRecords(records));
    this.recordCount += records.length;
  }

  /** Makes the contents all that the folder holds. They must be kept alive until it ends. */
  async checkpoint(contents: Contents): Promise<void> {
    this.checkWritable();
    await this.advanceTo(contents, true).catch((error: QuoinError) => {
      // Dropping a table must work on a disk that is nearly full.
      const isFull = ['ENOSPC', 'EDQUOT'].includes((error.cause as NodeJS.ErrnoException | undefined)?.code ?? '');
      if (!isFull || this.files.doubt) throw error;
      return this.advanceTo(contents, false);
    });
  }

  async close(): Promise<void> {
    await this.log.close();
    await this.unlock();
  }

  private checkWritable(): void {
    const { doubt } = this.files;
    if (!doubt) return;
    const message = `The database takes no more writes until it is opened again, since the disk has failed. ${doubt.message}`;
    throw new QuoinError('STORAGE', message, { cause: doubt.cause });
  }

  private async advanceTo(contents: Contents, compacts: boolean): Promise<void> {
    const { files, last } = this;
    let log: LogWriter | undefined;
    try {
      const next = await prepareCheckpoint(files, contents, { generation: ++this.lastGeneration, last, compacts });
      log = await LogWriter.open(files, next, EMPTY_LOG_END);
      await swapManifest(files);
      [this.last, this.log, this.recordCount, log] = [next, log, 0, this.log];
    } catch (error) {
      if (log) await this.swapBack();
      // While it is not known which manifest the disk has, the files of both must stay.
      if (!log || !files.doubt) await files.removeAllBut(namesUsedBy(last));
      throw error;
    } finally {
      await log?.close();
    }
    await files.removeAllBut(namesUsedBy(this.last));
  }

  /** A swap that failed may have happened all the same. */
  private async swapBack(): Promise<void> {
    try {
      await this.files.writeWhole(NEXT_MANIFEST, this.last.manifestBytes);
      await swapManifest(this.files);
    } catch (error) {
      this.files.doubt ??= error as QuoinError;
    }
  }
}
