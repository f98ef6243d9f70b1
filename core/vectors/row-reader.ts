import type { SqlType } from '../types/sql-type.ts';
import type { Value } from '../types/value.ts';
import { integerWords, trimIntegers } from './integers.ts';
import { bufferOf, codesOf, floatsOf, integerAt, isValid, valueAt, viewOf } from './read.ts';
import type { Vector } from './vector.ts';

export type RowReader<T> = (row: number) => T;

/**
 * Gives what `convert` makes of each row of a vector. That is quicker than `valueAt`, and a dictionary's entry or a
 * small integer, such as a date, is converted only once.
 */
export function rowReader<T>(vector: Vector, type: SqlType, convert: (value: Value) => T): RowReader<T> {
  const { validity } = vector;
  const read = valueReader(vector, type);
  const forNull = convert(null);
  const keys = keysOf(vector);
  if (!keys) return (row) => (isValid(validity, row) ? convert(read(row)) : forNull);
  const known = new Map<number, T>();
  return (row) => {
    if (!isValid(validity, row)) return forNull;
    let converted = known.get(keys[row]);
    if (converted === undefined) {
      converted = convert(read(row));
      known.set(keys[row], converted);
    }
    return converted;
  };
}

/** Numbers that stand for the rows' values, if those are likely to repeat. */
function keysOf(vector: Vector): ArrayLike<number> | undefined {
  if (vector.layout === 'dictionary') return codesOf(vector);
  if (vector.layout !== 'integer' || vector.width === 16) return undefined;
  const narrow = trimIntegers(vector);
  return narrow.width <= 2 ? integerWords(narrow) : undefined;
}

function valueReader(vector: Vector, type: SqlType): RowReader<Value> {
  if (vector.layout === 'float') {
    const floats = floatsOf(vector);
    return (row) => floats[row];
  }
  if (vector.layout === 'integer' && type.kind !== 'boolean' && type.kind !== 'null') {
    const view = viewOf(vector.values);
    return (row) => integerAt(view, vector.width, row);
  }
  if (vector.layout === 'bytes' && type.kind === 'text') {
    const text = bufferOf(vector.values);
    return (row) => text.toString('utf8', vector.offsets[row], vector.offsets[row + 1]);
  }
  return (row) => valueAt(vector, type, row);
}
