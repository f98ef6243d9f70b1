import { beforeAll, expect, test } from 'vitest';
import { useTwins } from '../writes/twins.ts';

const twins = useTwins();
beforeAll(() =>
  twins.play(`
    create table t as select nullif(i % 7, 6) as a, i::bigint * 3000000000 as w, nullif('s' || i % 5, 's4') as s,
      (i * 0.5)::numeric(6, 2) as m, date '2024-01-01' + i as d, i * 0.25::float8 as f, ('c' || i % 3)::char(4) as c
    from generate_series(0, 59) as i;
  `),
);

const listOf = (row: (index: number) => string) => Array.from({ length: 20 }, (_, index) => `(${row(index)})`).join();

test.each([
  ['a, s', (index) => `${index % 7}, 's${index % 3}'`],
  ['a, w', (index) => `${index % 7}, ${index * 3000000000}`],
  ['a, s', (index) => `${index === 3 ? null : index % 7}, 's${index % 3}'`],
  ['m, d', (index) => `${index / 2}, '2024-01-${index + 1}'`],
  ['m, a', (index) => `${index / 8}, ${index / 4}`],
  ['f, c', (index) => `${index / 4}, 'c${index % 3} '`],
  ['a + 1, upper(s)', (index) => `${index}, 'S${index % 5}'`],
  ['a, s', (index) => `${index % 7}, ${index === 5 ? 's' : "'s1'"}`],
])('a long list of rows gives the same answer as its comparisons: (%s) %#', async (operands, row) => {
  for (const condition of ['$', 'not $', '($) is null', '$ or a = 2']) {
    await twins.agree(`select w from t where ${condition.replace('$', `(${operands}) in (${listOf(row)})`)}`);
  }
});

test('a long list of constant rows is joined', async () => {
  const { text } = await twins.db.explain(`select * from t where (a, s) in (${listOf((index) => `${index}, 's1'`)})`);
  expect(text).toMatch(/Join/);
});
