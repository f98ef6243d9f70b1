import { expect, it } from 'vitest';
import { sample } from './judge.ts';

const FIELDS = [
  ...['year', 'month', 'day', 'hour', 'minute', 'second', 'second(2)', 'year to month'],
  ...['day to hour', 'day to minute', 'day to second(0)', 'hour to minute', 'hour to second', 'minute to second'],
];

export function resolutionTests({ agree, agreeOn, run, scalarOf }) {
  it("an interval's fields say how to read its text, and what to keep", async () => {
    const texts = ['5', '-1.555', '5:30', '2 5:30', '-2 -5:30', '2 5:30:15.125', '1-2', '1 mon 2 days 3', 'infinity'];
    const literals = FIELDS.flatMap((fields) => texts.map((text) => `(interval '${text}' ${fields})::text`));
    // A bare number cannot repeat a unit that the text has already given.
    const valid = literals.filter((literal) => !/days 3' (month|day\)|year to)/.test(literal));
    await agreeOn({ a: sample('integer', []) }, [
      `select ${valid}`,
      "select (interval '1 2' day to hour)::text, (interval(1) '1.25 s')::text",
    ]);
    const casts = [...FIELDS.map((fields) => `$a::interval ${fields}`), '$a::interval(1)'];
    await agree({ a: sample('interval', ['14 mons 3 days 04:05:06.555', '-14 mons -04:05:06.5', '-infinity']) }, casts);
    await agree({ a: sample('text', ['5', '5:30']) }, ['$a::interval minute', '$a::interval minute to second']);
  });

  it('a fraction of a day may stand before a time, but not after it', async () => {
    await agree({ a: sample('text', ['-1.5 days 4:05', '4:05 -1 days', '4:05 1.5 months']) }, ['$a::interval']);
    await expect(scalarOf("select interval '4:05 -1.5 days'")).rejects.toMatchObject({ code: 'DATA' });
  });

  it('a column rounds what it is given, but not what it is compared with', async () => {
    const halves = "'1999-12-31 23:59:59.5', '2024-01-01 10:00:00.0005', '10:00:00.55', '5:30', '90'";
    await run(`drop table if exists coarse;
      create table coarse (id int, a timestamp(0), b timestamptz(3), c time(1), d interval minute to second(0), e interval hour);
      insert into coarse values (1, ${halves}), (2, 'infinity', null, '23:59:59.99', '-1.5', '100 minutes');
      insert into coarse select 3, b + interval '0.7 s', b + interval '0.00049 s', c + interval '0.26 s', d / 7, e / 7
        from coarse where id = 1;
      update coarse set a = b + interval '1.5 s' where id = 3;
      drop table if exists mixed;
      create table mixed as select coalesce(a, timestamp '2024-01-01 00:00:00.25') as a from coarse;
      insert into mixed values ('2024-01-01 00:00:00.75')`);
    await agreeOn({ a: sample('integer', []) }, [
      'select a::text, b::text, c::text, d::text, e::text from coarse order by id',
      "select count(*) from coarse where b = '2024-01-01 10:00:00.0008'",
      'select a::text from mixed order by 1',
      "select x::text from unnest('{10:00:00.55}'::time(1)[]) x",
    ]);
  });

  it("'now' and 'today' are the statement's own", async () => {
    const sameClock = `select timestamptz 'now' = now() and time 'now' = localtime and date 'today' = current_date
      and timestamp 'tomorrow 10:00' = current_date + interval '34 hours' and $1::date = current_date - 1
      and current_timestamp(0) = now()::timestamptz(0)`;
    expect(await scalarOf(sameClock, ['yesterday'])).toBe(true);
    const later = "select timestamptz 'now' + interval '1 day'";
    const first = await scalarOf(later);
    await expect.poll(async () => (await scalarOf(later)) > first).toBe(true);
    await expect(scalarOf("select x::date from (values ('today')) v(x)")).rejects.toThrow(/depends on the clock/);
  });

  it('extract gives an exact number that divides as one', async () => {
    const a = sample('timestamp', ['2024-02-29 13:05:01.14', '1969-07-20 20:17:40', '9000-01-01 00:00:09.012345']);
    await agree({ a }, [
      ...['year', 'month', 'second', 'epoch', 'microseconds'].map((field) => `extract(${field} from $a) / 7`),
      'extract(epoch from $a::date) / 86400',
      ...['second', 'milliseconds', 'epoch'].map((field) => `date_part('${field}', $a)`),
      "date_part('epoch', age($a, timestamp '2000-01-01'))",
      "date_part('second', timestamp '2000-01-01' - $a)",
      // PostgreSQL wants these cast to INTEGER.
      ['make_date(extract(year from $a), 1, 1)', 'make_date(extract(year from $a)::int, 1, 1)'],
      ['$a::date - extract(dow from $a)', '$a::date - extract(dow from $a)::int'],
    ]);
    expect(await scalarOf("select extract(year from date '2024-02-29')")).toBe(2024);
  });
}
