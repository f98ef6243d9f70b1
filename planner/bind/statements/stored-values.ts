// Binds the values that a write stores: those of VALUES and SET, and columns' defaults.

import type { Node, OverridingKind } from 'libpg-query';
import type { ColumnDefinition } from '../../../core/columns.ts';
import { QuoinError, required } from '../../../core/errors.ts';
import { readName } from '../../../core/names.ts';
import type { StoredExpression, TableRules } from '../../../core/table-rules.ts';
import { defaultRuleOf, sqlOf } from '../../../core/table-rules.ts';
import type { SqlType } from '../../../core/types/sql-type.ts';
import { withoutResolution } from '../../../core/types/time-resolution.ts';
import type { StoredTable } from '../../catalog.ts';
import type { Expr } from '../../logical/expr.ts';
import { literal } from '../../logical/expr.ts';
import { blame, pointAt } from '../../parse/excerpt.ts';
import { parseSql } from '../../parse/parse.ts';
import { nodeAs, refuseRest, startOf, unsupported, unwrap } from '../../parse/tree.ts';
import { rowItems } from '../expressions/comparison.ts';
import { bindExpr } from '../expressions/expression.ts';
import { bindColumnOfSubquery } from '../expressions/subquery.ts';
import { bindAssignedPart } from '../expressions/subscripts.ts';
import type { Names, Scope } from '../scope.ts';
import { at, NO_NAMES, rootScope } from '../scope.ts';
import { columnFinder, storeIn } from './target.ts';

/** What a write gives one column. If it `isDrawn`, the column's sequence will take the place of `expr`. */
export interface StoredValue {
  readonly expr: Expr;
  readonly isDrawn: boolean;
}

/** Binds an expression of a table's rules, in which `names` are that table's columns. */
export function bindStoredExpression(
  expression: StoredExpression | string,
  names: Names,
  { binder, level }: Scope,
): Expr {
  const [{ tree, text }] = parseSql(`select ${sqlOf(expression)}`);
  const { val } = unwrap(unwrap(tree, 'SelectStmt').targetList?.[0], 'ResTarget');
  return bindExpr(val, { ...rootScope(binder, text, false, level + 1), names, clause: "a table's definition" });
}

export function defaultValueOf(
  { columns, rules }: { readonly columns: readonly ColumnDefinition[]; readonly rules: TableRules },
  place: number,
  scope: Scope,
): StoredValue {
  const column = columns[place];
  const rule = defaultRuleOf(rules, column.name);
  if (!rule || 'sequence' in rule)
    return { expr: literal(null, withoutResolution(column.type)), isDrawn: rule !== undefined };
  return { expr: storeIn(column, bindStoredExpression(rule.expression, NO_NAMES, scope), scope), isDrawn: false };
}

/** Whether a value that a statement gives is stored. An identity column may refuse it, or take its own instead. */
export function takesGivenValue(
  { columns, rules }: StoredTable,
  place: number,
  override: OverridingKind | 'SET' | undefined,
): boolean {
  const rule = defaultRuleOf(rules, columns[place].name);
  const identity = rule && 'identity' in rule ? rule.identity : undefined;
  if (identity !== 'always' && override !== 'OVERRIDING_USER_VALUE') return true;
  if (override === 'OVERRIDING_SYSTEM_VALUE' || !identity) return true;
  if (override === 'OVERRIDING_USER_VALUE') return false;
  const advice =
    override === 'SET' ? 'It can be set only to DEFAULT.' : 'Leave it out, or write OVERRIDING SYSTEM VALUE.';
  throw new QuoinError('generated_always', `The column "${columns[place].name}" is GENERATED ALWAYS. ${advice}`);
}

function bindValue(node: Node, scope: Scope): Expr {
  const { source, colno = 1, ncolumns = 1 } = nodeAs(node, 'MultiAssignRef') ?? {};
  const link = nodeAs(source, 'SubLink');
  return link ? bindColumnOfSubquery(link, colno - 1, ncolumns, scope) : bindExpr(node, scope);
}

/** A value of VALUES or SET. */
function bindStoredValue(
  node: Node,
  table: StoredTable,
  place: number,
  override: OverridingKind | 'SET' | undefined,
  scope: Scope,
): StoredValue {
  if ('SetToDefault' in node) {
    refuseRest(node.SetToDefault);
    return defaultValueOf(table, place, scope);
  }
  const value = bindValue(node, scope);
  try {
    const expr = storeIn(table.columns[place], value, scope);
    return takesGivenValue(table, place, override) ? { expr, isDrawn: false } : defaultValueOf(table, place, scope);
  } catch (error) {
    throw pointAt(error, scope.source.text, startOf(node));
  }
}

/** A column that a write names, or with `indirection` some of an array's items. */
interface NamedColumn {
  readonly place: number;
  readonly indirection?: readonly Node[];
}

