import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { LoadOptions } from '../../dist/api/index.js';
import { failure, useLoader } from './support.ts';

const loader = useLoader();
const { load, file } = loader;
const csv = (text: string | Uint8Array, options?: LoadOptions) => load(file('shape.csv', text), options);
/** The names and then each row, with `|` between the values. */
const linesOf = ({ names, rows }: { names: string[]; rows: unknown[][] }) =>
  [names, ...rows].map((row) => row.map((value) => value ?? '∅').join('|'));

test.each<[string, string, string[], LoadOptions['csv']?]>([
  ["Spark's escapes", 'n,s\n1,"a \\"b\\", c:\\\\d"\n', ['n|s', '1|a "b", c:\\d']],
  ["Spark's escapes and no header", '1,"{\\"a\\":1}"\n2,b\n', ['column1|column2', '1|{"a":1}', '2|b']],
  ['a backslash that ends a field', 'n,s\n1,"c:\\"\n2,"d:\\"\n', ['n|s', '1|c:\\', '2|d:\\']],
  ['a quoted word in TSV', 'n\ts\n1\t"Slow" waltz\n2\t"x"\n', ['n|s', '1|"Slow" waltz', '2|"x"']],
  ['a lone quote in TSV', 'n\ts\n1\t"Slow\n2\tx\n', ['n|s', '1|"Slow', '2|x']],
  ['quotes that pair by chance in TSV', 'n\ts\n1\t"Slow\n2\t12"\n', ['n|s', '1|"Slow', '2|12"']],
  ['units in words', 'a,b,c\n,thousands,sq km\nx,1,2\ny,3,4\n', ['a|b|c', 'x|1|2', 'y|3|4']],
  ['true quoting in TSV', 'n\ts\n1\t"a\t""b"""\n', ['n|s', '1|a\t"b"']],
  ['comments above text', '# from: a, b\nx,y\np,q\n', ['x|y', 'p|q']],
  ['a comment with a quote', '# 5,"a\nx,y\n1,2\n', ['x|y', '1|2']],
  ['a header that starts with #', '## made by hand\n#id,y\n1,2\n', ['#id|y', '1|2']],
  ['a column named #', '#,y\n#1,a\n2,b\n', ['#|y', '#1|a', '2|b']],
  ['values that start with #', '#f00,1\n#0f0,2\nblue,3\n', ['column1|column2', '#f00|1', '#0f0|2', 'blue|3']],
  ['declared comments', 'x,y\n%1,2\n3,4\n', ['x|y', '3|4'], { comment: '%' }],
  ['a header of years', 'area,2020,2015\nn,1,2\n', ['area|2020|2015', 'n|1|2']],
  ['a header of only years', '2023,2024\n1,2\n', ['2023|2024', '1|2']],
  ['a header of sizes', 'model,36,38,40\nboot,5,1,2\n', ['model|36|38|40', 'boot|5|1|2']],
  ['numbers for names, in quotes', '"1","5"\n3,4\n', ['1|5', '3|4']],
  ['only quoted numbers', '"1","5"\n"3","4"\n', ['column1|column2', '1|5', '3|4']],
  ['years as data', 'a,1990,1995\nb,2001,2003\n', ['column1|column2|column3', 'a|1990|1995', 'b|2001|2003']],
  ['short rows', 'a,b,c,d\n1,2\n3,4,5,6\n7,8,9\n', ['a|b|c|d', '1|2|∅|∅', '3|4|5|6', '7|8|9|∅']],
  ['a first row that is no row of units', 'a,b\nm,soon\nf,2\n', ['a|b', 'm|soon', 'f|2']],
  ["R's missing text", '"a","b"\nNA,1\n"NA",2\n', ['a|b', '∅|1', 'NA|2']],
  ['apostrophes', "a,b\n'=1,'tis\n'+64,\"'-a, b\"\n", ['a|b', "'=1|'tis", "'+64|'-a, b"]],
  ['apostrophes, all in quotes', '"a"\n"\'=1"\n', ['a', "'=1"]],
  ["apostrophes in Excel's quotes", 'a\r\n"\'=1,2"\r\n', ['a', "'=1,2"]],
  ['apostrophes that are asked for', 'a\n"\'=1"\n', ['a', "'=1"], { unescapeFormulas: false }],
  ['a row of NULLs, and leftovers', 'a,b\n1,2\n,\n3,4\n,\n,\n', ['a|b', '1|2', '∅|∅', '3|4']],
])('a file with %s', async (_, text, lines, options) => {
  expect(linesOf(await csv(text, { csv: options }))).toEqual(lines);
});

test('quoting may first show far into a file', async () => {
  const { rows } = await csv(`n,s\n${'1,"a,b"\n'.repeat(40_000)}2,"\\"c\\""\n`);
  expect([rows.length, rows.at(-1)]).toEqual([40_001, [2n, '"c"']]);
});

describe('a column such as 1.1 and 1.10', () => {
  test.each(['version', 'App Version', 'osVersion', 'release_no'])('is text under the name %s', async (name) => {
    expect((await csv(`${name}\n1.1\n1.10\n2\n`)).rows).toEqual([['1.1'], ['1.10'], ['2']]);
  });

  test('is text even if that first shows far into the file', async () => {
    const { rows } = await csv(`version\n${'3.10\n'.repeat(300_000)}3.1\n`);
    expect([rows[0], rows.at(-1)]).toEqual([['3.10'], ['3.1']]);
  });

  test.each(['price', 'conversion'])('is numbers, with a note, under the name %s', async (name) => {
    const { types, notes } = await csv(`${name}\n1.1\n1.10\n`);
    expect([types, notes]).toEqual([['DECIMAL(18,2)'], expect.stringMatching(/versions/)]);
    expect((await csv(`${name}\n1.1\n1.25\n`)).notes).toBe('');
  });
});

