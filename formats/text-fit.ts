import { QuoinError, restate } from '../core/errors.ts';
import { lowerBoundOf, packArray, unpackArray } from '../core/types/array.ts';
import type { ArrayType, SqlType } from '../core/types/sql-type.ts';
import { TEXT } from '../core/types/sql-type.ts';
import { modifiersOf, withinLength, withoutPadding } from '../core/types/text-type.ts';
import type { Value } from '../core/types/value.ts';
import { vectorOf } from '../core/vectors/build.ts';
import { valueAt } from '../core/vectors/read.ts';
import { rowCountOf } from '../core/vectors/slice.ts';
import type { Vector } from '../core/vectors/vector.ts';

const SPACE = 0x20;

/** Holds texts to the length of a VARCHAR(n) or CHAR(n) column, and takes the trailing spaces off those of a CHAR(n). */
export function fitTexts(vector: Vector, type: SqlType, placeOf: (row: number) => string): Vector {
  if (type.kind === 'array') return fitItems(vector, type, placeOf);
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

  return mapRows(vector, type, placeOf, (text: string) =>
    withinLength(form === 'char' ? withoutPadding(text) : text, type),
  );
}

/** Within an array, a CHAR(n) has its trailing spaces. */
function fitItems(arrays: Vector, type: ArrayType, placeOf: (row: number) => string): Vector {
  const { form, length } = modifiersOf(type.item);
  if (length === undefined) return arrays;
  const fit = (text: string): string => (form === 'char' ? text + ' '.repeat(length - [...text].length) : text);
  return mapRows(arrays, type, placeOf, (array: Uint8Array) => {
    const texts = unpackArray(array, TEXT).map((text) =>
      text === null ? null : fit(withinLength(String(text), type.item)),
    );
    return packArray(texts, TEXT, lowerBoundOf(array));
  });
}

function mapRows<T extends Value>(
  vector: Vector,
  type: SqlType,
  placeOf: (row: number) => string,
  fit: (value: T) => T,
): Vector {
  const fitted = Array.from({ length: rowCountOf(vector) }, (_, row) => {
    const value = valueAt(vector, type, row) as T | null;
    try {
      return value === null ? null : fit(value);
    } catch (error) {
      throw error instanceof QuoinError ? restate(error, `${placeOf(row)}: ${error.message}`) : error;
    }
  });
  return vectorOf(fitted, type);
}
