// Binds ON CONFLICT. The UM looks the proposed rows up in the keys' indexes, and a query makes the changes of what it finds.

import type { IndexElem, InferClause, OnConflictClause } from 'libpg-query';
import { QuoinError } from '../../../core/errors.ts';
import { matchName, readName } from '../../../core/names.ts';
import type { KeyRule, StoredExpression } from '../../../core/table-rules.ts';
import { sqlOf } from '../../../core/table-rules.ts';
import { BIGINT } from '../../../core/types/sql-type.ts';
import type { StoredTable } from '../../catalog.ts';
import type { Expr } from '../../logical/expr.ts';
import { conjunctsOf, exprKey, isNull, not, TRUE } from '../../logical/expr.ts';
import type { Assignment } from '../../logical/plan.ts';
import { blame } from '../../parse/excerpt.ts';
import { refuseRest, unwrap } from '../../parse/tree.ts';
import { settle } from '../../typing/untyped.ts';
import { extendInTurn, filter } from '../build-plan.ts';
import { choose } from '../expressions/conditional.ts';
import { bindCondition, bindExpr } from '../expressions/expression.ts';
import type { Scope } from '../scope.ts';
import { at, findField, inClause, mergeNames } from '../scope.ts';
import type { Change } from './change.ts';
import { namesOfRow, newColumnsFor, sourceOf } from './change.ts';
import { bindAssignments, bindStoredExpression, drawnIn } from './stored-values.ts';

export function bindOnConflict(clause: OnConflictClause, insert: Change, scope: Scope): Change {
  const { action, infer, targetList = [], whereClause, ...rest } = clause;
  refuseRest(rest);
  const { table, alias } = insert;
  const { context, writes } = scope.binder;
  const updates = action === 'ONCONFLICT_UPDATE';
  if (updates && !infer) {
    const message = 'ON CONFLICT DO UPDATE needs to know the key, as in ON CONFLICT (id).';
    throw blame(new QuoinError('SYNTAX', message), rest.location);
  }

  const [excluded, columns] = [newColumnsFor(table, context), newColumnsFor(table, context)];
  const own = namesOfRow(table, columns, table.name, alias);
  const keys = infer
    ? at(scope, infer.location, () => keysMeantBy(infer, table, { ...scope, names: own }))
    : table.rules.keys;
  const proposed = writes.stage(sourceOf(table, insert.rows, excluded, scope), excluded);
  const rowId = context.newColumn('row id', BIGINT);
  const matched = updates ? [...excluded, rowId, ...columns] : excluded;
  const into = writes.newGiven(matched);
  writes.steps.push({
    kind: 'match',
    table: { name: table.name, temporary: table.temporary },
    proposed,
    keys,
    updates,
    into,
  });
  const pairs = writes.scanInto(into, matched);
  if (!updates) return { ...insert, rows: { plan: pairs, values: excluded, drawn: new Map() } };

  const both = { ...scope, names: mergeNames([own, namesOfRow(table, excluded, 'excluded')]) };
  const computedOnce: Assignment[] = [];
  const assigned = bindAssignments(targetList, table, columns, inClause(both, 'SET', { computedOnce }));
  const isNew = isNull(rowId);
  const plan = whereClause
    ? filter(pairs, choose(isNew, TRUE, bindCondition(whereClause, inClause(both, 'WHERE'))))
    : pairs;
  const values = excluded.map((value, place) => choose(isNew, value, assigned.get(place)?.expr ?? columns[place]));
  return {
    ...insert,
    rows: { plan: extendInTurn(plan, computedOnce), values, drawn: drawnIn(assigned, not(isNew)) },
    old: { rowId, columns },
    assigned: assigned.keys(),
    refusesRepeats: 'ON CONFLICT DO UPDATE',
  };
}

/** The keys with exactly the listed parts, in any order. One for only some rows counts if the WHERE repeats its condition. */
function keysMeantBy(
  { indexElems = [], whereClause, conname, ...rest }: InferClause,
  table: StoredTable,
  scope: Scope,
): KeyRule[] {
  refuseRest(rest);
  const { keys } = table.rules;
  if (conname !== undefined) {
    const name = readName(conname);
    const [key] = matchName(
      keys.filter(({ kind }) => kind !== 'index'),
      name,
    );
    if (key) return [key];
    throw new QuoinError('undefined_object', `"${table.name}" has no primary key or unique constraint "${name.text}".`);
  }

  const keyScope = inClause(scope, 'ON CONFLICT');
  const listed = new Set(indexElems.map((node) => exprKey(bindKeyPart(unwrap(node, 'IndexElem'), keyScope))));
  const known = new Set(whereClause ? conjunctsOf(bindCondition(whereClause, keyScope)).map(exprKey) : []);
  const bind = (expression: StoredExpression | string): Expr =>
    settle(bindStoredExpression(expression, scope.names, scope));
  for (const [place, { expr }] of scope.names.fields.items.entries()) {
    if (table.columns[place].notNull) known.add(exprKey(not(isNull(expr))));
  }
  const meant = keys.filter(({ parts, where }) => {
    const own = new Set(parts.map((part) => exprKey(bind(part))));
    const hasParts = own.size === listed.size && [...own].every((part) => listed.has(part));
    return hasParts && (!where || conjunctsOf(bind(where)).every((condition) => known.has(exprKey(condition))));
  });
  if (meant.length > 0) return meant;
  const advice =
    keys.length > 0
      ? `It has ${keys.map(({ parts }) => `(${parts.map(sqlOf).join(', ')})`).join(' and ')}.`
      : 'Add one.';
  throw new QuoinError(
    'invalid_column_reference',
    `"${table.name}" has no unique key that matches ON CONFLICT. ${advice}`,
  );
}

/** No collation or operator class has a say in equality. */
function bindKeyPart(part: IndexElem, scope: Scope): Expr {
  const { name, expr, ordering, nulls_ordering, collation: _collation, opclass: _opclass, ...rest } = part;
  refuseRest(rest);
  if (ordering !== 'SORTBY_DEFAULT' || nulls_ordering !== 'SORTBY_NULLS_DEFAULT') {
    throw new QuoinError('invalid_column_reference', 'A key in ON CONFLICT cannot have an order.');
  }
  return expr ? settle(bindExpr(expr, scope)) : findField(scope, undefined, readName(name)).field.expr;
}
