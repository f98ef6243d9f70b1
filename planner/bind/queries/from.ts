import type { Alias, Node, RangeFunction, RangeSubselect, RangeTableSample, RangeVar } from 'libpg-query';
import { QuoinError, required } from '../../../core/errors.ts';
import { checkLimit, LIMITS } from '../../../core/limits.ts';
import { readName } from '../../../core/names.ts';
import { BOOLEAN, DOUBLE } from '../../../core/types/sql-type.ts';
import { extend } from '../../logical/construct.ts';
import { compare, literal, TRUE } from '../../logical/expr.ts';
import type { LogicalPlan } from '../../logical/plan.ts';
import { locationOf, nodeAs, refuseRest, unsupported, unsupportedNode, unwrap } from '../../parse/tree.ts';
import { builtInName } from '../../parse/type-name.ts';
import { filter, oneRow, type Relation } from '../build-plan.ts';
import { callFunction } from '../call.ts';
import { castOnAssignment } from '../expressions/cast.ts';
import { bindExpr, constantValue } from '../expressions/expression.ts';
import { definedRowType } from '../json/populate.ts';
import { at, mergeNames, type Names, NO_NAMES, type Scope } from '../scope.ts';
import { aliasNames, requireDistinctQualifiers } from './aliases.ts';
import { bindJoin } from './join.ts';
import { bindJsonTable } from './json-table.ts';
import { bindQuery } from './query.ts';
import { bindNamedRelation } from './relation.ts';
import type { TableFunction } from './set-function.ts';
import { bindTableFunction, sideBySide } from './set-function.ts';

/** A part of a FROM clause. */
export interface FromItem {
  readonly plan: LogicalPlan;
  readonly names: Names;
}

/** Binds a FROM list as a chain of cross joins. */
export function bindFrom(nodes: readonly Node[] | undefined, scope: Scope): FromItem {
  if (!nodes) return { plan: oneRow(), names: NO_NAMES };
  checkLimit(countTables(nodes), LIMITS.joinedTables, 'tables in a FROM clause');
  const parts: Names[] = [];
  let plan: LogicalPlan | undefined;
  for (const node of nodes) {
    const item = bindFromItem(node, parts, scope);
    plan = plan ? { kind: 'join', type: 'inner', left: plan, right: item.plan, conditions: [] } : item.plan;
    parts.push(item.names);
  }
  return { plan: plan ?? oneRow(), names: requireDistinctQualifiers(mergeNames(parts)) };
}

function countTables(nodes: readonly Node[]): number {
  const pending: (Node | undefined)[] = [...nodes];
  let count = 0;
  for (let node = pending.pop(); node; node = pending.pop()) {
    if ('JoinExpr' in node) pending.push(node.JoinExpr.larg, node.JoinExpr.rarg);
    else count++;
  }
  return count;
}

/** `preceding` holds the names to the left, which only LATERAL and a function can see. */
function bindFromItem(node: Node, preceding: readonly Names[], scope: Scope): FromItem {
  if ('RangeVar' in node) return withPresence(bindTable(node.RangeVar, scope), scope);
  if ('JoinExpr' in node) {
    const left = bindFromItem(required(node.JoinExpr.larg, 'a left side'), preceding, scope);
    const right = bindFromItem(required(node.JoinExpr.rarg, 'a right side'), [...preceding, left.names], scope);
    const joined = bindJoin(node.JoinExpr, left, right, scope);
    return node.JoinExpr.alias ? withPresence(joined, scope) : joined;
  }
  if ('RangeSubselect' in node) return withPresence(bindDerivedTable(node.RangeSubselect, preceding, scope), scope);
  if ('RangeFunction' in node)
    return withPresence(bindFunction(node.RangeFunction, { ...scope, names: mergeNames(preceding) }), scope);
  if ('JsonTable' in node) {
    const { alias, location } = node.JsonTable;
    const relation = at(scope, location, () =>
      bindJsonTable(node.JsonTable, { ...scope, names: mergeNames(preceding) }),
    );
    return withPresence(expose(relation, 'json_table', alias), scope);
  }
  if ('RangeTableSample' in node) return bindSample(node.RangeTableSample, scope);
  throw unsupportedNode(node);
}

