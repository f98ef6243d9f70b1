import type { TableVersion } from '../../../storage/table-version.ts';
import type { Task } from '../task.ts';
import { factsOf, type Relation, type Snapshot } from './snapshot.ts';
import type { VersionStore } from './version-store.ts';

/** One call's view of the catalog. Its own changes show at once, and others see them all together or never. */
export class Draft {
  snapshot: Snapshot;
  private readonly store: VersionStore;

  constructor(store: VersionStore, base: Snapshot) {
    this.store = store;
    this.snapshot = base.retain();
  }

  change(removed: readonly string[], added?: Relation): void {
    const previous = this.snapshot;
    this.snapshot = previous.changed(removed, added);
    previous.release();
  }

  /** Takes over a newly written version. */
  putTable(name: string, version: TableVersion): void {
    this.store.adopt(version);
    this.change([], factsOf(name, version));
    this.store.release(version.versionId);
  }
}

/** The database, or one scope of it: a current snapshot, and the line of writes that will follow it. */
export class Session {
  private readonly store: VersionStore;
  private current: Snapshot;
  private lastWrite: Promise<unknown> = Promise.resolve();
  /** Writes that wait for earlier ones. */
  waitingWrites = 0;

  constructor(store: VersionStore, first: Snapshot) {
    this.store = store;
    this.current = first;
  }

  openScope(): Session {
    return new Session(this.store, this.current.forScope());
  }

  /** Its calls must have ended. */
  close(): void {
    this.current.release();
  }

  /** Runs `work` on the catalog as it is now, whatever is written meanwhile. */
  async read<T>(work: (draft: Draft) => Promise<T>): Promise<T> {
    const draft = new Draft(this.store, this.current);
    try {
      return await work(draft);
    } finally {
      draft.snapshot.release();
    }
  }

  /** Runs `work` after all earlier writes, and commits its draft unless it fails or is cancelled. */
  write<T>(task: Task, work: (draft: Draft) => Promise<T>): Promise<T> {
    const earlier = this.lastWrite;
    const outcome = this.writeAfter(earlier, task, work);
    // A write that is cancelled in the line ends early, and those behind it must still wait for those ahead.
    const ended = (): Promise<unknown> => earlier;
    this.lastWrite = outcome.then(ended, ended);
    return outcome;
  }

  private async writeAfter<T>(earlier: Promise<unknown>, task: Task, work: (draft: Draft) => Promise<T>): Promise<T> {
    this.waitingWrites++;
    try {
      await task.waitFor(earlier);
    } finally {
      this.waitingWrites--;
    }
    return this.read(async (draft) => {
      const answer = await work(draft);
      task.commit();
      const previous = this.current;
      this.current = draft.snapshot.retain();
      previous.release();
      return answer;
    });
  }
}
