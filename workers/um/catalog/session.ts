import { QuoinError } from '../../../core/errors.ts';
import type { Task } from '../task.ts';
import type { RowChange } from './draft.ts';
import { Draft } from './draft.ts';
import type { Snapshot } from './snapshot.ts';
import type { VersionStore } from './version-store.ts';

/** Where a stored database's commits go. */
export interface Journal {
  /**
   * Resolves once the snapshot would survive a power cut. `changes` lead to it from that of the last call; without them,
   * it must be stored as it is. Commits settle in the order of their calls, and if one fails, so do all that wait.
   * The snapshot is held only until then.
   */
  commit(snapshot: Snapshot, changes: readonly RowChange[] | undefined): Promise<void>;
}

/** The database, a scope or a transaction: what its readers see, and the line of writes that will follow that. */
export class Session {
  /** Writes that wait for earlier ones. */
  waitingWrites = 0;
  /** Whether the session has one user, so that temporary tables and views may outlast the call that made them. */
  isPrivate = false;
  /** It is a scope, or a transaction inside one. */
  isScoped = false;
  /** Only a transaction can be. */
  isReadOnly = false;
  private visible: Draft;
  /** What the next write builds on. It is ahead of `visible` while commits wait for the disk, and so share a sync. */
  private latest: Draft;
  private lastWrite: Promise<unknown> = Promise.resolve();
  /** Why commits were last taken back. A write that began before that has built on them. */
  private lastFailure: { readonly error: unknown } | undefined;

  private constructor(
    private readonly store: VersionStore,
    first: Draft,
    /** Its writes stay in its own draft, until whoever began it takes that over. */
    readonly isTransaction: boolean,
    private readonly journal?: Journal,
  ) {
    this.visible = first;
    this.latest = first.fork();
  }

  /** Takes over the snapshot. */
  static open(store: VersionStore, first: Snapshot, journal?: Journal): Session {
    const session = new Session(store, Draft.of(store, first, journal !== undefined), false, journal);
    first.release();
    return session;
  }

  /** What readers see now. To use it past an `await`, go through `read`. */
  get snapshot(): Snapshot {
    return this.visible.snapshot;
  }

  openScope(): Session {
    const scope = Session.open(this.store, this.snapshot.forScope());
    scope.isPrivate = true;
    scope.isScoped = true;
    return scope;
  }

  /** A session inside one of this one's writes, which goes on from its draft. To commit, that `takeOver`s its last. */
  openTransaction(draft: Draft): Session {
    // Unlike a fork, this leaves out the savepoints of an outer transaction.
    const first = Draft.of(this.store, draft.snapshot, false);
    first.takeOver(draft);
    const transaction = new Session(this.store, first, true);
    transaction.isPrivate = true;
    transaction.isScoped = this.isScoped;
    return transaction;
  }

  /** Its calls must have ended. */
  close(): void {
    this.visible.release();
    this.latest.release();
  }

  /** Runs `work` on the catalog as it is now, whatever is written meanwhile. */
  async read<T>(work: (draft: Draft) => Promise<T>): Promise<T> {
    const draft = this.visible.fork();
    try {
      return await work(draft);
    } finally {
      draft.release();
    }
  }

  /** Runs `work` after all earlier writes, and commits its draft unless it fails. It must end by passing `task.commit`. */
  async write<T>(task: Task, work: (draft: Draft) => Promise<T>): Promise<T> {
    if (task.isInsideWrite) {
      throw new QuoinError(
        'active_sql_transaction',
        "This write would wait for the transaction whose callback made it. Write through the callback's `tx` instead.",
      );
    }
    const earlier = this.lastWrite;
    const outcome = this.writeAfter(earlier, task, work);
    // A write that is cancelled in the line ends early, and those behind it must still wait for those ahead.
    const ended = (): Promise<unknown> => earlier;
    this.lastWrite = outcome.then(ended, ended);
    const { answer, isStored } = await outcome;
    if (isStored) await isStored;
    return answer;
  }

  private async writeAfter<T>(
    earlier: Promise<unknown>,
    task: Task,
    work: (draft: Draft) => Promise<T>,
  ): Promise<{ answer: T; isStored: Promise<void> | undefined }> {
    const waiters = task.isBackground ? 0 : 1;
    this.waitingWrites += waiters;
    try {
      await task.waitFor(earlier);
    } finally {
      this.waitingWrites -= waiters;
    }
    const { lastFailure } = this;
    const draft = this.latest.fork();
    try {
      const answer = await work(draft);
      if (this.lastFailure !== lastFailure) throw this.lastFailure?.error;
      return { answer, isStored: this.commit(draft) };
    } finally {
      draft.release();
    }
  }

  private commit(draft: Draft): Promise<void> | undefined {
    const next = this.isTransaction ? draft.fork() : this.settled(draft);
    this.setLatest(next);
    const show = (): void => {
      this.visible.release();
      this.visible = next;
    };
    if (!this.journal) return void show();
    return this.journal.commit(next.snapshot, draft.changes).then(show, (error: unknown) => {
      next.release();
      this.lastFailure = { error };
      this.setLatest(this.visible);
      throw error;
    });
  }

  private settled({ snapshot }: Draft): Draft {
    const lasting = this.isPrivate ? snapshot.retain() : snapshot.withoutTemporaries();
    const draft = Draft.of(this.store, lasting, this.journal !== undefined);
    lasting.release();
    return draft;
  }

  private setLatest(draft: Draft): void {
    this.latest.release();
    this.latest = draft.fork();
  }
}
