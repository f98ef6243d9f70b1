import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { sample } from './judge.ts';

const TEXTS = sample('text', [
  ...['', 'a', '  padded  ', 'Hello, World', 'a,b,,c', 'aaaaaa', "it's a\\b", 'sixteen bytes ok', 'seventeen bytes!é'],
  ...[
    'Ünïcödé ǆ σς',
    '日本語,テキスト',
    'a😀b😀',
    'The quick brown fox jumps over the lazy dog, twice: é and 😀 too',
    '@AZ[`az{',
  ],
]);
const PARTS = sample('text', ['', 'a', ',', 'aa', ' ', 'é', '😀', 'ap d', 'quick brown fox jumps', 'Hello, World!']);
const PLACES = sample('integer', [-(2 ** 31) + 1, -20, -2, -1, 0, 1, 2, 3, 16, 17, 18, 58, 2 ** 31 - 1]);
const WIDTHS = sample('integer', [-1, 0, 1, 5, 20]);

const strings = (alphabet, maxLength, numRuns, seed) =>
  fc.sample(fc.string({ unit: fc.constantFrom(...alphabet), maxLength, size: 'max' }), { seed, numRuns });
const quoted = (text) => `'${text.replaceAll("'", "''")}'`;

export function textTests({ agree, scalarOf }) {
  describe('text', () => {
    it('is measured and reshaped', () => {
      const names =
        'length char_length octet_length bit_length upper lower initcap reverse ascii btrim ltrim rtrim md5 quote_literal normalize';
      return agree({ a: TEXTS }, [
        ...names.split(' ').map((name) => `${name}($a)`),
        "chr(ascii($a || 'x'))",
        'normalize($a, nfd)',
        "pg_catalog.normalize($a, 'nfkc')",
        'upper(lower($a) || $a)',
      ]);
    });

    it('changes case one character at a time', async () => {
      const a = sample('text', [
        'Привет, МИР!',
        'Ελλάδα ΟΔΟΣ',
        'Čeština — “Žluť” 語',
        'İı ſ Ⱥ',
        'Tiếng Việt',
        'ＡｂＣ 한글 𐐀𐐨',
      ]);
      await agree({ a }, [
        'upper($a)',
        'lower($a)',
        "$a ilike '%мир_'",
        "$a ilike 'TIẾNG%'",
        "translate($a, ' ,e!', '_;')",
      ]);
      // A rare letter sends the whole text to the host, whose answer the kernel's must equal.
      for (const name of ['upper', 'lower']) {
        const differing = `select count(*) from generate_series(1, 131071) g(i)
          where case when i not between 55296 and 57343 then ${name}(chr(i)) <> left(${name}(chr(i) || 'ế'), -1) end`;
        expect(await scalarOf(differing)).toBe(0);
      }
    });

    it('is searched and joined', () =>
      agree({ a: TEXTS, b: PARTS }, [
        ...[
          'position($b in $a)',
          'strpos($a, $b)',
          'starts_with($a, $b)',
          '$a || $b',
          'concat($a, $b, 1)',
          "concat_ws($b, $a, null, 'x', $a)",
        ],
        ...[
          "replace($a, $b, '<é>')",
          "replace($a, $b, '')",
          'btrim($a, $b)',
          'ltrim($a, $b)',
          'trim(trailing $b from $a)',
          "translate($a, $b, 'Xé')",
        ],
        ...[
          'greatest($a, $b)',
          'least($a, $b)',
          'lpad($a, 13, $b)',
          'rpad($a, 13, $b)',
          "format('%s|%L|%2$8s|%1$-9s|%%', $a, $b)",
          'overlay($a placing $b from 2)',
        ],
        ...[1, 2, 4, -1, -2, -5, 0].map((field) => `split_part($a, $b, ${field})`),
      ]));

    it('is cut by characters', async () => {
      await agree({ a: TEXTS, b: PLACES }, [
        'substring($a from $b)',
        'left($a, $b)',
        'right($a, $b)',
        'substr($a, 2, $b)',
        'substring($a, $b, 4)',
        'substring($a for $b)',
      ]);
      await agree({ a: TEXTS, b: WIDTHS }, [
        'lpad($a, $b)',
        'rpad($a, $b)',
        'repeat($a, $b)',
        "overlay($a placing 'é' from $b for 2)",
      ]);
      const a = sample('text', strings(['a', 'b', 'é', '語', '😀'], 70, 40, 1));
      await agree({ a, b: sample('int', [1, 7, 15, 16, 31, 33]) }, [
        'substring($a, $b, $b)',
        'right($a, $b)',
        'length(left($a, -$b))',
        "strpos($a, 'a語')",
        "replace($a, 'é', '')",
      ]);
    });

    it('takes other types when joined', () =>
      agree({ a: sample('numeric(9,2)', [-0.05, 0, 1234.5]), b: sample('date', ['0001-01-01', '2024-02-29']) }, [
        "$a || ' on ' || $b",
        'concat($a, $b)',
        'concat($a > 0, $a::float8, $b::timestamp)',
        "concat_ws(', ', $a, $b)",
        "concat_ws(', ', $a > 0, $b)",
        "'is ' || ($a > 0)",
      ]));

    it('cannot outgrow the limit on joined items', () =>
      expect(
        scalarOf("select array_to_string(string_to_array(repeat('a', 2000), null), repeat('b', 1000000))"),
      ).rejects.toMatchObject({ code: 'LIMIT' }));

    it('has a limit on its length', () =>
      expect(scalarOf("select length(repeat('ab', 2000000000))")).rejects.toMatchObject({ code: 'DATA' }));
  });

  describe('LIKE', () => {
    const a = sample('text', [...strings([...'aab%_\\é😀AÉ'], 6, 60, 2), ...strings([...'ab'], 90, 30, 3)]);
    const patterns = [
      ...[
        '',
        '%',
        '%%',
        'a',
        'a%',
        '%a',
        '%a%',
        'a%a',
        '%ab%ba%',
        'a%b%a',
        '_',
        '%_',
        '__%é',
        '\\%%',
        '%\\_%',
        '%\\\\',
        '%😀_',
        '%É%',
      ],
      ...['%aabbaa%', '%abab%bbb%aaaa%b', ...strings([...'ab%%_é'], 6, 25, 4)],
      ...a.values
        .slice(-4)
        .flatMap((text) => [text, `%${text.slice(3, 25)}%`, `${text.slice(0, 17)}%${text.slice(-17)}`]),
    ];

    it('matches constant patterns', () =>
      agree(
        { a },
        patterns.map((pattern) => `$a like ${quoted(pattern)}`),
      ));

    it('matches patterns from a column', () =>
      agree({ a: sample('text', a.values.slice(30, 70)), b: sample('text', patterns) }, [
        '$a like $b',
        '$a not ilike $b',
        "$a like $b escape ''",
        "$a like $b || 'b' escape 'é'",
      ]));

    it('ignores case and takes another escape', () =>
      agree({ a }, [
        "$a ilike 'A%'",
        "$a ilike '%É_'",
        "$a ilike '%aB%'",
        "$a like '%!%%' escape '!'",
        "$a like '%\\_' escape ''",
        "$a like 'a' escape 'xy'",
      ]));

    it('splits at a constant separator', () =>
      agree(
        { a },
        ['a', 'ab', 'aa', 'é', ''].flatMap((separator) => [
          `array_to_string(string_to_array($a, '${separator}'), '|')`,
          `cardinality(string_to_array($a, '${separator}'))`,
        ]),
      ));

    it('refuses a pattern that ends in its escape', () =>
      expect(scalarOf("select 'ab' like 'a\\'")).rejects.toMatchObject({ code: 'DATA' }));

    it('fails on a last escape only where matching reaches it', () =>
      agree({ a: sample('text', ['', 'a', 'ab', 'b', 'éa', 'éab']) }, [
        "$a like 'a#' escape '#'",
        "$a ilike '%A#' escape '#'",
        "$a like 'a\\'",
      ]));

    it('does not backtrack exponentially', async () => {
      expect(await scalarOf(`select repeat('a', 5000) like repeat('%a_', 200) || 'b'`)).toBe(false);
      expect(await scalarOf(`select repeat('a', 5000) ~ '^(a+)+b'`)).toBe(false);
    });
  });

  describe('regular expressions', () => {
    const a = sample('text', ['', 'abc', 'foo123 Bar45', 'a\nb', 'éÉ 😀x', 'abcabc', 'a.b-c]', 'user@example.com']);
    const b = sample('text', [
      ...[
        '',
        'a|ab|abc',
        '^a.b$',
        '\\d+',
        '(\\w+) (\\w+)',
        '[[:alpha:]]+',
        '[^a]+',
        '(a)(x)?',
        'b*',
        'a.*?c',
        '(?i)É',
        '\\mBar',
        'o\\y',
        '\\s\\S',
        '\\W',
      ],
      ...['[]-]', '[.]', '\\u00e9', '.{2}', '@(.*)\\.', '(', 'a{2,1}', '\\q', '(?:ab)+c', '^b', 'c\\Z'],
    ]);

    it('match, find and replace', () =>
      agree({ a, b }, [
        ...[
          '$a ~ $b',
          '$a ~* $b',
          '$a !~ $b',
          '$a !~* $b',
          "regexp_like($a, $b, 'n')",
          "regexp_like($a, $b, 'q')",
          'substring($a from $b)',
        ],
        ...[
          "regexp_replace($a, $b, '<\\&\\1\\\\>')",
          "regexp_replace($a, $b, '-', 'gi')",
          "regexp_replace($a, $b, '-', 2, 2)",
          "regexp_count($a, $b, 1, 'n')",
        ],
        ...[
          'regexp_substr($a, $b, 2, 2)',
          "regexp_substr($a, $b, 1, 1, 'x', 1)",
          'regexp_instr($a, $b)',
          'regexp_instr($a, $b, 3, 1, 1)',
        ],
      ]));

    it('take the shortest match after a lazy quantifier', () =>
      agree(
        {
          a: sample('text', ['XY1234Z', 'foo123bar', 'aXbXc', 'a b c d', 'é_ü ©!']),
          b: sample('text', [
            'Y*?([0-9]{1,3})',
            '.*?(\\d+)',
            '(.*?)X(.*)',
            '^(.*?) (.*) (.*)$',
            '[\\W_]+',
            '[^\\W]+',
            'o+?(\\d*)(\\d*)b',
            'X??(^|X)(.*?) *(?:X|$)',
            '\\Yo+?(\\d*)(\\d*)b\\Y',
          ]),
        },
        ["regexp_replace($a, $b, '<\\1|\\2>', 'g')"],
      ));

    it('are lazy or greedy as a whole, by their first part that is either', () =>
      agree(
        {
          a: sample('text', ['<a><b>', 'abcabc', 'aab1c']),
          b: sample('text', [
            '<(a|b).*?>',
            '(?:a.*?|c)b',
            '(a.*?)+c',
            '(a.*)+?c',
            '(a.*?){1}c',
            '[a|].*?c',
            '.*?a{2}?b',
          ]),
        },
        ["regexp_replace($a, $b, '-')"],
      ));

    it('know the classes of characters beyond ASCII', () => {
      const classes = ['alpha', 'upper', 'lower', 'punct', 'print', 'graph', 'cntrl'].map((name) => `[[:${name}:]]`);
      return agree({ a: sample('text', [...'aA_ -éÉι¿‿€िⅣ語😀\u0085\u2003']) }, [
        ...[...classes, '\\w', '\\W', '[\\W]', '[\\S]'].map((pattern) => `$a ~ '${pattern}'`),
        "$a ~* '\\W'",
      ]);
    });

    it('take the rarer prefixes and escapes', () =>
      agree(
        {
          a: sample('text', ['A b', 'a.b', '\x01']),
          b: sample('text', ['***=.b', '***:(?i)a', '[[:<:]]b', 'A[[:>:]]', '(?#note)b', '\\101', '\\cA']),
        },
        ['$a ~ $b'],
      ));

    it('match constant patterns by table', () => {
      const texts = sample('text', [...a.values, ...strings([...'aabb1 \n'], 14, 60, 5)]);
      const patterns = [
        ...b.values,
        '^$',
        '^(ab|b)*1?$',
        '\\ya+\\y',
        '(?n)^b.*a$',
        '^a|b$',
        '^.{5}$',
        '😀x',
        '[^é]{3}',
        'a.{9}$',
        '\\Ab[^a]',
      ];
      return agree(
        { a: texts },
        patterns.map((pattern) => `$a ~ ${quoted(pattern)}`),
      );
    });

    it('take groups out by constant patterns', () =>
      agree(
        { a: sample('text', [...a.values, 'https://www.example.com/a/b', 'http://bücher.example/', ' two words ']) },
        ['^https?://(?:www\\.)?([^/]+)/.*$', '^\\s*(\\w+).*$', '(a)(x)?', 'a|ab|abc', '(.*?) ', 'b*'].flatMap(
          (pattern) => [
            `substring($a from ${quoted(pattern)})`,
            `regexp_substr($a, ${quoted(pattern)})`,
            `regexp_replace($a, ${quoted(pattern)}, '\\1')`,
            `regexp_replace($a, ${quoted(pattern)}, '<\\2\\&>', 'g')`,
            `(regexp_match($a, ${quoted(pattern)}))[2]`,
          ],
        ),
      ));

    it('stand behind SIMILAR TO', () =>
      agree(
        { a, b: sample('text', ['abc', '%(b|d)%', '_b_', '(abc){2}', 'a.b%', '[a-c]+', '%[%]', '%#"b_#"%', '%\\d+']) },
        ['$a similar to $b', "$a not similar to $b escape '#'", "substring($a similar $b escape '#')"],
      ));

    it.each(['(a)\\1', 'a(?=b)'])('refuse %s', (pattern) =>
      expect(scalarOf(`select 'aa' ~ '${pattern}'`)).rejects.toMatchObject({ code: 'UNSUPPORTED' }),
    );
  });

  describe('bytes', () => {
    it('have an MD5 at every length around the end of a block', () =>
      agree({ a: sample('integer', [...Array(131).keys(), 5000]) }, ["md5(left(repeat('Quoin 1', 800), $a))"]));

    it('are cut, hashed and encoded', () =>
      agree(
        {
          a: sample('bytea', ['', 'abc', '\\x00ff5c80', 'é\\001', 'x'.repeat(57), 'y'.repeat(56)]),
          b: sample('bytea', ['', 'c', '\\xff']),
        },
        [
          ...[
            'length($a)',
            '$a || $b',
            'substring($a from 2 for 2)',
            'position($b in $a)',
            'md5($a)',
            'sha256($a)',
            'get_byte($a, 1)',
            "convert_from($a, 'UTF8')",
            'greatest($a, $b)',
          ],
          ...['hex', 'base64', 'escape'].flatMap((name) => [
            `encode($a, '${name}')`,
            `decode(encode($a, '${name}'), '${name}')`,
          ]),
        ],
      ));

    it('are read from text', () => {
      const id = 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11';
      const a = sample('text', [
        '\\x0',
        '\\xzz',
        'a\\9',
        'a\\\\',
        '\\x 01 02',
        id,
        `{${id}}`,
        id.replaceAll('-', ''),
        `${id}0`,
        `{${id}`,
      ]);
      return agree({ a }, ['$a::bytea', '$a::uuid', "convert_to($a, 'utf8')"]);
    });

    it('make a new UUID for each row', async () => {
      const sql = `select count(distinct id) from (select gen_random_uuid()::text as id from generate_series(1, 50)) t where id like '________-____-4%'`;
      expect(await scalarOf(sql)).toBe(50);
    });
  });

  describe('JSONB', () => {
    const a = sample('jsonb', [
      ...[
        'null',
        'true',
        '1.50',
        '-7',
        '"a"',
        '""',
        '[]',
        '{}',
        '[1, "a", null, [2, {"a": 3}], "x,]"]',
        '{"b": 1, "a": null}',
        '{"a": 1.5}',
      ],
      '{"aa": {"a": [10, 20]}, "a": "line\\nquote\\" é", "b": "}{\\\\", "": 0, "é\\"": [{"b": "a long string that runs past sixteen bytes"}]}',
    ]);

    it('gives its parts', async () => {
      const keys = ['a', 'b', 'aa', '', 'é"', 'missing'];
      await agree({ a }, [
        ...[...keys.map(quoted), 0, 1, 2, 3, 4, 5, -1].flatMap((key) => [`$a -> ${key}`, `$a ->> ${key}`]),
        ...[
          "$a -> 'aa' -> 'a' ->> 1",
          "$a #> '{aa,a,0}'",
          `$a #>> '{3, "1", a}'`,
          "$a #>> '{}'",
          "$a #> '{0}'",
          "$a ? 'a'",
          "jsonb_extract_path_text($a, 'aa', 'a', '-1')",
        ],
      ]);
      await agree({ a, b: sample('text', keys) }, ['$a -> $b', '$a ->> $b', '$a ? $b', '$a - $b']);
    });

    it('reads a path as an array', () =>
      agree({ a: sample('jsonb', ['{"NULL": 1, "a,b": 2}']) }, [
        ...['{NULL}', '{"NULL"}', '{ }', '{a\\,b}'].flatMap((path) => [
          `$a #> '${path}'`,
          `jsonb_set($a, '${path}', '9')`,
        ]),
      ]));

    it('keeps the first of equal extremes, and spells a key as its type does', () =>
      agree({ a: sample('jsonb', ['1.0']) }, [
        "greatest($a, '1')",
        "least($a, '1')",
        'jsonb_build_object(1e20::float8, $a)',
      ]));

    it('is inspected, cast and combined', async () => {
      await agree({ a }, [
        'jsonb_typeof($a)',
        'jsonb_array_length($a)',
        'jsonb_strip_nulls($a)',
        'jsonb_pretty($a)',
        'to_jsonb($a)',
        ...['{a}', '{aa,a,-1}', '{aa,a,5}', '{-9}', '{3,1,z}', '{x,y}'].flatMap((path) => [
          `jsonb_set($a, '${path}', '9')`,
          `jsonb_set($a, '${path}', '9', false)`,
          `$a #- '${path}'`,
        ]),
        '$a - 1',
        '$a - -1',
        ...['int', 'float8', 'numeric(5,1)', 'boolean'].map((type) => `$a::${type}`),
      ]);
      await agree({ a, b: a }, ['$a @> $b', '$a <@ $b', '$a || $b']);
      await agree({ a: sample('text', ['k', '"']), b: sample('timestamptz', ['2024-02-29 01:02:03.5']) }, [
        'to_jsonb($a)',
        'to_jsonb($b)',
        "jsonb_build_object($a, $b, 'n', 1.50, 2, true)",
        'jsonb_build_array($a, 1e20::float8, $b::date)',
      ]);
    });

    it('is ordered by value', async () => {
      const numbers = ['2', '10', '1.5', '0', '-0.01', '-70', '-7.5', '0.001', '[2]', '[10]', '[[]]', 'false', '"ab"'];
      const all = sample('jsonb', [...a.values, ...numbers]);
      await agree({ a: all, b: all }, ['$a < $b', '$a = $b']);
      const documents = `(values ('10'::jsonb), ('2'), ('"x"'), ('10')) t(j)`;
      expect(await scalarOf(`select distinct j from ${documents} order by j desc`)).toBe(10);
      expect(await scalarOf(`select j from ${documents} union select '9' order by j desc`)).toBe(10);
    });

    it('is read from text', () =>
      agree(
        {
          a: sample('text', [
            '',
            ' {"a":1,"a":2 , "B":[ ]}\n',
            '1e3',
            '-0',
            '1.50E-1',
            '12345678901234567890.123',
            '01',
            '[1,]',
            '{"a"}',
            '"\\u00e9\\/\\u001f"',
            '"\\u0000"',
            '"\\ud800"',
            '"open',
            'nul',
            '1 2',
          ]),
        },
        ['$a::jsonb'],
      ));
  });
}
