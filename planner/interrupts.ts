/**
 * Planning, generating code and finishing one huge group cannot pause, so they call `checkInterrupt` as they go, and
 * are abandoned by what it throws. Whatever they cache, they must store only when it is complete.
 */

/** Whoever can tell that the work is no longer wanted. */
export interface Interrupter {
  throwIfCancelled(): void;
}

/** Most calls only count, so that they can sit in hot paths. */
const CALLS_PER_CHECK = 32;

let current: Interrupter | undefined;
let callsLeft = CALLS_PER_CHECK;

/** Runs synchronous work, which `interrupter` may stop. */
export function interruptibly<T>(interrupter: Interrupter, work: () => T): T {
  const outer = current;
  current = interrupter;
  try {
    return work();
  } finally {
    current = outer;
  }
}

export function checkInterrupt(): void {
  if (--callsLeft > 0) return;
  callsLeft = CALLS_PER_CHECK;
  current?.throwIfCancelled();
}
