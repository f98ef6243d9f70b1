// Binds MERGE, as a join in which each row picks the first WHEN clause that applies to it.

import type { MergeMatchKind, MergeStmt, MergeWhenClause } from 'libpg-query';
import { QuoinError, required } from '../../../core/errors.ts';
import { BOOLEAN, INTEGER, TEXT } from '../../../core/types/sql-type.ts';
import { caseOf, extend, joinOf } from '../../logical/construct.ts';
import type { Expr } from '../../logical/expr.ts';
import { allOf, compare, conjunctsOf, FALSE, isNull, literal, not, TRUE } from '../../logical/expr.ts';
import type { Assignment } from '../../logical/plan.ts';
import { refuseRest, unwrap } from '../../parse/tree.ts';
import type { Relation } from '../build-plan.ts';
import { extendInTurn, filter } from '../build-plan.ts';
import { choose } from '../expressions/conditional.ts';
import { bindCondition } from '../expressions/expression.ts';
import { requireDistinctQualifiers } from '../queries/aliases.ts';
import { bindFrom } from '../queries/from.ts';
import { bindWith } from '../queries/with.ts';
import type { Names, Scope } from '../scope.ts';
import { inClause, mergeNames } from '../scope.ts';
import type { Change, NewRows, Target } from './change.ts';
import { addChange, bindTarget } from './change.ts';
import type { StoredValue } from './stored-values.ts';
import {
  bindAssignments,
  bindInsertedValues,
  bindTargetColumns,
  checkInsertedWidth,
  defaultValueOf,
  drawnIn,
} from './stored-values.ts';

interface WhenClause {
  readonly command: 'INSERT' | 'UPDATE' | 'DELETE' | 'NOTHING';
  readonly applies: Expr;
  /** By place. A column that has none keeps its value. */
  readonly values: ReadonlyMap<number, StoredValue>;
}

export function bindMerge(statement: MergeStmt, outer: Scope): Relation | undefined {
  const {
    relation,
    sourceRelation,
    joinCondition,
    mergeWhenClauses = [],
    withClause,
    returningClause,
    ...rest
  } = statement;
  refuseRest(rest);
  if (withClause?.recursive) throw new QuoinError('SYNTAX', 'MERGE cannot have WITH RECURSIVE.');
  const scope = bindWith(withClause, outer);
  const { context } = scope.binder;
  const target = bindTarget(relation, scope);
  const source = bindFrom([required(sourceRelation, 'a source')], scope);
  const among = (own: Names): Names => requireDistinctQualifiers(mergeNames([source.names, own]));
  const names = among(target.names);
  const condition = bindCondition(joinCondition, inClause({ ...scope, names }, 'ON'));

  const inSource = context.newColumn('in source', BOOLEAN);
  const sides = {
    MERGE_WHEN_MATCHED: { names, holds: allOf([not(isNull(target.rowId)), not(isNull(inSource))]) },
    MERGE_WHEN_NOT_MATCHED_BY_TARGET: { names: source.names, holds: isNull(target.rowId) },
    MERGE_WHEN_NOT_MATCHED_BY_SOURCE: { names: target.names, holds: isNull(inSource) },
  };
  /** For each kind of match that a clause is for, whether one takes all of it. */
  const covered = new Map<MergeMatchKind, boolean>();
  const computedOnce: Assignment[] = [];
  const clauses = mergeWhenClauses.map((node): WhenClause => {
    const { matchKind = 'MERGE_WHEN_MATCHED', condition: own, ...action } = unwrap(node, 'MergeWhenClause');
    if (covered.get(matchKind))
      throw new QuoinError('SYNTAX', 'A WHEN clause of MERGE follows one that leaves it no row.');
    covered.set(matchKind, !own);
    const { names: visible, holds } = sides[matchKind];
    const clauseScope = inClause({ ...scope, names: visible }, 'WHEN', { computedOnce });
    const applies = own ? choose(holds, bindCondition(own, clauseScope), FALSE) : holds;
    return { applies, ...bindAction(action, target, clauseScope) };
  });

  const [keepsSource, keepsTarget] = [
    covered.has('MERGE_WHEN_NOT_MATCHED_BY_TARGET'),
    covered.has('MERGE_WHEN_NOT_MATCHED_BY_SOURCE'),
  ];
  const type = keepsSource ? (keepsTarget ? 'full' : 'left') : keepsTarget ? 'right' : 'inner';
  const joined = joinOf(
    type,
    extend(source.plan, [{ column: inSource, expr: TRUE }]),
    target.plan,
    conjunctsOf(condition),
  );
  const [picked, isDeleted] = [context.newColumn('clause', INTEGER), context.newColumn('deleted', BOOLEAN)];
  const numberOf = (clause: WhenClause): Expr =>
    literal(clause.command === 'NOTHING' ? null : BigInt(clauses.indexOf(clause)), INTEGER);
  const pick = caseOf(INTEGER, [
    ...clauses.flatMap((clause) => [clause.applies, numberOf(clause)]),
    literal(null, INTEGER),
  ]);
  const byClause = (valueIn: (clause: WhenClause) => Expr | undefined, otherwise: Expr): Expr => {
    const branches = clauses.flatMap((clause) => {
      const value = clause.command === 'NOTHING' ? undefined : valueIn(clause);
      return value ? [compare('=', picked, numberOf(clause)), value] : [];
    });
    return branches.length > 0 ? caseOf(otherwise.type, [...branches, otherwise]) : otherwise;
  };

  const acting = filter(extendInTurn(joined, [...computedOnce, { column: picked, expr: pick }]), not(isNull(picked)));
  const deletes = byClause(({ command }) => (command === 'DELETE' ? TRUE : undefined), FALSE);
  const drawnPlaces = clauses.flatMap(({ values }) => [...drawnIn(values, TRUE).keys()]);
  const rows: NewRows = {
    plan: extend(acting, [{ column: isDeleted, expr: deletes }]),
    values: target.columns.map((column, place) => byClause(({ values }) => values.get(place)?.expr, column)),
    drawn: new Map(
      drawnPlaces.map((place) => [
        place,
        byClause(({ values }) => (values.get(place)?.isDrawn ? TRUE : undefined), FALSE),
      ]),
    ),
  };
  const change: Change = {
    table: target.table,
    alias: target.alias,
    rows,
    old: target,
    isDeleted,
    among,
    inserts: clauses.some(({ command }) => command === 'INSERT'),
    assigned: new Set(clauses.flatMap(({ command, values }) => (command === 'UPDATE' ? [...values.keys()] : []))),
    refusesRepeats: 'MERGE',
    mergeAction: byClause(({ command }) => literal(command, TEXT), literal(null, TEXT)),
  };
  return addChange(change, returningClause, scope);
}

function bindAction(
  { commandType, override, targetList, values = [], ...rest }: MergeWhenClause,
  { table, columns }: Target,
  scope: Scope,
): Omit<WhenClause, 'applies'> {
  refuseRest(rest);
  if (commandType === 'CMD_UPDATE')
    return { command: 'UPDATE', values: bindAssignments(targetList ?? [], table, columns, scope) };
  if (commandType !== 'CMD_INSERT')
    return { command: commandType === 'CMD_DELETE' ? 'DELETE' : 'NOTHING', values: new Map() };
  const targets = bindTargetColumns(targetList, table, scope);
  checkInsertedWidth(values.length, targets, targetList, values);
  const given = bindInsertedValues(values, targets, table, override, scope);
  const row = table.columns.map((_, place) => given.get(place) ?? defaultValueOf(table, place, scope));
  return { command: 'INSERT', values: new Map(row.entries()) };
}
