import type { Node, WindowDef } from 'libpg-query';
import { QuoinError } from '../../../core/errors.ts';
import { isNumericValue } from '../../../core/types/numeric.ts';
import { BIGINT, comparesDirectly, INTERVAL, isInteger, NUMERIC, typeName } from '../../../core/types/sql-type.ts';
import { type Interval, MICROS_PER_DAY, type Value } from '../../../core/types/value.ts';
import type { PlanContext } from '../../context.ts';
import { type Expr, exprKey, type Literal, literal } from '../../logical/expr.ts';
import type { FrameBound, SortKey, WindowFrame } from '../../logical/plan.ts';
import { unsupported } from '../../parse/tree.ts';
import { adapt, castTo, commonType, isNumber } from '../../typing/coercion.ts';
import type { Ordering } from '../build-plan.ts';
import { callFunction } from '../call.ts';
import { bindExpr, constantValue } from '../expressions/expression.ts';
import { inClause, type Scope } from '../scope.ts';
import { bindRowCount } from './ordering.ts';

// Binds a window's frame, such as `rows between 2 preceding and current row`.

/** The bits of the parser's `frameOptions`. The bit for a frame's end is the next above that for its start. */
const WRITTEN = 0x1;
const ROWS = 0x4;
const GROUPS = 0x8;
const START_CURRENT_ROW = 0x200;
const START_PRECEDING = 0x800;
const EXCLUDE_CURRENT_ROW = 0x8000;
const EXCLUDE_GROUP = 0x10000;
const EXCLUDE_TIES = 0x20000;

/** A bound whose distance, if it has one, is not yet applied to the sort key. */
type Bound = Exclude<FrameBound, { kind: 'value' }>;

export interface BoundFrame {
  readonly unit: WindowFrame['unit'];
  readonly start: Bound;
  readonly end: Bound;
  readonly exclude: WindowFrame['exclude'];
  /** For RANGE with a distance: the sort key, in a type that compares directly with the frame's edges. */
  readonly key: Expr | undefined;
  /** Equal for equal frames. */
  readonly identity: string;
}

export function hasFrameClause(frameOptions: number): boolean {
  return (frameOptions & WRITTEN) !== 0;
}

export function bindFrame(
  { frameOptions = 0, startOffset, endOffset }: WindowDef,
  orderBy: readonly Ordering[],
  scope: Scope,
): BoundFrame {
  const unit = frameOptions & ROWS ? 'rows' : frameOptions & GROUPS ? 'groups' : 'range';
  if (unit === 'groups' && orderBy.length === 0)
    throw new QuoinError('windowing_error', 'A GROUPS frame needs an ORDER BY.');
  const bindBound = (options: number, offset: Node | undefined): Bound => {
    if (!offset) return { kind: options & START_CURRENT_ROW ? 'current' : 'unbounded' };
    const distance = unit === 'range' ? bindValueDistance(offset, orderBy, scope) : bindRowDistance(offset, scope);
    if (distance.value === null)
      throw new QuoinError('null_value_not_allowed', 'The distance of a frame must not be NULL.');
    return { kind: 'rows', direction: options & START_PRECEDING ? 'preceding' : 'following', distance };
  };
  const start = bindBound(frameOptions, startOffset);
  const end = bindBound(frameOptions >> 1, endOffset);
  const distances = [start, end].flatMap((bound) => (bound.kind === 'rows' ? [bound.distance] : []));
  const movesKey = unit === 'range' && distances.length > 0;
  return {
    unit,
    start,
    end,
    exclude: exclusionOf(frameOptions),
    key: movesKey ? keyFor(orderBy[0].expr, distances, scope.binder.context) : undefined,
    identity: `${frameOptions} ${distances.map(exprKey)}`,
  };
}

function exclusionOf(frameOptions: number): WindowFrame['exclude'] {
  if (frameOptions & EXCLUDE_CURRENT_ROW) return 'current row';
  if (frameOptions & EXCLUDE_GROUP) return 'group';
  return frameOptions & EXCLUDE_TIES ? 'ties' : 'nothing';
}

function bindRowDistance(node: Node, scope: Scope): Literal {
  const place = 'The distance of a frame';
  return literal(constantValue(bindRowCount(node, scope, place), scope, place.toLowerCase()), BIGINT);
}

function bindValueDistance(node: Node, orderBy: readonly Ordering[], scope: Scope): Literal {
  if (orderBy.length !== 1)
    throw new QuoinError('windowing_error', 'RANGE with a distance needs exactly one ORDER BY key.');
  const { type } = orderBy[0].expr;
  const isTemporal = ['date', 'time', 'timestamp', 'timestamptz', 'interval'].includes(type.kind);
  if (!isTemporal && !isNumber(type)) throw unsupported(`RANGE with a distance over ${typeName(type)}`);
  const distance = adapt(bindExpr(node, inClause(scope, 'a frame')), isTemporal ? INTERVAL : type);
  const fits = isTemporal ? distance.type.kind === 'interval' : isNumber(distance.type);
  if (!fits && distance.type.kind !== 'null') {
    throw new QuoinError(
      'TYPE',
      `A RANGE over ${typeName(type)} cannot have a distance of ${typeName(distance.type)}.`,
    );
  }
  const written = constantValue(distance, scope, 'the distance of a frame');
  const value = written !== null && type.kind === 'time' ? withinDay(written as Interval) : written;
  if (value !== null && !isAtLeastZero(value))
    throw new QuoinError('invalid_preceding_or_following_size', 'The distance of a frame must not be negative.');
  return literal(value, distance.type);
}

/** Days and months do not move a time of day. */
function withinDay({ micros }: Interval): Interval {
  return { months: 0, days: 0, micros };
}

function isAtLeastZero(value: NonNullable<Value>): boolean {
  if (isNumericValue(value)) return value.unscaled >= 0n;
  if (typeof value !== 'object' || !('months' in value)) return Number(value) >= 0;
  return BigInt(value.months * 30 + value.days) * MICROS_PER_DAY + value.micros >= 0n;
}

/** Moving past its type's range must neither fail nor wrap around, so an integer moves as BIGINT and a TIME as INTERVAL. */
function moved(key: Expr, operator: '+' | '-', distance: Expr, context: PlanContext): Expr {
  const type = isInteger(key.type) ? BIGINT : key.type.kind === 'time' ? INTERVAL : key.type;
  return callFunction(context, operator, [castTo(key, type), distance]);
}

function keyFor(key: Expr, distances: readonly Expr[], context: PlanContext): Expr {
  const type = commonType(distances.map((distance) => moved(key, '+', distance, context).type));
  return comparesDirectly(key.type, type) ? key : castTo(key, type.kind === 'decimal' ? NUMERIC : type);
}

/** Completes a frame once its sort key is a column. */
export function placeFrame({ unit, start, end, exclude }: BoundFrame, key: SortKey, context: PlanContext): WindowFrame {
  const place = (bound: Bound): FrameBound => {
    if (unit !== 'range' || bound.kind !== 'rows') return bound;
    const operator = (bound.direction === 'preceding') === key.descending ? '+' : '-';
    return { kind: 'value', direction: bound.direction, edge: moved(key.column, operator, bound.distance, context) };
  };
  return { unit, start: place(start), end: place(end), exclude };
}
