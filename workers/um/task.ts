import { performance } from 'node:perf_hooks';
import type { QuoinError } from '../../core/errors.ts';
import { sendRows } from '../batch-buffers.ts';
import { type CancelFlags, cancellation } from '../cancel-flags.ts';
import type { Channel } from '../channel.ts';
import { SLICE_MS } from '../processor.ts';
import type { CallEvent, CallInput, FromUm, ToUm } from '../protocol.ts';

/** One call, as the UM sees it: its link to the caller, and the means to wait without missing a cancel. */
export class Task {
  readonly slot: number;
  readonly sessionId: number;
  readonly startedAt = performance.now();
  /** The same moment by the wall clock. */
  readonly startMillis = Date.now();
  /** When the transaction that it is made on began. */
  transactionMillis: number | undefined = undefined;
  onInput: ((input: CallInput) => void) | undefined = undefined;
  /** It was made in the callback of a transaction that has its session's turn to write. */
  isInsideWrite = false;
  awaitsCallerSince: number | undefined = undefined;
  private readonly flags: CancelFlags;
  private readonly caller: Channel<FromUm, ToUm> | undefined;
  private readonly waiters = new Set<(error: QuoinError) => void>();
  private sliceStart = this.startedAt;

  constructor(slot: number, sessionId: number, flags: CancelFlags, caller?: Channel<FromUm, ToUm>) {
    this.slot = slot;
    this.sessionId = sessionId;
    this.flags = flags;
    this.caller = caller;
  }

  /** No caller waits for it. */
  get isBackground(): boolean {
    return !this.caller;
  }

  get cancelled(): boolean {
    return this.flags.isCancelled(this.slot);
  }

  throwIfCancelled(): void {
    if (this.cancelled) throw cancellation();
  }

  /** Ends the task's waits, if its flag is set. The message that asks for this may be for an earlier user of the slot. */
  noticeCancel(): void {
    if (this.cancelled) for (const reject of this.waiters) reject(cancellation());
  }

  /** After this the call can no longer be cancelled. */
  commit(): void {
    if (!this.flags.commit(this.slot)) throw cancellation();
  }

  /** Like awaiting `promise`, but a cancel ends the wait. */
  waitFor<T>(promise: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.waiters.add(reject);
      promise.then(resolve, reject).then(() => this.waiters.delete(reject));
      this.noticeCancel();
    });
  }

  /** `waitFor` something that the caller may never do, such as read a stream. */
  async waitForCaller<T>(promise: Promise<T>): Promise<T> {
    this.awaitsCallerSince = performance.now();
    try {
      return await this.waitFor(promise);
    } finally {
      this.awaitsCallerSince = undefined;
    }
  }

  /** Call after a wait that let the event loop turn. */
  startSlice(): void {
    this.sliceStart = performance.now();
  }

  /** Lets other work run if this task has had the thread for a slice. Throws if it is cancelled. */
  async checkpoint(): Promise<void> {
    if (performance.now() - this.sliceStart >= SLICE_MS) {
      await new Promise(setImmediate);
      this.startSlice();
    }
    this.throwIfCancelled();
  }

  emit(event: CallEvent): void {
    if (!this.caller) return;
    const message = { kind: 'event', slot: this.slot, event } as const;
    if (event.kind === 'bytes') this.caller.sendWithBuffers(message, [event.bytes.buffer as ArrayBuffer]);
    else sendRows(this.caller, message, event.kind === 'rows' ? event.batches : []);
  }
}
