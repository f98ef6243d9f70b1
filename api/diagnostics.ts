import { channel } from 'node:diagnostics_channel';
import type { QuoinError } from '../core/errors.ts';

/**
 * What the diagnostics channel `quoin:query:start` carries. Parameters are left out, since they may be private.
 *
 * @example
 * diagnostics_channel.subscribe('quoin:query:start', (event) => console.log((event as QueryStartEvent).text));
 */
export interface QueryStartEvent {
  /** The same in the start and the end of one query. */
  readonly id: number;
  readonly method: 'query' | 'stream' | 'explain' | 'save';
  readonly text: string;
}

/**
 * What the diagnostics channel `quoin:query:end` carries.
 *
 * @example
 * diagnostics_channel.subscribe('quoin:query:end', (event) => latency.observe((event as QueryEndEvent).durationMs));
 */
export interface QueryEndEvent extends QueryStartEvent {
  readonly durationMs: number;
  /** The rows returned, streamed or saved. */
  readonly rowCount: number;
  /** Present if the query failed. */
  readonly error?: QuoinError;
}

export type EndTrace = (rowCount: number, error?: QuoinError) => void;

const starts = channel('quoin:query:start');
const ends = channel('quoin:query:end');
let queryCount = 0;

/** Announces a query, and returns the function that announces its end. Undefined if nobody listens. */
export function traceQuery(method: QueryStartEvent['method'], text: string): EndTrace | undefined {
  if (!starts.hasSubscribers && !ends.hasSubscribers) return undefined;
  const start: QueryStartEvent = { id: ++queryCount, method, text };
  const startedAt = performance.now();
  starts.publish(start);
  return (rowCount, error) => {
    const end: QueryEndEvent = { ...start, durationMs: performance.now() - startedAt, rowCount, error };
    ends.publish(end);
  };
}
