import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import type { PlanNode } from '../../dist/api/index.js';
import { Twins } from './twins.ts';

// Each fast path where it applies, and just past where it does. `kernelsOf` also checks the rows against DuckDB's.

let twins: Twins;
beforeAll(async () => {
  twins = await Twins.open({ workers: 2 });
  await twins.table(
    'big',
    200_000,
    `i as id, i / 4 as run, (i * 7919) % 1000 as dial, 'c' || (i % 256)::text as coded, 'c' || (i % 257)::text as wider,
     'row ' || (i * 7919)::text || ' é' as note, case when i % 9 = 0 then 'NaN' else (i % 50)::text end::double precision as ratio`,
  );
});
afterAll(() => twins.close());

async function scannedRows(sql: string): Promise<number | undefined> {
  await twins.expectSame(sql);
  const scans = (node: PlanNode): PlanNode[] => (node.table === 'big' ? [node] : node.children.flatMap(scans));
  return scans((await twins.db.explain(sql, [], { analyze: true })).root)[0].actualRows;
}

describe('dense joins', () => {
  const join = 'select count(*), sum(probe.id * keys.id) from probe join keys on probe.key = keys.key';
  const withSpan = async (span: number): Promise<string[]> => {
    await twins.table('keys', 10, `i as id, case when i = 9 then ${span - 6} else i - 5 end as key`);
    await twins.table('probe', 40, `i as id, case when i > 35 then ${span - 43} + i else i - 8 end as key`);
    return twins.kernelsOf(join);
  };

  it('index keys in a narrow range by a bitmap', async () => expect(await withSpan(2 ** 18)).toContain('setBits'));
  it('hash them when the range is one too wide', async () =>
    expect(await withSpan(2 ** 18 + 1)).not.toContain('setBits'));

  it('are not fooled by keys that wrap around, or agree in their low 64 bits', async () => {
    await twins.table('keys', 10, 'i as id, 9223372036854775807 - i as key');
    await twins.table(
      'probe',
      40,
      'i as id, case when i < 20 then -9223372036854775807 + i - 1 else 9223372036854775807 - i + 20 end as key',
    );
    expect(await twins.kernelsOf(join)).toContain('setBits');
    await twins.table('keys', 10, 'i as id, i::decimal(30, 0) as key');
    await twins.table('probe', 40, 'i as id, (i % 2 * 18446744073709551616 + i / 2)::decimal(30, 0) as key');
    expect(await twins.kernelsOf(join)).toContain('setBits');
  });
});

describe('join filters', () => {
  beforeAll(() => twins.table('few', 5, 'i * 3 + 70000 as key, i as dial'));

  it('cut the scan of the large side, and skip its batches', async () => {
    const sql = 'select count(*) from big join few on id = key';
    expect(await twins.kernelsOf(sql)).toContain('joinFilter');
    expect(await scannedRows(sql)).toBe(65_536);
  });

  it.each([
    ['sorted and close together', 'i / 3 - 500'],
    ['sorted and 8 or 9 apart, which is one SIMD word of the bitmap or one bit more', 'i * 8 + i / 2 - 500'],
    ['sorted and of 16 bits', 'i / 9 - 500'],
    ['scattered, with NULLs', 'case when i % 11 > 0 then i * 7919 % 90001 - 45000 end'],
  ])('test blocks of keys that are %s', async (_, key) => {
    await twins.table('probe', 131_072, `i as id, i * 31 % 100 as dial, ${key} as key`);
    await twins.table('keys', 3000, 'i * 7 - 100 as key');
    await twins.table('dials', 60, 'i * 2 as dial');
    await twins.expectSame('select count(*), sum(id) from probe join keys using (key)');
    await twins.expectSame(
      'select count(*), sum(id) from probe join keys using (key) join dials using (dial) where dial < 90',
    );
  });

  it('make up no rows for an expression that would raise on them', async () => {
    // `most` drops so little that its filter is soon skipped, in the long scans alone.
    await twins.table('most', 950, 'i + i / 19 + 1 as dial');
    await twins.table('tens', 2000, 'i % 200 * 10 as dial');
    const shares = (guard: string): string =>
      `select count(*), sum(share) from most join
       (select dial, sum(100 / (dial % 10)) as share from big where ${guard} group by dial) as shares using (dial)`;
    await twins.expectSame(shares('not exists (select 1 from tens where tens.dial = big.dial)'));
    await twins.expectSame(shares('(select count(*) from tens where tens.dial = big.dial) = 0'));
    await twins.expectSame(`
      select count(*) from most join
      (select dial from big group by dial having 1000 / (count(*) / 200) > 1) as whole using (dial)`);
    await twins.expectSame(`
      select count(*), max(total)::text from most join
      (select dial, sum(case when dial % 10 = 0 then ${'9'.repeat(38)} else 1 end) as total from big
       where not exists (select 1 from tens where tens.dial = big.dial) group by dial) as totals using (dial)`);
  });

  it('leave a side whose unmatched rows are kept', async () => {
    expect(await twins.kernelsOf('select count(*), count(key) from big left join few on id = key')).not.toContain(
      'joinFilter',
    );
    expect(
      await twins.kernelsOf('select count(*) from big where not exists (select 1 from few where id = key)'),
    ).not.toContain('joinFilter');
  });

  it('go under a group key, but not under a limit', async () => {
    const grouped = 'select sum(n) from (select dial, count(*) as n from big group by dial) as g join few using (dial)';
    expect(await twins.kernelsOf(grouped)).toContain('joinFilter');
    const limited = 'select count(*) from (select dial from big order by id limit 5000) as top join few using (dial)';
    expect(await twins.kernelsOf(limited)).not.toContain('joinFilter');
  });
});

