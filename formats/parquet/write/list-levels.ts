import type { Lists } from '../../../core/vectors/lists.ts';
import { isValid } from '../../../core/vectors/read.ts';

/** The definition levels of an optional list of optional items. */
const DEFINED = { nothing: 0, list: 1, place: 2, item: 3 } as const;

/** Parquet's levels: a pair for each item, and for each list that is empty or NULL. */
export interface Levels {
  readonly repetition: Int32Array;
  readonly definition: Int32Array;
}

export function levelsOf({ offsets, items, validity }: Lists): Levels {
  const rowCount = offsets.length - 1;
  const most = rowCount + offsets[rowCount];
  const [repetition, definition] = [new Int32Array(most), new Int32Array(most)];
  let count = 0;
  for (let row = 0; row < rowCount; row++) {
    const [first, end] = [offsets[row], offsets[row + 1]];
    if (first === end) definition[count++] = isValid(validity, row) ? DEFINED.list : DEFINED.nothing;
    for (let item = first; item < end; item++) {
      repetition[count] = item > first ? 1 : 0;
      definition[count++] = isValid(items.validity, item) ? DEFINED.item : DEFINED.place;
    }
  }
  return { repetition: repetition.subarray(0, count), definition: definition.subarray(0, count) };
}
