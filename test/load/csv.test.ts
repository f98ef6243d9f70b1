import { gzipSync } from 'node:zlib';
import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { withWorkbench } from '../../core/vectors/workbench.ts';
import type { LoadOptions } from '../../dist/api/index.js';
import { endOfRecords, RecordScanner } from '../../formats/csv/records.ts';
import { splitCsv } from '../../formats/csv/split.ts';
import { failure, useLoader } from './support.ts';

const { load, file } = useLoader({ workers: 2 });
const csv = (text: string | Uint8Array, options?: LoadOptions) =>
  load(Buffer.from(text), { format: 'csv', ...options });

const CLEAN =
  'id,name,zip,total,day,paid\n1,Zoë €,01234,1200.50,2024-03-25,true\n2,"a\nb",98765,-3.25,2024-01-02,false\n';
const TABLE = {
  names: ['id', 'name', 'zip', 'total', 'day', 'paid'],
  types: ['BIGINT', 'TEXT', 'TEXT', 'DECIMAL(18,2)', 'DATE', 'BOOLEAN'],
  rows: [
    [1n, 'Zoë €', '01234', '1200.50', '2024-03-25', true],
    [2n, 'a\nb', '98765', '-3.25', '2024-01-02', false],
  ],
};
const delimited = (mark: string) => CLEAN.replaceAll(',', mark);
const ended = (end: string) => CLEAN.replace(/(paid|true|false)\n/g, `$1${end}`);
const dated = (first: string, second: string) => CLEAN.replace('2024-03-25', first).replace('2024-01-02', second);

describe('a file as people save it', () => {
  test('has no notes when it is clean', async () => {
    expect(await csv(CLEAN)).toEqual({ ...TABLE, notes: '' });
  });

  test.each<[string, string | Uint8Array, RegExp]>([
    ['semicolons', delimited(';'), /semicolons/],
    ['tabs', delimited('\t'), /tabs/],
    ['pipes', delimited('|'), /pipes/],
    ['spaces after commas', delimited(', '), /spaces/],
    ['spaces after commas, but not before quotes', delimited(', ').replace(' "', '"'), /spaces/],
    ['a sep line', `sep=^\r\n${delimited('^')}`, /^$/],
    ['CRLF', ended('\r\n'), /^$/],
    ['CR', ended('\r'), /^$/],
    ['no last line end', CLEAN.trimEnd(), /^$/],
    ['a BOM', `\ufeff${CLEAN}`, /^$/],
    ['UTF-16', Buffer.from(`\ufeff${CLEAN}`, 'utf16le'), /^$/],
    ['UTF-16BE', Buffer.from(`\ufeff${CLEAN}`, 'utf16le').swap16(), /^$/],
    ['comments', `# units: a, b, c, d, e, f\n#\n${ended('\n# more\n')}`, /comment/],
    ['a comment as wide as the header', `#a,b,c,d,e,f\n${CLEAN}`, /comment/],
    ['a row of units', CLEAN.replace('paid\n', 'paid\n-,,,EUR,yyyy-mm-dd,\n'), /units/],
    ['currency signs', CLEAN.replace('1200.50', '"$1,200.50"').replace('-3.25', '($3.25)'), /in \$/],
    ['euros', delimited(';').replace('1200.50', '1.200,50\u00a0€').replace('-3.25', '−3,25 €'), /in €/],
    ['a trailing minus', CLEAN.replace('-3.25', '3.25-'), /^$/],
    ['gzip', gzipSync(CLEAN), /^$/],
    ['a title', `Orders, by day\n\n${CLEAN}`, /above its header/],
    ['a padded title', `Orders,,,,,\n,,,,,\n${CLEAN}`, /above its header/],
    ['empty rows', ended('\n\n,,,,,\n'), /empty rows/],
    ['trailing empty columns', ended(',,\n'), /left out/],
    ['padded headers', CLEAN.replace('id,name', ' id ,name '), /^$/],
    ['decimal commas', delimited(';').replace('1200.50', '1.200,50').replace('3.25', '3,25'), /"," as the decimal/],
    ['thousands', CLEAN.replace('1200.50', '"1,200.50"'), /thousands/],
    ['dotted dates', dated('25.03.2024', '02.01.2024'), /day first/],
    ['US dates', dated('3/25/2024', '1/2/2024'), /month first/],
    ['short years', dated('25/03/24', '02/01/24'), /two-digit/],
    ['month names', dated('25 Mar 2024', '"January 2, 2024"'), /^$/],
    ['capitals', CLEAN.replace('true', 'TRUE').replace('false', 'False'), /^$/],
  ])('gives the same table with %s', async (_, contents, note) => {
    expect(await csv(contents)).toEqual({ ...TABLE, notes: expect.stringMatching(note) });
  });

  test('may quote everything, even missing values', async () => {
    expect((await csv('"a","b"\n"1",""\n"","2"\n')).rows).toEqual([
      [1n, null],
      [null, 2n],
    ]);
  });

  test('may lack a header', async () => {
    const body = CLEAN.slice(CLEAN.indexOf('\n') + 1);
    expect(await csv(body)).toMatchObject({ rows: TABLE.rows, notes: expect.stringMatching(/no header/) });
    expect((await csv('1|x|\n2|y|\n', { schema: { a: 'integer', b: 'text' } })).names).toEqual(['a', 'b']);
    expect((await csv('region,2023,2024\nnorth,1,2\n')).names).toEqual(['region', '2023', '2024']);
  });

  test('may repeat or omit names', async () => {
    expect((await csv('a,,a,a_2,__proto__\n1,2,3,4,5\n')).names).toEqual(['a', 'column2', 'a_3', 'a_2', '__proto__']);
  });

  test('may have one column with commas in it', async () => {
    expect((await csv('price\n1,5\n2,25\n')).rows).toEqual([['1.50'], ['2.25']]);
  });
});