/** The columns that an INSERT names, or all. */
export function bindTargetColumns(cols: readonly Node[] | undefined, table: StoredTable, scope: Scope): NamedColumn[] {
  if (!cols) return table.columns.map((_, place) => ({ place }));
  const placeOf = columnFinder(table.name, table.columns);
  const targets = cols.map((node) => {
    const { name, indirection, ...rest } = unwrap(node, 'ResTarget');
    refuseRest(rest);
    return { place: at(scope, rest.location, () => placeOf(readName(name))), indirection };
  });
  const repeated = firstRepeated(targets);
  if (repeated < 0) return targets;
  const { name } = table.columns[targets[repeated].place];
  return at(scope, startOf(cols[repeated]), () => {
    throw new QuoinError('duplicate_column', `The column "${name}" is named twice.`);
  });
}

/** Only the parts of an array may be named more than once. */
function firstRepeated(targets: readonly NamedColumn[]): number {
  const isWhole = new Map<number, boolean>();
  return targets.findIndex(({ place, indirection }) => {
    const earlier = isWhole.get(place);
    isWhole.set(place, !indirection);
    return earlier === true || (earlier === false && !indirection);
  });
}

/** How to bind the value for the target at each index, and what a column holds before any part of it is set. */
interface GivenValues {
  whole(index: number): StoredValue;
  part(index: number): Expr;
  readonly old?: readonly Expr[];
}

/** The value that each named column gets, by its place. */
export function gatherValues(
  targets: readonly NamedColumn[],
  table: StoredTable,
  { whole, part, old }: GivenValues,
  scope: Scope,
): Map<number, StoredValue> {
  const values = new Map<number, StoredValue>();
  for (const [index, { place, indirection }] of targets.entries()) {
    if (!indirection) {
      values.set(place, whole(index));
      continue;
    }
    const column = table.columns[place];
    const array = values.get(place)?.expr ?? old?.[place] ?? literal(null, column.type);
    const store = (type: SqlType): Expr => storeIn({ ...column, type }, part(index), scope);
    values.set(place, { expr: bindAssignedPart(array, column.type, indirection, store, scope), isDrawn: false });
  }
  return values;
}

/** One row of VALUES, for the first of the targets. */
export function bindInsertedValues(
  nodes: readonly Node[],
  targets: readonly NamedColumn[],
  table: StoredTable,
  override: OverridingKind | undefined,
  scope: Scope,
): Map<number, StoredValue> {
  const whole = (index: number): StoredValue =>
    bindStoredValue(nodes[index], table, targets[index].place, override, scope);
  return gatherValues(
    targets.slice(0, nodes.length),
    table,
    { whole, part: (index) => bindValue(nodes[index], scope) },
    scope,
  );
}

/** Without a list of columns, the last ones may be left out. */
export function checkInsertedWidth(
  width: number,
  targets: readonly NamedColumn[],
  cols: readonly Node[] | undefined,
  values: readonly Node[] = [],
): void {
  if (width === targets.length || (width < targets.length && !cols)) return;
  const error = new QuoinError('SYNTAX', `INSERT has ${width} values for ${targets.length} columns.`);
  throw blame(error, startOf(values[targets.length] ?? cols?.[width]));
}

/** The new values of a SET, by their columns' places. `old` is the row as it was. */
export function bindAssignments(
  list: readonly Node[],
  table: StoredTable,
  old: readonly Expr[],
  scope: Scope,
): Map<number, StoredValue> {
  const placeOf = columnFinder(table.name, table.columns);
  const targets = list.map((target) => {
    const { name, val, indirection, ...rest } = unwrap(target, 'ResTarget');
    refuseRest(rest);
    const { location } = rest;
    const place = at(scope, location, () => placeOf(readName(name)));
    return { place, indirection, location, node: at(scope, location, () => assignedNode(required(val, 'a value'))) };
  });
  const repeated = targets[firstRepeated(targets)];
  if (repeated) {
    const error = new QuoinError('SYNTAX', `The column "${table.columns[repeated.place].name}" is set twice.`);
    throw pointAt(error, scope.source.text, repeated.location);
  }
  const given: GivenValues = {
    whole: (index) => {
      const { node, place, location } = targets[index];
      return at(scope, location, () => bindStoredValue(node, table, place, 'SET', scope));
    },
    part: (index) => bindValue(targets[index].node, scope),
    old,
  };
  return gatherValues(targets, table, given, scope);
}

/** The parser repeats the whole row of `SET (a, b) = (1, 2)` for each column. */
function assignedNode(node: Node): Node {
  const multiple = nodeAs(node, 'MultiAssignRef');
  if (!multiple) return node;
  const { source, colno = 1, ncolumns, ...rest } = multiple;
  refuseRest(rest);
  if (nodeAs(source, 'SubLink')?.subLinkType === 'EXPR_SUBLINK') return node;
  if (!nodeAs(source, 'RowExpr')) throw unsupported('Setting several columns from anything but a row or a subquery');
  const items = rowItems(source);
  if (items.length !== ncolumns)
    throw blame(new QuoinError('SYNTAX', `SET has ${items.length} values for ${ncolumns} columns.`), startOf(source));
  return items[colno - 1];
}

/** For each of some columns' values that is drawn, the condition under which it is. */
export function drawnIn(values: Iterable<readonly [number, StoredValue]>, condition: Expr): Map<number, Expr> {
  return new Map([...values].filter(([, { isDrawn }]) => isDrawn).map(([place]) => [place, condition]));
}
