import { rm } from 'node:fs/promises';
import { setTimeout } from 'node:timers/promises';
import { Database } from '../../dist/api/index.js';
import { median } from '../statistics.ts';
import { OPERATIONS, prepareQuoin, savedPath, timed } from './operations.ts';

/* Runs one operation on Quoin, in a process whose memory is its own. It takes a Trial, and prints a Measure. */

export interface Trial {
  /** A place in `OPERATIONS`. */
  readonly operation: number;
  readonly rows: number;
  readonly rounds: number;
}

export interface Measure {
  readonly ms: number;
  /** The greatest rise in the process's resident size during the first round. */
  readonly peakBytes: number;
}

/** Lets the memory that setting up took be given back. */
const SETTLE_MS = 500;
const SAMPLE_MS = 5;

const trial: Trial = JSON.parse(process.argv[2]);
const operation = OPERATIONS[trial.operation];
const db = await Database.open({ workers: 2 });
const work = await prepareQuoin(db, operation, trial.rows);
await setTimeout(SETTLE_MS);

const before = process.memoryUsage.rss();
let peakBytes = 0;
const sampler = setInterval(() => {
  peakBytes = Math.max(peakBytes, process.memoryUsage.rss() - before);
}, SAMPLE_MS);
const times: number[] = [];
for (let round = 0; round < trial.rounds; round++) {
  times.push(await timed(work));
  clearInterval(sampler);
  await db.query('drop table if exists made');
  await rm(savedPath(operation), { force: true });
}
await db.close();
console.log(JSON.stringify({ ms: median(times), peakBytes } satisfies Measure));
