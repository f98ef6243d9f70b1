import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { MemoryBudget } from '../../core/memory-budget.ts';
import { BIGINT, BOOLEAN, DOUBLE, decimal, INTEGER, type SqlType, TEXT } from '../../core/types/sql-type.ts';
import type { Value } from '../../core/types/value.ts';
import { setNull, vectorOf } from '../../core/vectors/build.ts';
import type { TableVersion } from '../../storage/table-version.ts';
import { TableWriter } from '../../storage/table-writer.ts';
import { expectStored, storedValues } from './stored-rows.ts';

const roomy = () => MemoryBudget.withLimit(2 ** 32);
const series = (length: number, make: (row: number) => Value) => Array.from({ length }, (_, row) => make(row));
const bytesOf = (version: TableVersion) => version.slabs.reduce((sum, slab) => sum + slab.byteLength, 0);

async function write(type: SqlType, batches: Value[][], base?: TableVersion, budget = roomy(), notNull = false) {
  const writer = new TableWriter({ columns: [{ name: 'c', type, notNull }], budget, base });
  try {
    for (const values of batches) await writer.append({ rowCount: values.length, columns: [vectorOf(values, type)] });
    return await writer.finish(1);
  } finally {
    writer.abort();
  }
}

describe('a new table', () => {
  test.each([0, 1, 65_535, 65_536, 65_537])('of %i rows is cut into full batches', async (rowCount) => {
    const values = series(rowCount, BigInt);
    const version = await write(BIGINT, [values.slice(0, 1001), values.slice(1001)]);
    expectStored(version, 0, values);
    expect(version.batches.length).toBe(Math.ceil(rowCount / 65_536));
    expect(version.columns[0]).toMatchObject({ sorted: true, unique: true, distinct: rowCount });
  });

  test.each([
    [256, 300, { layout: 'dictionary', width: 1 }],
    [257, 300, { layout: 'bytes' }],
    [257, 600, { layout: 'dictionary', width: 2 }],
    [65_536, 131_072, { layout: 'dictionary', width: 2 }],
    [65_537, 131_074, { layout: 'bytes' }],
  ])('with %i strings in %i rows is stored as %o', async (distinct, rowCount, encoding) => {
    const values = series(rowCount, (row) => `v${row % distinct}`);
    const version = await write(TEXT, [values]);
    expect(storedValues(version, 0).join()).toBe(values.join());
    expect(version.columns[0].encoding).toMatchObject(encoding);
    expect(version.columns[0].distinct / distinct).toBeCloseTo(1, 1);
  });

  test.each<[string, SqlType, (row: number) => Value]>([
    ['dense integers', BIGINT, (row) => BigInt((row * 7919) % 70_001) + 2n ** 40n],
    ['scattered integers', BIGINT, (row) => BigInt.asIntN(64, BigInt(row) * 0x9e3779b97f4a7c15n)],
    ['floats', DOUBLE, (row) => row / 3],
    ['strings', TEXT, (row) => `key ${row}`],
  ])('of %s is unique until its last row repeats its first', async (_, type, make) => {
    const values = series(70_000, make);
    expect((await write(type, [values])).columns[0]).toMatchObject({ unique: true, distinct: 70_000 });
    expect((await write(type, [values, [values[0]]])).columns[0]).toMatchObject({ unique: false, distinct: 70_000 });
  });

  test('does not take 0 and -0 for different values', async () => {
    expect((await write(DOUBLE, [[0, -0]])).columns[0].unique).toBe(false);
  });

  test('ignores what NULL rows hold', async () => {
    const validity = new Uint8Array([0xff]);
    setNull(validity, 1);
    const columns = [INTEGER, TEXT].map((type) => ({ name: type.kind, type, notNull: false }));
    const writer = new TableWriter({ columns, budget: roomy() });
    const vectors = [vectorOf([1n, 2n ** 60n, 3n], BIGINT), vectorOf(['a', 'stray', 'b'], TEXT)];
    await writer.append({ rowCount: 3, columns: vectors.map((vector) => ({ ...vector, validity })) });
    const version = await writer.finish(1);
    expectStored(version, 0, [1n, null, 3n]);
    expectStored(version, 1, ['a', null, 'b']);
    expect(version.columns[1].distinct).toBe(2);
  });

  test('samples evenly', async () => {
    const version = await write(BIGINT, [series(100_000, BigInt)]);
    const sample = storedValues(version, 0, version.sample).map(Number);
    expect(sample.length).toBe(2048);
    expect(sample.filter((value) => value < 25_000).length).toBe(512);
    expect(sample.filter((value) => value % 2 === 0).length / 2048).toBeCloseTo(0.5, 1);
  });

  test('can gain a column and change a type midway', async () => {
    const writer = new TableWriter({ columns: [{ name: 'a', type: BIGINT, notNull: false }], budget: roomy() });
    await writer.append({ rowCount: 66_000, columns: [vectorOf(new Array(66_000).fill(null), BIGINT)] });
    await writer.addColumn({ name: 'b', type: DOUBLE, notNull: false });
    await writer.changeType(0, TEXT, (slice) => vectorOf(new Array(slice.values.length).fill('x'), TEXT));
    await writer.append({ rowCount: 1, columns: [vectorOf(['y'], TEXT), vectorOf([1.5], DOUBLE)] });
    const version = await writer.finish(1);
    expectStored(version, 0, [...new Array(66_000).fill('x'), 'y']);
    expectStored(version, 1, [...new Array(66_000).fill(null), 1.5]);
  });
});

