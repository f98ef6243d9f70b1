import { generateFunction } from '../generated-functions.ts';

/**
 * Copies the values of `rows[start]` and those after it into `columns` from `at` on, for as long as they have the
 * expected keys, in order. It returns the first row that it did not copy.
 */
export type RowCopier = (
  rows: readonly unknown[],
  start: number,
  end: number,
  prototype: unknown,
  columns: readonly (unknown[] | undefined)[],
  at: number,
) => number;

/**
 * A loop that names each key, so that V8 reads it at a known offset: several times faster than by a variable key.
 * A key whose column is not wanted is not read. Gives undefined where the host forbids generated code.
 */
export function rowCopier(keys: readonly string[], isWanted: readonly boolean[]): RowCopier | undefined {
  // JSON text is a JS string literal, so a key cannot become code.
  const literals = keys.map((key) => JSON.stringify(key));
  const places = [...keys.keys()].filter((index) => isWanted[index]);
  const body = `
    const keys = [${literals.join()}];
    ${places.map((index) => `const c${index} = columns[${index}];`).join('')}
    for (let index = start; index < end; index++, at++) {
      const row = rows[index];
      if (typeof row !== 'object' || row === null) return index;
      let place = 0;
      for (const key in row) if (key !== keys[place++]) return index;
      if (place !== ${keys.length} || Object.getPrototypeOf(row) !== prototype) return index;
      ${places.map((index) => `c${index}[at] = row[${literals[index]}];`).join('')}
    }
    return end;`;
  return generateFunction(['rows', 'start', 'end', 'prototype', 'columns', 'at'], body);
}