describe('zone maps', () => {
  it('skip the batches that a range rules out', async () =>
    expect(await scannedRows('select count(*) from big where id < 65536')).toBe(65_536));
  it('keep a batch that it touches by one value', async () =>
    expect(await scannedRows('select count(*) from big where id <= 65536')).toBe(131_072));
  it.each(['id >= 65536', 'id between 1 and 131071', 'id > 70000 and id <> run', 'id >= 65535 and dial < 100'])(
    'leave %s untested in the batches that lie within it',
    (predicate) => twins.expectSame(`select count(*), sum(id), sum(dial) from big where ${predicate}`),
  );
});

describe('SIMD filters', () => {
  it.each([
    'dial between 10 and 20',
    'dial < 40000 and dial > -40000 and dial >= 999',
    'dial > 32767 or dial < 3',
    'dial in (1, 65537, 500)',
    'id <> run',
    'dial <> 7 and dial <> 65543',
    "coded like 'c25%' or coded = 'c0'",
    'ratio > 47',
    'ratio <= 2 or ratio = 7',
    'ratio <> 7',
  ])('test %s', async (predicate) =>
    expect(await twins.kernelsOf(`select count(*), sum(id) from big where ${predicate}`)).toContain('simdFilter'),
  );

  it.each(["wider like 'c25%'", 'dial < run', "ratio >= 'NaN'::double precision"])('leave %s', async (predicate) =>
    expect(await twins.kernelsOf(`select count(*), sum(id) from big where ${predicate}`)).not.toContain('simdFilter'),
  );
});

describe('a search of the whole text buffer', () => {
  it.each(["like '%791%'", "not like '%123%9 é%'", "like '%érow%'"])('serves %s', async (test) =>
    expect(await twins.kernelsOf(`select count(*), sum(id) from big where note ${test}`)).toContain('bufferSearch'),
  );
  it('is not worth it for two bytes', async () =>
    expect(await twins.kernelsOf("select count(*) from big where note like '%79%'")).not.toContain('bufferSearch'));
});

describe('LIKE code that is kept for other patterns', () => {
  it('gives each its own rows', async () => {
    const patterns = ['row 7%', 'row 158%', '%9 é', '%19 é', '%791%', '%5838%', '%79%', '%7%9%', '%77%99%', 'row 0 é'];
    for (const pattern of [...patterns, 'row _ é', 'row ____ é', '___%', '', 'row 1583792081 é%', 'row 158379208%']) {
      await twins.expectSame(`select count(*), sum(id) from big where note like '${pattern}'`);
    }
  });
});