describe('appends', () => {
  const bits = fc.constantFrom(3, 7, 8, 15, 16, 31, 32, 63, 64, 120);
  const kinds: [SqlType, fc.Arbitrary<(row: number) => Value>][] = [
    [
      decimal(38, 2),
      fc.tuple(bits, fc.bigInt(-2n, 2n)).map(
        ([n, step]) =>
          (row) =>
            step * (2n ** BigInt(n) + BigInt(row)),
      ),
    ],
    [
      TEXT,
      fc.tuple(fc.string(), fc.constantFrom(1, 3, 200, 5000)).map(
        ([stem, n]) =>
          (row) =>
            stem.repeat(row % n ? 1 : 0) + (row % n || ''),
      ),
    ],
    [DOUBLE, fc.double().map((value) => (row) => value * row)],
    [BOOLEAN, fc.nat(3).map((n) => (row) => row % 3 === n)],
  ];

  test.each(kinds)('to %o leave every version right, even when two start from one', async (type, maker) => {
    const step = fc.record({
      make: maker,
      rowCount: fc.constantFrom(0, 1, 7, 90, 300, 1500),
      nullEvery: fc.constantFrom(0, 0, 0, 1, 5),
      stepsBack: fc.constantFrom(1, 1, 1, 2),
    });
    const property = fc.asyncProperty(fc.array(step, { minLength: 3, maxLength: 8 }), async (steps) => {
      const history: { version: TableVersion; values: Value[] }[] = [];
      for (const { make, rowCount, nullEvery, stepsBack } of steps) {
        const added = series(rowCount, (row) => (row % nullEvery === 0 ? null : make(row)));
        const base = history.at(-stepsBack);
        history.push({
          version: await write(type, [added], base?.version),
          values: [...(base?.values ?? []), ...added],
        });
      }
      for (const { version, values } of history) expectStored(version, 0, values);
    });
    await fc.assert(property, { seed: 6, numRuns: 25 });
  });

  test('merge small batches and drop their slabs', async () => {
    let version = await write(BIGINT, []);
    for (let turn = 0; turn < 1000; turn++) {
      version = await write(BIGINT, [series(100, (row) => BigInt(turn * 100 + row))], version);
    }
    expectStored(version, 0, series(100_000, BigInt));
    expect(version.batches.length).toBeLessThan(10);
    expect(bytesOf(version)).toBeLessThan(420_000);
  });

  test('bring back a dictionary once it pays', async () => {
    const names = series(300, (row) => `name ${row}`);
    const before = await write(TEXT, [names]);
    const after = await write(TEXT, [names, names], before);
    expect([before, after].map(({ columns }) => columns[0].encoding.layout)).toEqual(['bytes', 'dictionary']);
    expectStored(after, 0, [...names, ...names, ...names]);
  });
});

describe('the budget', () => {
  test('holds exactly the slabs of a finished table', async () => {
    const budget = roomy();
    const version = await write(BIGINT, [new Array(140_000).fill(1n), [2n ** 40n]], undefined, budget);
    expect(budget.used('tables')).toBe(bytesOf(version));
    expect(bytesOf(version)).toBeLessThan(140_000 * 8 * 1.2);
  });

  test.each<[string, Value, number]>([
    ['DATA', null, 2 ** 30],
    ['DATA', 2n ** 31n, 2 ** 30],
    ['OUT_OF_MEMORY', 2n ** 30n, 200_000],
  ])('gets everything back after %s', async (code, last, limit) => {
    const budget = MemoryBudget.withLimit(limit);
    const failing = write(INTEGER, [new Array(70_000).fill(1n), [last]], undefined, budget, true);
    await expect(failing).rejects.toMatchObject({ code });
    expect(budget.used('tables')).toBe(0);
  });
});
