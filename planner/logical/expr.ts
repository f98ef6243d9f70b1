import type { Fault } from '../../core/errors.ts';
import { BOOLEAN, type SqlType, typeName } from '../../core/types/sql-type.ts';
import { typeKey } from '../../core/types/text-type.ts';
import { type Value, valueKey } from '../../core/types/value.ts';
import type { FunctionTraits } from '../catalog.ts';
import { checkInterrupt } from '../interrupts.ts';
import type { RunValue } from '../prepare/run-value.ts';
import type { LogicalPlan } from './plan.ts';

// Expressions over a plan's columns. They are immutable trees.

/** Unique within a query. Plans never refer to a column by position. */
export type ColumnId = number;

/** Every expression keeps its operands in `args`, so that a traversal needs no case for each kind. */
interface Node<Kind extends string> {
  readonly kind: Kind;
  readonly type: SqlType;
  readonly args: readonly Expr[];
}

/** A column, and an expression that reads it. The name is only for people. */
export interface Column extends Node<'column'> {
  readonly id: ColumnId;
  readonly name: string;
}

/** A literal, a parameter's value or a folded constant. */
export interface Literal extends Node<'literal'> {
  readonly value: Value;
  /** Present for a run literal (`planner/prepare/run-literals.ts`): the plain one that it is in each run. */
  readonly run?: RunValue<Literal>;
}

/** A constant other than NULL, which a plan must not depend on, since it will be run with others in its place. */
export interface Placeholder extends Node<'placeholder'> {
  readonly slot: number;
  /** The value that it was planned with, which may steer estimates. */
  readonly example: Value;
}

export interface Call extends Node<'call'> {
  readonly fn: FunctionTraits;
}

export type Comparator = '=' | '<>' | '<' | '<=' | '>' | '>=' | 'is distinct from' | 'is not distinct from';

/** The operands' types satisfy `comparesDirectly`. */
export interface Comparison extends Node<'compare'> {
  readonly op: Comparator;
}

/** With `items`, some of which are run literals, reading a value pins it. */
export type ListValues = readonly Value[] & { readonly items?: readonly Literal[] };

/** `args[0] in (values)`. The values have the operand's type, and none is NULL. */
export interface InList extends Node<'inList'> {
  readonly values: ListValues;
  /** Present when the values are only examples of the placeholders in these slots. */
  readonly slots?: readonly number[];
}

/** Raises a DATA error if it is evaluated. */
export interface Raise extends Node<'raise'> {
  readonly fault: Fault;
}

/**
 * A query inside an expression; decorrelation removes them all. The plan may read columns of enclosing queries.
 *
 * - `scalar` is the plan's only column.
 * - `exists` is whether the plan has a row.
 * - `any` is the three-valued OR, over the plan's rows, of `args[0]`, which reads both the plan's columns and
 *   outer ones. `x in (…)` is `any` of `x = column`; `x < all (…)` is `not` of `any` of `x >= column`.
 */
export interface Subquery extends Node<'subquery'> {
  readonly form: 'scalar' | 'exists' | 'any';
  readonly plan: LogicalPlan;
}

/**
 * Computes `args[1]` for each item of the array `args[0]`. In it, an `item` node stands for the item.
 *
 * - `map` is the array of its values.
 * - `keep` is the array of the items for which it is true.
 * - `any` is its three-valued OR.
 */
export interface OverItems extends Node<'items'> {
  readonly form: 'map' | 'keep' | 'any';
}

/**
 * `cast` converts `args[0]` to `type`. `and`, `or` and `coalesce` take two or more operands.
 * `case` has `[condition, result, condition, result, …, otherwise]`, with every result of its own type.
 * `attempt` is `args[0]`, or NULL where that would raise an error.
 */
export type Expr =
  | Column
  | Literal
  | Placeholder
  | Call
  | Comparison
  | InList
  | Raise
  | Subquery
  | OverItems
  | Node<'item'>
  | Node<'cast'>
  | Node<'and'>
  | Node<'or'>
  | Node<'not'>
  | Node<'isNull'>
  | Node<'case'>
  | Node<'attempt'>
  | Node<'coalesce'>;

