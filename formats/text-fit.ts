import { QuoinError, restate } from '../core/errors.ts';
import type { SqlType } from '../core/types/sql-type.ts';
import { modifiersOf, withinLength, withoutPadding } from '../core/types/text-type.ts';
import { vectorOf } from '../core/vectors/build.ts';
import { valueAt } from '../core/vectors/read.ts';
import { rowCountOf } from '../core/vectors/slice.ts';
import type { Vector } from '../core/vectors/vector.ts';

const SPACE = 0x20;

/** Holds texts to the length of a VARCHAR(n) or CHAR(n) column, and takes the trailing spaces off those of a CHAR(n). */
export function fitTexts(vector: Vector, type: SqlType, placeOf: (row: number) => string): Vector {
  const { form, length } = modifiersOf(type);
  const strings = vector.layout === 'dictionary' ? vector.dictionary : vector.layout === 'bytes' ? vector : undefined;
  if (length === undefined || !strings) return vector;
  const { offsets, values } = strings;
  const needsCare = (entry: number): boolean => {
    const [start, end] = [offsets[entry], offsets[entry + 1]];
    if (form === 'char' && end > start && values[end - 1] === SPACE) return true;
    let characters = end - start;
    for (let at = start; at < end && characters > length; at++) if ((values[at] & 0xc0) === 0x80) characters--;
    return characters > length;
  };
  let entry = 0;
  while (entry < offsets.length - 1 && !needsCare(entry)) entry++;
  if (entry >= offsets.length - 1) return vector;

  const fitted = Array.from({ length: rowCountOf(vector) }, (_, row) => {
    const text = valueAt(vector, type, row) as string | null;
    try {
      return text === null ? null : withinLength(form === 'char' ? withoutPadding(text) : text, type);
    } catch (error) {
      throw error instanceof QuoinError ? restate(error, `${placeOf(row)}: ${error.message}`) : error;
    }
  });
  return vectorOf(fitted, type);
}
