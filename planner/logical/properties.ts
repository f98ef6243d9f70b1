/** What is certain of a plan's rows. Only exact facts go in, so a result may depend on what comes out. */

import { isExactNumber, isFloat, MAX_DECIMAL_DIGITS, type SqlType, scaleOf } from '../../core/types/sql-type.ts';
import { rangeContains, rangeOfType } from '../../core/types/value.ts';
import { castMakesNulls } from '../typing/casts.ts';
import {
  type Column,
  type ColumnId,
  columnsIn,
  containsExpr,
  type Expr,
  isConstant,
  isLiteral,
  isVolatile,
} from './expr.ts';
import { splitConditions } from './join-keys.ts';
import type { Aggregate, Join, LogicalPlan, Scan } from './plan.ts';
import { derived, expressionsOf, inputsOf, outputIdsOf } from './traverse.ts';

/** Columns on which no two rows are equal, leaving aside rows with a NULL there. Empty means at most one row. */
export type Key = readonly ColumnId[];

/** Joins multiply keys. Forgetting some is safe, and the short ones are the useful ones. */
const MAX_KEYS = 12;
const ONE_ROW: readonly Key[] = [[]];

/** Whether no two rows in which all of `ids` are non-NULL are equal on them. */
export function isUniqueOn(plan: LogicalPlan, ids: ReadonlySet<ColumnId>): boolean {
  return keysOf(plan).some((key) => key.every((id) => ids.has(id)));
}

export function atMostOneRow(plan: LogicalPlan): boolean {
  return keysOf(plan).some((key) => key.length === 0);
}

export const keysOf: (plan: LogicalPlan) => readonly Key[] = derived((plan): readonly Key[] => {
  switch (plan.kind) {
    case 'scan':
      return keysOfScan(plan);
    case 'values':
      return plan.rows.length <= 1 ? ONE_ROW : [];
    case 'shared':
      return renameKeys(keysOf(plan.source), new Map(plan.columns.map(({ column, from }) => [from.id, column.id])));
    case 'filter': {
      const pinned = plan.predicates.flatMap(pinnedIds);
      if (pinned.length === 0) return keysOf(plan.input);
      return keysOf(plan.input).map((key) => key.filter((id) => !pinned.includes(id)));
    }
    case 'project': {
      const names = new Map<ColumnId, ColumnId>();
      for (const { column, expr } of plan.assignments) if (expr.kind === 'column') names.set(expr.id, column.id);
      return renameKeys(keysOf(plan.input), names);
    }
    case 'join':
      return keysOfJoin(plan);
    case 'aggregate': {
      const ids = plan.keys.map(({ id }) => id);
      return [ids, ...keysOf(plan.input).filter((key) => key.every((id) => ids.includes(id)))];
    }
    case 'limit':
      return plan.count <= 1 ? ONE_ROW : keysOf(plan.input);
    case 'window':
    case 'sort':
      return keysOf(plan.input);
    default:
      return [];
  }
});

function keysOfScan({ table, columns }: Scan): readonly Key[] {
  if (table.hasAtMostOneRow()) return ONE_ROW;
  const composite = table.declaredKeys.flatMap(({ places }) => {
    const ids = columns.filter(({ index }) => places.includes(index)).map(({ column }) => column.id);
    return places.length > 1 && ids.length === places.length ? [ids] : [];
  });
  return [...columns.filter(({ index }) => table.isUnique(index)).map(({ column }) => [column.id]), ...composite];
}

/** The column that `column = constant` holds to one value. */
function pinnedIds(predicate: Expr): ColumnId[] {
  if (predicate.kind !== 'compare' || predicate.op !== '=') return [];
  const [left, right] = predicate.args;
  return left.kind === 'column' && isConstant(right) ? [left.id] : [];
}

