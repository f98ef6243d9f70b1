import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { Database, QuoinError } from '../../dist/api/index.js';
import { tpchQuery } from '../../dist/tpch/index.js';
import { median } from '../statistics.ts';
import { type Benchmark, checkedQueries, millisecondsOf, openTpch, percentile, RUNAWAY, WORKERS } from './harness.ts';

const IN_FLIGHT = 64;

export const concurrency: Benchmark = async ({ scale, effort }) => {
  const queries = await checkedQueries(await openTpch(scale), scale);
  const count = queries.length * Math.ceil(12 * effort);
  const runAll = (clients: number): Promise<number> => {
    let next = 0;
    const client = async (): Promise<void> => {
      while (next < count) await queries[next++ % queries.length]();
    };
    return millisecondsOf(() => Promise.all(Array.from({ length: clients }, client)));
  };
  await runAll(IN_FLIGHT);
  const oneByOne = await runAll(1);
  const delay = monitorEventLoopDelay({ resolution: 1 });
  delay.enable();
  const together = await runAll(IN_FLIGHT);
  delay.disable();
  return {
    'event loop delay at p99, ms': delay.percentile(99) / 1e6,
    'throughput against one by one, %': (100 * oneByOne) / together,
  };
};

export const fairness: Benchmark = async ({ scale, effort }) => {
  const db = await openTpch(scale);
  let busy = true;
  const background = (async () => {
    while (busy) await db.query(tpchQuery(18, { scale }));
  })();
  const small =
    'select count(*), max(c_acctbal) from customer join nation on c_nationkey = n_nationkey where n_regionkey = $1';
  const times: number[] = [];
  for (let round = 0; round < 1000 * effort; round++) {
    times.push(await millisecondsOf(() => db.query(small, [round % 5])));
    await sleep(3);
  }
  busy = false;
  await background;
  return { 'median, ms': median(times), 'p99, ms': percentile(times, 0.99) };
};

export const cancel: Benchmark = async ({ scale, effort }) => {
  const db = await openTpch(scale);
  const times: number[] = [];
  for (let round = 0; round < 40 * effort; round++) {
    const abort = new AbortController();
    const outcome = db.query(RUNAWAY, [], { signal: abort.signal }).catch((error: unknown) => error);
    await sleep(50);
    // `stats` waits until every thread has left the cancelled query.
    times.push(
      await millisecondsOf(async () => {
        abort.abort();
        if ((await db.stats()).running > 0) throw new Error('The query is still running.');
      }),
    );
    const error = await outcome;
    if (!(error instanceof QuoinError && error.code === 'CANCELLED')) throw new Error(`The query gave ${error}.`);
  }
  return { 'median until the PPs are free, ms': median(times), 'worst, ms': Math.max(...times) };
};

/** A query of many jobs with next to no work, at the UM and then forced onto the PPs. */
export const dispatch: Benchmark = async ({ effort }) => {
  const text = `select count(*) from t ${Array.from({ length: 8 }, (_, n) => `join t t${n} on t${n}.id = t.id + ${n}`).join(' ')}`;
  const figures: Record<string, number> = {};
  for (const joinMode of ['centralized', 'distributed'] as const) {
    const db = await Database.open({ workers: WORKERS, joinMode });
    await db.load('t', { id: Int32Array.from({ length: 20_000 }, (_, id) => id) });
    const perJob: number[] = [];
    for (let round = 0; round < 500 * effort; round++) {
      const { timings, timeline = [] } = await db.explain(text, [], { analyze: true });
      perJob.push((1000 * (timings?.dispatch ?? 0)) / timeline.filter((span) => span.label === 'compile').length);
    }
    figures[`${joinMode}, µs a job`] = median(perJob);
    await db.close();
  }
  return figures;
};