describe('types', () => {
  test.each<[string[], string, unknown[]]>([
    [['9223372036854775807', '-1'], 'BIGINT', [2n ** 63n - 1n, -1n]],
    [['9223372036854775808', '1'], 'DECIMAL(38,0)', [2n ** 63n, 1n]],
    [['1', '.5', ' 2.25 '], 'DECIMAL(18,2)', ['1.00', '0.50', '2.25']],
    [['1e3', '0.1', 'NaN'], 'DOUBLE', [1000, 0.1, Number.NaN]],
    [['1e999', '1'], 'TEXT', ['1e999', '1']],
    [['+6421555123', '1'], 'TEXT', ['+6421555123', '1']],
    [['2024-02-30', '2024-01-01'], 'TEXT', ['2024-02-30', '2024-01-01']],
    [['9:05', '01:02:03 PM'], 'TIME', ['09:05:00', '13:02:03']],
    [['2024-01-02', '2024-01-02T03:04:05.5'], 'TIMESTAMP', ['2024-01-02 00:00:00', '2024-01-02 03:04:05.5']],
    [['2024-01-02 03:04+01:30'], 'TIMESTAMPTZ', ['2024-01-02 01:34:00']],
    [['', '""', 'x'], 'TEXT', [null, '', 'x']],
    [['""', '7'], 'TEXT', ['', '7']],
    [[''], 'TEXT', [null]],
    [['NA', 'n/a', 'NULL', '\\N', '#N/A', 'None', '7'], 'BIGINT', [null, null, null, null, null, null, 7n]],
    [['null', '2024-01-02'], 'DATE', [null, '2024-01-02']],
    [['"NA"', '7'], 'TEXT', ['NA', '7']],
    [['48210e3', '9031745'], 'TEXT', ['48210e3', '9031745']],
    [['0e1234', '0e12'], 'TEXT', ['0e1234', '0e12']],
    [['1.2e-05', '0.30000000000000004', '1.000000000000000056e-01'], 'DOUBLE', [1.2e-5, 0.1 + 0.2, 0.1]],
    [['1e-2', '0.12345678901234567890'], 'DECIMAL(38,20)', ['0.01000000000000000000', '0.12345678901234567890']],
    [['NaN', '1480000000000000101'], 'TEXT', ['NaN', '1480000000000000101']],
    [[`0.${'1234567890'.repeat(4)}`], 'TEXT', [`0.${'1234567890'.repeat(4)}`]],
    [['"4,10"', '"4,1"', '7'], 'TEXT', ['4,10', '4,1', '7']],
    [['"4,10"', '"-4,1"', '7'], 'DECIMAL(18,2)', ['4.10', '-4.10', '7.00']],
    [['192.168.100.200', '10.100.200.100'], 'TEXT', ['192.168.100.200', '10.100.200.100']],
    [['9'.repeat(30), '-0.0123456789'], 'NUMERIC', ['9'.repeat(30), '-0.0123456789']],
    [
      ['-755.5444919285261', '0.00011700319639831397'],
      'DECIMAL(38,20)',
      ['-755.54449192852610000000', '0.00011700319639831397'],
    ],
    [['(1)', '1990-'], 'TEXT', ['(1)', '1990-']],
  ])('of %j are %s', async (cells, type, values) => {
    const { types, rows } = await csv(`id,c\n${cells.map((cell) => `1,${cell}\n`).join('')}`);
    const plain = (value: unknown) =>
      typeof value === 'string' ? value.replace(/(\.5)0+$/, type === 'TIMESTAMP' ? '$1' : '$&') : value;
    expect([types[1], rows.map((row) => plain(row[1]))]).toEqual([type, values]);
  });

  test.each<[string, string, string, unknown]>([
    ['1.50', 'soon', 'TEXT', '1.50'],
    ['1.50', 'n/a', 'DECIMAL(18,2)', '1.50'],
    ['NA', '7', 'BIGINT', null],
    ['NA', 'US', 'TEXT', 'NA'],
    ['1480000000000000101', '1.48E+18', 'BIGINT', 1480000000000000101n],
    ['1e3', '1480000000000000101', 'BIGINT', 1000n],
    ['$5', '€5', 'TEXT', '$5'],
    ['7', '0.125', 'DECIMAL(18,3)', '7.000'],
    ['1.250', '"2,5"', 'DECIMAL(18,1)', '1250.0'],
    ['01/02/2024', '01/13/2024', 'DATE', '2024-01-02'],
    ['', 'true', 'BOOLEAN', null],
  ])('of many %j follow a last %j', async (usual, last, type, first) => {
    const { types, rows } = await csv(`padding,c\n${`${'x'.repeat(500)},${usual}\n`.repeat(6000)}x,${last}\n`);
    expect([types[1], rows.length, rows[0][1], rows[5999][1]]).toEqual([type, 6001, first, first]);
  });

  test.each([[['soon', '1', '2']], [['1', '2', '""']], [['12%', '7%']], [['$1', '€2']], [['1', '9'.repeat(40)]]])(
    'of %j are TEXT, and that is said',
    async (cells) => {
      const { types, notes } = await csv(`id,c\n${cells.map((cell) => `1,${cell}\n`).join('')}`);
      expect([types[1], notes]).toEqual(['TEXT', expect.stringMatching(/"c" is TEXT/)]);
    },
  );

  test('are joined over the files of a glob, by column name', async () => {
    file('part1.csv', 'a,b\n1,007\n');
    file('part2.csv', 'c,b,a\ntrue,8,1.5\n');
    const { names, rows } = await load(file('part*.csv'));
    expect([names, rows]).toEqual([
      ['a', 'b', 'c'],
      [
        ['1.0', '007', null],
        ['1.5', '8', true],
      ],
    ]);
  });

  test.each<[string, RegExp, LoadOptions['csv'], unknown]>([
    ['a,b\n1,01/02/2024\n', /"b".*csv\.dateFormat/, { dateFormat: 'DD/MM/YYYY' }, '2024-02-01'],
    ['a,b\n1,"1,234"\n', /"b".*csv\.decimal/, { thousands: ',' }, 1234n],
    ['a\tb\n1\t4,12\n2\t7\n', /"b".*lists.*csv\.decimal/, { decimal: '.' }, '4,12'],
    ['a\tb\n1\t101,102,103\n', /"b".*lists.*csv\.thousands/, { thousands: ',' }, 101102103n],
    ['a,2023\nb,5\n', /line 1.*csv\.header/, { header: true }, 5n],
    ['a;b\n1;1.234\n', /"b".*csv\.decimal/, { decimal: '.' }, '1.234'],
  ])('of %j need an option', async (text, message, options, value) => {
    await expect(csv(text)).rejects.toMatchObject(failure('INPUT', message));
    expect((await csv(text, { csv: options })).rows[0][1]).toBe(value);
  });

  test('come from the schema, which neither rounds nor guesses', async () => {
    const schema = { a: 'smallint', b: 'decimal(5,1)', c: 'boolean' };
    expect((await csv('a,b,c\n007,1.50,yes\n', { schema })).rows).toEqual([[7, '1.5', true]]);
    await expect(csv('a,b,c\n1,1,t\n1,1.55,t\n', { schema })).rejects.toMatchObject(
      failure('INPUT', /line 3, column "b".*1\.55/),
    );
    await expect(csv('a,b,c\n40000,1,t\n', { schema })).rejects.toMatchObject(failure('INPUT', /line 2.*40000/));
    await expect(csv('d\n01/02/2024\n', { schema: { d: 'date' } })).rejects.toMatchObject(
      failure('INPUT', /dateFormat/),
    );
  });
});

