import { beforeAll, expect, test } from 'vitest';
import { useTwins } from '../writes/twins.ts';

const twins = useTwins();
beforeAll(() =>
  twins.play(`
    create table node as select i as id, nullif(i / 3, 0) as parent, i + 1 as next, 'n' || i % 7 as label
    from generate_series(1, 3000) as i;
    create index on node (id);
  `),
);

test.each([
  'select 1 union all select n + 1 from r where n < 5000',
  'select generate_series(1, 300) union all select n + 300 from r where n < 9000',
  'select 1 union all select 2 * n + i from r, generate_series(0, 1) as i where n < 3000',
  'select 1 union all select next from r join node on id = n',
  'select 1 union all select id from node join r on parent = n',
  'select 2999 union all select parent from r left join node on id = n where n is not null',
  'select 1 union all select n + 1 from r where exists (select from node where id = n and id <> 90)',
  'select 1 union all select b.next from r join node a on a.id = n join node b on b.id = a.next where n < 200',
  'select 1 union select next % 50 from r join node on id = n',
])('rounds that one job runs give every row once: %s', (rounds) =>
  twins.agree(`with recursive r(n) as (${rounds}) select n from r`),
);

test.each(['label', 'path || label'])('text is carried through the rounds: %s', (text) =>
  twins.agree(`with recursive r(n, path) as (
    select 1, '' union all select next, ${text} from r join node on id = n where n < 200) select * from r`),
);

test('a limit stops the rounds before one that would fail', () =>
  twins.agree('with recursive r(n) as (select 1 union all select n + 1 + 0 / (1500 - n) from r) table r limit 1500'));

test('the table that a recursion walks is hashed once', async () => {
  const sql = 'with recursive r(n) as (select 1 union all select next from r join node on id = n) table r';
  expect((await twins.db.explain(sql)).text).toMatch(/Scan node .*broadcast/);
});
