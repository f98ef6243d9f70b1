/**
 * A cast on a column hides it from min and max, dictionaries and statistics, and widens every value. When the cast
 * only scales, the constant is scaled the other way instead:
 *
 *     cast(day as timestamp) < timestamp '1995-03-01 12:00'   →   day <= date '1995-03-01'
 *     cast(quantity as decimal(11, 1)) > 2.5                  →   quantity > 2
 */

import { type ExactNumber, powerOfTen } from '../../core/types/decimal.ts';
import { infiniteMoment, infinitySignOf } from '../../core/types/infinity.ts';
import { digitsAt, isNumericValue } from '../../core/types/numeric.ts';
import { isExactNumber, scaleOf } from '../../core/types/sql-type.ts';
import { finiteRangeOf, MICROS_PER_DAY, type Range, rangeOfType } from '../../core/types/value.ts';
import { UNKNOWN } from '../logical/construct.ts';
import {
  allOf,
  anyOf,
  type Comparator,
  type Comparison,
  compare,
  type Expr,
  type InList,
  isNull,
  type Literal,
  literal,
  not,
} from '../logical/expr.ts';
import { isExactWidening } from '../logical/properties.ts';
import { runLiteral } from '../prepare/run-literals.ts';
import type { RunValue } from '../prepare/run-value.ts';

/** A cast that multiplies each finite value of its operand, all of which lie in `range`. */
interface Scaling {
  readonly operand: Expr;
  readonly factor: bigint;
  readonly range: Range;
}

function asScaling(expr: Expr): Scaling | undefined {
  if (expr.kind !== 'cast') return;
  const [operand] = expr.args;
  const [from, to] = [operand.type, expr.type];
  const range = finiteRangeOf(from);
  if (!range) return;
  if (to.kind === 'timestamp' || to.kind === 'timestamptz') {
    if (from.kind === 'date') return { operand, range, factor: MICROS_PER_DAY };
    return from.kind === 'timestamp' || from.kind === 'timestamptz' ? { operand, range, factor: 1n } : undefined;
  }
  if (isExactWidening(from, to)) {
    return { operand, range, factor: 10n ** BigInt(scaleOf(to) - scaleOf(from)) };
  }
}

/** The comparison `cast op constant` without its cast, if it can do without. */
export function unwrapComparison(op: Comparator, cast: Expr, constant: Expr): Expr | undefined {
  if (cast.kind !== 'cast' || constant.kind !== 'literal' || op.startsWith('is')) return;
  if (constant.run) return unwrapInEachRun(op, cast, constant.run);
  if (isNumericValue(constant.value)) return unwrapNumeric(op, cast, constant.value);
  const scaling = asScaling(cast);
  if (!scaling || typeof constant.value !== 'bigint') return;
  const { operand } = scaling;
  const infinity = infinitySignOf(constant.value, constant.type);
  if (infinity) return compare(op, operand, literal(infiniteMoment(infinity, operand.type), operand.type));
  return compareUnscaled(op, scaling, constant.value);
}

/** The outcome's form becomes an assumption, and its bound a run literal. */
function unwrapInEachRun(op: Comparator, cast: Expr, run: RunValue<Literal>): Expr | undefined {
  const step = `${op} ${JSON.stringify([cast.type, cast.args[0].type])}`;
  const unwrapped = run.map(step, (plain) => unwrapComparison(op, cast, plain));
  unwrapped.decide((expr) => (expr?.kind === 'compare' ? expr.op : expr?.kind));
  const { example } = unwrapped;
  if (example?.kind !== 'compare') return example;
  return compare(
    example.op,
    example.args[0],
    runLiteral(unwrapped.map('bound', (expr) => (expr as Comparison).args[1])),
  );
}

/** A cast to NUMERIC counts as one to the scale of the constant. */
function unwrapNumeric(op: Comparator, { kind, args: [operand] }: Expr, number: ExactNumber): Expr | undefined {
  const range = kind === 'cast' && isExactNumber(operand.type) && rangeOfType(operand.type);
  if (!range) return;
  const scale = Math.max(number.scale, scaleOf(operand.type));
  const factor = powerOfTen(scale - scaleOf(operand.type));
  return compareUnscaled(op, { operand, range, factor }, digitsAt(number, scale));
}

function compareUnscaled(op: Comparator, scaling: Scaling, value: bigint): Expr {
  const { operand, factor, range } = scaling;
  const remainder = ((value % factor) + factor) % factor;
  const floor = (value - remainder) / factor;
  const isBelow = op === '<' || op === '<=';
  const isAbove = op === '>' || op === '>=';

  if (floor > range.max) return unlessNull(operand, isBelow || op === '<>');
  if (floor < range.min) return unlessNull(operand, isAbove || op === '<>');
  const bound = literal(floor, operand.type);
  if (remainder === 0n) return compare(op, operand, bound);
  return isBelow || isAbove ? compare(isBelow ? '<=' : '>', operand, bound) : unlessNull(operand, op === '<>');
}

export function unwrapInList(list: InList): Expr | undefined {
  const scaling = asScaling(list.args[0]);
  if (!scaling) return;
  const { operand, factor, range } = scaling;
  const values = list.values.flatMap((value) => {
    const infinity = infinitySignOf(value, list.args[0].type);
    if (infinity) return [infiniteMoment(infinity, operand.type)];
    const unscaled = typeof value === 'bigint' && value % factor === 0n ? value / factor : undefined;
    return unscaled !== undefined && range.min <= unscaled && unscaled <= range.max ? [unscaled] : [];
  });
  return values.length === 0 ? unlessNull(operand, false) : { ...list, args: [operand], values };
}

/** The answer of a comparison that is the same for every value, but still NULL for NULL. */
function unlessNull(operand: Expr, answer: boolean): Expr {
  return answer ? anyOf([not(isNull(operand)), UNKNOWN]) : allOf([isNull(operand), UNKNOWN]);
}
