import { required } from '../../core/errors.ts';
import type { CallContext } from './call-context.ts';
import type { Draft } from './catalog/draft.ts';
import type { Session } from './catalog/session.ts';
import type { Task } from './task.ts';
import { writeIn } from './writes/commit.ts';

/** A transaction is looked at ten times within its allowance of idle time, but within these bounds. */
const CHECK_MS = { least: 5, most: 1000 } as const;

/** What transactions need of the coordinator. */
export interface SessionHost {
  /** Gives the session an id, under which it takes calls. */
  add(session: Session): number;
  tasksOf(sessionId: number): Task[];
  /** Takes no more calls for it, and frees it once those under way have ended. */
  close(sessionId: number): Promise<void>;
}

interface OpenTransaction {
  readonly session: Session;
  readonly parentId: number;
  readonly startMillis: number;
  lastCallEnd: number;
}

/**
 * A transaction is one long call on its parent session, where it takes one turn as a write. Its own calls go to a child
 * session. The caller commits it with an input, and rolls it back by cancelling it and those calls.
 */
export class Transactions {
  private readonly open = new Map<number, OpenTransaction>();

  constructor(private readonly host: SessionHost) {}

  /** One that only reads holds a snapshot, and nobody waits for it. */
  run(context: CallContext, readOnly: boolean): Promise<void> {
    if (readOnly || context.session.isReadOnly) return context.session.read((draft) => this.hold(context, draft, true));
    return writeIn(context, (draft) => this.hold(context, draft, false));
  }

  startMillisOf(sessionId: number): number | undefined {
    return this.open.get(sessionId)?.startMillis;
  }

  noteCall(sessionId: number): void {
    const transaction = this.open.get(sessionId);
    if (transaction) transaction.lastCallEnd = performance.now();
  }

  private async hold(context: CallContext, draft: Draft, readOnly: boolean): Promise<void> {
    const { task } = context;
    const session = context.session.openTransaction(draft);
    session.isReadOnly = readOnly;
    const id = this.host.add(session);
    const startMillis = task.transactionMillis ?? Date.now();
    this.open.set(id, { session, parentId: task.sessionId, startMillis, lastCallEnd: performance.now() });
    const watch = readOnly ? undefined : this.watch(context, id);
    try {
      const commitIsAsked = new Promise((resolve) => {
        task.onInput = resolve;
      });
      task.emit({ kind: 'begun', session: id });
      await task.waitForCaller(commitIsAsked);
      await session.write(task, async (last) => draft.takeOver(last));
    } catch (error) {
      // The next writer must not start while one of these is still on its way out.
      await this.host.close(id);
      throw error;
    } finally {
      clearInterval(watch);
      this.open.delete(id);
    }
    // Only streams are left, which the caller cancels when it hears of the commit.
    void this.host.close(id);
  }

  private watch({ services, session: parent, task }: CallContext, id: number): NodeJS.Timeout {
    const limitMs = services.settings.idleTransactionMs;
    const check = (): void => {
      if (parent.waitingWrites === 0 || performance.now() - this.lastProgressOf(id) < limitMs) return;
      task.emit({ kind: 'abandoned', limitMs });
    };
    return setInterval(check, Math.min(Math.max(limitMs / 10, CHECK_MS.least), CHECK_MS.most));
  }

  /** A call makes no progress while it waits for its caller, or for its turn to write. */
  private lastProgressOf(id: number): number {
    const { session, lastCallEnd } = required(this.open.get(id), 'an open transaction');
    const tasks = this.host.tasksOf(id);
    const waitStarts = tasks.flatMap((task) => task.awaitsCallerSince ?? []);
    if (tasks.length > waitStarts.length + session.waitingWrites) return performance.now();
    const inner = [...this.open].filter(([, { parentId }]) => parentId === id);
    return Math.max(lastCallEnd, ...waitStarts, ...inner.map(([innerId]) => this.lastProgressOf(innerId)));
  }
}
