import { QuoinError, required } from '../../../core/errors.ts';
import { TEXT, typeName } from '../../../core/types/sql-type.ts';
import type { PlanContext } from '../../context.ts';
import { type Expr, isNull, literal, not } from '../../logical/expr.ts';
import { keepItems } from '../../typing/arrays.ts';
import { settle } from '../../typing/untyped.ts';
import { callFunction, callInternal } from '../call.ts';
import { expandArrayFunction } from './array-functions.ts';

/** A call of a function of any number of values, which come as one array: `concat(VARIADIC names)`. */
export function callWithArray(name: string, args: readonly Expr[], context: PlanContext): Expr {
  const array = args[args.length - 1];
  if (array.type.kind !== 'array')
    throw new QuoinError('TYPE', `VARIADIC needs an array, not ${typeName(array.type)}.`);
  const joined = (separator: Expr): Expr =>
    required(expandArrayFunction('array_to_string', [array, separator], context), name);
  const count = (test: (item: Expr) => Expr): Expr =>
    callFunction(context, 'cardinality', [keepItems(settle(array), test)]);
  switch (`${name} ${args.length}`) {
    case 'concat 1':
      return joined(literal('', TEXT));
    case 'concat_ws 2':
      return joined(args[0]);
    case 'format 2':
      return callInternal(context, 'format_items', args);
    case 'num_nulls 1':
      return count(isNull);
    case 'num_nonnulls 1':
      return count((item) => not(isNull(item)));
    default:
      throw new QuoinError(
        'no_matching_overload',
        `There is no function ${name} that takes a VARIADIC array in that place.`,
      );
  }
}
