// Binds the values that a write stores: those of VALUES and SET, and columns' defaults.

import type { Node, OverridingKind } from 'libpg-query';
import type { ColumnDefinition } from '../../../core/columns.ts';
import { QuoinError, required } from '../../../core/errors.ts';
import { readName } from '../../../core/names.ts';
import type { StoredExpression, TableRules } from '../../../core/table-rules.ts';
import { defaultRuleOf, sqlOf } from '../../../core/table-rules.ts';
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
import type { Names, Scope } from '../scope.ts';
import { at, NO_NAMES, rootScope } from '../scope.ts';
import { columnFinder, requireDistinctColumns, storeIn } from './target.ts';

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

/** A value of VALUES or SET. */
export function bindStoredValue(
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
  const { source, colno = 1, ncolumns = 1 } = nodeAs(node, 'MultiAssignRef') ?? {};
  const link = nodeAs(source, 'SubLink');
  const value = link ? bindColumnOfSubquery(link, colno - 1, ncolumns, scope) : bindExpr(node, scope);
  try {
    const expr = storeIn(table.columns[place], value, scope);
    return takesGivenValue(table, place, override) ? { expr, isDrawn: false } : defaultValueOf(table, place, scope);
  } catch (error) {
    throw pointAt(error, scope.source.text, startOf(node));
  }
}

/** The places of the columns that an INSERT names, or of all. */
export function bindTargetColumns(cols: readonly Node[] | undefined, table: StoredTable, scope: Scope): number[] {
  if (!cols) return [...table.columns.keys()];
  const placeOf = columnFinder(table.name, table.columns);
  const places = cols.map((node) => {
    const { name, ...rest } = unwrap(node, 'ResTarget');
    refuseRest(rest);
    return at(scope, rest.location, () => placeOf(readName(name)));
  });
  const repeated = places.findIndex((place, index) => places.indexOf(place) < index);
  at(scope, startOf(cols[repeated]), () => requireDistinctColumns(places.map((place) => table.columns[place].name)));
  return places;
}

/** Without a list of columns, the last ones may be left out. */
export function checkInsertedWidth(
  width: number,
  places: readonly number[],
  cols: readonly Node[] | undefined,
  values: readonly Node[] = [],
): void {
  if (width === places.length || (width < places.length && !cols)) return;
  const error = new QuoinError('SYNTAX', `INSERT has ${width} values for ${places.length} columns.`);
  throw blame(error, startOf(values[places.length] ?? cols?.[width]));
}

/** The new values of a SET, by their columns' places. */
export function bindAssignments(targets: readonly Node[], table: StoredTable, scope: Scope): Map<number, StoredValue> {
  const placeOf = columnFinder(table.name, table.columns);
  const values = new Map<number, StoredValue>();
  for (const target of targets) {
    const { name, val, ...rest } = unwrap(target, 'ResTarget');
    at(scope, rest.location, () => {
      refuseRest(rest);
      const place = placeOf(readName(name));
      if (values.has(place)) throw new QuoinError('SYNTAX', `The column "${table.columns[place].name}" is set twice.`);
      values.set(place, bindStoredValue(assignedNode(required(val, 'a value')), table, place, 'SET', scope));
    });
  }
  return values;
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
