// Knows which transactions' callbacks the running code belongs to, so that a write that would deadlock can be refused.

import { AsyncLocalStorage } from 'node:async_hooks';

/** Says whether a write on a link would wait for the callback's transaction. */
type HoldsUp = (link: object) => boolean;

/** The callbacks that led to the running code, some of which may have ended since. */
const origins = new AsyncLocalStorage<readonly HoldsUp[]>();
const running = new Set<HoldsUp>();

export async function runCallback<T>(holdsUp: HoldsUp, callback: () => Promise<T>): Promise<T> {
  const outer = runningOrigins();
  running.add(holdsUp);
  try {
    return await origins.run([...outer, holdsUp], callback);
  } finally {
    running.delete(holdsUp);
    // Before Node 24, following the context slows every promise of the process.
    if (running.size === 0) origins.disable();
  }
}

export function isInsideWriteOn(link: object): boolean {
  return running.size > 0 && runningOrigins().some((holdsUp) => holdsUp(link));
}

function runningOrigins(): HoldsUp[] {
  return (origins.getStore() ?? []).filter((holdsUp) => running.has(holdsUp));
}
