import { required } from '../../planner/errors.ts';
import type { ScalarFunction } from './definition.ts';
import { LIKE } from './like.ts';
import { ARITHMETIC } from './numbers/arithmetic.ts';
import { ROUNDING } from './numbers/rounding.ts';
import { SLICES } from './text/slices.ts';
import { TIME_ARITHMETIC } from './time/arithmetic.ts';
import { EXTRACT } from './time/extract.ts';

/** Every overload of every scalar function and operator. */
export const SCALAR_FUNCTIONS: readonly ScalarFunction[] = [
  ...ARITHMETIC,
  ...ROUNDING,
  ...SLICES,
  ...LIKE,
  ...TIME_ARITHMETIC,
  ...EXTRACT,
];

const BY_ID: ReadonlyMap<string, ScalarFunction> = new Map(
  SCALAR_FUNCTIONS.map((overload) => [overload.traits.id, overload]),
);

export function scalarFunctionById(id: string): ScalarFunction {
  return required(BY_ID.get(id), `the function ${id}`);
}