describe('sparse fetching', () => {
  it.each([1, 3, 7, 15, 200])('reads the right values when %d rows in 1,000 are left', (dial) =>
    twins.expectSame(
      `select sum(id), min(note), max(note), max(wider), min(coded), min(ratio) from big where dial < ${dial}`,
    ),
  );
});

describe('dictionary memos', () => {
  it('raise no error for an entry that no live row has', async () => {
    await twins.table('digits', 3000, "i as id, case when i % 3 = 0 then 'none' else (i % 3)::text end as digit");
    await twins.expectSame('select sum(digit::integer) from digits where id % 3 <> 0');
    await expect(twins.db.query('select sum(digit::integer) from digits')).rejects.toMatchObject({ code: 'DATA' });
  });
});

describe('direct aggregation', () => {
  const indexes = async (span: number): Promise<boolean> => {
    await twins.table('spread', 100, `case when i = 50 then ${span - 501} else i % 7 - 500 end as key`);
    await twins.expectSame('select key, count(*) from spread group by key');
    const { root } = await twins.db.explain('select key from spread group by key', [], { analyze: true });
    expect(root.actualRows).toBe(8);
    return (await twins.kernelsOf('select key, count(*) from spread group by key')).includes('mergeGroups');
  };
  it('indexes a small domain', async () => expect(await indexes(512)).toBe(true));
  it.each(['', 'group by dial % 3'])('takes hundreds of calls in several kernels %s', async (grouping) => {
    const calls = Array.from({ length: 150 }, (_, call) => `sum(id) filter (where run > ${call * 2})`);
    const kernels = await twins.kernelsOf(`select ${calls} from big where id < 500 ${grouping}`);
    expect(kernels.filter((kernel) => kernel === 'aggregate').length).toBeGreaterThan(1);
  });
  it('hashes one that is one too wide', async () => expect(await indexes(1025)).toBe(false));
});

describe('sums', () => {
  it.each([
    ['fit 64 bits', '70368744177663 - i'],
    ['just do not', '92233720368547 + i % 2 * 9223279803134407260'],
    ['wrap both ways', 'case when i < 50000 then 9223372036854775807 else -9223372036854775807 end + 0 * i'],
    ['are of 128-bit values', '(i % 3 - 1)::decimal(38, 0) * 999999999999999999999999999999999 + i'],
  ])('are exact when they %s', async (_, value) => {
    await twins.table('amounts', 100_001, `i % 2 as side, ${value} as amount`);
    await twins.expectSame('select sum(amount)::text from amounts');
    await twins.expectSame('select side, sum(amount)::text from amounts group by side');
  });
});

describe('run aggregation', () => {
  const sql =
    'select count(*), sum(n * run), max(last) from (select run, count(*) as n, max(note) as last from runs where id % 5 > 0 group by run) as g';

  it('serves a sorted key, until an append unsorts it', async () => {
    await twins.table('runs', 70_000, "i as id, i / 7 * 1000 as run, 'n' || i::text as note");
    expect(await twins.kernelsOf(sql)).toContain('aggregateRuns');
    await twins.run("insert into runs values (1, 3000, 'z')");
    expect(await twins.kernelsOf(sql)).not.toContain('aggregateRuns');
  });
});

describe('top-N', () => {
  it.each(['dial desc, id', 'id desc', 'note, id', 'ratio desc, dial, id'])('finds the first by %s', async (order) =>
    expect(await twins.kernelsOf(`select id from big order by ${order} limit 7 offset 3`)).toContain('topN'),
  );
  it('reads only the batches that can hold the first rows', async () => {
    expect(await scannedRows('select id from big order by run desc, dial, id limit 7')).toBeLessThan(70_000);
    expect(await scannedRows('select id from big where dial = 7 order by id limit 7')).toBeLessThan(140_000);
    expect(await scannedRows('select id from big order by dial, id limit 7')).toBe(200_000);
  });
  it.each(['key', 'key desc', 'key nulls first', 'key desc nulls last'])(
    'skips no batch that %s needs',
    async (key) => {
      await twins.table(
        'gappy',
        270_000,
        `i as id, case when i between 65536 and 131071 or i = 200000 then null when i = 140000 then -9223372036854775807
       when i = 140001 then 9223372036854775807 else (i / 70000 - 2) * 4000000000000 end as key`,
      );
      await twins.expectSame(`select id from gappy order by ${key}, id desc limit 5`);
      await twins.expectSame(`select id from gappy where id % 65536 < 3 or id > 199999 order by ${key}, id limit 9`);
    },
  );
  it('sorts everything for one row more than it holds', async () => {
    expect(await twins.kernelsOf('select id from big order by dial, id limit 1 offset 99999')).toContain('topN');
    expect(await twins.kernelsOf('select id from big order by dial, id limit 1 offset 100000')).not.toContain('topN');
  });
});

