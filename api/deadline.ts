import { QuoinError } from '../core/errors.ts';

/** A longer delay overflows Node's timers, which then fire at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** What may stop a call from outside. */
export interface Deadline {
  readonly signal?: AbortSignal;
  readonly timeoutMs?: number;
}

/** One listener serves all the calls that share a signal, since Node warns of a leak past ten. */
const watchers = new WeakMap<AbortSignal, Set<() => void>>();

export function throwIfAborted({ signal }: Deadline): void {
  if (signal?.aborted) throw abortError(signal);
}

/** Calls `stop` on an abort or a timeout, until the function that it returns is called. */
export function watchDeadline(
  { signal, timeoutMs }: Deadline,
  stop: (reason: QuoinError) => void,
  what = 'query',
): () => void {
  const timeOut = (): void => stop(new QuoinError('TIMEOUT', `The ${what} ran past its timeout of ${timeoutMs} ms.`));
  const hasTimeout = timeoutMs !== undefined && timeoutMs <= LONGEST_TIMER_MS;
  const timer = hasTimeout ? setTimeout(timeOut, timeoutMs).unref() : undefined;
  if (!signal) return () => clearTimeout(timer);

  const abort = (): void => stop(abortError(signal));
  const calls = watchers.get(signal) ?? new Set();
  watchers.set(signal, calls.add(abort));
  signal.addEventListener('abort', notifyWatchers);
  return () => {
    clearTimeout(timer);
    calls.delete(abort);
    if (calls.size === 0) signal.removeEventListener('abort', notifyWatchers);
  };
}

function notifyWatchers(this: AbortSignal): void {
  for (const abort of watchers.get(this) ?? []) abort();
}

function abortError(signal: AbortSignal): QuoinError {
  return new QuoinError('CANCELLED', 'The call was cancelled by its signal.', { cause: signal.reason });
}
