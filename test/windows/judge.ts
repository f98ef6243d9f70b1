import { afterAll, beforeAll, expect } from 'vitest';
import { Database } from '../../dist/api/index.js';
import type { Random } from '../fuzz/random.ts';
import { Postgres, rowDifference } from '../support/postgres.ts';

/** Values for each column of the table `t`, which also has a unique `id`. Any of them may be NULL. */
const COLUMNS: Record<string, (random: Random) => string | number> = {
  'g integer': (random) => random.pick([1, 1, 1, 1, 1, 2, 3]),
  'n integer': (random) => random.between(-20, 40),
  'big bigint': (random) => random.pick(['9223372036854775807', '-9223372036854775807', 5, 6, random.between(0, 99)]),
  'price numeric(12,2)': (random) => random.between(-500, 2000) / 100,
  'wide numeric(30,1)': (random) => `${random.pick(['', '-'])}${random.between(1, 9)}000000000000000000000.5`,
  'x double precision': (random) => random.between(-400, 400) / 8,
  'odd double precision': (random) => random.pick(['NaN', 'Infinity', '-Infinity', 0, 0, 1.5, 1.5, 2, 3, -7]),
  'word text': (random) => random.pick(['', 'a', 'b', 'é', 'a long shared beginning', 'a long shared beginning too']),
  'note text': (random) => `note number ${random.between(0, 100_000)}`,
  'day date': (random) => `2024-0${random.between(1, 3)}-${random.between(10, 29)}`,
  'span interval': (random) =>
    `${random.between(-1, 2)} years ${random.between(0, 9)} days ${random.between(0, 23)} hours`,
  'flag boolean': (random) => random.pick(['true', 'false']),
};

export function randomTable(random: Random, rows: number): string {
  const tuples = Array.from({ length: rows }, (_, id) => {
    const values = Object.values(COLUMNS).map((make) => (random.chance(0.12) ? 'null' : `'${make(random)}'`));
    return `(${id}, ${values})`;
  });
  return `create table t (id integer, ${Object.keys(COLUMNS)}); insert into t values ${random.shuffled(tuples)}`;
}

const SETTINGS = [
  { joinMode: 'centralized', workers: 0 },
  { joinMode: 'distributed', workers: 2, tuning: { vectorSize: 8 } },
] as const;

/** Compares with PostgreSQL in two ways: with whole vectors on one thread, and with tiny ones on several. */
export function useJudge(setup: string) {
  let postgres: Postgres;
  let engines: Database[];
  beforeAll(async () => {
    const opening = Promise.all(SETTINGS.map((settings) => Database.open(settings)));
    postgres = await Postgres.open();
    engines = await opening;
    await Promise.all([postgres.run(setup), ...engines.map((db) => db.query(setup))]);
  }, 180_000);
  afterAll(() => Promise.all([postgres.close(), ...engines.map((db) => db.close())]));

  return {
    async agrees(sql: string): Promise<void> {
      const expected = await postgres.arrays(sql);
      for (const [index, db] of engines.entries()) {
        const outcome = await db.query(sql).then(
          (result) => rowDifference(expected, result.arrays()),
          (error) => `${error.code}: ${error.message}`,
        );
        expect(outcome, `${SETTINGS[index].joinMode}: ${sql}`).toBeUndefined();
      }
    },

    async bothRefuse(sql: string): Promise<void> {
      await expect(postgres.arrays(sql)).rejects.toMatchObject({ code: expect.stringMatching(/^22/) });
      for (const db of engines) {
        await expect(db.query(sql)).rejects.toMatchObject({ code: 'DATA' });
      }
    },
  };
}
