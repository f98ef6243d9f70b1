import { setTimeout as sleep } from 'node:timers/promises';
import { hooksOf } from '../../dist/api/hooks.js';
import { type Database, type ErrorCode, QuoinError } from '../../dist/api/index.js';
import { levelOf } from './figures.ts';
import { checkedQueries, RUNAWAY, residentMegabytes, type TpchBenchmark, WORKERS } from './harness.ts';

const SOAK_MS = 600_000;

function pick<T>(choices: readonly T[]): T {
  return choices[Math.floor(Math.random() * choices.length)];
}

/** Whether the call succeeded. Any failure but the expected one ends the benchmark. */
async function succeeds(call: Promise<unknown>, expected: ErrorCode): Promise<boolean> {
  try {
    await call;
    return true;
  } catch (error) {
    if (error instanceof QuoinError && error.code === expected) return false;
    throw error;
  }
}

/** Repeats `step` from several clients for as long as `driver` runs, and checks that the database is left as it was. */
async function underLoad(db: Database, step: () => Promise<unknown>, driver: () => Promise<void>): Promise<number> {
  const { tableBytes } = await db.stats();
  let [running, steps] = [true, 0];
  const client = async (): Promise<void> => {
    for (; running; steps++) await step();
  };
  const stop = (): void => {
    running = false;
  };
  await Promise.all([driver().finally(stop), client(), client(), client(), client()]);
  await db.query('drop table if exists scratch');
  const after = await db.stats();
  if (after.tableBytes !== tableBytes || after.queryBytes !== 0) throw new Error(`Left with ${JSON.stringify(after)}.`);
  return steps;
}

export const kills: TpchBenchmark = async (db, { scale, effort }) => {
  const queries = await checkedQueries(db, scale);
  const killCount = Math.ceil(200 * effort);
  let lost = 0;
  const query = async (): Promise<void> => {
    if (!(await succeeds(pick(queries)(), 'WORKER_LOST'))) lost++;
  };
  const count = await underLoad(db, query, async () => {
    for (let kill = 0; kill < killCount; kill++) {
      await sleep(Math.random() * 600);
      await hooksOf(db).killWorker(Math.floor(Math.random() * WORKERS));
    }
  });
  return [
    { name: 'PPs killed', value: killCount },
    { name: 'right answers', value: count - lost },
    { name: 'failed with WORKER_LOST', value: lost },
  ];
};

export const soak: TpchBenchmark = async (db, { scale, effort }) => {
  const queries = await checkedQueries(db, scale);
  const rows = Array.from({ length: 20_000 }, (_, id) => ({ id, label: `label ${id}` }));
  const steps = [
    () => pick(queries)(),
    () => succeeds(pick(queries)(AbortSignal.timeout(Math.floor(Math.random() * 30))), 'CANCELLED'),
    () => succeeds(db.query(RUNAWAY, [], { timeoutMs: Math.random() * 50 }), 'TIMEOUT'),
    () => succeeds(db.query('select sum(1 / (l_linenumber - 7)) from lineitem'), 'DATA'),
    () => db.load('scratch', rows, { mode: pick(['replace', 'append'] as const) }),
    () => succeeds(db.load('scratch', rows, { signal: AbortSignal.timeout(5) }), 'CANCELLED'),
    async () => {
      for await (const _ of db.stream('select * from lineitem')) if (Math.random() < 0.1) break;
    },
    async () => {
      const scope = await db.scope();
      await scope.load('wanted', rows);
      await scope.query('select count(*) from orders join wanted on o_custkey = id');
      await scope.close();
    },
  ];
  const samples: number[] = [];
  const count = await underLoad(
    db,
    () => pick(steps)(),
    async () => {
      for (const end = performance.now() + SOAK_MS * effort; performance.now() < end; await sleep(250)) {
        samples.push(residentMegabytes());
      }
    },
  );
  return [{ name: 'operations', value: count }, ...levelOf(samples)];
};
