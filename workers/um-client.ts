import type { Worker } from 'node:worker_threads';
import { QuoinError } from '../core/errors.ts';
import { CancelFlags, MAX_CALLS } from './cancel-flags.ts';
import { Channel } from './channel.ts';
import { buffersOfParcels } from './cluster-protocol.ts';
import { fromFailure } from './failure.ts';
import {
  type Answers,
  type CallEvent,
  type CallInput,
  CLOSE_GRACE_MS,
  type FromUm,
  type Request,
  type Settings,
  SHARED_SESSION,
  type ToUm,
  type UmStartup,
} from './protocol.ts';
import { takeUmThread } from './um-thread.ts';

/** A request in flight. */
export interface PendingCall<Answer> {
  readonly outcome: Promise<Answer>;
  /** Stops the call, which then rejects with `reason`. Does nothing once it has ended or begun to commit. */
  cancel(reason: QuoinError): void;
  send(input: CallInput, transfer?: readonly ArrayBuffer[]): void;
}

interface Pending {
  readonly slot: number;
  readonly session: number;
  readonly onEvent: ((event: CallEvent) => void) | undefined;
  readonly resolve: (answer: unknown) => void;
  readonly reject: (error: QuoinError) => void;
  cancelReason: QuoinError | undefined;
}

/** The calling thread's end of the UM thread. */
export class UmClient {
  private readonly flags = new CancelFlags();
  private readonly worker: Worker;
  private readonly channel: Channel<ToUm, FromUm>;
  private readonly pending = new Map<number, Pending>();
  private readonly freeSlots: number[] = [];
  private readonly isStored: boolean;
  private waiters = 0;
  /** Why no more calls are taken. */
  private ended: QuoinError | undefined;

  constructor(settings: Settings) {
    this.isStored = settings.path !== undefined;
    this.worker = startUm({ settings, cancelFlags: this.flags.buffer });
    this.channel = new Channel(this.worker, (message) => this.handle(message));
    this.worker.on('error', (error: Error) => this.lose(error));
    this.worker.on('exit', (code) => this.lose(new Error(`exit code ${code}`)));
    this.worker.unref();
  }

  start<R extends Request>(
    session: number,
    request: R,
    onEvent?: (event: CallEvent) => void,
    isInsideWrite = false,
  ): PendingCall<Answers[R['kind']]> {
    if (this.ended) throw new QuoinError(this.ended.code, this.ended.message, { cause: this.ended.cause });
    if (this.pending.size >= MAX_CALLS && request.kind !== 'close') {
      throw new QuoinError('BUSY', `${MAX_CALLS} calls are in flight. Await some of them first.`);
    }
    // With none free, the slots in use are exactly those below this count.
    const slot = this.freeSlots.at(-1) ?? this.pending.size;
    this.flags.reset(slot);
    const message: ToUm = isInsideWrite
      ? { kind: 'call', slot, session, request, isInsideWrite }
      : { kind: 'call', slot, session, request };
    if (request.kind === 'load') this.channel.sendWithBuffers(message);
    else if ('parcels' in request) this.channel.sendWithBuffers(message, buffersOfParcels(request.parcels));
    else this.channel.send(message);
    this.freeSlots.pop();

    let call: Pending;
    const outcome = new Promise<unknown>((resolve, reject) => {
      call = { slot, session, onEvent, resolve, reject, cancelReason: undefined };
      this.pending.set(slot, call);
    });
    return {
      outcome: outcome as Promise<Answers[R['kind']]>,
      cancel: (reason) => this.cancel(call, reason),
      send: (input, transfer) => {
        if (this.pending.get(slot) === call) this.channel.sendWithBuffers({ kind: 'input', slot, input }, transfer);
      },
    };
  }

  /** Keeps the process alive until `promise` settles. With nobody waiting, the database lets it exit. */
  async keepAlive<T>(promise: Promise<T>): Promise<T> {
    if (this.waiters++ === 0) this.worker.ref();
    try {
      return await promise;
    } finally {
      if (--this.waiters === 0) this.worker.unref();
    }
  }

  /** Cancels the scope's calls, and frees its tables. */
  async closeScope(session: number): Promise<void> {
    if (this.ended) return;
    const reason = new QuoinError('CLOSED', 'The scope was closed before the call finished.');
    for (const call of this.pending.values()) if (call.session === session) this.cancel(call, reason);
    // It can only fail if the whole database has gone, and the tables with it.
    await Promise.allSettled([this.keepAlive(this.start(session, { kind: 'close' }).outcome)]);
  }

  /** Cancels all calls, and ends the threads. */
  async close(): Promise<void> {
    const closed = new QuoinError('CLOSED', 'The database is closed.');
    const hasWork = !this.ended && (this.isStored || this.pending.size > 0);
    for (const call of this.pending.values()) this.cancel(call, closed);
    const cleanedUp = hasWork && this.start(SHARED_SESSION, { kind: 'close' }).outcome;
    this.ended = closed;
    if (cleanedUp) {
      // A stored database's last checkpoint takes as long as it takes.
      const timer = this.isStored ? undefined : setTimeout(() => void this.worker.terminate(), CLOSE_GRACE_MS);
      await this.keepAlive(Promise.allSettled([cleanedUp]));
      clearTimeout(timer);
    }
    await this.keepAlive(this.worker.terminate());
  }

  /** Ends the UM thread without warning, as a crash would. */
  async kill(): Promise<void> {
    await this.keepAlive(this.worker.terminate());
  }

  private cancel(call: Pending, reason: QuoinError): void {
    if (this.pending.get(call.slot) !== call || call.cancelReason || !this.flags.cancel(call.slot)) return;
    call.cancelReason = reason;
    this.channel.send({ kind: 'cancel', slot: call.slot });
    call.reject(reason);
  }

  private handle(message: FromUm): void {
    const call = this.pending.get(message.slot);
    if (!call) return;
    if (message.kind === 'event') {
      if (!call.cancelReason) call.onEvent?.(message.event);
      return;
    }
    this.pending.delete(call.slot);
    this.freeSlots.push(call.slot);
    if (message.kind === 'done') call.resolve(message.answer);
    else call.reject(call.cancelReason ?? fromFailure(message.failure));
  }

  private lose(cause: Error): void {
    this.ended ??= deathOf(cause);
    for (const call of this.pending.values()) call.reject(call.cancelReason ?? this.ended);
    this.pending.clear();
  }
}

function startUm(startup: UmStartup): Worker {
  try {
    const thread = takeUmThread();
    thread.postMessage(startup);
    return thread;
  } catch (cause) {
    throw deathOf(cause as Error);
  }
}

/** Says why the UM is gone, or never came up. */
function deathOf(cause: NodeJS.ErrnoException): QuoinError {
  const lost = (advice: string): QuoinError => new QuoinError('WORKER_LOST', advice, { cause });
  if (/Cannot allocate Wasm memory/.test(cause.message)) {
    const advice = 'Out of address space: Quoin reserves 20 GiB or more of it. Raise the limit (ulimit -v).';
    return new QuoinError('OUT_OF_MEMORY', advice, { cause });
  }
  if (cause.code === 'ERR_ACCESS_DENIED') return lost('Quoin needs threads. Run Node with --allow-worker.');
  if (cause.code === 'ERR_INVALID_URL' || String(cause.code).endsWith('MODULE_NOT_FOUND')) {
    return lost('Quoin cannot find the files of its threads. If you bundle your code, mark "quoin" as external.');
  }
  return lost(
    `The database's coordinator thread has died (${cause.message}), and with it any table that was not stored. Open a new one.`,
  );
}
