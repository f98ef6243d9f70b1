import { afterAll, beforeAll, expect, test } from 'vitest';
import { OPTIONAL_REWRITES } from '../../dist/planner/optimize.js';
import { FAST_PATHS, SIZE_THRESHOLDS } from '../../dist/planner/physical/fast-paths.js';
import { Postgres } from '../support/postgres.ts';
import { Random } from './random.ts';
import { randomCases, type Settings } from './rounds.ts';
import { randomTables } from './tables.ts';
import { Trial } from './trial.ts';

const QUERIES = 25;

const SETTINGS: [string, Partial<Settings>][] = [
  ['at the UM', {}],
  ['at the PPs, a row at a time', { workers: 2, joinMode: 'distributed', tuning: { vectorSize: 1 } }],
  ['in shares', { tuning: { shares: 2 } }],
  ['with the fast paths forced on', { tuning: { disabled: [SIZE_THRESHOLDS] } }],
  ['with everything optional off', { tuning: { disabled: [...OPTIONAL_REWRITES, ...FAST_PATHS] } }],
  ...OPTIONAL_REWRITES.map((name): [string, Partial<Settings>] => [
    `without ${name}`,
    { tuning: { disabled: [name] } },
  ]),
];

let postgres: Postgres;
let trial: Trial;
beforeAll(async () => {
  postgres = await Postgres.open();
  trial = new Trial(postgres);
});
afterAll(() => Promise.all([trial.close(), postgres.close()]));

test.each(SETTINGS)('random queries agree with PostgreSQL %s', async (name, settings) => {
  await trial.prepare({ workers: 0, joinMode: 'auto', tuning: {}, ...settings }, randomTables(new Random(name)));
  const queries = randomCases(name);
  let agreed = 0;
  for (let at = 0; at < QUERIES; at++) {
    const query = queries.next().value;
    const outcome = await trial.run(query);
    if (outcome.kind === 'agreed') agreed++;
    else if (outcome.kind !== 'skipped') expect.fail(await trial.shrink(query, outcome));
  }
  expect(agreed).toBeGreaterThan(QUERIES * 0.7);
});
