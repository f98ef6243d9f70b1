import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { sample } from './judge.ts';

const edges = (bits) => [-(2n ** bits), 1n - 2n ** bits, -7, -1, 0, 1, 2, 10, 2n ** (bits / 2n), 2n ** bits - 1n];
const INTEGERS = [sample('smallint', edges(15n)), sample('integer', edges(31n)), sample('bigint', edges(63n))];
const SMALL = sample('integer', [-1000, -9, -2, 0, 1, 3, 7, 64, 999]);
const COUNTS = sample('integer', [1, 2, 5, 100, 70_000, 2 ** 31 - 1]);
const MONEY = sample('numeric(15,2)', ['-9999999999999.99', -2.5, -0.05, 0, 0.01, 0.5, 1.45, 2.01, 7, 12_345.67]);
const RATES = sample('numeric(5,4)', [-0.5, 0, 0.0001, 0.1, 0.3, 1, 9.9999]);
const WIDE = sample('numeric(38,10)', [
  ...[`${'9'.repeat(28)}.${'9'.repeat(10)}`, `-${'9'.repeat(28)}.5`, '922337203.6854775808', '-922337203.6854775809'],
  ...['1844674407.3709551616', '-12345678901234567890.1234567895', 0, 0.1, -1.5, 3],
]);
const DOUBLES = sample('double precision', [
  ...[
    'NaN',
    'Infinity',
    '-Infinity',
    '-0',
    0,
    0.5,
    -0.5,
    1,
    -1,
    1.005,
    2,
    2.5,
    -3.5,
    1000,
    1e15,
    1e-5,
    1.7e308,
    5e-324,
  ],
  ...[2 ** 31 - 0.5, -(2 ** 63), 2 ** 63],
]);
const REALS = sample('real', ['NaN', 'Infinity', '-0', 0, 0.1, -2.5, 16_777_216, 123_456.7, 3e38, 1e-44]);

const random = (type, arbitrary, numRuns, seed = 1) => sample(type, fc.sample(arbitrary, { seed, numRuns }));
const decimals = (precision, scale) =>
  fc
    .integer({ min: 1, max: precision })
    .chain((digits) => fc.bigInt(1n - 10n ** BigInt(digits), 10n ** BigInt(digits) - 1n))
    .map((unscaled) => `${unscaled}e-${scale}`);
/** PostgreSQL's NUMERIC has no limit, so a cast gives it ours. */
const exact = (expression, scale) => [expression, `(${expression})::numeric(38,${scale})`];

/** Past 38 digits a fraction is rounded, and a whole part fails. */
const within38Digits = (expression, scale) => {
  const wholeDigits = `length(trunc(abs(${expression}))::numeric(38,0)::text)`;
  return [expression, `round(${expression}, least(${scale}, 38 - ${wholeDigits}))`];
};

