// The truth of a path's conditions. Undefined stands for unknown.

import type { Comparison, LikeRegex, Predicate } from '../../../core/jsonpath/tree.ts';
import { stringOf } from '../../../core/types/json-text.ts';
import { kindOf } from '../json/document.ts';
import { Matcher } from '../regex/matcher.ts';
import { type Regex, regexOf } from '../regex/regex.ts';
import { compareDatetimes, Datetime } from './datetime.ts';
import { type Item, isString } from './items.ts';
import { compareJsonNumbers } from './numbers.ts';

export type Truth = boolean | undefined;

/** A condition on items, and not on other conditions. */
export type SimplePredicate = Extract<Predicate, { kind: 'exists' | 'like_regex' | 'compare' }>;

export function truthOf(predicate: Predicate, test: (simple: SimplePredicate) => Truth): Truth {
  switch (predicate.kind) {
    case 'logic': {
      const decisive = predicate.operator === '||';
      const left = truthOf(predicate.left, test);
      if (left === decisive) return left;
      const right = truthOf(predicate.right, test);
      return right === !decisive ? left : right;
    }
    case 'not': {
      const truth = truthOf(predicate.operand, test);
      return truth === undefined ? undefined : !truth;
    }
    case 'is unknown':
      return truthOf(predicate.operand, test) === undefined;
    default:
      return test(predicate);
  }
}

const ORDERS: Readonly<Record<Comparison, (order: number) => boolean>> = {
  '==': (order) => order === 0,
  '!=': (order) => order !== 0,
  '<': (order) => order < 0,
  '<=': (order) => order <= 0,
  '>': (order) => order > 0,
  '>=': (order) => order >= 0,
};

export function compareItems(operator: Comparison | 'starts with', a: Item, b: Item, usesZones: boolean): Truth {
  if (operator === 'starts with') return isString(a) && isString(b) ? stringOf(a).startsWith(stringOf(b)) : undefined;
  if ((a === 'null') !== (b === 'null')) return operator === '!=';
  if (isString(a) && isString(b) && (operator === '==' || operator === '!=')) return (a === b) === (operator === '==');
  const order = orderOf(a, b, usesZones);
  return order === undefined ? undefined : ORDERS[operator](order);
}

function orderOf(a: Item, b: Item, usesZones: boolean): number | undefined {
  if (a instanceof Datetime && b instanceof Datetime) return compareDatetimes(a, b, usesZones);
  if (typeof a !== 'string' || typeof b !== 'string' || kindOf(a) !== kindOf(b)) return undefined;
  if (kindOf(a) === 'number') return compareJsonNumbers(a, b);
  // UTF-8 orders by code point, which JS does not. `false` comes before `true` by its letters too.
  const [x, y] = [a, b].map((json) => Buffer.from(json[0] === '"' ? stringOf(json) : json));
  return Buffer.compare(x, y);
}

/** Unlike in SQL, a dot stops at a newline unless the flag `s` says otherwise. */
export function regexOfTest({ pattern, flags }: LikeRegex): Regex {
  const lines = flags.includes('s') ? (flags.includes('m') ? 'w' : 's') : flags.includes('m') ? 'n' : 'p';
  return regexOf(pattern, `${flags.includes('i') ? 'i' : ''}${flags.includes('q') ? 'q' : lines}`);
}

export function matchesRegex(test: LikeRegex, item: Item): Truth {
  return isString(item) ? new Matcher(regexOfTest(test), stringOf(item)).test() : undefined;
}
