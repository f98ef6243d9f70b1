import type { Node, SelectStmt } from 'libpg-query';
import { checkLimit, LIMITS } from '../../../core/limits.ts';
import { unsupported } from '../../parse/tree.ts';
import type { Relation } from '../build-plan.ts';
import { innerScope, type Scope } from '../scope.ts';

/** The clauses that may end any query. */
export type QueryEnding = Pick<SelectStmt, 'sortClause' | 'limitOffset' | 'limitCount' | 'limitOption'>;

/** A query costs about as much to bind as this many expressions, and takes as many characters to write. */
const QUERY_SIZE = 8;

/** Binds a SELECT, a VALUES or a set operation that stands in `outer`. */
export function bindQuery(query: SelectStmt, outer: Scope): Relation {
  const { binder } = outer;
  try {
    checkLimit(++binder.queryDepth, LIMITS.queryDepth, 'queries inside each other');
    binder.grow(QUERY_SIZE);
    return binder.byKind.query(query, innerScope(outer));
  } finally {
    binder.queryDepth--;
  }
}

/** The query inside another statement. A write cannot stand there. */
export function queryOf(node: Node | undefined, place: string): SelectStmt {
  if (node && 'SelectStmt' in node) return node.SelectStmt;
  throw unsupported(`Anything but a query in ${place}`);
}