test('options choose columns, lines and NULLs', async () => {
  const options = { columns: ['c', 'a'], csv: { skip: 1, nulls: ['NA'], padRows: true } };
  const { rows } = await csv('junk,1,2,3\na,b,c\nNA,01/02/2024,"NA"\n2\n', options);
  expect(rows).toEqual([
    ['NA', null],
    [null, 2n],
  ]);
});

test.each<[string | Uint8Array, string, RegExp]>([
  ['a,b\n1,"x\ny"\n3\n4,5\n', 'INPUT', /line 4: the row has 1 field/],
  ['a,b\n1,2\n3,4,5\n6,7\n', 'INPUT', /line 3: the row has 3 fields/],
  ['a,b\n1,2\n3,"x\n', 'INPUT', /line 3: .* never closed/],
  [Buffer.concat([Buffer.from('a,b\né,2\n'), Buffer.of(0xff)]), 'INPUT', /line 3: .*UTF-8/],
  [gzipSync('a,b\n1,2\n').subarray(0, 20), 'INPUT', /gzip/],
  ['', 'INPUT', /no columns/],
  [`${'c,'.repeat(5000)}c\n`, 'LIMIT', /4,096/],
])('bad file %# is refused', async (contents, code, message) => {
  await expect(csv(contents)).rejects.toMatchObject(failure(code, message));
});