describe('sort prefixes', () => {
  it.each([
    ['leave out the bytes that all strings share', "'https://example.com/' || (i * 7919 % 30011)::text"],
    ['leave out no more than 31', "repeat('ab', 30) || (i * 7919 % 30011)::text"],
    [
      'allow for a string that is the shared part alone',
      "'key' || case when i % 9 > 0 then (i % 977)::text else '' end",
    ],
    ['allow for NULLs among them', "case when i % 9 > 0 then 'shared start ' || (i * 7919 % 30011)::text end"],
    ['rank a dictionary', 'case when i % 9 > 0 then (i * 7919 % 211)::text end'],
    ['go on past 64 bits', '(i * 7919 % 13 - 6) * 700000000000000000'],
  ])('%s', async (_, key) => {
    await twins.table('unsorted', 20_000, `i as id, ${key} as key, i * 104729 % 4294967291 * 3 as second`);
    await twins.expectSame('select id from unsorted order by key, second desc');
    await twins.expectSame('select id from unsorted order by key desc nulls last, id');
  });
});

describe('radix sorts', () => {
  /** Any row out of place changes it. */
  const checksum = (order: string): string =>
    `select sum(place * (id % 1009)) from (select id, row_number() over (order by ${order}) as place from big) as placed`;

  it.each([
    ['spread evenly', 'id * 7919 % 200003'],
    ['crowded into a few buckets', '(id * 7919 % 200003)::double precision ^ 8 desc, id'],
    ['equal in their first 64 bits', '(id % 2)::double precision, id * 7919 % 200003'],
    ['tied in short runs', 'left(note, 9), id desc'],
    [
      'tied on long text, and then on other keys',
      "repeat('x', 40) || coded, ratio desc, nullif(wider, 'c7') || '', id",
    ],
    [
      'tied on text that parts late, bit by bit',
      "repeat('twelve bytes', (dial / 50)::integer) || (id % 3)::text, id desc",
    ],
    ['tied on many keys', `${Array.from({ length: 10 }, (_, key) => `'a long start ' || id / ${1e6 - key}`)}, -id`],
    ['tied in runs too long for one thread', 'repeat((id % 2)::text, 13) || note desc'],
    ['tied in a run that takes an even number of merges', 'repeat((id / 140000)::text, 13) || note'],
  ])('order prefixes that are %s', (_, order) => twins.expectSame(checksum(order)));

  it.each([65_536, 65_537])('order %d rows, which one thread sorts or just does not', (rows) =>
    twins.expectSame(`select id from big where id < ${rows} order by dial desc, id offset ${rows - 300}`),
  );
  it('move many rows into their order, but not one fewer', async () => {
    const lagged = (rows: number): string =>
      `select sum(id * before) from (select id, lag(id) over (order by dial, id) as before from big where id < ${rows}) as t`;
    expect(await twins.kernelsOf(lagged(2 ** 17))).toContain('gatherEntries');
    expect(await twins.kernelsOf(lagged(2 ** 17 - 1))).not.toContain('gatherEntries');
  });
});

describe('the index of a hash map', () => {
  it.each([2 ** 18, 2 ** 18 + 1])('is right with %d entries, which one thread links or just does not', async (rows) => {
    await twins.table('linked', rows, 'i / 2 as dense, i / 2 * 7919000003 as scattered, i as id');
    for (const key of ['dense', 'scattered']) {
      await twins.expectSame(`select count(*), sum(a.id - b.id / 2) from linked as a join linked as b using (${key})`);
    }
  });
});