function renameKeys(keys: readonly Key[], names: ReadonlyMap<ColumnId, ColumnId>): Key[] {
  return keys.filter((key) => key.every((id) => names.has(id))).map((key) => key.map((id) => names.get(id) ?? id));
}

function keysOfJoin(join: Join): readonly Key[] {
  const left = keysOf(join.left);
  if (join.type === 'semi' || join.type === 'anti' || join.type === 'mark' || join.type === 'lookup') return left;
  const right = keysOf(join.right);
  // Padding adds rows to a side, which only a key with a column to hold their NULL can leave aside.
  const survivors = (keys: readonly Key[], padded: boolean): readonly Key[] =>
    padded ? keys.filter((key) => key.length > 0) : keys;
  const keys = [
    ...(matchesAtMostOnce(join, 'right') ? survivors(left, padsLeft(join)) : []),
    ...(matchesAtMostOnce(join, 'left') ? survivors(right, padsRight(join)) : []),
  ];
  if (keys.length === 0 && join.type !== 'full' && left.length > 0 && right.length > 0) {
    return [[...left[0], ...right[0]]];
  }
  return keys.sort((a, b) => a.length - b.length).slice(0, MAX_KEYS);
}

/** Whether a row of the other side matches at most one row of `side`. */
export function matchesAtMostOnce(join: Join, side: 'left' | 'right'): boolean {
  if (keysOf(join[side]).length === 0) return false;
  const ids = new Set<ColumnId>();
  for (const key of splitConditions(join).keys) {
    const expr = key[side];
    if (expr.kind === 'column' && (!key.nullSafe || nonNullIdsOf(join[side]).has(expr.id))) ids.add(expr.id);
  }
  return isUniqueOn(join[side], ids);
}

/** Whether the join may fill the left side's columns with NULLs. */
export function padsLeft({ type }: Join): boolean {
  return type === 'right' || type === 'full';
}

export function padsRight({ type }: Join): boolean {
  return type === 'left' || type === 'full' || type === 'lookup';
}

/** The outputs that are never NULL. */
export const nonNullIdsOf: (plan: LogicalPlan) => ReadonlySet<ColumnId> = derived((plan): ReadonlySet<ColumnId> => {
  switch (plan.kind) {
    case 'scan':
      return idsOf(plan.columns.filter(({ index }) => plan.table.hasNoNulls(index)));
    case 'values':
      return new Set(plan.columns.filter((_, at) => plan.rows.every((row) => row[at] !== null)).map(({ id }) => id));
    case 'shared':
      return idsOf(plan.columns.filter(({ from }) => nonNullIdsOf(plan.source).has(from.id)));
    case 'filter':
      return addRejected(new Set(nonNullIdsOf(plan.input)), plan.predicates, outputIdsOf(plan));
    case 'project':
      return idsOf(plan.assignments.filter(({ expr }) => isNeverNull(expr, nonNullIdsOf(plan.input))));
    case 'join':
      return nonNullIdsOfJoin(plan);
    case 'aggregate':
      return nonNullIdsOfAggregate(plan);
    case 'unionAll': {
      const isFilled = (_: Column, at: number): boolean =>
        plan.branches.every((branch) => nonNullIdsOf(branch.plan).has(branch.columns[at].id));
      return new Set(plan.columns.filter(isFilled).map(({ id }) => id));
    }
    case 'series':
      return new Set(nonNullIdsOf(plan.input)).add(plan.column.id);
    case 'window':
    case 'sort':
    case 'limit':
      return nonNullIdsOf(plan.input);
    default:
      return new Set();
  }
});

function idsOf(definitions: readonly { readonly column: Column }[]): Set<ColumnId> {
  return new Set(definitions.map(({ column }) => column.id));
}

function nonNullIdsOfJoin(join: Join): Set<ColumnId> {
  const ids = new Set(padsLeft(join) ? [] : nonNullIdsOf(join.left));
  if (join.type === 'inner' || join.type === 'right') for (const id of nonNullIdsOf(join.right)) ids.add(id);
  if (join.type === 'inner' || join.type === 'semi') addRejected(ids, join.conditions, outputIdsOf(join));
  return join.mark ? ids.add(join.mark.id) : ids;
}

