import { afterAll, beforeAll, expect, test } from 'vitest';
import { SIZE_THRESHOLDS } from '../../../dist/planner/physical/fast-paths.js';
import { Postgres } from '../../support/postgres.ts';
import { Random } from '../random.ts';
import { type Outcome, Trial } from '../trial.ts';
import { playRound } from './play.ts';
import { type LiveRound, randomLiveRound, roundAbout, TOPICS } from './rounds.ts';
import type { Topic } from './themes.ts';

const MOST_ROUNDS = 12;
const STALE_TIMEOUT_MS = 5000;

let postgres: Postgres;
let sound: Trial;
beforeAll(async () => {
  postgres = await Postgres.open();
  sound = new Trial(postgres);
});
afterAll(() => Promise.all([sound.close(), postgres.close()]));

async function play(trial: Trial, round: LiveRound, timeoutMs?: number): Promise<{ agreed: number; fault?: Outcome }> {
  let agreed = 0;
  for await (const outcome of playRound(trial, round, timeoutMs)) {
    if (outcome.kind === 'agreed') agreed++;
    else if (outcome.kind !== 'skipped') return { agreed, fault: outcome };
  }
  return { agreed };
}

function roundOf(fact: Topic, number: number, disabled: readonly string[]): LiveRound {
  // Otherwise only a large table has shreds.
  const tuning = { disabled: fact === 'shreds' ? [...disabled, SIZE_THRESHOLDS] : disabled };
  return roundAbout(fact, new Random(`${fact} ${number}`), { workers: 0, joinMode: 'auto', tuning });
}

/** Stale code may write anywhere in its heap, so it gets a database of its own. */
async function firstFaultyRound(fact: Topic): Promise<number | undefined> {
  const check = `check-${fact === 'declared-key' ? 'definition' : fact}`;
  const careless = new Trial(postgres);
  try {
    for (let number = 0; number < MOST_ROUNDS; number++) {
      if ((await play(careless, roundOf(fact, number, [check]), STALE_TIMEOUT_MS)).fault) return number;
    }
  } finally {
    await careless.close();
  }
}

test.each(TOPICS)('the fuzzer finds a fault without the check of %s, and none with it', async (fact) => {
  const number = await firstFaultyRound(fact);
  if (number === undefined) expect.fail('No round found a fault.');
  expect((await play(sound, roundOf(fact, number, []))).fault?.detail).toBeUndefined();
});

test('repeated queries agree with PostgreSQL between writes of every kind', async () => {
  const { agreed, fault } = await play(sound, randomLiveRound(new Random('mixed')));
  expect(fault?.detail).toBeUndefined();
  expect(agreed).toBeGreaterThan(100);
});
