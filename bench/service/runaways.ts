import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { Database, QuoinError } from '../../dist/api/index.js';
import { FINGERPRINT, loadRunawayTables, RUNAWAYS } from '../../test/workers/runaways.ts';
import type { Figure } from './figures.ts';
import { WORKERS } from './harness.ts';

/** The benchmark's process needs this. */
export const SMALL_JS_HEAP = '--max-old-space-size=512';
const TIMEOUT_MS = 1000;
const TARGET_MS = 250;
const ENDINGS: readonly string[] = ['TIMEOUT', 'LIMIT', 'OUT_OF_MEMORY'];

/** One for the UM and one for the PPs, with their answers. */
const BYSTANDERS = [
  ['select count(*) from docs', 300],
  ['select count(*) from numbers where n % 7 = 3', 142_857],
] as const;

/** For each runaway query, the time from its timeout, or its refusal, until other queries have answered. */
export async function runaways(): Promise<Figure[]> {
  const db = await Database.open({ workers: WORKERS, memoryLimit: '1GB' });
  await loadRunawayTables(db);
  const fingerprint = (await db.query(FINGERPRINT)).arrays();
  const figures: Figure[] = [];
  let wholeCount = 0;
  for (const [name, [text, parameters]] of Object.entries(RUNAWAYS)) {
    const deadline = performance.now() + TIMEOUT_MS;
    const ending = await endingOf(db.query(text, parameters, { timeoutMs: TIMEOUT_MS }));
    const endedAt = Math.min(deadline, performance.now());
    await Promise.all(BYSTANDERS.map(([other, count]) => expectCount(db, other, count)));
    figures.push({ name: `${name} (${ending}), ms`, value: performance.now() - endedAt, below: TARGET_MS });
    if (isDeepStrictEqual((await db.query(FINGERPRINT)).arrays(), fingerprint)) wholeCount++;
    // The PPs that replace killed ones must not start in the next query's time.
    await sleep(TARGET_MS);
  }
  await db.close();
  return [...figures, { name: 'runaways that left the tables whole', value: wholeCount, atLeast: figures.length }];
}

async function endingOf(call: Promise<unknown>): Promise<string> {
  try {
    await call;
    return 'answered';
  } catch (error) {
    if (error instanceof QuoinError && ENDINGS.includes(error.code)) return error.code;
    throw error;
  }
}

async function expectCount(db: Database, text: string, expected: number): Promise<void> {
  const [[count]] = (await db.query(text)).arrays();
  if (count !== expected) throw new Error(`"${text}" gave ${count}, not ${expected}.`);
}