describe('a directory of groups that finds too few of them', () => {
  it('is given up, and the twins are still merged', async () => {
    await twins.table('many', 900_000, 'i * 7919 % 450001 * 1000003 as key, i as id');
    await twins.expectSame(
      'select count(*), sum(n * n), max(top) from (select count(*) as n, max(id) as top from many group by key) as g',
    );
  });
});

describe('a hash map too large for the cache', () => {
  it('is probed in steps that read ahead', async () => {
    await twins.table('hashed', 600_000, 'i as id, case when i % 50 > 0 then i / 2 * 7919000003 end as key');
    await twins.table('streamed', 700_001, 'i as id, case when i % 9 > 0 then i * 3 % 2000003 * 7919000003 end as key');
    await twins.expectSame('select count(*), sum(streamed.id - hashed.id) from streamed join hashed using (key)');
    await twins.expectSame('select count(*), count(hashed.id) from streamed left join hashed using (key)');
  });
});

describe('direct joins', () => {
  it.each([
    ['unique', 'i - 70000'],
    ['repeated', 'i / 3 - 500'],
    ['with gaps and NULLs', 'case when i % 7 > 0 then 2 * i end'],
  ])('find keys that are %s', async (_, key) => {
    await twins.table('keys', 300_000, `i as weight, ${key} as key`);
    for (const join of ['join', 'left join', 'right join']) {
      await twins.expectSame(
        `select count(*), count(id), sum(weight) from (select id from big union all select -id from big) as b ${join} keys on id = key`,
      );
    }
  });
});

describe('aggregates without keys', () => {
  it.each([1, 15, 16, 8191, 70_001])('fold columns of each width over %i rows', async (rows) => {
    await twins.table(
      'narrow',
      rows,
      'i * 77 % 256 - 128 as a, 32767 - i * 7919 % 65536 as b, i * 104729 % 1000 + 2147482000 as c, -2147483648 + i as d',
    );
    await twins.expectSame(
      `select ${['a', 'b', 'c', 'd'].map((x) => `sum(${x}), min(${x}), max(${x}), sum(${x} * 2), count_if(${x} % 3 = 0)`)}, count(*) from narrow`,
    );
  });

  it('count the rows that a table has now, without reading them', async () => {
    await twins.table('counted', 70_000, 'i as id');
    expect(await twins.kernelsOf('select count(*) from counted')).toEqual(['result']);
    await twins.run('delete from counted where id % 1000 = 3; insert into counted values (null)');
    await twins.expectSame('select count(*) from counted');
    await twins.expectSame('select count(*), min(id), sum(id) from counted where true');
  });

  it('share one sum among sums that add constants, and still find an overflow', async () => {
    await twins.table('added', 100, 'i % 3 as k, case when i % 3 > 0 then 2147483600 - i end::integer as x');
    const sums = (most: number) => [1, 2, 3, 4, most].map((k) => `sum(x + ${k}), sum(x - ${k})`);
    await twins.expectSame(`select k, ${sums(48)} from added group by k`);
    await expect(twins.db.query(`select ${sums(49)} from added`)).rejects.toMatchObject({ code: 'DATA' });
  });
});

describe('text', () => {
  it('is tested for being empty by its offsets', async () => {
    await twins.table(
      'notes',
      70_001,
      "i as id, case i % 5 when 0 then null when 1 then '' else 'note ' || i end as note",
    );
    expect(await twins.kernelsOf("select count(*), sum(id) from notes where note = ''")).toContain('simdFilter');
    await twins.expectSame("select count(*), max(note) from notes where note <> '' or id < 9");
  });

  it.each([40_000, 70_000])('keeps a dictionary of %i strings through copies and appends', async (size) => {
    await twins.table('coded', 600_000, `i as id, case when i % 101 > 0 then 'k' || i * 7919 % ${size} end as name`);
    await twins.run(`drop table if exists copied; create table copied as select * from coded where id <> 5;
      insert into copied select -id, name || '!' from coded where id < 30000`);
    await twins.expectSame(
      "select name, count(*), sum(id) from copied where name like '%99%' group by name order by name",
    );
  });
});

