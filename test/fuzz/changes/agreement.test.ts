import { afterAll, beforeAll, expect, test } from 'vitest';
import { Postgres } from '../../support/postgres.ts';
import { Trial } from '../trial.ts';
import { playWrites } from './round.ts';

/** Enough to reach the changes of definitions. */
const CASES = 220;

let postgres: Postgres;
let trial: Trial;
beforeAll(async () => {
  postgres = await Postgres.open();
  trial = new Trial(postgres);
});
afterAll(() => Promise.all([trial.close(), postgres.close()]));

test.each([
  ['in memory', false],
  ['in a folder that is opened again and again', true],
])('random writes agree with PostgreSQL %s', async (name, isStored) => {
  let agreed = 0;
  for await (const { kind, detail } of playWrites(trial, name, isStored)) {
    if (kind === 'agreed') agreed++;
    else if (kind !== 'skipped') expect.fail(detail);
    if (agreed === CASES) break;
  }
  expect(agreed).toBe(CASES);
});