test('NaN is NULL among dates, times and booleans', async () => {
  const { types, rows } = await csv('a,b,c,d,e\nNaN,nan,NaN,NaN,NaN\n2024-01-02,true,10:00,1,x\n');
  expect(types).toEqual(['DATE', 'BOOLEAN', 'TIME', 'DOUBLE', 'TEXT']);
  expect(rows[0]).toEqual([null, null, null, Number.NaN, 'NaN']);
});

test('numbers in the digits of another script are pointed out', async () => {
  expect((await csv('a,b\nx,１２．５\ny,３\n')).notes).toMatch(/"b" is TEXT/);
});

test('a last row of totals is pointed out', async () => {
  expect((await csv('item,n\na,1\nb,2\nTotal,3\n')).notes).toMatch(/labelled "Total"/);
});

test.each<[string, string | Uint8Array, RegExp]>([
  ['a broken line', 'a,b,c\n1,x\ny,2\n3,z,4\n', /line 2: the row has 2 fields/],
  ['a cut row among short ones', 'a,b,c,d\n1,2\n3,4\n5,6,7,8\n9,1', /line 5: the file may be cut/],
  ['a cut field', 'a,b\n1,"x', /line 2: .*never closed/],
  ['a cut field in TSV', 'a\tb\n1\tx\n2\t"y', /line 3: .*never closed/],
  ['a cut character', Buffer.from('a\né').subarray(0, -1), /line 2: .*middle of a character/],
  ['a cut gzip trailer', gzipSync('a\n1\n').subarray(0, -3), /gzip/],
  ['a line that may be a comment', 'a,b\n1,2\n#3\n', /line 3: .*csv\.comment/],
  ['stray quotes between commas', 'a,b\n1,"x" y\n', /line 2: .*closing quote/],
])('%s is refused, naming the file', async (_, contents, message) => {
  await expect(csv(contents)).rejects.toMatchObject(failure('INPUT', new RegExp(`shape\\.csv.*${message.source}`)));
});

describe('an encoding', () => {
  const withLastCell = (hex: string) =>
    Buffer.concat([Buffer.from(`city\n${'x\n'.repeat(70_000)}`), Buffer.from(hex, 'hex'), Buffer.from('\ny\n')]);

  test.each([
    ['windows-1252', '80e9', '€é'],
    ['gbk', 'b1b1bea9', '北京'],
    ['shift_jis', '938c8b9e', '東京'],
  ])('such as %s must be named', async (encoding, hex, text) => {
    await expect(csv(withLastCell(hex))).rejects.toMatchObject(failure('INPUT', /line 70002: .*csv\.encoding/));
    expect((await csv(withLastCell(hex), { csv: { encoding } })).rows.at(-2)).toEqual([text]);
  });

  test('is checked, whichever it is', async () => {
    const refusal = (line: number) => failure('INPUT', new RegExp(`line ${line}: .*csv\\.encoding`));
    await expect(csv(withLastCell('81'), { csv: { encoding: 'shift_jis' } })).rejects.toMatchObject(refusal(70_002));
    await expect(csv(Buffer.from('\ufeffa\r\nb\r\n\ud800c\r\n', 'utf16le'))).rejects.toMatchObject(refusal(3));
    await expect(csv(Buffer.from('a,b\n1,2\n', 'utf16le'))).rejects.toMatchObject(refusal(1));
  });

  test('applies to JSON too', async () => {
    const path = file('old.jsonl', Buffer.from('{"a": "é"}', 'latin1'));
    expect((await load(path, { csv: { encoding: 'windows-1252' } })).rows).toEqual([['é']]);
  });
});

test.each(['own.csv', 'own.tsv.gz'])('rows of NULLs come back from %s, even at its end', async (name) => {
  const { rows } = await load({ a: [null, 1n, null, null], b: [null, 'x', null, null] });
  await loader.db.save(file(name), 'select * from t');
  expect((await load(file(name))).rows).toEqual(rows);
});

test('text that is saved and loaded with the defaults comes back as it was', async () => {
  const text = fc.oneof(
    fc.string({ unit: fc.constantFrom(...'\'=+-@ \t\n",;#\\x'), maxLength: 4 }),
    fc.constantFrom('+6421555123', '-5', 'NA', 'null', '# x', "'tis"),
  );
  const names = fc.uniqueArray(fc.constantFrom('a', '@b', "'=c", '#', 'null', '2.5'), { minLength: 1, maxLength: 3 });
  const tables = names.chain((header) => {
    const row = fc.array(fc.option(text), { minLength: header.length, maxLength: header.length });
    return fc.tuple(fc.constant(header), fc.array(row, { maxLength: 4 }), fc.constantFrom('csv', 'tsv'));
  });
  const property = fc.asyncProperty(tables, async ([header, rows, extension]) => {
    // A file of only `"2.5"` is as likely one value as one name.
    fc.pre(rows.flat().some((cell) => cell?.trim()) || !header.includes('2.5'));
    const columns = Object.fromEntries(header.map((name, index) => [name, rows.map((row) => row[index])]));
    await load(columns, { schema: Object.fromEntries(header.map((name) => [name, 'text'])) });
    await loader.db.save(file(`own.${extension}`), 'select * from t');
    expect(await load(file(`own.${extension}`))).toMatchObject({ names: header, rows });
  });
  await fc.assert(property, { seed: 3, numRuns: 150 });
});
