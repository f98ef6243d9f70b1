import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MemoryBudget } from '../../core/memory-budget.ts';
import { INFINITE_DATE } from '../../core/types/infinity.ts';
import { BIGINT, DATE, DOUBLE, decimal, INTERVAL, type SqlType, TEXT } from '../../core/types/sql-type.ts';
import type { Value } from '../../core/types/value.ts';
import { validityOf, vectorOf } from '../../core/vectors/build.ts';
import { surveyForHandover } from '../../core/vectors/survey.ts';
import { TableWriter } from '../../storage/table-writer.ts';
import { expectStored } from './stored-rows.ts';

/** Stores pieces that come surveyed, as a PP's do. Their NULL rows start out holding the values given. */
async function store(type: SqlType, pieces: readonly { held: Value[]; values: Value[] }[]) {
  const budget = MemoryBudget.withLimit(2 ** 32);
  const writer = new TableWriter({ columns: [{ name: 'c', type, notNull: false }], budget });
  for (const { held, values } of pieces) {
    const [{ vector, survey }] = surveyForHandover([{ ...vectorOf(held, type), validity: validityOf(values) }]);
    await writer.append(structuredClone({ rowCount: values.length, columns: [vector], surveys: [survey] }));
  }
  return writer.finish(1);
}

test.each<[SqlType, (n: number) => Value]>([
  [BIGINT, BigInt],
  [decimal(38, 0), (n) => BigInt(n) ** 5n - 9n],
  [DOUBLE, (n) => n / 4],
  [INTERVAL, (n) => ({ months: n % 3, days: 0, micros: BigInt(n) })],
  [TEXT, (n) => 'é'.repeat(n % 4) + n],
])('surveyed pieces of %o add up to the exact facts of the whole', async (type, make) => {
  const piece = fc.record({
    rowCount: fc.constantFrom(1, 63, 300, 2100, 2100, 9001, 33_000),
    distinct: fc.constantFrom(1, 200, 700, 1e9, 1e9),
    step: fc.constantFrom(1, 1, 101),
    nullEvery: fc.constantFrom(0, 0, 0, 1, 7),
  });
  const property = fc.asyncProperty(fc.array(piece, { minLength: 1, maxLength: 4 }), async (shapes) => {
    let first = 0;
    const pieces = shapes.map(({ rowCount, distinct, step, nullEvery }) => {
      const held = Array.from({ length: rowCount }, (_, row) => make(((first + row) % distinct) * step));
      first += rowCount - 1;
      return { held, values: held.map((value, row) => (row % nullEvery === 0 ? null : value)) };
    });
    const version = await store(type, pieces);
    const values = pieces.flatMap((stored) => stored.values);
    expectStored(version, 0, values);
    const present = values.filter((value) => value !== null);
    const distinct = new Set(
      present.map((value) => (typeof value === 'object' && 'micros' in value ? value.micros : value)),
    ).size;
    expect(Math.abs(version.columns[0].distinct - distinct)).toBeLessThanOrEqual(0.05 * distinct);
    const longest = present.reduce((most: number, value) => Math.max(most, Buffer.byteLength(String(value))), 0);
    if (type === TEXT) expect(version.columns[0].longestBytes).toBeGreaterThanOrEqual(longest);
  });
  await fc.assert(property, { seed: 4, numRuns: 8 });
});

test.each<[SqlType, (row: number) => Value]>([
  [BIGINT, (row) => BigInt.asIntN(64, BigInt(row) * 0x9e3779b97f4a7c15n)],
  [TEXT, (row) => `key ${row}`],
])('a surveyed piece of %o that spans two batches is unique until a row repeats', async (type, make) => {
  const values = Array.from({ length: 70_000 }, (_, row) => (row === 65_537 ? null : make(row)));
  const version = await store(type, [{ held: values, values }]);
  expectStored(version, 0, values);
  expect(version.columns[0]).toMatchObject({ unique: true, distinct: 69_999 });
  const repeat = { held: [make(0)], values: [make(0)] };
  expect((await store(type, [{ held: values, values }, repeat])).columns[0].unique).toBe(false);
});

test('a date between the calendar and infinity is refused', async () => {
  const values = [INFINITE_DATE, INFINITE_DATE - 1n, -INFINITE_DATE];
  await expect(store(DATE, [{ held: values, values }])).rejects.toMatchObject({ code: 'DATA' });
});

test('short strings that repeat are left for the writer, which compresses them if they get no dictionary', async () => {
  const pieces = Array.from({ length: 6 }, (_, piece) => {
    const values = Array.from({ length: 33_000 }, (_, row) => `a product called ${piece * 15_000 + (row % 15_000)}`);
    return { held: values, values };
  });
  expect(surveyForHandover([vectorOf(pieces[0].values, TEXT)])[0].survey.compressed).toBeUndefined();
  expect((await store(TEXT, pieces.slice(0, 1))).columns[0].encoding.layout).toBe('dictionary');
  const version = await store(TEXT, pieces);
  expect(version.batches.map(({ chunks }) => chunks[0].compression !== undefined)).toEqual(pieces.map(() => true));
  expectStored(
    version,
    0,
    pieces.flatMap(({ values }) => values),
  );
});
