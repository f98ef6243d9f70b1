import type { Node, SelectStmt } from 'libpg-query';
import { checkLimit, LIMITS } from '../../../core/limits.ts';
import { NameIndex } from '../../../core/names.ts';
import { refuseRest, unsupported } from '../../parse/tree.ts';
import type { Relation } from '../build-plan.ts';
import { innerScope, type Scope } from '../scope.ts';
import { bindSelect, selectFrom } from './select.ts';
import { bindSetOperation } from './set-operation.ts';
import { bindValues } from './values.ts';
import { bindWith } from './with.ts';

/** The clauses that may end any query. */
export type QueryEnding = Pick<SelectStmt, 'sortClause' | 'limitOffset' | 'limitCount' | 'limitOption'>;

/** A query costs about as much to bind as this many expressions, and takes as many characters to write. */
const QUERY_SIZE = 8;

const STAR: Node = { ResTarget: { val: { ColumnRef: { fields: [{ A_Star: {} }] } } } };

/** Binds a SELECT, a VALUES or a set operation that stands in `outer`. */
export function bindQuery({ withClause, ...query }: SelectStmt, outer: Scope): Relation {
  const { binder } = outer;
  try {
    checkLimit(++binder.queryDepth, LIMITS.queryDepth, 'queries inside each other');
    binder.grow(QUERY_SIZE);
    return bindBody(query, bindWith(withClause, innerScope(outer)));
  } finally {
    binder.queryDepth--;
  }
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

/** The query inside another statement. A write cannot stand there. */
export function queryOf(node: Node | undefined, place: string): SelectStmt {
  if (node && 'SelectStmt' in node) return node.SelectStmt;
  throw unsupported(`Anything but a query in ${place}`);
}