describe('a join on a dictionary column', () => {
  it.each([
    'select count(*), sum(id * weight) from coded join names using (name)',
    'select count(*), count(weight) from coded left join names using (name)',
    'select count(*), sum(id) from coded where not exists (select 1 from names where names.name = coded.name)',
    'select count(*), sum(id) from coded where exists (select 1 from names where names.name is not distinct from coded.name)',
  ])('remembers the match of each entry: %s', async (sql) => {
    await twins.table('coded', 30_000, "i as id, case when i % 11 > 0 then 'k' || i * 7919 % 700 end as name");
    await twins.table('names', 500, "i as weight, case when i > 0 then 'k' || 2 * i end as name");
    await twins.expectSame(sql);
  });
});

describe('slotted joins', () => {
  beforeAll(async () => {
    await twins.table(
      'dials',
      1000,
      "(i * 7) % 1000 as key, i as weight, case when i % 3 > 0 then 'd' || i end as name",
    );
    await twins.table('gappy', 60_000, 'i * 2 + 9 as key, i % 1000 as next, i / 7e0::float8 as angle');
    await twins.table('pointers', 70_000, 'i as id, case when i % 13 > 0 then i * 7919 % 130000 - 50 end as key');
  });

  it('need no probe where every key is known to be there', async () => {
    const sql = 'select count(name), max(name), sum(id * weight) from big join dials on dial = key';
    expect(await twins.kernelsOf(sql)).not.toContain('probe');
    expect(await twins.kernelsOf(`${sql} where weight <> 500`)).toContain('probe');
  });

  it.each([
    'select count(*), sum(id * next) from pointers join gappy using (key)',
    'select count(*), count(next), sum(id * next) from pointers left join gappy using (key)',
    'select count(name), sum(weight) from pointers left join gappy using (key) left join dials on next = dials.key',
    "select count(*), sum(weight) from big join (select id, note from big where id % 3 = 0) as b using (note) join dials on big.dial = key where name <> 'd7'",
    'select next, round(sum(sin(angle) * cos(angle) + tan(angle / 9000))::numeric(18, 6), 4)::float8 from pointers join gappy using (key) group by 1',
  ])('find each entry from its key: %s', (sql) => twins.expectSame(sql));
});

describe('the extremes of a table', () => {
  it('are found in the few batches that can hold them', async () => {
    expect(await scannedRows('select min(id), max(run) from big')).toBeLessThan(140_000);
    expect(await scannedRows('select min(id), count(*) from big')).toBe(200_000);
  });

  it.each(['i', '-i', 'i / 70000', 'i * 7919 % 100003', '(i - 99) * 40000000000000'])(
    'are found beside other aggregates: %s',
    async (value) => {
      await twins.table('rising', 200_003, `i as id, ${value} as x`);
      await twins.expectSame('select min(x)::text, max(x)::text, sum(id), max(id), count(*) from rising');
      await twins.expectSame('select max(x)::text, sum(x)::text, min(x + 1)::text from rising');
    },
  );

  it('are right where the bounds of a batch are not values of its rows', async () => {
    await twins.table('holed', 200_000, 'i as id, case when i > 70000 then i end as late, 9223372036854775807 as top');
    await twins.run('delete from holed where id < 66000 and id <> 65999 or id > 131000');
    await twins.expectSame(
      'select min(id), max(id), min(late), min(top)::text, max(late) filter (where id < 9) from holed',
    );
    await twins.expectSame('select max(id), min(top)::text from holed where id % 1000 = 1');
  });
});

it.each([
  '9223372036854775807 - i',
  '-9223372036854775807 + i - 1',
  '(i % 3 - 1) * (9223372036854775807 - i)',
  'i * 5000000',
])('sums of 64-bit integers carry: %s', async (value) => {
  await twins.table('words', 20_003, `i as id, ${value} as x`);
  await twins.expectSame('select sum(x)::text from words');
  await twins.expectSame('select id % 3, sum(x)::text from words group by 1');
});

it('DISTINCT keeps one NULL and one empty string of many', async () => {
  await twins.table(
    'blanks',
    70_001,
    "case i % 5 when 0 then null when 1 then 'note ' || i * 7919 else '' end as note",
  );
  await twins.run("insert into blanks select 'more ' || i from generate_series(1, 300000) as s(i)");
  expect(await twins.kernelsOf('select distinct note from blanks order by 1 nulls first limit 4')).toContain(
    'dropBlanks',
  );
});
