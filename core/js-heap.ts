/**
 * V8 ends the whole process when an allocation does not fit a thread's JS heap. So whatever builds JS values from data
 * of any size asks here first.
 */

import { QuoinError } from './errors.ts';
import { megabytes } from './memory-budget.ts';

/** Less than this is never checked, so that ordinary values pay nothing. */
export const NEGLIGIBLE_JS_BYTES: number = 1024 * 1024;
/** What one word or list item of a statement takes, from its parse tree to its code. */
export const JS_BYTES_PER_TERM = 500;
/** V8 gives up on a heap that stays fuller than this. */
const USABLE_SHARE = 0.8;
/** V8's limit includes the young generation, where nothing stays. This is its usual size. */
const YOUNG_BYTES = 48 * 1024 * 1024;

/** The most bytes that can stay in this thread's JS heap. */
export function jsHeapLimit(): number {
  const limit = process.getBuiltinModule('node:v8').getHeapStatistics().heap_size_limit;
  return Math.max(limit - YOUNG_BYTES, limit / 4);
}

/** Garbage counts too. */
export function jsHeapUsed(): number {
  return process.getBuiltinModule('node:v8').getHeapStatistics().used_heap_size;
}

/** How many more bytes this thread's JS heap can take, if none of its garbage is collected. */
export function jsHeapRoom(): number {
  return jsHeapLimit() * USABLE_SHARE - jsHeapUsed();
}

/** Whether this thread's JS heap can take so many more bytes. It collects garbage before it says no. */
export function fitsJsHeap(bytes: number): boolean {
  if (bytes < NEGLIGIBLE_JS_BYTES || bytes <= jsHeapRoom()) return true;
  collectNow();
  return bytes <= jsHeapRoom();
}

/** Refuses a value that may take more bytes of the JS heap than are left. No later try could do better. */
export function checkJsHeap(bytes: number, what: string): void {
  if (fitsJsHeap(bytes)) return;
  throw new QuoinError(
    'LIMIT',
    `${what} may need ${megabytes(bytes)}, and the JS heap has ${megabytes(Math.max(jsHeapRoom(), 0))} left. ` +
      "Work on smaller parts, or raise Node's --max-old-space-size.",
  );
}

/** Call before making a string that may be far longer than its inputs. Unlike `+`, `join` and `replace` fill it at once. */
export function checkRoomForText(characters: number): void {
  checkJsHeap(2 * characters, 'A text');
}

/** `parts.join(separator)`, if there is room for it. */
export function joinIfRoom(parts: readonly string[], separator: string): string {
  checkRoomForText(parts.reduce((length, part) => length + part.length + separator.length, 0));
  return parts.join(separator);
}

let collect: (() => void) | undefined;

/** V8 gives its one synchronous way to collect only to a context that is made while a flag is set. */
function collectNow(): void {
  if (!collect && !globalThis.gc) {
    const { setFlagsFromString } = process.getBuiltinModule('node:v8');
    setFlagsFromString('--expose-gc');
    collect = process.getBuiltinModule('node:vm').runInNewContext('globalThis.gc');
    setFlagsFromString('--no-expose-gc');
  }
  (collect ?? globalThis.gc)?.();
}
