import { expect, it } from 'vitest';
import { Random } from '../fuzz/random.ts';
import { sample } from './judge.ts';

const ZONES = sample('text', ['Europe/Warsaw', 'America/New_York', 'UTC', '+05:30', 'Nowhere/Land']);
const INSTANTS = sample('timestamptz', ['2021-10-31 00:00+02', '2021-03-27 02:30+01', '2020-01-31 23:30', 'infinity']);

export function breadthTests({ agree, agreeOn, scalarOf }) {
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

  it('works on bytes', async () => {
    const a = sample('bytea', ['', '\\x00', '\\xff80', 'a_c', '\\x00546f6d00', '0123456789abcdef', 'é%']);
    const encodings = ['base64url', 'base32hex'];
    await agree({ a, b: sample('integer', [-1, 0, 1, 9, 300]) }, [
      ...['crc32', 'crc32c', 'bit_count', 'reverse'].map((name) => `${name}($a)`),
      ...['int2', 'int4', 'int8', 'uuid'].map((type) => `$a::${type}::bytea || $a::${type}::text::bytea`),
      ...encodings.flatMap((name) => [`encode($a, '${name}')`, `decode(encode($a, '${name}'), '${name}')`]),
      ...['get_bit($a, $b)', 'set_bit($a, 3, $b)', 'set_bit($a, $b, 1)', 'set_byte($a, $b, $b)'],
      ...[
        "overlay($a placing 'xy' from $b)",
        "overlay($a placing 'xy' from 2 for $b)",
        'float4send($b) || float8send($b)',
      ],
      ...["convert($a, 'UTF8', 'unicode')", "length($a, 'UTF8')"],
    ]);
    await agree({ a, b: sample('bytea', ['', '\\x00', '__', '%\\\\_c', '_%0']) }, [
      ...['btrim', 'ltrim', 'rtrim'].map((name) => `${name}($a, $b)`),
      '$a like $b',
      "$a not like 'a$_%'::bytea escape '$'::bytea",
    ]);
    const texts = ['2', '24=', '2=', '=', '24=24', 'vv v', 'QQ==', 'Q', 'a-_b', 'D e', 'De ad '];
    await agree({ a: sample('text', texts) }, ["decode($a, 'base32hex')", "decode($a, 'hex')"]);
  });

  // PGlite lacks the conversions. LATIN1's bytes are the first 256 code points.
  it('converts to and from LATIN1', async () => {
    expect(await scalarOf("select convert_to('aéÿ', 'LATIN1')::text")).toBe('\\x61e9ff');
    expect(await scalarOf("select convert_from('\\x61e9ff', 'iso-8859-1')")).toBe('aéÿ');
    await expect(scalarOf("select convert_to('€', 'LATIN1')")).rejects.toMatchObject({ sqlState: '22P05' });
  });

  it('runs functions that give rows side by side, and inside each other', () =>
    agreeOn({ a: sample('integer', [0, 2, 4]) }, [
      'select a, generate_series(1, a), generate_series(7, 5, -1), unnest(array[a, 9]) from samples order by 1, 2, 3',
      'select max(a), generate_series(1, count(*)), generate_series(0.5, 2) from samples order by 2',
      'select generate_series(1, a) as g, count(*), generate_series(1, 2) from samples group by g order by 1, 3',
      'select generate_series(1, generate_series(1, a)), generate_series(5, 7) from samples order by 1, 2',
      "select * from rows from (generate_series(1, 2), unnest('{a,b,c}'::text[]), abs(-1)) with ordinality order by 4",
      'select * from samples, rows from (generate_series(1, a), generate_series(a, 3)) as r (x, y) order by id, x, y',
    ]));

  it('reads the keys of a group in a fraction, and in a subquery', () =>
    agreeOn({ a: sample('float8', [0, 0.3, 1]), b: sample('integer', [1, 5, 6]) }, [
      'select a, percentile_cont(a) within group (order by b), percentile_disc(1 - a) within group (order by b) from samples group by a order by a',
      'select a, (select grouping(a, b) from (values (1)) as v) from samples group by rollup (a, b) order by 1, 2',
    ]));

  it('quotes names, and reads escapes', async () => {
    const a = sample('text', [
      'a_1',
      'A',
      'a"b',
      '',
      'select',
      'name',
      '1a',
      'é',
      'e\u0301',
      '\\0061\\+01F600\\\\',
      '\\d83d\\de00',
    ]);
    await agree({ a, b: sample('integer', [-9, 0, 9]) }, [
      ...['quote_ident($a)', 'casefold($a)', '$a is normalized', '$a is nfd normalized', 'unistr($a)', '$a::name'],
      ...["format('%I|%-8I', $a, $a)", "format('%*s|%-*L', $b, $a, $b, $a)", "format('%1$*2$s|%s', $a, $b)"],
    ]);
  });

  it('writes numbers in other notations', async () => {
    const templates = ['RN', 'FMrn', '9.99EEEE', '9EEEE', '9999V99', 'FM99999V9'];
    const values = [0, 1, -7, 14, 1250, 1350, 3999, 4000];
    for (const type of ['integer', 'bigint', 'numeric', 'float8']) {
      const a = sample(type, /int/.test(type) ? values : [...values, 2.5, 9.999, 0.00012, -12.45]);
      await agree(
        { a },
        templates.map((template) => `to_char($a, '${template}')`),
      );
    }
    await agree({ a: sample('text', [' xIv ', 'MMXX', 'IIII', 'IC', 'M CC', 'a']) }, ["to_number($a, 'RN')"]);
    await agree({ a: sample('numeric', [10.5, 10_239, 10_240, 10_485_247, -10_485_248, 1e18, '1e25']) }, [
      'pg_size_pretty($a)',
    ]);
  });

  it('has trigonometry in degrees, and the error and gamma functions', async () => {
    const exact = sample('float8', [
      0,
      '-0',
      30,
      45,
      60,
      90,
      150,
      180,
      -180,
      270,
      315,
      360,
      -360,
      17.3,
      'NaN',
      'Infinity',
    ]);
    await agree(
      { a: exact },
      ['sind', 'cosd', 'tand', 'cotd'].map((name) => `${name}($a)`),
    );
    const a = sample('float8', [
      0,
      1e-300,
      0.1,
      0.5,
      -0.5,
      1,
      -1,
      2,
      2.9,
      3.1,
      -3.4,
      5,
      26,
      28,
      171,
      -1000.5,
      1e300,
      '-Infinity',
      'NaN',
    ]);
    await agree({ a }, ['asind($a)', 'acosd($a)', 'atand($a)', 'atan2d($a, -1)']);
    await agree(
      { a },
      ['erf', 'erfc', 'gamma', 'lgamma'].map((name) => `${name}($a)`),
      1e-15,
    );
  });

  it('reads more forms of time', async () => {
    const intervals = [
      'P0002-10-15T10:30:20',
      'P00021015T103020',
      'P0002',
      'P0002-10',
      'PT10:30',
      'PT10',
      'P10.5e4Y',
      'P1Y2',
      'P1-2T3H',
      '1-2-3',
      '5.5 seconds 3 ms',
      '3 ms 5.5 seconds',
      '5 seconds 3 ms',
      'PT1.5S',
      '1:02:03.5',
    ];
    await agree({ a: sample('text', intervals) }, ['$a::interval']);
    await agree(
      {
        a: sample('text', [
          'J2452271.5',
          'J2452271.25+08',
          'J2452271-08',
          '2001-12-27 04:05 MET DST',
          '2001-12-27 04:05 DST',
        ]),
      },
      ['$a::timestamptz'],
    );
    await agree({ a: sample('text', ['97/Feb/16', '97  Feb 16', ' 97/Feb/ 6']) }, ["to_date($a, 'FXYY:Mon:DD')"]);
    await agree(
      { a: sample('text', ['2,018th 1.5', '2,018th 1.123556', '2,018th 1.123456789']) },
      [1, 3, 6].map((digits) => `to_timestamp($a, 'Y,YYYth SS.FF${digits}')`),
    );
    await agree({ a: sample('timestamp', ['2020-01-01', '2020-01-01 12:00', '1900-01-01 00:00:01.5']) }, [
      ...['extract(julian from $a)', "date_part('julian', $a::timestamptz)", 'timestamptz($a::date, $a::time)'],
    ]);
  });

  it('takes UUIDs apart', () =>
    agree(
      {
        a: sample('uuid', [
          'C232AB00-9414-11EC-B3C8-9F6BDECED846',
          '017F22E2-79B0-7CC3-98C4-DC0C0C07398F',
          '11111111-1111-1111-1111-111111111111',
        ]),
      },
      [
        ...[
          'uuid_extract_version($a)',
          'uuid_extract_timestamp($a)',
          'uuid_extract_version(uuidv7())',
          'uuidv7() < uuidv7()',
        ],
        "uuid_extract_timestamp(uuidv7('-1 day')) between now() - interval '25 hours' and now() - interval '23 hours'",
      ],
    ));

  it('draws numbers within their bounds', () =>
    agreeOn({ a: sample('integer', [1]) }, [
      `select min(n)::text, max(n)::text, min(d), max(d), count(distinct b), abs(avg(z) - 5) < 0.3, abs(stddev(z) - 2) < 0.3
        from (select random(-0.5, 0.5) n, random(date '2020-01-01', date '2020-01-03') d, random(5000000000, 5000000002) b,
          random_normal(5, 2) z from generate_series(1, 3000)) as drawn`,
    ]));

  it("knows the functions behind operators, and PostgreSQL's other spellings", async () => {
    await agree({ a: sample('smallint', [0, -3, 32_767]) }, [
      ...[
        'int2pl($a, $a)',
        'int4pl($a, $a)',
        'int28mul($a, 2)',
        'float8div(1, $a)',
        'int4um($a)',
        'numeric_sub($a, 0.5)',
      ],
      ...[
        "booleq($a > 0, 't')",
        "text_lt($a::text, '1')",
        "interval_mul('1 day', $a)",
        '"numeric"($a)',
        "$a::text ~<~ '0'",
        "'7.038531e-26'::real",
        "pg_input_is_valid('now', 'date')",
        "to_timestamp('2011 ESTFOO24', 'YYYY TZFOOSS')",
        'make_date(2020, day => 2, month => 3)',
        "regexp_replace('aba', flags => 'g', replacement => $a::text, pattern => 'a')",
        "pg_typeof('a')",
      ],
    ]);
    await agreeOn({ a: sample('integer', [2, 1]) }, [
      'select a, current_schema from samples order by a using >',
      'select a from samples as s order by a using < limit 1 for update of s skip locked',
    ]);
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
