import type { RelationFacts, RelationKey } from '../../../planner/catalog.ts';
import { isView } from '../../../planner/relations.ts';
import type { TableVersion } from '../../../storage/table-version.ts';
import type { Task } from '../task.ts';
import { factsOf, type Snapshot } from './snapshot.ts';
import type { VersionStore } from './version-store.ts';

/** One call's view of the catalog. Its own changes show at once, and others see them all together or never. */
export class Draft {
  snapshot: Snapshot;
  private readonly store: VersionStore;

  constructor(store: VersionStore, base: Snapshot) {
    this.store = store;
    this.snapshot = base.retain();
  }

  put(relation: RelationFacts): void {
    this.advance(this.snapshot.with(relation));
  }

  /** Takes over a newly written version. */
  putTable(key: RelationKey, version: TableVersion): void {
    this.store.adopt(version);
    this.put(factsOf(key, version));
    this.store.release(version.versionId);
  }

  drop(relations: readonly RelationFacts[]): void {
    this.advance(this.snapshot.without(relations));
  }

  rename(relation: RelationFacts, to: string): void {
    this.advance(this.snapshot.withRenamed(relation, to));
  }

  renameColumn(relation: RelationFacts, index: number, to: string): void {
    this.snapshot.checkWritable(relation);
    if (isView(relation)) {
      const renamed = { ...relation, columnNames: relation.columnNames.with(index, to) };
      this.advance(this.snapshot.withRenamedColumn(relation, index, renamed));
      return;
    }
    const old = this.store.get(relation.versionId);
    const columns = old.columns.with(index, { ...old.columns[index], name: to });
    const version = { ...old, versionId: this.store.newId(), columns };
    this.store.adopt(version);
    this.advance(this.snapshot.withRenamedColumn(relation, index, factsOf(relation, version)));
    this.store.release(version.versionId);
  }

  private advance(next: Snapshot): void {
    this.snapshot.release();
    this.snapshot = next;
  }
}

/** The database, or one scope of it: a current snapshot, and the line of writes that will follow it. */
export class Session {
  private readonly store: VersionStore;
  private current: Snapshot;
  private lastWrite: Promise<unknown> = Promise.resolve();
  /** Writes that wait for earlier ones. */
  waitingWrites = 0;
  /** Whether the session has one user, so that temporary tables and views may outlast the call that made them. */
  isPrivate = false;

  constructor(store: VersionStore, first: Snapshot) {
    this.store = store;
    this.current = first;
  }

  openScope(): Session {
    const scope = new Session(this.store, this.current.forScope());
    scope.isPrivate = true;
    return scope;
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
      this.current = this.isPrivate ? draft.snapshot.retain() : draft.snapshot.withoutTemporaries();
      previous.release();
      return answer;
    });
  }
}