export function literal(value: Value, type: SqlType): Literal {
  return { kind: 'literal', value, type, args: [] };
}

/** For estimates: the value of a literal, or a placeholder's example. Undefined for any other expression. */
export function exampleOf(expr: Expr): Value | undefined {
  return expr.kind === 'literal'
    ? (expr.run?.example ?? expr).value
    : expr.kind === 'placeholder'
      ? expr.example
      : undefined;
}

/** It pins no run literal, which is none of these. */
export function isLiteral(expr: Expr, value: boolean | null): boolean {
  return expr.kind === 'literal' && !expr.run && expr.value === value;
}

export function isConstant({ kind }: Expr): boolean {
  return kind === 'literal' || kind === 'placeholder';
}

export const TRUE: Literal = literal(true, BOOLEAN);
export const FALSE: Literal = literal(false, BOOLEAN);

export function compare(op: Comparator, left: Expr, right: Expr): Comparison {
  return { kind: 'compare', op, type: BOOLEAN, args: [left, right] };
}

export function not(operand: Expr): Expr {
  return { kind: 'not', type: BOOLEAN, args: [operand] };
}

export function isNull(operand: Expr): Expr {
  return { kind: 'isNull', type: BOOLEAN, args: [operand] };
}

export function allOf(conditions: readonly Expr[]): Expr {
  return conditions.length > 1 ? { kind: 'and', type: BOOLEAN, args: conditions } : (conditions[0] ?? TRUE);
}

export function anyOf(conditions: readonly Expr[]): Expr {
  return conditions.length > 1 ? { kind: 'or', type: BOOLEAN, args: conditions } : (conditions[0] ?? FALSE);
}

export function conjunctsOf(condition: Expr): Expr[] {
  return condition.kind === 'and' ? condition.args.flatMap(conjunctsOf) : [condition];
}

/** The comparator that gives the same answer with the operands swapped. */
export const MIRRORED: Readonly<Record<Comparator, Comparator>> = {
  '=': '=',
  '<>': '<>',
  '<': '>',
  '<=': '>=',
  '>': '<',
  '>=': '<=',
  'is distinct from': 'is distinct from',
  'is not distinct from': 'is not distinct from',
};

/** The comparator that is false exactly where the given one is true. That holds for floats too, since NaN is ordered. */
export const NEGATED: Readonly<Record<Comparator, Comparator>> = {
  '=': '<>',
  '<>': '=',
  '<': '>=',
  '<=': '>',
  '>': '<=',
  '>=': '<',
  'is distinct from': 'is not distinct from',
  'is not distinct from': 'is distinct from',
};

/** Maps a list, and returns the same list if no element changed. */
export function mapChanged<T>(items: readonly T[], change: (item: T) => T): readonly T[] {
  const changed = items.map((item) => change(item));
  return changed.every((item, index) => item === items[index]) ? items : changed;
}

/** Replaces each operand. Returns `expr` itself if none changed. */
export function mapArgs(expr: Expr, change: (arg: Expr) => Expr): Expr {
  if (expr.args.length === 0) return expr;
  checkInterrupt();
  const args = mapChanged(expr.args, change);
  return args === expr.args ? expr : { ...expr, args };
}

/** Whether the expression or any operand, at any depth, passes the test. Does not enter a subquery's plan. */
export function containsExpr(expr: Expr, test: (part: Expr) => boolean): boolean {
  return test(expr) || expr.args.some((arg) => containsExpr(arg, test));
}

function readsItem({ kind, args }: Expr): boolean {
  return kind === 'item' || (kind !== 'items' && args.some(readsItem));
}

/** The largest parts of a loop's body that are the same for every item. Any other loop in it is among them. */
export function invariantsOf(body: Expr): Expr[] {
  return readsItem(body) ? body.args.flatMap(invariantsOf) : [body];
}