/** Marks a table's rows, to tell them from padding. A plan cannot gain a column later, so the text decides whether to. */
function withPresence(item: FromItem, { binder, source }: Scope): FromItem {
  if (!item.names.qualifiers.some(({ name }) => source.mayPadWholeRow(name))) return item;
  const column = binder.context.newColumn('present', BOOLEAN);
  const qualifiers = item.names.qualifiers.map((table) => ({ ...table, presence: { name: '*', expr: column } }));
  return { plan: extend(item.plan, [{ column, expr: TRUE }]), names: { ...item.names, qualifiers } };
}

function bindTable({ alias, ...reference }: RangeVar, scope: Scope): FromItem {
  return at(scope, reference.location, () => {
    const { name, relation } = bindNamedRelation(reference, scope);
    return expose(relation, name, alias);
  });
}

function bindDerivedTable(
  { lateral, subquery, alias, ...rest }: RangeSubselect,
  preceding: readonly Names[],
  scope: Scope,
): FromItem {
  refuseRest(rest);
  const outer = lateral ? { ...scope, names: mergeNames(preceding) } : scope;
  return expose(bindQuery(unwrap(subquery, 'SelectStmt'), outer), undefined, alias);
}

function bindFunction(
  {
    functions = [],
    ordinality = false,
    lateral: _implied,
    is_rowsfrom: _toldByFunctions,
    coldeflist,
    alias,
    ...rest
  }: RangeFunction,
  scope: Scope,
): FromItem {
  refuseRest(rest);
  const bind = (node: Node, isNumbered: boolean, written?: Alias): TableFunction => {
    const [call, ownColumns] = unwrap(node, 'List').items ?? [];
    const definitions = coldeflist ?? nodeAs(ownColumns, 'List')?.items;
    const defined = definitions && at(scope, locationOf(call), () => definedRowType(definitions));
    return bindTableFunction(call, written && readName(written.aliasname).text, isNumbered, defined, scope);
  };
  if (functions.length > 1 && coldeflist)
    throw new QuoinError('SYNTAX', 'In ROWS FROM with several functions, each takes its own list of columns.');
  const { name, relation, isScalar } =
    functions.length === 1
      ? bind(functions[0], ordinality, alias)
      : sideBySide(
          functions.map((node) => bind(node, true)),
          ordinality,
          scope.binder.context,
        );
  const { plan, names } = expose(relation, name, alias);
  const value = isScalar ? { name, expr: relation.outputs[0].column } : undefined;
  return { plan, names: { ...names, qualifiers: names.qualifiers.map((table) => ({ ...table, value })) } };
}

/** SYSTEM may take any sample of about the right size, so it too draws each row on its own. */
function bindSample({ relation, method, args = [], ...rest }: RangeTableSample, scope: Scope): FromItem {
  return at(scope, rest.location, () => {
    refuseRest(rest);
    const name = builtInName(method);
    if (name !== 'bernoulli' && name !== 'system') throw unsupported(`TABLESAMPLE ${name.toUpperCase()}`);
    const percentage = castOnAssignment(bindExpr(args[0], { ...scope, names: NO_NAMES }), DOUBLE, 'TABLESAMPLE');
    const value = constantValue(percentage, scope, 'TABLESAMPLE');
    if (args.length > 1 || typeof value !== 'number' || !(value >= 0 && value <= 100)) {
      throw new QuoinError('invalid_tablesample_argument', 'TABLESAMPLE takes one percentage, from 0 to 100.');
    }
    const { plan, names } = bindFromItem(required(relation, 'a table'), [], scope);
    const draw = callFunction(scope.binder.context, 'random', []);
    return { plan: filter(plan, compare('<', draw, literal(value / 100, DOUBLE))), names };
  });
}

/** Brings a relation's columns into view, under its alias or else its own name. */
export function expose({ plan, outputs }: Relation, name: string | undefined, alias: Alias | undefined): FromItem {
  return {
    plan,
    names: aliasNames(
      outputs.map(({ name, column }) => ({ name, expr: column })),
      name,
      alias,
    ),
  };
}
