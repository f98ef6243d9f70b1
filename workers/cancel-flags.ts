import { QuoinError } from '../core/errors.ts';

const RUNNING = 0;
const CANCELLED = 1;
const COMMITTING = 2;

/** The most calls that can be in flight at once. */
export const MAX_CALLS = 65_536;
/** Closing is never refused, so it has slots beyond those. */
const SLOTS = 2 * MAX_CALLS;
/** For work that the UM starts itself. */
export const BACKGROUND_SLOT: number = SLOTS - 1;
export const REHEARSAL_SLOT: number = SLOTS - 2;

/**
 * One shared byte for each call in flight. The calling thread cancels through it, however busy the UM is.
 * Cancelling and committing race for the same byte, so a write that was reported as cancelled never lands.
 */
export class CancelFlags {
  readonly buffer: SharedArrayBuffer;
  private readonly states: Uint8Array;

  constructor(buffer = new SharedArrayBuffer(SLOTS)) {
    this.buffer = buffer;
    this.states = new Uint8Array(buffer);
  }

  reset(slot: number): void {
    Atomics.store(this.states, slot, RUNNING);
  }

  isCancelled(slot: number): boolean {
    return Atomics.load(this.states, slot) === CANCELLED;
  }

  /** False if it is too late. */
  cancel(slot: number): boolean {
    return Atomics.compareExchange(this.states, slot, RUNNING, CANCELLED) !== COMMITTING;
  }

  /** Passes the point of no return. False if the call was cancelled first. */
  commit(slot: number): boolean {
    return Atomics.compareExchange(this.states, slot, RUNNING, COMMITTING) !== CANCELLED;
  }
}

/** What stops a cancelled call's work. The calling thread knows the reason, and reports that instead. */
export function cancellation(): QuoinError {
  return new QuoinError('CANCELLED', 'The call was cancelled.');
}