export function numberTests({ agree, scalarOf }) {
  describe('integers', () => {
    it.each([...INTEGERS, SMALL])('$type has checked arithmetic', (a) =>
      agree({ a, b: a }, [
        '$a + $b',
        '$a - $b',
        '$a * $b',
        '$a / $b',
        '$a % $b',
        '-$a',
        'abs($a)',
        '$a & $b',
        '$a | $b',
        '$a # $b',
        '~$a',
      ]),
    );

    it('keep their ranges through several steps', () =>
      agree({ a: SMALL, b: INTEGERS[2] }, [
        '$a * $a * $a * $a',
        '($b / $a) % 1000 + $a',
        '($b % $a) * $a',
        '($b & 255) * $a',
        'greatest($a, $b)',
        'least($a, $b, 5) + 1',
        'mod($b, $a)',
        'gcd($a, $b)',
        'lcm($a, $b)',
      ]));

    it('divide by any constant', async () => {
      const a = sample('integer', [...edges(31n), ...fc.sample(fc.integer(), { seed: 2, numRuns: 100 })]);
      const divisors = [2, 3, 7, 10, 641, 4096, 1_000_003, 2 ** 30 + 1, 2 ** 31 - 1, -3];
      await agree(
        { a },
        divisors.flatMap((divisor) => [`$a / ${divisor}`, `$a % (${divisor})`]),
      );
    });

    it.each(INTEGERS)('$type shifts and casts', (a) =>
      agree({ a }, [
        '$a << 3',
        '$a >> 2',
        '$a << 14',
        ...['smallint', 'int', 'bigint', 'real', 'float8', 'numeric(12,3)'].map((type) => `$a::${type}`),
      ]),
    );

    it('have the rarer functions', () =>
      agree({ a: SMALL, b: COUNTS }, [
        '$a::boolean',
        '($a > 0)::int',
        'to_hex($a)',
        'to_bin($a::bigint)',
        'factorial($a % 30)',
        'width_bucket($a, -10, 100, $b)',
        'width_bucket($a::float8, 100, -10, $b)',
        'num_nulls($a, $b, 1)',
        'num_nonnulls($a, $b)',
        'round($b, -2)',
        'round($a, 2)',
      ]));
  });

  describe('decimals', () => {
    const operators = (scaleA, scaleB) => [
      ...['+', '-', '%'].map((operator) => exact(`$a ${operator} $b`, Math.max(scaleA, scaleB))),
      // With over ten decimals, a product is a NUMERIC.
      (scaleA + scaleB > 10 ? within38Digits : exact)('$a * $b', scaleA + scaleB),
      exact('div($a, $b)', 0),
    ];

    it('add and multiply exactly', async () => {
      await agree({ a: MONEY, b: RATES }, [
        ...operators(2, 4),
        '$a * (1 - $b) * (1 + $b)',
        exact('$a * $a * $a', 6),
        'greatest($a, $b)',
      ]);
      await agree({ a: WIDE, b: MONEY }, operators(10, 2));
      await agree({ a: WIDE, b: WIDE }, [...operators(10, 10), 'greatest($a, $b)', 'least($a, $b)']);
    });

    it.each([
      [18, 0, 18, 0],
      [9, 2, 18, 3],
      [38, 4, 20, 4],
      [30, 0, 38, 8],
    ])('of (%i,%i) and (%i,%i) agree on random values', (p, s, q, t) => {
      const [a, b] = [
        random(`numeric(${p},${s})`, decimals(p, s), 25),
        random(`numeric(${q},${t})`, decimals(q, t), 25, 2),
      ];
      return agree({ a, b }, operators(s, t));
    });

    it('divide exactly', () => agree({ a: RATES, b: RATES }, ['$a / $b']));

    it.each([
      MONEY,
      WIDE,
      random('numeric(38,25)', decimals(38, 25), 150),
      random('numeric(18,6)', decimals(18, 6), 150),
    ])('$type rounds and casts', (a) =>
      agree({ a }, [
        ...[
          '-$a',
          'abs($a)',
          'sign($a)',
          'ceil($a)',
          'floor($a)',
          'round($a)',
          'trunc($a)',
          'round($a, 1)',
          'trunc($a, 1)',
        ],
        ...['round($a, -3)', 'trunc($a, -20)', 'round($a, -50)', exact('round($a, 10)', 10)],
        ...['int', 'bigint', 'float8', 'real', 'numeric(10,1)', 'numeric(38,20)'].map((type) => `$a::${type}`),
      ]),
    );

    it('round to places that vary by row', () =>
      agree({ a: MONEY, b: sample('int', [-2, 0, 1, 5]) }, ['round($a, $b)', 'trunc($a, $b)']));

    it('round a product with more than 38 digits', async () =>
      expect(await scalarOf('select (250::numeric(38,20) * 2::numeric(38,20))::text')).toBe(`500.${'0'.repeat(35)}`));
  });

  describe('floats', () => {
    it.each([DOUBLES, REALS])('$type has checked arithmetic', (a) =>
      agree({ a, b: a }, [
        '$a + $b',
        '$a - $b',
        '$a * $b',
        '$a / $b',
        '-$a',
        'abs($a)',
        'greatest($a, $b)',
        'least($a, $b)',
      ]),
    );

    it.each([DOUBLES, REALS])('$type rounds and casts', (a) =>
      agree({ a }, [
        ...['ceil', 'floor', 'round', 'trunc', 'sign', 'sqrt'].map((name) => `${name}($a)`),
        ...['smallint', 'int', 'bigint', 'real', 'float8'].map((type) => `$a::${type}`),
        `nullif($a, 'NaN')::numeric(20,2)`,
      ]),
    );

    it('have the functions of analysis', async () => {
      const names =
        'exp ln log log10 cbrt sin cos tan cot asin acos atan sinh cosh tanh asinh acosh atanh degrees radians';
      await agree({ a: DOUBLES }, [...names.split(' ').map((name) => `${name}($a)`), '$a + pi()'], 1e-14);
      await agree({ a: DOUBLES, b: DOUBLES }, ['power($a, $b)', 'atan2($a, $b)'], 1e-14);
      await agree({ a: SMALL, b: SMALL }, [['log($a, $b)', 'log($a::numeric, $b::numeric)::float8']], 1e-14);
    });

    it('give whole powers correctly rounded', () =>
      agree(
        {
          a: sample('float8', [10, -3, 0.5, 1.07, 1e-30, 0]),
          b: sample('int', [-200, -22, -5, -1, 0, 1, 3, 15, 22, 30, 200]),
        },
        ['power($a, $b)'],
      ));

    it('take remainders', () => {
      const a = sample('float8', [-7.5, -3, 0, 0.25, 2, 10, 2 ** 40]);
      return agree({ a, b: a }, [['$a % $b + 0', '($a::numeric % $b::numeric)::float8']]);
    });

    it('become decimals by their first 15 digits', () => {
      const nearHalves = fc
        .tuple(fc.integer(), fc.integer({ min: -6, max: 6 }))
        .map(([n, ulps]) => ((10 * n + 5) / 1000) * (1 + ulps * 2 ** -51));
      const anySize = fc
        .tuple(fc.maxSafeInteger(), fc.integer({ min: -30, max: 8 }))
        .map(([n, exponent]) => n * 10 ** exponent);
      const special = [
        1.005,
        99_999.995,
        99_999.994,
        0.004,
        0.005,
        -0.005,
        1e-9,
        100_000_000_000_000.5,
        0.1 + 0.2,
        999.9999999999999,
      ];
      const a = sample('float8', [...special, ...fc.sample(fc.oneof(nearHalves, anySize), { seed: 3, numRuns: 600 })]);
      return agree({ a }, [
        ...['numeric(7,2)', 'numeric(38,9)', 'numeric(18,0)', 'numeric(38,30)', 'real', 'text'].map(
          (type) => `$a::${type}`,
        ),
        ...['round', 'trunc'].flatMap((name) =>
          [2, 0, -2].map((places) => [`${name}($a, ${places})`, `${name}($a::numeric, ${places})`]),
        ),
      ]);
    });

    it('are random afresh in each row', async () => {
      const spread =
        'select count(distinct x) from (select random() as x from generate_series(1, 100)) t where x >= 0 and x < 1';
      expect(await scalarOf(spread)).toBe(100);
      const dice = 'select sum(distinct x) from (select random(1, 6) as x from generate_series(1, 1000)) t';
      expect(await scalarOf(dice)).toBe(21);
    });
  });

  it('reads numbers and booleans from text', () => {
    const a = sample('text', [
      ...[
        '',
        ' ',
        '-',
        '.',
        '-.5',
        '5.',
        '+3',
        ' 12 ',
        '-0',
        '007',
        '1.005',
        '1.2.3',
        '1e3',
        '1E-2',
        '1e',
        '1_000',
        '1__0',
        '_1',
      ],
      ...[
        '32768',
        '-32768',
        '2147483648',
        '9007199254740993',
        '9223372036854775807',
        '9223372036854775808',
        '999.995',
        '0.1',
      ],
      ...['1e400', '1e-400', '-inf', 'yes', 'T', 'o', 'off', '1', '١'],
    ]);
    return agree(
      { a },
      ['smallint', 'int', 'bigint', 'numeric(5,2)', 'numeric(38,20)', 'real', 'float8', 'boolean'].map(
        (type) => `$a::${type}`,
      ),
    );
  });

  it('rounds to REAL only once', async () => {
    const nearHalfway = ['1.00000005960464477539062501', '-16777217.0000000001', '16777217', '16777219'];
    await agree({ a: sample('numeric(38,28)', nearHalfway) }, ['$a::real']);
    await agree({ a: sample('bigint', ['9007199791611905', '-9007199791611903']) }, ['$a::real']);
    const atTheEnds = ['3.4028235677973366e38', '-3.4028235677973367e38', '7.006492321624085355e-46'];
    await agree({ a: sample('text', [...nearHalfway, ...atTheEnds]) }, ['$a::real']);
  });

  it('keeps the digits of a quoted number, and the sign of a sum of zeros', () =>
    agree({ a: sample('float8', ['5e-324']) }, [
      "'0.123456789012_3'::numeric",
      "(select sum(x) || ' ' || avg(x) from (values ('-0'::float8)) v (x))",
      'width_bucket($a, 1e-323::float8, 0, 4)',
    ]));

  it.each(['real', 'float8'])('writes only the digits that a %s is sure of', (type) =>
    agree(
      {
        a: sample(type, [0.1, 123.5, 1_234_567.5, 'NaN']),
        b: sample('text', ['9999999.99', `FM990.${'0'.repeat(20)}`, '9.99', '\\"999\\"']),
      },
      ['to_char($a, $b)'],
    ),
  );

  it('reads integers in other bases', () =>
    agree({ a: sample('text', ['0x1F', '-0o17', '0b1_0', '0x']) }, ['$a::int']));

  // PGlite's C library reports no overflow just past the greatest number, so no such value is here.
  it('reads hexadecimal floats', () => {
    const a = sample('text', [
      ...['0x1F', ' -0X1.8P3 ', '+0x.8', '0x1.', '-0x0p99999', '0x', '0x.', '0x1p', '0x1_0', '0x1p-1074', '0x1p-1075'],
      ...['0x1.8p-1075', '0x1p-149', '0x1.fffffffffffffp1023', '0x1p9999', '0x1p-99999999999'],
      ...['0x1.000001', '0x1.000003', '0x1.00000100000000001', '0x1.00000000000008', '0x1.000000000000081'],
    ]);
    return agree({ a }, ['$a::float8', '$a::real']);
  });

  it('writes and reads numbers by a template', async () => {
    const b = sample('text', [
      ...[
        '999',
        '0999',
        '9.9',
        '990.00',
        'FM999.99',
        'FM990.909',
        'FM0.0',
        '9,999.99',
        'FM9G999D00',
        'S999',
        '999S',
        'FMS9.9',
      ],
      ...[
        '999MI',
        'MI999',
        'FM999MI',
        'SG999',
        'PL999',
        '999PR',
        'FM999PR',
        '999th',
        'FM999TH',
        '$999.99',
        'L999',
        '990.0%',
        '"n = "999',
        '.99',
        'FM9,999,999',
        '',
      ],
    ]);
    await agree({ a: sample('numeric(12,3)', [0, 0.1, -0.1, 1, 12, -23, 0.004, 485.555, -1234.5, 1_234_567]), b }, [
      'to_char($a, $b)',
      'to_char($a::float8, $b)',
    ]);
    const a = sample('text', ['12,454.8-', '1,234.56', '-12', '$1,000.5', '12', 'x']);
    await agree(
      { a },
      ['99G999D9S', '9,999.99', 'L9,999.9', '9999'].map((template) => `to_number($a, '${template}')::float8`),
    );
  });
}
