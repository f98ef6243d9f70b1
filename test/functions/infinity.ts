import { expect, it } from 'vitest';
import { sample } from './judge.ts';

const ENDS = ['infinity', '-infinity'];
const DATES = sample('date', [...ENDS, '2024-02-29', '0044-03-15 BC']);
const TIMESTAMPS = sample('timestamp', [...ENDS, '2024-01-31 12:00:00.5', '1969-12-31 23:59:59']);
const INSTANTS = sample('timestamptz', TIMESTAMPS.values);
const INTERVALS = sample('interval', [...ENDS, '0', '1 mon 2 days 03:00', '-36 hours']);
const FACTORS = sample('double precision', ['Infinity', '-Infinity', 'NaN', 0, 1, -2, 0.5]);

const GROWING = 'year decade century millennium epoch'.split(' ');
const REPEATING = 'month quarter week minute second milliseconds'.split(' ');
const dateParts = (fields) => fields.map((field) => `date_part('${field}', $a)`);
const COMPARISONS = ['$a = $b', '$a < $b', '$a >= $b', 'least($a, $b)', "$a in ($b, 'infinity')"];

export function infinityTests({ agree, agreeOn, scalarOf }) {
  it.each([DATES, TIMESTAMPS, INSTANTS])('$type has them', (a) =>
    agree({ a }, [
      '$a',
      'isfinite($a)',
      'to_jsonb($a)',
      ...['date', 'timestamp', 'timestamptz', 'timestamp(0)', 'timestamp::time'].map((type) => `$a::${type}`),
      '$a::timestamp::time is null',
      `$a::text::${a.type}`,
      ...dateParts([...GROWING, ...REPEATING, 'isoyear', 'day', 'dow', 'doy', 'hour']),
      'extract(month from $a)',
      'extract(day from $a) is null',
      'case when isfinite($a) then extract(year from $a) end',
      ...['day', 'month', 'week', 'never'].map((unit) => `date_trunc('${unit}', $a)`),
      "date_trunc('day', $a::timestamptz, 'Asia/Tokyo')",
      "to_char($a, 'YYYY-MM-DD')",
      "to_char($a, 'J')",
      "$a at time zone 'Europe/Paris'",
      "$a at time zone interval '2 hours'",
      "$a + interval '1 month'",
      "$a - interval 'infinity'",
      "$a < timestamp 'infinity'",
      "$a in (timestamp '-infinity', timestamp '2024-02-29')",
    ]),
  );

  it('are compared, added and subtracted', async () => {
    await agree({ a: DATES, b: DATES }, [...COMPARISONS, '$a - $b', '$a + 1', "$a + time '10:00'"]);
    await agree({ a: DATES, b: TIMESTAMPS }, [...COMPARISONS, '$a - $b']);
    await agree({ a: INSTANTS, b: INSTANTS }, [
      '$a - $b',
      'age($a, $b)',
      "date_bin('1 hour', $a, $b)",
      "($a, $b) overlaps (timestamptz '2000-01-01', timestamptz 'infinity')",
    ]);
    for (const a of [DATES, TIMESTAMPS]) await agree({ a, b: INTERVALS }, ['$a + $b', '$b + $a', '$a - $b']);
    await agree({ a: INTERVALS, b: INTERVALS }, [...COMPARISONS, '$a + $b', '$a - $b']);
    await agree({ a: INTERVALS, b: FACTORS }, ['$a * $b', '$b * $a', '$a / $b', 'to_timestamp($b)']);
  });

  it('an interval has them', () =>
    agree({ a: INTERVALS }, [
      '$a',
      '-$a',
      'isfinite($a)',
      '$a::time',
      "time '10:00' + $a",
      ...dateParts([...GROWING, ...REPEATING, 'day', 'hour']),
      ...['hours', 'days', 'interval'].map((name) => `justify_${name}($a)`),
      "date_trunc('day', $a)",
      "date_trunc('week', $a)",
      "to_char($a, 'HH24')",
      "date_bin($a, timestamp '2024-01-01', timestamp '2000-01-01')",
    ]));

  it('no finite result is taken for one', () =>
    agree({ a: sample('integer', [1]) }, [
      "interval '2147483646 months 2147483647 days 9223372036854775807 us' + $a * interval '1 month'",
      "date '1970-01-01' + 2147483647 * $a",
    ]));

  it.each([DATES, TIMESTAMPS, INTERVALS])('$type is grouped, joined, sorted and framed', (a) => {
    const frames = ["'1 day'", "'infinity'"].flatMap((distance) => [
      `${distance} preceding and ${distance} following`,
      `${distance} following and unbounded following`,
      `unbounded preceding and ${distance} preceding`,
    ]);
    const counts = ['asc', 'desc'].flatMap((order) =>
      frames.map((frame) => `count(*) over (order by a ${order} range between ${frame})`),
    );
    return agreeOn({ a }, [
      'select min(a)::text, max(a)::text, count(distinct a) from samples',
      'select a::text, count(*) from samples group by a order by samples.a desc',
      'select id from samples order by a limit 2',
      ...['=', '<'].map((op) => `select x.id, y.id from samples x join samples y on x.a ${op} y.a order by 1, 2`),
      ...['=', '<>', '<', '>', '>=', '<='].flatMap((op) =>
        ENDS.map((end) => `select id from samples where a ${op} '${end}' order by id`),
      ),
      `select id, ${counts} from samples order by id`,
    ]);
  });

  it('intervals are summed', async () => {
    const totals = 'sum(a)::text, avg(a)::text, (percentile_cont(0.5) within group (order by a))::text';
    await agreeOn({ a: INTERVALS }, [
      ...ENDS.map((end) => `select ${totals} from samples where a <> '${end}'`),
      'select (sum(a) over (order by id rows 1 preceding))::text from samples where id > 0 order by id',
    ]);
    await expect(scalarOf('select sum(a) from samples')).rejects.toThrow(/out of range/);
  });

  it('a series that leads away from one is empty, and one that leads to it is refused', async () => {
    await agreeOn({ a: TIMESTAMPS }, [
      "select count(*) from samples, generate_series(a, '2024-02-03', interval '1 day') where id in (0, 2, 4)",
    ]);
    const endless = "select count(*) from generate_series(timestamp '2024-01-01', 'infinity', '1 day')";
    await expect(scalarOf(endless)).rejects.toThrow(/never end/);
  });

  it('the year of one is refused, since no DECIMAL is infinite', () =>
    expect(scalarOf("select extract(year from date 'infinity')")).rejects.toThrow(/Use date_part/));

  it.each(['date', 'timestamp', 'timestamptz', 'interval'])('%s goes to and from JS as a string', async (type) => {
    for (const end of ENDS) expect(await scalarOf(`select $1::${type}`, [end])).toBe(end);
    expect(await scalarOf(`select $1::${type}`, [-Infinity])).toBe('-infinity');
  });
}
