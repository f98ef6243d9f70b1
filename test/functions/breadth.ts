import { it } from 'vitest';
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