export function hasSubquery(expr: Expr): boolean {
  return containsExpr(expr, (part) => part.kind === 'subquery');
}

/** Rewrites ask again at each node that an expression passes. */
const volatility = new WeakMap<Expr, boolean>();

export function isVolatile(expr: Expr): boolean {
  if (expr.kind === 'call' && expr.fn.volatile) return true;
  if (expr.args.every(({ kind }) => kind === 'column' || kind === 'literal')) return false;
  let known = volatility.get(expr);
  if (known === undefined) {
    known = expr.args.some(isVolatile);
    volatility.set(expr, known);
  }
  return known;
}

/** The columns that expressions read. Does not enter a subquery's plan. */
export function columnsIn(exprs: readonly Expr[], found: Map<ColumnId, Column> = new Map()): Map<ColumnId, Column> {
  for (const expr of exprs) {
    if (expr.kind === 'column') found.set(expr.id, expr);
    else columnsIn(expr.args, found);
  }
  return found;
}

/** Whether every column that the expression reads is among `ids`. Does not enter a subquery's plan. */
export function readsOnly(expr: Expr, ids: ReadonlySet<ColumnId>): boolean {
  return expr.kind === 'column' ? ids.has(expr.id) : expr.args.every((arg) => readsOnly(arg, ids));
}

/** Whether the expression reads any of `ids`. Does not enter a subquery's plan. */
export function readsAny(expr: Expr, ids: { has(id: ColumnId): boolean }): boolean {
  return containsExpr(expr, (part) => part.kind === 'column' && ids.has(part.id));
}

/** Replaces columns by expressions. Does not enter a subquery's plan. */
export function substitute(expr: Expr, replacements: ReadonlyMap<ColumnId, Expr>): Expr {
  if (expr.kind === 'column') return replacements.get(expr.id) ?? expr;
  return mapArgs(expr, (arg) => substitute(arg, replacements));
}

/** A longer key gives way to its digest, or the keys of a deep expression would take the square of its depth. */
const LONGEST_KEY = 1024;
/** Comes before the number that makes a volatile call's key unlike all others. No other key has this character. */
export const VOLATILE_MARK = '\x01';
const exprKeys = new WeakMap<Expr, string>();
let uniqueExprs = 0;

/** Text that is equal for two expressions only if they always give the same value. */
export function exprKey(expr: Expr): string {
  checkInterrupt();
  if (expr.kind === 'column') return `#${expr.id}`;
  let key = exprKeys.get(expr);
  if (key === undefined) {
    key = `${operatorKey(expr)}(${expr.args.map(exprKey).join()})`;
    if (key.length > LONGEST_KEY) key = process.getBuiltinModule('node:crypto').hash('sha256', key, 'base64');
    exprKeys.set(expr, key);
  }
  return key;
}

function operatorKey(expr: Exclude<Expr, Column>): string {
  switch (expr.kind) {
    case 'literal':
      return `${typeName(expr.type)} ${expr.run ? `run ${expr.run.key}` : valueKey(expr.value)}`;
    case 'placeholder':
      return `${typeName(expr.type)} $${expr.slot}`;
    case 'call':
      return expr.fn.volatile
        ? `${expr.fn.id} ${typeName(expr.type)} ${VOLATILE_MARK}${uniqueExprs++}`
        : `${expr.fn.id} ${typeName(expr.type)}`;
    case 'compare':
      return expr.op;
    case 'inList':
      if (expr.values.items) return `in ${expr.values.items.map(exprKey)}`;
      return expr.slots ? `in $${expr.slots}` : `in ${expr.values.map(valueKey).join()}`;
    case 'raise':
      return `raise ${typeName(expr.type)} ${JSON.stringify(expr.fault.message)}`;
    case 'subquery':
      return `subquery ${uniqueExprs++}`;
    case 'cast':
    case 'item':
      return `${expr.kind} ${typeKey(expr.type)}`;
    case 'items':
      return `${expr.form} ${typeKey(expr.type)}`;
    default:
      return expr.kind;
  }
}
