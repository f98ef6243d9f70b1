import { QuoinError } from '../core/errors.ts';
import { formatDecimal } from '../core/types/decimal.ts';
import { formatValue } from '../core/types/format-value.ts';
import { infinitySignOf } from '../core/types/infinity.ts';
import { type SqlType, scaleOf, typeName } from '../core/types/sql-type.ts';
import { atResolution, MICROSECOND_DIGITS, resolutionOf } from '../core/types/time-resolution.ts';
import { finiteRangeOf, type Interval, type Range, rangeContains, valueKey } from '../core/types/value.ts';
import { type IntegerVector, integerWords, wordsPerValue } from '../core/vectors/integers.ts';
import { integerAt, type VectorOf, valueAt, viewOf } from '../core/vectors/read.ts';
import { rowCountOf } from '../core/vectors/slice.ts';

// Checks that a file's values are ones that the column's type allows. In these vectors a NULL row holds zeros.

interface Column {
  readonly name: string;
  readonly type: SqlType;
}

/** `range` is that of the vector. Only one that reaches an infinity, or has a value at fault, is read row by row. */
export function checkRange(vector: IntegerVector, range: Range, { name, type }: Column): void {
  const allowed = finiteRangeOf(type);
  if (!allowed || rangeContains(allowed, range)) return;
  const view = viewOf(vector.values);
  for (let row = 0, count = rowCountOf(vector); row < count; row++) {
    const value = integerAt(view, vector.width, row);
    if ((value >= allowed.min && value <= allowed.max) || infinitySignOf(value, type) !== 0) continue;
    const message = `Column "${name}" has the value ${formatDecimal(value, scaleOf(type))}, out of range for ${typeName(type)}.`;
    throw new QuoinError('numeric_value_out_of_range', message);
  }
}

/** SQL rounds a value for a column such as `timestamp(3)`, but a load never rounds. */
export function checkResolution(vector: IntegerVector | VectorOf<'interval'>, { name, type }: Column): void {
  const resolution = resolutionOf(type);
  if (!resolution) return;
  const isPlainlyWhole =
    vector.layout === 'integer' ? multipleTest(vector, 10 ** (MICROSECOND_DIGITS - resolution.digits)) : undefined;
  for (let row = 0, count = rowCountOf(vector); row < count; row++) {
    if (isPlainlyWhole?.(row)) continue;
    const value = valueAt(vector, type, row) as bigint | Interval | null;
    if (value === null || valueKey(atResolution(value, type, resolution)) === valueKey(value)) continue;
    const message = `Column "${name}" has the value ${formatValue(value, type)}, which is finer than its type allows.`;
    throw new QuoinError('DATA', message);
  }
}

/** Whether a row is a multiple of the unit, without making a bigint of it. */
function multipleTest(vector: IntegerVector, unit: number): (row: number) => boolean {
  const words = integerWords(vector);
  const stride = wordsPerValue(vector.width);
  if (stride === 1) return (row) => words[row] % unit === 0;
  return (row) => ((words[stride * row + 1] % unit) * 2 ** 32 + (words[stride * row] >>> 0)) % unit === 0;
}

export function notNullViolation(column: string): QuoinError {
  return new QuoinError('not_null_violation', `Column "${column}" is NOT NULL, but a new row has no value for it.`);
}
