import { QuoinError } from '../../core/errors.ts';
import { nearestName } from '../../core/names.ts';
import { inputError, LOAD_LIMITS, type NamedType, type SourceColumn } from '../../formats/source-batch.ts';

/** Whether a name looks like a misspelling of a supplied column that the schema does not already cover. */
export function isSlipFor(name: string, supplied: readonly string[], schema: readonly NamedType[]): boolean {
  const near = nearestName(
    name,
    supplied.filter((other) => !schema.some((column) => column.name === other)),
  );
  return near !== undefined && name.length > 3 && Math.abs(near.length - name.length) <= 1;
}

/** `place` says where the name was met. */
export function checkColumnName(name: string, place: string): void {
  if (name === '') throw inputError(`${place}: a column has an empty name.`);
  if (/[\0\p{Surrogate}]/u.test(name)) {
    throw inputError(
      `${place}: the column name ${JSON.stringify(name)} holds a NUL or half of a character, which no name can.`,
    );
  }
}

export function checkFieldSize({ name, vector }: SourceColumn, placeOf: (row: number) => string): void {
  const limit = LOAD_LIMITS.fieldBytes;
  const strings = vector.layout === 'dictionary' ? vector.dictionary : vector.layout === 'bytes' ? vector : undefined;
  if (!strings || strings.values.length <= limit) return;
  const entry = strings.offsets.findIndex((start, index, offsets) => offsets[index + 1] - start > limit);
  if (entry < 0) return;
  const place = placeOf(vector.layout === 'bytes' ? entry : 0);
  throw new QuoinError('LIMIT', `${place}, column "${name}": a value may take at most ${limit / 2 ** 20} MiB.`);
}
