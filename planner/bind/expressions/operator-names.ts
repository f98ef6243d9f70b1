import type { Expr } from '../../logical/expr.ts';
import { resolveType } from '../../parse/type-name.ts';
import { callFunction, resolveOverload } from '../call.ts';
import type { Scope } from '../scope.ts';
import { applyOperator } from './operands.ts';

// PostgreSQL's names for the functions behind its operators, such as `booleq`, `int48pl` and `date_mi_interval`.

const SYMBOLS: Readonly<Record<string, string>> = {
  ...{ eq: '=', ne: '<>', lt: '<', le: '<=', gt: '>', ge: '>=', cat: '||', like: '~~', nlike: '!~~' },
  ...{ pl: '+', add: '+', mi: '-', sub: '-', mul: '*', div: '/', mod: '%', and: '&', or: '|', xor: '#' },
};
const PREFIXES: Readonly<Record<string, string>> = { um: '-', uminus: '-', abs: '@', not: '~' };

const TIMES = 'date|time|timestamp|timestamptz|interval';
const NAME = new RegExp(
  `^(?:(int|float)([248])([248])?|(bool|text|bytea)|(${TIMES}|numeric|uuid|text)_)([a-z]+)(?:_(${TIMES}))?$`,
);

/** Undefined if the name is not one of these. */
export function bindOperatorFunction(name: string, args: readonly Expr[], scope: Scope): Expr | undefined {
  const [, family, firstWidth, secondWidth, joined, parted, word, other] = NAME.exec(name) ?? [];
  const isPrefix = Object.hasOwn(PREFIXES, word);
  if ((!isPrefix && !Object.hasOwn(SYMBOLS, word)) || /^float.?2/.test(name)) return;
  const first = joined ?? parted ?? family + firstWidth;
  const isScaling = first === 'interval' && (word === 'mul' || word === 'div');
  const second = isScaling ? 'float8' : secondWidth ? family + secondWidth : (other ?? first);
  const types = (isPrefix ? [first] : [first, second]).map((type) => resolveType({ name: type, modifiers: [] }));
  const signature = { parameters: types.map(({ kind }) => kind), returns: () => types[0] };
  const operands = resolveOverload(name, [signature], args).args;
  return isPrefix
    ? callFunction(scope.binder.context, PREFIXES[word], operands)
    : applyOperator(SYMBOLS[word], operands, scope);
}
