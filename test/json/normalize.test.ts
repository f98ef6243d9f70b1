import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { normalizeJsonVector } from '../../core/json/vector.ts';
import { canonicalJson } from '../../core/types/jsonb.ts';
import { JSONB, TEXT } from '../../core/types/sql-type.ts';
import { vectorOf } from '../../core/vectors/build.ts';
import { type VectorOf, valueAt } from '../../core/vectors/read.ts';
import { Database } from '../../dist/api/index.js';
import { failure, useLoader } from '../load/support.ts';
import { Postgres } from '../support/postgres.ts';
import { damaged, jsonText } from './texts.ts';

const SAMPLE = { seed: Number(process.env.SEED ?? 1), numRuns: 1000 };
const loader = useLoader();
let postgres: Postgres;

beforeAll(async () => {
  postgres = await Postgres.open();
});
afterAll(() => postgres.close());

/** What PostgreSQL prints for each text, or NULL if it refuses it. */
async function expected(texts: readonly string[]): Promise<(string | null)[]> {
  const sql = `select case when pg_input_is_valid(t, 'jsonb') then t::jsonb::text end
    from jsonb_array_elements_text($1::text::jsonb) with ordinality as u(t, n) order by n`;
  return (await postgres.arrays(sql, [JSON.stringify(texts)])).flat() as (string | null)[];
}

function orNull(text: string): string | null {
  try {
    return canonicalJson(text);
  } catch (error) {
    expect(error).toMatchObject({ code: 'DATA' });
    return null;
  }
}

async function expectSameAsPostgres(texts: readonly string[]): Promise<void> {
  const right = await expected(texts);
  for (const [index, text] of texts.entries()) expect(orNull(text), text.slice(0, 999)).toBe(right[index]);
}

const textVector = (texts: readonly (string | null)[]): VectorOf<'bytes'> => vectorOf(texts, TEXT) as VectorOf<'bytes'>;

describe('JSONB from text', () => {
  it('is what PostgreSQL makes of valid, canonical and damaged texts', async () => {
    const valid = fc.sample(jsonText, SAMPLE);
    const canonical = (await expected(valid)) as string[];
    const broken = [valid, canonical, canonical].flatMap((texts, index) =>
      fc.sample(damaged(fc.constantFrom(...texts)), { ...SAMPLE, seed: SAMPLE.seed + index }),
    );
    await expectSameAsPostgres([...valid, ...canonical, ...broken]);
  });

  it('has the range of numbers that PostgreSQL has', async () => {
    const edges = '1e131071 1e131072 10e131071 0.001e131074 1e-16383 1e-16384 1.0e-16383 0e-16384 0e1073741823';
    const long = [16_383, 16_384].map((zeros) => `0.${'0'.repeat(zeros)}`);
    const huge = [131_072, 131_073].map((ones) => `-${'1'.repeat(ones)}`);
    await expectSameAsPostgres([...edges.split(' '), '0e1073741824', '1e99999999999999999999', ...long, ...huge]);
    await expectSameAsPostgres(['{"a": 1e999999, "a": 1}', '[-0]', '[-0.0]', '[-0.01]', '{"a": 1, "a": 2}', '']);
  });

  it('is the same in a vector, in a cast and in a file', async () => {
    const texts = [
      ...fc.sample(jsonText, { ...SAMPLE, numRuns: 300 }),
      '1',
      '2',
      `"${'x'.repeat(2 ** 17)}"`,
      '[1e131000,1e131000,1e131000]',
      '1e9',
    ];
    const right = await expected(texts);
    const vector = normalizeJsonVector(textVector([null, ...texts]));
    expect([null, ...texts].map((_, row) => valueAt(vector, JSONB, row))).toEqual([null, ...right]);

    await loader.load(texts.map((t, n) => ({ n, t })));
    const cast = await loader.db.query('select t::jsonb::text, t::jsonb::text::jsonb::text from t order by n');
    expect(cast.arrays()).toEqual(right.map((text) => [text, text]));

    const declared = await loader.load(
      texts.map((t) => ({ t })),
      { schema: { t: 'jsonb' } },
    );
    expect(declared.rows.flat()).toEqual(right);

    const { rows } = await loader.load(loader.file('a.json', `[${texts.map((text) => `{"doc":[${text}]}`)}]`));
    expect(rows.flat()).toEqual(right.map((text) => `[${text}]`));
  });

  it("reads only a dictionary's entries that rows use, and names the first row at fault", () => {
    const dictionary = textVector(['not JSON', '[1,2]', '{']);
    const coded = (...codes: number[]): VectorOf<'dictionary'> => ({
      layout: 'dictionary',
      width: 1,
      values: Uint8Array.from(codes),
      dictionary,
    });
    expect(valueAt(normalizeJsonVector(coded(1, 1)), JSONB, 1)).toBe('[1, 2]');
    expect(() => normalizeJsonVector(coded(1, 1, 2, 0), (_, row) => new Error(`row ${row}`))).toThrow('row 2');
  });

  it('sorts many keys deep inside a document', async () => {
    const members = Array.from({ length: 50_000 }, (_, index) => `"${(index * 7919) % 30_011}":${index}`);
    await expectSameAsPostgres([`${'{"b":0,"a":'.repeat(200)}{${members}}${'}'.repeat(200)}`]);
  });

  it('has room for the densest tapes', () => {
    expect(canonicalJson(`{${Array(50_000).fill('"":-0')}}`)).toBe('{"": 0}');
    const nest = `${'{"":'.repeat(999)}0${'}'.repeat(999)}`;
    const text = `[${Array(50).fill(nest)}]`;
    expect(canonicalJson(text)).toBe(text.replace(/[,:]/g, '$& '));
  });

  it.each([
    ['["é", tru]', 'DATA', /goes wrong at character 7/],
    ['"a\\u0000"', 'DATA', /u0000 at character 3/],
    ['"\\ud83d!"', 'DATA', /half of a surrogate pair/],
    ['[1e131072]', 'DATA', /number at character 2 is out of range/],
    [`${'['.repeat(1001)}${']'.repeat(1001)}`, 'LIMIT', /1000 levels/],
    [`[${Array(3000).fill('1e100000')}]`, 'LIMIT', /at most 64 MiB/],
  ])('says why it refuses text %#', async (text, code, message) => {
    await expect(loader.db.query('select $1::jsonb', [text])).rejects.toMatchObject(failure(code, message));
    await loader.load([{ t: text }, { t: '1' }]);
    await expect(loader.db.query('select t::jsonb from t')).rejects.toMatchObject(failure(code, message));
  });

  it('refuses half of an emoji in a JS string', () => {
    expect(() => canonicalJson('"\ud83d"')).toThrow(/half of a surrogate pair/);
  });

  it("takes a cast's memory from the query", async () => {
    const db = await Database.open({ workers: 0, memoryLimit: '64MB' });
    const sql = `select length(('[' || repeat('{},', n) || '{}]')::jsonb::text) from generate_series($1::int, $1) as g(n)`;
    expect((await db.query(sql, [1_000_000])).arrays()).toEqual([[4_000_004]]);
    await expect(db.query(sql, [5_000_000])).rejects.toMatchObject({ code: 'OUT_OF_MEMORY' });
    await db.close();
  });
});
