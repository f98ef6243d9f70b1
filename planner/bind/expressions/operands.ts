import { TEXT } from '../../../core/types/sql-type.ts';
import { type Expr, literal, not } from '../../logical/expr.ts';
import { callFunction, callInternal } from '../call.ts';
import type { Scope } from '../scope.ts';
import { compareValues, isComparator } from './comparison.ts';

// What an operator needs whether its right side is an expression or a subquery.

/** The function behind each matching operator. With `!` in front, the operator is its negation. */
const MATCHERS: ReadonlyMap<string, string> = new Map([
  ['~~', 'like'],
  ['~~*', 'ilike'],
  ['~', '~'],
  ['~*', '~*'],
]);

/** Applies any operator between two operands. LIKE may have a third, its escape. */
export function applyOperator(symbol: string, operands: readonly Expr[], scope: Scope): Expr {
  if (isComparator(symbol)) return compareValues(symbol, operands[0], operands[1]);
  const { context } = scope.binder;
  const negatedMatcher = symbol[0] === '!' ? MATCHERS.get(symbol.slice(1)) : undefined;
  const ofBytes = /^~([<>]=?)~$/.exec(symbol)?.[1];
  if (ofBytes && operands.every(({ type }) => type.kind === 'text')) {
    const [left, right] = operands.map((text) => callFunction(context, 'convert_to', [text, literal('UTF8', TEXT)]));
    return applyOperator(ofBytes, [left, right], scope);
  }
  if (symbol.endsWith('~~') && operands[0].type.kind === 'bytea') {
    const texts = operands.map((bytes) => callInternal(context, 'bytes_as_characters', [bytes]));
    return applyOperator(symbol, texts, scope);
  }
  if (negatedMatcher) return not(callFunction(context, negatedMatcher, operands));
  return callFunction(context, MATCHERS.get(symbol) ?? symbol, operands);
}