const NULL_ONLY_WITHOUT_VALUES: ReadonlySet<string> = new Set(['sum', 'avg', 'min', 'max', 'any_value']);

function nonNullIdsOfAggregate({ input, keys, calls }: Aggregate): Set<ColumnId> {
  const below = nonNullIdsOf(input);
  const ids = new Set(keys.map(({ id }) => id).filter((id) => below.has(id)));
  for (const { column, name, args, filter } of calls) {
    const hasValue = keys.length > 0 && !filter && NULL_ONLY_WITHOUT_VALUES.has(name) && isNeverNull(args[0], below);
    if (hasValue || name === 'count') ids.add(column.id);
  }
  return ids;
}

function addRejected(ids: Set<ColumnId>, predicates: readonly Expr[], outputs: ReadonlySet<ColumnId>): Set<ColumnId> {
  for (const predicate of predicates) {
    for (const id of columnsIn([predicate]).keys()) {
      if (!ids.has(id) && outputs.has(id) && rejectsNulls(predicate, new Set([id]))) ids.add(id);
    }
  }
  return ids;
}

function isNullSafe(expr: Expr): boolean {
  return expr.kind === 'compare' && (expr.op === 'is distinct from' || expr.op === 'is not distinct from');
}

export function isNeverNull(expr: Expr, nonNullIds: { has(id: ColumnId): boolean }): boolean {
  const neverNull = (arg: Expr): boolean => isNeverNull(arg, nonNullIds);
  switch (expr.kind) {
    case 'column':
      return nonNullIds.has(expr.id);
    case 'literal':
      return !isLiteral(expr, null);
    case 'isNull':
    case 'raise':
      return true;
    case 'subquery':
      return expr.form === 'exists';
    case 'item':
    case 'attempt':
      return false;
    case 'call':
      return !expr.fn.makesNulls && expr.args.every(neverNull);
    case 'cast':
      return !castMakesNulls(expr.args[0].type, expr.type) && neverNull(expr.args[0]);
    case 'coalesce':
      return expr.args.some(neverNull);
    case 'case':
      return expr.args.every((arg, at) => (at % 2 === 0 && at < expr.args.length - 1) || neverNull(arg));
    default:
      return isNullSafe(expr) || expr.args.every(neverNull);
  }
}

/** Whether the expression is NULL whenever all of `ids` are. */
export function propagatesNulls(expr: Expr, ids: ReadonlySet<ColumnId>): boolean {
  const propagates = (arg: Expr): boolean => propagatesNulls(arg, ids);
  switch (expr.kind) {
    case 'column':
      return ids.has(expr.id);
    case 'literal':
      return isLiteral(expr, null);
    case 'call':
      return expr.fn.strict && expr.args.some(propagates);
    case 'compare':
    case 'inList':
    case 'cast':
    case 'not':
      return !isNullSafe(expr) && expr.args.some(propagates);
    case 'and':
    case 'or':
    case 'coalesce':
      return expr.args.every(propagates);
    case 'items':
      return propagates(expr.args[0]);
    default:
      return false;
  }
}

/** Whether the predicate cannot be true when all of `ids` are NULL. */
export function rejectsNulls(predicate: Expr, ids: ReadonlySet<ColumnId>): boolean {
  if (predicate.kind === 'and') return predicate.args.some((arg) => rejectsNulls(arg, ids));
  if (predicate.kind === 'or') return predicate.args.every((arg) => rejectsNulls(arg, ids));
  const isNotNull = predicate.kind === 'not' && predicate.args[0].kind === 'isNull';
  return propagatesNulls(isNotNull ? predicate.args[0].args[0] : predicate, ids);
}

