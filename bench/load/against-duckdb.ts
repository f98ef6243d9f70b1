import { rm } from 'node:fs/promises';
import { setTimeout } from 'node:timers/promises';
import { Database } from '../../dist/api/index.js';
import { Duck } from '../../test/support/duckdb.ts';
import type { Score } from '../scorecard.ts';
import { median } from '../statistics.ts';
import { duckReader, type Operation, prepareDuck, prepareQuoin, savedPath, timed } from './operations.ts';
import { checksumQuery } from './tables.ts';

export interface Plan {
  readonly rows: number;
  readonly rounds: number;
  /** Counts the time of all the process's threads, which says more than the clock on a busy machine. */
  readonly cpu?: boolean;
}

const IDLE_MS = 40;

async function cpuTimed(work: () => Promise<unknown>): Promise<number> {
  const start = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1000;
}

/** Waits until the process is idle. An engine frees a dropped table in the background, which must not slow the other. */
async function settled(): Promise<void> {
  for (let tries = 0; tries < 25 && (await cpuTimed(() => setTimeout(IDLE_MS))) > IDLE_MS / 20; tries++);
}

/** The engines take turns in this process, with two threads each. The first round warms up, and compares answers. */
export async function scoreOperations(operations: readonly Operation[], { rows, rounds, cpu }: Plan): Promise<Score[]> {
  await using db = await Database.open({ workers: 2 });
  const duck = await Duck.open({ threads: 2 });
  await duck.run('create type jsonb as json');
  const measure = cpu ? cpuTimed : timed;

  /** DuckDB reads the saved files of both. */
  const answerOf = async (engine: 'quoin' | 'duckdb', operation: Operation): Promise<string> => {
    const isSave = operation.kind === 'save';
    const sql = checksumQuery(operation.table, isSave ? duckReader(operation, savedPath(operation)) : 'made');
    return String(engine === 'quoin' && !isSave ? (await db.query(sql)).arrays() : await duck.arrays(sql));
  };

  const score = async (operation: Operation): Promise<Score> => {
    const work = { quoin: await prepareQuoin(db, operation, rows), duckdb: await prepareDuck(duck, operation, rows) };
    const times = { quoin: [] as number[], duckdb: [] as number[] };
    const answers: string[] = [];
    for (let round = 0; round <= rounds; round++) {
      for (const engine of ['quoin', 'duckdb'] as const) {
        const ms = await measure(work[engine]);
        if (round === 0) answers.push(await answerOf(engine, operation));
        else times[engine].push(ms);
        await (engine === 'quoin' ? db.query('drop table if exists made') : duck.run('drop table if exists made'));
        await rm(savedPath(operation), { force: true });
        await settled();
      }
    }
    const [quoin, duckdb] = [median(times.quoin), median(times.duckdb)];
    if (answers[0] === answers[1]) return { query: operation.name, ms: { quoin, duckdb }, faults: [] };
    return { query: operation.name, ms: { duckdb }, faults: [`quoin: WRONG: ${answers[0]}, not ${answers[1]}`] };
  };

  try {
    const scores: Score[] = [];
    for (const operation of operations) scores.push(await score(operation));
    return scores;
  } finally {
    duck.close();
  }
}
