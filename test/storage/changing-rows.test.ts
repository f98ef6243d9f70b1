import { describe, expect, test } from 'vitest';
import { MemoryBudget } from '../../core/memory-budget.ts';
import { BIGINT, TEXT } from '../../core/types/sql-type.ts';
import { vectorOf } from '../../core/vectors/build.ts';
import { valueAt } from '../../core/vectors/read.ts';
import { mergesFor } from '../../storage/batch-merges.ts';
import { extendIndex } from '../../storage/keys/extend-index.ts';
import { buffersOfIndex, emptyIndex, rowsWithKeys } from '../../storage/keys/key-index.ts';
import { takeColumns } from '../../storage/read-rows.ts';
import { Removal } from '../../storage/removal.ts';
import { idsOfLastRows } from '../../storage/row-ids.ts';
import { TableWriter } from '../../storage/table-writer.ts';
import { Random } from '../fuzz/random.ts';

const COLUMNS = [
  { name: 'id', type: BIGINT, notNull: true },
  { name: 'name', type: TEXT, notNull: false },
  { name: 'kind', type: TEXT, notNull: false },
];

/** A table with an index on each of its first two columns, beside a plain list of its rows. */
class Mirrored {
  rows = [];
  repeats = [];
  version;
  indexes = [0, 1].map((column) =>
    emptyIndex({ columns: [column], types: [COLUMNS[column].type], nullsAreEqual: false }),
  );
  private readonly budget = MemoryBudget.withLimit(2 ** 40);

  async change(ordinals: number[], ids: number[]) {
    const removal = ordinals.length > 0 ? Removal.ofOrdinals(this.version, ordinals) : undefined;
    expect(removal?.ordinals() ?? []).toEqual(ordinals);
    const added = ids.map((id) => [BigInt(id), id % 97 === 0 ? null : `name ${id}`, `kind ${id % 3}`]);
    const gone = new Set(ordinals);
    this.rows = this.rows.filter((_, ordinal) => !gone.has(ordinal)).concat(added);
    const writer = new TableWriter({ columns: COLUMNS, budget: this.budget, base: this.version, removal });
    const columns = COLUMNS.map(({ type }, column) =>
      vectorOf(
        added.map((row) => row[column]),
        type,
      ),
    );
    if (added.length > 0) await writer.append({ rowCount: added.length, columns });
    await this.finish(writer, added.length);
  }

  async tidy() {
    const writer = new TableWriter({ columns: COLUMNS, budget: this.budget, base: this.version });
    for (const { first, count } of mergesFor(this.version, 99).reverse()) await writer.merge(first, count);
    await this.finish(writer, 0);
  }

  read(rowIds: Float64Array) {
    const vectors = takeColumns(this.version, rowIds, [0, 1, 2]);
    return Array.from(rowIds, (_, row) => vectors.map((vector, column) => valueAt(vector, COLUMNS[column].type, row)));
  }

  find(column: number, value) {
    return this.read(Float64Array.from(rowsWithKeys(this.indexes[column], this.version, [[value]])));
  }

  private async finish(writer: TableWriter, newRowCount: number) {
    const version = await writer.finish(1);
    this.version = version;
    const onRepeat = (_earlier, _later, key) => this.repeats.push(key()[0]);
    for (const [column, index] of this.indexes.entries()) {
      this.indexes[column] = await extendIndex(index, {
        version,
        newRowCount,
        budget: this.budget,
        checkpoint() {},
        onRepeat,
      });
    }
  }
}

const range = (first: number, count: number) => Array.from({ length: count }, (_, index) => first + index);

test('rows, facts and indexes follow any mix of deletes, appends and merges', async () => {
  const random = new Random('changing rows');
  const table = new Mirrored();
  let nextId = 150_000;
  await table.change([], range(0, nextId));
  for (let step = 0; step < 40; step++) {
    const { rows } = table;
    const [first, count] = [random.between(0, rows.length - 1), random.pick([0, 1, 1, 50, 3000, 20_000])];
    const stride = random.pick([1, 7]);
    const ordinals = range(0, count)
      .map((index) => first + stride * index)
      .filter((ordinal) => ordinal < rows.length);
    const updated = random.pick([[], ordinals.map((ordinal) => Number(rows[ordinal][0])).reverse()]);
    const inserted = range(nextId, random.pick([0, 1, 200, 9000]));
    nextId += inserted.length;
    await table.change(ordinals, [...updated, ...inserted]);
    if (step % 5 === 4) await table.tidy();

    expect(table.version.rowCount).toBe(table.rows.length);
    const [rowIds, picked] = [
      idsOfLastRows(table.version, table.rows.length),
      range(0, 100).map(() => random.between(0, table.rows.length - 1)),
    ];
    expect(table.read(Float64Array.from(picked, (ordinal) => rowIds[ordinal]))).toEqual(
      picked.map((ordinal) => table.rows[ordinal]),
    );
    for (const row of picked.slice(0, 10).map((ordinal) => table.rows[ordinal])) {
      expect(table.find(0, row[0])).toEqual([row]);
      expect(table.find(1, row[1])).toEqual(row[1] === null ? [] : [row]);
    }
    if (ordinals.length > 0) expect(table.find(0, rows[ordinals[0]][0])).toHaveLength(Math.min(1, updated.length));
    expect(table.version.columns[2].unique).toBe(false);
  }
  expect(table.repeats).toEqual([]);
  expect(table.version.deadRows).toBeLessThan(table.rows.length / 15);
  for (const { runs } of table.indexes) expect(runs.length).toBeLessThan(15);
});

describe('a repeated key is found', () => {
  test.each([
    ['among ordered batches', range(0, 70_000), [69_999]],
    ['among hashed ones', range(0, 70_000).reverse(), [12]],
    ['in a batch that is written again with it', [5, 3], [1, 3]],
    ['within the new rows', [1], [...range(2, 70_000), 2]],
    ['when rising rows follow hashed ones', [9, 8, 7, 6, 5, 4, 3], [5, 20]],
  ])('%s', async (_, before, added) => {
    const table = new Mirrored();
    await table.change([], before);
    expect(table.repeats).toEqual([]);
    await table.change([], added);
    const repeated = added.find(
      (id, index) => before.includes(id) || (index === added.length - 1 && added.indexOf(id) < index),
    );
    expect(new Set(table.repeats)).toEqual(new Set([BigInt(repeated), `name ${repeated}`]));
  });
});

test('a key that rises needs no memory', async () => {
  const table = new Mirrored();
  for (const first of range(0, 20)) await table.change([], range(5000 * first, 5000));
  expect(buffersOfIndex(table.indexes[0])).toEqual([]);
});

test('a column is not taken for unique because its repeats are as many as the values that have gone', async () => {
  const table = new Mirrored();
  await table.change([], [1, 2, 3]);
  expect(table.version.columns[2].unique).toBe(true);
  await table.change([1], [4]);
  expect(table.rows.map((row) => row[2])).toEqual(['kind 1', 'kind 0', 'kind 1']);
  expect(table.version.columns[2].unique).toBe(false);
});
