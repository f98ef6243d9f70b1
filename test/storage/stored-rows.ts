import { expect } from 'vitest';
import { expandText } from '../../core/phrases/expand.ts';
import { rangeOfType, type Value, valueKey } from '../../core/types/value.ts';
import { widthOf } from '../../core/vectors/build.ts';
import { valueAt, wordsOf } from '../../core/vectors/read.ts';
import type { Vector } from '../../core/vectors/vector.ts';
import { readDictionary } from '../../storage/dictionary.ts';
import { spanBytes, spansOf } from '../../storage/slabs.ts';
import type { StoredBatch, TableVersion } from '../../storage/table-version.ts';

/** Reads a chunk as a kernel does: by the column's one encoding. */
function storedVector({ slabs, columns }: TableVersion, batch: StoredBatch, index: number): Vector {
  const { encoding } = columns[index];
  const chunk = batch.chunks[index];
  const [bytes, { compression }] = [spanBytes(slabs, chunk.values), chunk];
  return {
    ...encoding,
    values: compression ? expandText({ ...compression, bytes }, [0, compression.textBytes]) : bytes,
    validity: chunk.validity && spanBytes(slabs, chunk.validity),
    offsets: chunk.offsets && wordsOf(spanBytes(slabs, chunk.offsets)),
    dictionary: encoding.layout === 'dictionary' && readDictionary(slabs, encoding.dictionary),
  } as Vector;
}

export function storedValues(version: TableVersion, index: number, batches = version.batches): Value[] {
  return batches.flatMap((batch) => {
    const vector = storedVector(version, batch, index);
    return Array.from({ length: batch.rowCount }, (_, row) => valueAt(vector, version.columns[index].type, row));
  });
}

function boundsOf(values: Value[]) {
  const integers = values.filter((value) => typeof value === 'bigint');
  if (integers.length === 0) return undefined;
  return { min: integers.reduce((a, b) => (a < b ? a : b)), max: integers.reduce((a, b) => (a > b ? a : b)) };
}

/** Checks a column's values, and every fact that a kernel may rely on. */
export function expectStored(version: TableVersion, index: number, expected: Value[]) {
  const column = version.columns[index];
  const keys = expected.map(valueKey);
  expect(version.rowCount).toBe(expected.length);
  expect(storedValues(version, index).findIndex((value, row) => valueKey(value) !== keys[row])).toBe(-1);

  const present = expected.filter((value) => value !== null);
  expect(column.nullCount).toBe(expected.length - present.length);
  expect(column.range).toEqual(boundsOf(present));
  if (column.encoding.layout === 'integer') expect(column.encoding.width).toBe(widthOf(column.range));
  if (column.unique) expect(new Set(present.map((v) => (v === 0 ? '0' : valueKey(v)))).size).toBe(present.length);
  const ascends = expected.every((value, row) => value !== null && (row === 0 || value >= (expected[row - 1] ?? 0)));
  expect(column.sorted).toBe(ascends && rangeOfType(column.type) !== undefined);

  for (const batch of version.batches) {
    const chunk = batch.chunks[index];
    const values = storedValues(version, index, [batch]);
    expect(chunk.validity !== undefined).toBe(values.includes(null));
    if (rangeOfType(column.type)) expect(chunk.range).toEqual(boundsOf(values));
    for (const span of spansOf(chunk)) expect(span.offset % 16).toBe(0);
    const vector = storedVector(version, batch, index);
    const width = vector.values.length / batch.rowCount;
    const holdsSomething = (row: number) =>
      vector.layout === 'bytes'
        ? vector.offsets[row] !== vector.offsets[row + 1]
        : vector.values.subarray(row * width, (row + 1) * width).some((byte) => byte !== 0);
    expect(values.some((value, row) => value === null && holdsSomething(row))).toBe(false);
  }
  const known = new Set(keys);
  expect(storedValues(version, index, version.sample).every((value) => known.has(valueKey(value)))).toBe(true);
}
