import { setTimeout as sleep } from 'node:timers/promises';
import { Database, QuoinError } from '../../dist/api/index.js';
import { tpchQuery } from '../../dist/tpch/index.js';
import { median } from '../statistics.ts';
import { type Figure, percentile } from './figures.ts';
import { type Benchmark, checkedQueries, millisecondsOf, RUNAWAY, type TpchBenchmark, WORKERS } from './harness.ts';

const IN_FLIGHT = 64;

/** The two ways take turns, so that a drift in the machine's speed falls on both. */
export const concurrency: TpchBenchmark = async (db, { scale, effort }) => {
  const queries = await checkedQueries(db, scale);
  const count = queries.length * 6;
  const runAll = (clients: number): Promise<number> => {
    let next = 0;
    const client = async (): Promise<void> => {
      while (next < count) await queries[next++ % queries.length]();
    };
    return millisecondsOf(() => Promise.all(Array.from({ length: clients }, client)));
  };
  // V8 optimizes the code of each way in the background at first.
  await runAll(1);
  await runAll(IN_FLIGHT);
  const delays: number[] = [];
  let [oneByOne, together] = [0, 0];
  for (let round = 0; round < 3 * effort; round++) {
    oneByOne += await runAll(1);
    const stopRecording = recordLoopDelays(delays);
    together += await runAll(IN_FLIGHT);
    stopRecording();
  }
  return [
    { name: 'event loop delay at p99, ms', value: percentile(delays, 0.99), below: 10 },
    { name: 'throughput against one by one, %', value: (100 * oneByOne) / together, atLeast: 90 },
  ];
};

/** Records the time between the ticks of a 1 ms timer, as `monitorEventLoopDelay` does, until told to stop. */
function recordLoopDelays(delays: number[]): () => void {
  let last = performance.now();
  const timer = setInterval(() => {
    const now = performance.now();
    delays.push(now - last);
    last = now;
  }, 1);
  return () => clearInterval(timer);
}

export const fairness: TpchBenchmark = async (db, { scale, effort }) => {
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
  return [
    { name: 'median, ms', value: median(times) },
    { name: 'p99, ms', value: percentile(times, 0.99), below: 25 },
  ];
};

/** Half of the runaways are stopped by a signal, and half by a timeout. */
export const cancel: TpchBenchmark = async (db, { effort }) => {
  const times: number[] = [];
  for (let round = 0; round < 40 * effort; round++) {
    const runMs = 50 + 3 * (round % 40);
    const [code, options] =
      round % 2 === 0 ? ['CANCELLED', { signal: AbortSignal.timeout(runMs) }] : ['TIMEOUT', { timeoutMs: runMs }];
    const elapsedMs = await millisecondsOf(async () => {
      const error = await db.query(RUNAWAY, [], options).catch((error: unknown) => error);
      if (!(error instanceof QuoinError && error.code === code)) throw new Error(`The query gave ${error}.`);
      // `stats` waits until every thread has left the cancelled query.
      if ((await db.stats()).running > 0) throw new Error('The query is still running.');
    });
    times.push(elapsedMs - runMs);
  }
  return [
    { name: 'median until the PPs are free, ms', value: median(times) },
    { name: 'worst, ms', value: Math.max(...times), below: 50 },
  ];
};

/** A query of many jobs with next to no work, at the UM and then forced onto the PPs. */
export const dispatch: Benchmark = async ({ effort }) => {
  const text = `select count(*) from t ${Array.from({ length: 8 }, (_, n) => `join t t${n} on t${n}.id = t.id + ${n}`).join(' ')}`;
  const figures: Figure[] = [];
  for (const joinMode of ['centralized', 'distributed'] as const) {
    const db = await Database.open({ workers: WORKERS, joinMode });
    await db.load('t', { id: Int32Array.from({ length: 20_000 }, (_, id) => id) });
    const perJob: number[] = [];
    for (let round = 0; round < 500 * effort; round++) {
      const { timings, timeline = [] } = await db.explain(text, [], { analyze: true });
      perJob.push((1000 * (timings?.dispatch ?? 0)) / timeline.filter((span) => span.label === 'compile').length);
    }
    figures.push({ name: `${joinMode}, µs a job`, value: median(perJob) });
    await db.close();
  }
  return figures;
};
