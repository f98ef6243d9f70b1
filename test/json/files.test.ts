import { Readable } from 'node:stream';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { failure, useLoader } from '../load/support.ts';
import { damaged, jsonText } from './texts.ts';

const loader = useLoader();
const load = (text: string): ReturnType<typeof loader.load> => loader.load(loader.file('a.json', text));

/** The ways in which files lay out their records. */
const LAYOUTS: Readonly<Record<string, (records: readonly object[]) => string>> = {
  lines: (records) => records.map((record) => `${JSON.stringify(record)}\n`).join(''),
  'Windows lines': (records) => `\ufeff${records.map((record) => JSON.stringify(record)).join('\r\n')}`,
  'indented objects': (records) => records.map((record) => JSON.stringify(record, null, '\t')).join('\n\n'),
  'an array on one line': (records) => JSON.stringify(records),
  'an indented array': (records) => ` ${JSON.stringify(records, null, 2)}\n`,
};

describe('a JSON file', () => {
  const text = fc.string({ unit: fc.constantFrom(...'a "\\{}[],\n\x01é😀'), maxLength: 24 });
  const record = fc.record(
    { s: text, 'a "key" that is long': fc.integer(), b: fc.option(fc.boolean()), list: fc.array(text) },
    { requiredKeys: [] },
  );
  const sample = fc.sample(record, { seed: 1, numRuns: 500 });
  const shuffled = sample.map((fields, row) =>
    row % 7 ? fields : Object.fromEntries(Object.entries(fields).reverse()),
  );
  const records: Record<string, unknown>[] = Array(40).fill(shuffled).flat();

  it.each(Object.keys(LAYOUTS))('of several blocks is read as %s', async (layout) => {
    const { columns } = await loader.db.load('t', loader.file('a.json', LAYOUTS[layout](records)));
    const expected = records.map((fields) => columns.map(({ name }) => fields[name] ?? null));
    expect(columns).toHaveLength(4);
    expect(JSON.stringify((await loader.db.query('select * from t')).arrays())).toBe(JSON.stringify(expected));
  });

  it('may spell a key in several ways, repeat it, and have very many', async () => {
    const { rows } = await load('{"a": 1, "\\u0061": 2, "ab": 3}\n{"a": 4, "a": null}\n{}');
    expect(rows).toEqual([
      [2n, 3n],
      [null, null],
      [null, null],
    ]);
    const numbers = Array.from({ length: 300 }, (_, index) => BigInt(index));
    expect((await load(`{${numbers.map((n) => `"k${n}":${n}`)}}`)).rows).toEqual([numbers]);
  });

  it('with more keys than a table has columns is refused, unless some are chosen', async () => {
    const path = loader.file('a.json', `{"a": 1}\n{${Array.from({ length: 5000 }, (_, n) => `"k${n}":${n}`)}}`);
    await expect(loader.load(path)).rejects.toMatchObject(failure('LIMIT', /line 2: .* 4096 columns/));
    expect((await loader.load(path, { columns: ['k4999'] })).rows).toEqual([[null], [4999n]]);
  });

  it.each([
    ['0.30000000000000004', '1e-7', 'DOUBLE', 0.30000000000000004],
    ['99999999999999.99', '0.5', 'DECIMAL(18,2)', '99999999999999.99'],
    ['0.12345678901234567890123', '0.5', 'DECIMAL(38,23)', '0.12345678901234567890123'],
    ['1234567890123456789', '0.5', 'DECIMAL(38,1)', '1234567890123456789.0'],
    ['1234567890123456789', '1e3', 'BIGINT', 1234567890123456789n],
    ['1234567890123456789', 'NaN', 'TEXT', '1234567890123456789'],
  ])('keeps the digits of a late %s after many of %s', async (late, usual, type, value) => {
    const { types, rows } = await load(`${`{"a": ${usual}}\n`.repeat(15_000)}{"a": ${late}}`);
    expect([types[0], rows.at(-1)?.[0]]).toEqual([type, value]);
  });

  it("has Python's NaN and infinities as floats, or as strings inside JSONB", async () => {
    const { types, rows } = await load(
      '{"v": 2, "doc": {"x": [NaN, -Infinity]}}\n{"v": NaN, "doc": Infinity}\n{"v": -Infinity}\n{"v": Infinity}',
    );
    expect(types).toEqual(['DOUBLE', 'JSONB']);
    expect(rows).toEqual([
      [2, '{"x": ["NaN", "-Infinity"]}'],
      [Number.NaN, '"Infinity"'],
      [Number.NEGATIVE_INFINITY, null],
      [Number.POSITIVE_INFINITY, null],
    ]);
  });
});

describe('a damaged JSON file', () => {
  const good = '{"a": "x", "doc": {"k": [1, "}"]}}';

  it('names the line that is cut, wherever that is', async () => {
    for (let length = 1; length < good.length; length++) {
      const cut = good.slice(0, length);
      for (const text of [`${good}\n${cut}`, `${good}\n${cut}\n${good}\n${good}\n`, `[${good},\n${cut}`]) {
        await expect(load(text), text).rejects.toMatchObject(failure('INPUT', /a\.json"?, line 2\b/));
      }
    }
  });

  it.each([
    [`[${good},\n${good}`, /line 2: expected "," or "]" but the file ends/],
    [`[${good},\n]`, /line 2: expected a row/],
    [`[${good}]\n[${good}]`, /line 2: expected the end of the file/],
    [`${good}\n[1]`, /line 2: expected a row, which must be an object/],
    [`${good}\n{"a": 'x'}`, /line 2: the JSON is not valid at "'x'}"/],
    [`${good}\n{"a": "\\x"}`, /line 2: a string has a backslash/],
    [`${good}\n{"a": "\\ud83d"}`, /line 2: a string has half of a surrogate pair/],
    [`${good}\n{"doc": [1,\n2 3]}`, /line 3, column "doc"/],
    [`${good}\n{"doc": ["\\u0000"]}`, /line 2, column "doc".*cannot be stored/],
  ])('%j is refused', async (text, message) => {
    await expect(load(text)).rejects.toMatchObject(failure('INPUT', message));
  });

  it('is not taken for one endless record', async () => {
    const more = Buffer.from(`${good},\n`.repeat(2 ** 15));
    const chunks = [Buffer.from(`[${good},\n{"doc": [[1},\n`), ...Array(70).fill(more)];
    await expect(loader.load(Readable.from(chunks), { format: 'json' })).rejects.toMatchObject(
      failure('INPUT', /line 2: the JSON is not valid/),
    );
  });

  it('is refused whenever JSON.parse refuses it', async () => {
    const file = fc.tuple(jsonText, jsonText).map(([a, b]) => `[{"a":${a}},{"b":${b}}]`);
    const isJson = (text: string): boolean => {
      try {
        return JSON.parse(text.replaceAll('NaN', 'null')) !== undefined;
      } catch {
        return text.trim() === '';
      }
    };
    for (const text of fc.sample(damaged(file), { seed: 1, numRuns: 300 }).filter((text) => !isJson(text))) {
      await expect(load(text), text).rejects.toMatchObject(failure('INPUT', /a\.json"?, line \d/));
    }
  });
});
