import { afterAll, beforeAll, expect, test } from 'vitest';
import { OPTIONAL_REWRITES } from '../../dist/planner/optimize.js';
import { FAST_PATHS, SIZE_THRESHOLDS } from '../../dist/planner/physical/fast-paths.js';
import { Postgres } from '../support/postgres.ts';
import { randomQueries } from './queries.ts';
import { Random } from './random.ts';
import { randomTables } from './tables.ts';
import { type Settings, Trial } from './trial.ts';

const QUERIES = 25;

const SETTINGS: [string, Settings][] = [
  ['at the UM', { workers: 0 }],
  ['at the PPs, a row at a time', { workers: 2, joinMode: 'distributed', tuning: { vectorSize: 1 } }],
  ['in shares', { workers: 0, tuning: { shares: 2 } }],
  ['with the fast paths forced on', { workers: 0, tuning: { disabled: [SIZE_THRESHOLDS] } }],
  ['with everything optional off', { workers: 0, tuning: { disabled: [...OPTIONAL_REWRITES, ...FAST_PATHS] } }],
  ...OPTIONAL_REWRITES.map((name): [string, Settings] => [
    `without ${name}`,
    { workers: 0, tuning: { disabled: [name] } },
  ]),
];

let postgres: Postgres;
beforeAll(async () => {
  postgres = await Postgres.open();
});
afterAll(() => postgres.close());

test.each(SETTINGS)('random queries agree with PostgreSQL %s', async (name, settings) => {
  const random = new Random(name);
  const queries = randomQueries(name);
  const trial = await Trial.open(postgres, settings);
  try {
    await trial.load(randomTables(random));
    let agreed = 0;
    for (let at = 0; at < QUERIES; at++) {
      const query = queries.next().value;
      const outcome = await trial.run(query);
      if (outcome.kind === 'agreed') agreed++;
      else if (outcome.kind !== 'skipped') expect.fail(await trial.shrink(query, outcome));
    }
    expect(agreed).toBeGreaterThan(QUERIES * 0.8);
  } finally {
    await trial.close();
  }
});
