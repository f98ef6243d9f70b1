// Makes arrays of the lists that a source has.

import { arrayOf } from '../core/types/sql-type.ts';
import { arraysOfLists, type Lists } from '../core/vectors/lists.ts';
import type { TypedVector } from './source-batch.ts';

export interface TypedLists extends Omit<Lists, 'items'> {
  readonly items: TypedVector;
}

export function typedArrays({ offsets, validity, items: { type, vector, needsType } }: TypedLists): TypedVector {
  const arrays = arraysOfLists({ offsets, validity, items: vector }, offsets.length - 1, type);
  return { type: arrayOf(type), vector: arrays, needsType };
}

/** The row that an item is in. */
export const rowOfItem = (offsets: Int32Array, item: number): number => offsets.findIndex((end) => end > item) - 1;
