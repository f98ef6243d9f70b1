import { QuoinError, restate } from '../core/errors.ts';
import type { Answers, CallEvent, Request } from '../workers/protocol.ts';
import type { PendingCall } from '../workers/um-client.ts';
import { watchDeadline } from './deadline.ts';
import type { TransactionOptions } from './options.ts';
import { type CallOptions, SessionLink } from './session-link.ts';
import { runCallback } from './transaction-callbacks.ts';

/** The way from a transaction to its session at the UM, and to the long call on its parent that keeps that open. */
export class TransactionLink extends SessionLink {
  /** Why it takes no more calls. */
  private refusal: QuoinError | undefined;
  private committing: Promise<void> | undefined;
  private isCommitSent = false;
  private hasEnded = false;
  private readonly calls = new Map<PendingCall<unknown>, Request['kind']>();
  /** Transactions on this one that `begin` has handed out, and that nobody has ended yet. */
  private readonly unended = new Set<TransactionLink>();
  /** Rejects if its signal or its timeout has rolled it back. */
  private readonly stopped: Promise<never>;
  private readonly begun: Promise<void>;
  private readonly own: PendingCall<undefined>;

  private constructor(
    private readonly parent: SessionLink,
    private readonly options: TransactionOptions,
  ) {
    super(parent.client, Number.NaN);
    let noteBegun: () => void;
    this.own = parent.start({ kind: 'transaction', readOnly: options.readOnly === true }, options, (event) => {
      if (event.kind === 'begun') {
        this.session = event.session;
        noteBegun();
      } else if (event.kind === 'abandoned' && !this.isCommitSent) this.stop(abandonment(event.limitMs));
    });
    this.begun = new Promise((resolve, reject) => {
      noteBegun = resolve;
      this.own.outcome.catch(reject);
    });
    let stopWatching: () => void;
    this.stopped = new Promise((_, reject) => {
      const onDeadline = (reason: QuoinError): void => {
        this.stop(reason);
        this.own.outcome.catch(reject);
      };
      stopWatching = watchDeadline(options, onDeadline, 'transaction');
    });
    this.stopped.catch(() => {});
    const end = (reason: QuoinError): void => {
      stopWatching();
      this.hasEnded = true;
      this.refusal = reason;
      for (const call of this.calls.keys()) call.cancel(restate(reason, reason.message));
      this.leaveParent();
    };
    this.own.outcome.then(() => end(closed('has been committed')), end);
  }

  /** Waits for its turn. `isManual` if no callback is going to end it. */
  static async begin(parent: SessionLink, options: TransactionOptions, isManual: boolean): Promise<TransactionLink> {
    const link = new TransactionLink(parent, options);
    if (isManual && parent instanceof TransactionLink) parent.unended.add(link);
    await link.awaited(link.begun);
    return link;
  }

  /** Runs the callback and commits, or rolls back if that throws. A signal or a timeout does not wait for the callback. */
  async around<T>(callback: () => T | Promise<T>): Promise<T> {
    try {
      const answer = await runCallback(
        (link) => this.holdsUp(link),
        async () => Promise.race([callback(), this.stopped]),
      );
      await this.commit();
      return answer;
    } finally {
      await this.close();
    }
  }

  override start<R extends Request>(
    request: R,
    options: CallOptions,
    onEvent?: (event: CallEvent) => void,
  ): PendingCall<Answers[R['kind']]> {
    if (this.refusal) throw restate(this.refusal, this.refusal.message);
    const call = super.start(request, options, onEvent);
    const forget = (): boolean => this.calls.delete(call);
    this.calls.set(call, request.kind);
    call.outcome.then(forget, forget);
    return call;
  }

  async commit(): Promise<void> {
    if (this.refusal) throw restate(this.refusal, this.refusal.message);
    this.refusal = closed('is being committed');
    this.leaveParent();
    this.committing = this.awaited(this.commitAfterCalls());
    await this.committing;
  }

  /** Rolls back, unless it has ended or a commit has been asked for. */
  override async close(): Promise<void> {
    if (this.committing) await Promise.allSettled([this.committing]);
    else this.stop(closed('has been rolled back'));
  }

  /** Whether a write on `link` would have to wait for this transaction, or for one that it is inside. */
  private holdsUp(link: object): boolean {
    if (this.hasEnded) return false;
    if (link === this.parent) return !this.options.readOnly;
    return this.parent instanceof TransactionLink && this.parent.holdsUp(link);
  }

  /** A call that fails only now can no longer be made up for by whoever started it, and so fails the commit. */
  private async commitAfterCalls(): Promise<void> {
    // Calls that have just been cancelled take a tick to be forgotten.
    await undefined;
    try {
      if (this.unended.size > 0) throw innerTransactionIsOpen();
      await Promise.all([...this.calls].flatMap(([call, kind]) => (kind === 'stream' ? [] : call.outcome)));
      this.isCommitSent = true;
      this.own.send({ kind: 'commit' });
    } catch (error) {
      this.stop(error as QuoinError);
    }
    await this.own.outcome;
  }

  /** Rolls back, unless the UM has begun to commit. */
  private stop(reason: QuoinError): void {
    this.refusal ??= reason;
    this.own.cancel(reason);
  }

  private leaveParent(): void {
    if (this.parent instanceof TransactionLink) this.parent.unended.delete(this);
  }

  private async awaited(promise: Promise<void>): Promise<void> {
    try {
      await this.client.keepAlive(promise);
    } catch (error) {
      Error.captureStackTrace(error as Error);
      throw error;
    }
  }
}

function closed(state: string): QuoinError {
  return new QuoinError('CLOSED', `The transaction ${state}, and takes no more calls.`);
}

function abandonment(limitMs: number): QuoinError {
  return new QuoinError(
    'TIMEOUT',
    `The transaction was rolled back, because it had been idle for ${limitMs} ms and another write was waiting. ` +
      'If that write was its own, make it through the transaction. Otherwise do slow work first, or raise idleTransactionMs.',
    { sqlState: '25P03' },
  );
}

function innerTransactionIsOpen(): QuoinError {
  return new QuoinError(
    'active_sql_transaction',
    'The transaction was rolled back, because one that was begun on it was still open. Commit or roll back that first.',
  );
}
