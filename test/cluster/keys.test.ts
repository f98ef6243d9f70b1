// Values that are equal, or in order, although their bytes are not.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { hooksOf } from '../../dist/api/hooks.js';
import { SIZE_THRESHOLDS } from '../../planner/physical/fast-paths.ts';
import { Postgres } from '../support/postgres.ts';
import { useCluster, useFolder } from './support.ts';

const SCHEMA = {
  id: 'integer',
  word: 'text',
  cents: 'decimal(10,2)',
  loose: 'numeric',
  ratio: 'double precision',
  span: 'interval',
  doc: 'jsonb',
};
const ROWS = Array.from({ length: 120 }, (_, id) => {
  const [key, isOdd] = [id % 5, id % 2 === 1];
  const number = isOdd ? `${key}.0` : `${key}`;
  const span = isOdd ? `${key} days` : `${24 * key} hours`;
  return [id, `${isOdd ? 'A' : 'a'}${key}`, key, number, isOdd ? `-${key}` : key, span, `[${number}]`];
});

const folder = useFolder();
const shared = useCluster({ workers: 0 });
let postgres: Postgres;

beforeAll(async () => {
  const path = join(folder, 'keys.csv');
  writeFileSync(path, [Object.keys(SCHEMA), ...ROWS].map((row) => `${row}\n`).join(''));
  postgres = await Postgres.open();
  await postgres.run(`create table t (${Object.entries(SCHEMA).map((column) => column.join(' '))})`);
  await postgres.run(`insert into t values ${ROWS.map((row) => `(${row.map((value) => `'${value}'`)})`)}`);
  await hooksOf(shared.cluster).retune('auto', { exchange: 'shuffle', disabled: [SIZE_THRESHOLDS] });
  await shared.cluster.load('t', path, { schema: SCHEMA, partitionBy: 'loose' });
});
afterAll(() => postgres.close());

it.each([
  'select word from t order by word collate "unicode"',
  'select word from t order by word collate "unicode" desc limit 20',
  'select id, rank() over (partition by id % 3 order by word collate "unicode") from t order by id',
  `select string_agg(word, '' order by word collate "unicode") from t`,
  'select min(word collate "unicode"), max(word collate "unicode") from t group by id % 3 order by id % 3',
  'select count(*) from t a join t b on a.loose = b.cents',
  'select count(*) from t a join t b on a.loose = b.ratio',
  ...['loose', 'ratio', 'span', 'doc'].map((key) => `select min(id), count(*) from t group by ${key} order by 1`),
])('%s', async (text) => {
  expect((await shared.cluster.query(text)).arrays()).toEqual(await postgres.arrays(text));
});
