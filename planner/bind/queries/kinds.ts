import type { Node, SelectStmt } from 'libpg-query';
import { NameIndex } from '../../../core/names.ts';
import { refuseRest } from '../../parse/tree.ts';
import type { Relation } from '../build-plan.ts';
import type { Scope } from '../scope.ts';
import { bindSelect, selectFrom } from './select.ts';
import { bindSetOperation } from './set-operation.ts';
import { bindValues } from './values.ts';
import { bindWith } from './with.ts';

const STAR: Node = { ResTarget: { val: { ColumnRef: { fields: [{ A_Star: {} }] } } } };

/** Hands each kind of query to the code that binds it. Call `bindQuery`, which also keeps the limits. */
export function bindQueryByKind({ withClause, ...query }: SelectStmt, scope: Scope): Relation {
  return bindBody(query, bindWith(withClause, scope));
}

function bindBody({ op = 'SETOP_NONE', ...query }: SelectStmt, scope: Scope): Relation {
  if (op === 'SETOP_NONE' && !query.valuesLists) return bindSelect(query, scope);
  const {
    all = false,
    larg = {},
    rarg = {},
    valuesLists,
    sortClause,
    limitOffset,
    limitCount,
    limitOption,
    ...rest
  } = query;
  refuseRest(rest);
  const relation = valuesLists ? bindValues(valuesLists, scope) : bindSetOperation({ op, all, larg, rarg }, scope);
  if (!sortClause && !limitOffset && !limitCount) return relation;
  const fields = new NameIndex(relation.outputs.map(({ name, column }) => ({ name, expr: column })));
  const ending = { sortClause, limitOffset, limitCount, limitOption };
  return selectFrom(relation.plan, { targetList: [STAR], ...ending }, { ...scope, names: { qualifiers: [], fields } });
}
