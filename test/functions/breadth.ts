import { it } from 'vitest';
import { Random } from '../fuzz/random.ts';
import { sample } from './judge.ts';

const ZONES = sample('text', ['Europe/Warsaw', 'America/New_York', 'UTC', '+05:30', 'Nowhere/Land']);
const INSTANTS = sample('timestamptz', ['2021-10-31 00:00+02', '2021-03-27 02:30+01', '2020-01-31 23:30', 'infinity']);

export function breadthTests({ agree, agreeOn }) {
  it('tells valid input', () => {
    const a = sample('text', [
      '1',
      ' 12 ',
      '40000',
      '1.5',
      '1e400',
      'x',
      '',
      'yes',
      '2020-02-30',
      '2020-02-03',
      '{}',
      'abc  ',
    ]);
    const types = [
      'int2',
      'integer',
      'numeric(3,1)',
      'float8',
      'bool',
      'date',
      'timestamp(0)',
      'interval',
      'uuid',
      'jsonb',
    ];
    return agree(
      { a },
      [...types, 'varchar(3)', 'char(2)', 'text'].map((type) => `pg_input_is_valid($a, '${type}')`),
    );
  });

  it('adds intervals in a time zone', () =>
    agree(
      {
        a: INSTANTS,
        b: sample('interval', ['1 day', '1 month 1 day 1 hour', '-13 months', '24 hours']),
        c: { ...ZONES, values: ZONES.values.slice(0, 4) },
      },
      ['date_add($a, $b, $c)', 'date_subtract($a, $b, $c)'],
    ));

  it('converts between times by the zone of each row', () =>
    agreeOn(
      { a: sample('text', ['Europe/Berlin', 'Australia/Lord_Howe', 'America/Sao_Paulo', 'est', 'UTC+3']) },
      ['timestamptz', 'timestamp'].flatMap((type) => [
        `select a, md5(string_agg((t at time zone a)::text, ',' order by t))
          from samples, generate_series(${type} '2017-09-25', '2018-04-05', '30 minutes') t group by a order by a collate "C"`,
        `select count(distinct (${type} '1960-01-01' + i % 9 * interval '20 years') at time zone ('utc+' || i / 60 || ':' || i % 60))
          from generate_series(0, 5000) i`,
      ]),
    ));

  it('gives every digit of a quotient, and of their sum', async () => {
    const random = new Random('quotients');
    const digits = (most: number) =>
      `${random.pick(['', '-'])}${random.pick([10 ** random.between(0, most - 1), 10 ** random.between(1, most) - 1, random.between(1, 10 ** random.between(1, most) - 1)])}`;
    const numbers = (scale: number, most: number) =>
      sample(`numeric(20,${scale})`, [0, ...Array.from({ length: 25 }, () => `${digits(most)}e-${scale}`)]);
    for (const [first, second] of [
      [2, 2],
      [0, 5],
      [7, 1],
      [12, 12],
    ])
      await agreeOn({ a: numbers(first, 15), b: numbers(second, 13) }, [
        'select (a / b)::text, (trim_scale(a) / b)::text, (a / 7)::text from samples where b <> 0 order by id',
        'select sum(a / b)::text from samples where abs(b) between 0.01 and 1000 and abs(a) between 0.01 and 1000',
      ]);
  });

  it('steps through a calendar', () =>
    agreeOn({ a: { ...INSTANTS, values: INSTANTS.values.slice(0, 3) }, b: sample('text', ZONES.values.slice(0, 3)) }, [
      ...["'1 day', b", "'1 month', b", "'700 hours', b", "'1 month 1 day'", "(id + 1) * interval '9 days', b"].map(
        (step) =>
          `select id, s::text from samples, generate_series(a, a + interval '100 days', ${step}) s order by id, s`,
      ),
      "select s::text from generate_series(timestamp '2020-03-31', '2019-06-01', '-1 month -2 hours') s",
      "select s::text from generate_series('2021-10-30', '2021-11-02', '1 day', 'Europe/Warsaw') s",
    ]));
}