/** The columns of enclosing queries that the plan reads, in its subqueries and shared sources too. */
export const outerColumnsOf: (plan: LogicalPlan) => ReadonlyMap<ColumnId, Column> = derived((plan) => {
  if (plan.kind === 'shared') return outerColumnsOf(plan.source);
  const inputs = inputsOf(plan);
  const outer = freeColumnsIn(expressionsOf(plan));
  for (const input of inputs) for (const [id, column] of outerColumnsOf(input)) outer.set(id, column);
  for (const id of outer.keys()) if (inputs.some((input) => outputIdsOf(input).has(id))) outer.delete(id);
  return outer;
});

/** Like `columnsIn`, but a subquery counts for the columns that it reads from outside itself. */
export function freeColumnsIn(exprs: readonly Expr[], found: Map<ColumnId, Column> = new Map()): Map<ColumnId, Column> {
  for (const expr of exprs) {
    if (expr.kind === 'column') found.set(expr.id, expr);
    else freeColumnsIn(expr.args, found);
    if (expr.kind !== 'subquery') continue;
    for (const id of outputIdsOf(expr.plan)) found.delete(id);
    for (const [id, column] of outerColumnsOf(expr.plan)) found.set(id, column);
  }
  return found;
}

/** The ids of the enclosing recursions whose working tables the plan reads. Its rows change with each of their steps. */
export const outerRecursionsOf: (plan: LogicalPlan) => readonly number[] = derived((plan): readonly number[] => {
  if (plan.kind === 'workingTable') return [plan.recursionId];
  const ids = (plan.kind === 'shared' ? [plan.source] : inputsOf(plan)).flatMap(outerRecursionsOf);
  return plan.kind === 'recursion' ? ids.filter((id) => id !== plan.id) : ids;
});

export const hasVolatileCall: (plan: LogicalPlan) => boolean = derived(
  (plan) => expressionsOf(plan).some(callsVolatile) || inputsOf(plan).some(hasVolatileCall),
);

function callsVolatile(expr: Expr): boolean {
  return isVolatile(expr) || containsExpr(expr, (part) => part.kind === 'subquery' && hasVolatileCall(part.plan));
}

/** Whether evaluating the expression may raise an error. */
export function canFail(expr: Expr): boolean {
  return containsExpr(expr, (part) => {
    if (part.kind === 'call') return part.fn.canFail && !isRoomyArithmetic(part.fn.name, part.type);
    if (part.kind === 'cast') return !castAlwaysSucceeds(part.args[0].type, part.type);
    return part.kind === 'raise' || part.kind === 'subquery';
  });
}

/** A DECIMAL sum or product is typed wide enough for any operands, unless its precision was capped. */
function isRoomyArithmetic(name: string, type: SqlType): boolean {
  return (
    (name === '+' || name === '-' || name === '*') && type.kind === 'decimal' && type.precision < MAX_DECIMAL_DIGITS
  );
}

function castAlwaysSucceeds(from: SqlType, to: SqlType): boolean {
  if (from.kind === 'null' || to.kind === 'text') return true;
  if (to.kind === 'numeric') return isExactNumber(from);
  if (isFloat(to)) return isExactNumber(from) || from.kind === 'real';
  if (to.kind === 'timestamp' || to.kind === 'timestamptz')
    return from.kind === 'date' || from.kind.startsWith('timestamp');
  return isExactWidening(from, to);
}

/** Whether `to` holds every value of `from` exactly, both being integers or DECIMAL. */
export function isExactWidening(from: SqlType, to: SqlType): boolean {
  const source = rangeOfType(from);
  const target = rangeOfType(to);
  if (!source || !target || !isExactNumber(from) || !isExactNumber(to) || scaleOf(to) < scaleOf(from)) return false;
  const factor = 10n ** BigInt(scaleOf(to) - scaleOf(from));
  return rangeContains(target, { min: source.min * factor, max: source.max * factor });
}
