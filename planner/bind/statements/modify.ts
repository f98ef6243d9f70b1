// Binds UPDATE and DELETE.

import type { DeleteStmt, Node, RangeVar, UpdateStmt } from 'libpg-query';
import { joinOf } from '../../logical/construct.ts';
import { TRUE } from '../../logical/expr.ts';
import type { Assignment, LogicalPlan } from '../../logical/plan.ts';
import { refuseRest } from '../../parse/tree.ts';
import type { Relation } from '../build-plan.ts';
import { extendInTurn } from '../build-plan.ts';
import { requireDistinctQualifiers } from '../queries/aliases.ts';
import { bindFrom } from '../queries/from.ts';
import { bindWhere } from '../queries/select.ts';
import { bindWith } from '../queries/with.ts';
import type { Names, Scope } from '../scope.ts';
import { inClause, mergeNames } from '../scope.ts';
import type { Change, Target } from './change.ts';
import { addChange, bindTarget } from './change.ts';
import { bindAssignments, drawnIn } from './stored-values.ts';

/** The rows that a statement chooses. With other tables a row may come several times, and the UM takes the first. */
interface Choice extends Pick<Change, 'table' | 'alias' | 'among' | 'inserts'> {
  readonly old: Target;
  readonly plan: LogicalPlan;
  /** Sees the table and the others. */
  readonly scope: Scope;
}

function bindChoice(
  reference: RangeVar | undefined,
  from: readonly Node[] | undefined,
  where: Node | undefined,
  outer: Scope,
): Choice {
  const old = bindTarget(reference, outer);
  const others = from && bindFrom(from, outer);
  const among = (own: Names): Names => (others ? requireDistinctQualifiers(mergeNames([own, others.names])) : own);
  const scope = { ...outer, names: among(old.names) };
  const plan = bindWhere(others ? joinOf('inner', old.plan, others.plan) : old.plan, where, scope);
  return { table: old.table, alias: old.alias, old, plan, scope, among, inserts: false };
}

export function bindDelete(statement: DeleteStmt, outer: Scope): Relation | undefined {
  const { relation, usingClause, whereClause, withClause, returningClause, ...rest } = statement;
  refuseRest(rest);
  const { plan, scope, ...choice } = bindChoice(relation, usingClause, whereClause, bindWith(withClause, outer));
  return addChange({ ...choice, rows: { plan, values: [], drawn: new Map() } }, returningClause, scope);
}

export function bindUpdate(statement: UpdateStmt, outer: Scope): Relation | undefined {
  const { relation, targetList = [], fromClause, whereClause, withClause, returningClause, ...rest } = statement;
  refuseRest(rest);
  const { plan, scope, ...choice } = bindChoice(relation, fromClause, whereClause, bindWith(withClause, outer));
  const computedOnce: Assignment[] = [];
  const assigned = bindAssignments(
    targetList,
    choice.table,
    choice.old.columns,
    inClause(scope, 'SET', { computedOnce }),
  );
  const values = choice.old.columns.map((column, place) => assigned.get(place)?.expr ?? column);
  const rows = { plan: extendInTurn(plan, computedOnce), values, drawn: drawnIn(assigned, TRUE) };
  return addChange({ ...choice, rows, assigned: assigned.keys() }, returningClause, scope);
}