test('empty lines take no room in a wide table', async () => {
  const header = Array.from({ length: 4000 }, (_, index) => `c${index}`).join();
  const text = `${header}\n${'1\n'.repeat(3)}${'\n'.repeat(100_000)}2\n`;
  const { rows } = await csv(text, { columns: ['c0'], csv: { padRows: true, delimiter: ',', header: true } });
  expect(rows).toEqual([[1n], [1n], [1n], [2n]]);
});

test('the strict reader agrees with csv-parse, wherever the input is cut', () => {
  const dialect = { delimiter: 0x2c, quote: 0x22, isPadded: false, isStrict: true };
  const recordsOf = (block: Buffer) => {
    const scanner = new RecordScanner(block, dialect);
    const records: (string | null)[][] = [];
    while (scanner.position < block.length) {
      records.push(
        Array.from({ length: scanner.scan() }, (_, field) => {
          const [start, end] = scanner.bounds.subarray(2 * field);
          return start < 0 ? null : block.toString('utf8', start, end);
        }),
      );
    }
    return records;
  };
  const orRefusal = (read: () => unknown) => {
    try {
      return read();
    } catch {
      return 'refused';
    }
  };
  const token = fc.constantFrom('a', 'é', ' ', ',', ',', '\n', '\r\n', '\r', '"', '""', ',"x,\n",', '\n"q""\r"\n');
  const property = fc.property(fc.array(token, { maxLength: 14 }), fc.integer({ min: 1, max: 9 }), (tokens, step) => {
    const bytes = Buffer.from(tokens.join(''));
    const inPieces = () => {
      const records = [];
      let start = 0;
      for (let seen = step; seen < bytes.length; seen += step) {
        const end = start + endOfRecords(bytes.subarray(start, seen), dialect);
        records.push(...recordsOf(Buffer.from(bytes.subarray(start, end))));
        start = end;
      }
      return [...records, ...recordsOf(Buffer.from(bytes.subarray(start)))];
    };
    const reference = () =>
      parse(bytes, {
        relax_column_count: true,
        record_delimiter: ['\r\n', '\n', '\r'],
        cast: (value, { quoting }) => (value === '' && !quoting ? null : value),
      });
    expect(orRefusal(inPieces)).toEqual(orRefusal(reference));
  });
  fc.assert(property, { seed: 6, numRuns: 1000 });
});

test('the end of a long block is found from near its end', () => {
  const dialect = { delimiter: 0x2c, quote: 0x22, isPadded: false, isStrict: false };
  const field = fc.constantFrom('a', '5" nail', '"x"', '"\n""y"",\n"', '""', '",\n"');
  const property = fc.property(fc.array(field, { minLength: 1 }), fc.nat(), (fields, cut) => {
    const record = `${fields.join()}\n`;
    const whole = record.repeat(Math.ceil(20_000 / record.length));
    expect(endOfRecords(Buffer.from(whole + record.slice(0, cut % record.length)), dialect)).toBe(whole.length);
  });
  fc.assert(property, { seed: 6, numRuns: 200 });
});

test('a block of plain and other records is split as csv-parse splits it', () => {
  const columns = ['a', 'b', 'c'].map((name) => ({ name, isOptional: false }));
  const layout = { delimiter: 0x2c, quote: 0x22, isPadded: false, isStrict: true, columns };
  const field = fc.constantFrom(
    '',
    ' ',
    '1',
    'é',
    'x'.repeat(15),
    'y'.repeat(33),
    '""',
    '"a,\r\nb"',
    '"""q"',
    `"${'z'.repeat(20)}"`,
  );
  const record = fc.tuple(field, field, field, fc.constantFrom('\n', '\r\n', '\r'));
  const property = fc.property(fc.array(record, { minLength: 1 }), fc.boolean(), (records, isCutShort) => {
    const whole = records.map(([a, b, c, end]) => `${a},${b},${c}${end}`).join('');
    const text = Buffer.from(isCutShort ? whole.replace(/[\r\n]+$/, '') : whole);
    const rows = withWorkbench((bench) => {
      const placed = bench.bytes(bench.place(text), text.length);
      const split = splitCsv(bench, placed, { ...layout, nulls: [], padsRows: false, quotesFreely: false }, () => {});
      return Array.from({ length: split.rowCount }, (_, row) =>
        split.columns.map((column) => {
          const [start, end] = column.cells(false).bounds.subarray(2 * row);
          return start < 0 ? null : placed.toString('utf8', start, end);
        }),
      );
    });
    const cast = (value: string, { quoting }) => (value === '' && !quoting ? null : value);
    expect(rows).toEqual(parse(text, { record_delimiter: ['\r\n', '\n', '\r'], cast }));
  });
  fc.assert(property, { seed: 6, numRuns: 300 });
});

test('an empty file is an empty table once `schema` names its columns', async () => {
  const path = file('nothing.csv', '');
  await expect(load(path)).rejects.toMatchObject(failure('INPUT', /`schema`/));
  expect(await load(path, { schema: { a: 'integer' } })).toMatchObject({ names: ['a'], types: ['INTEGER'], rows: [] });
});
