import type { Sql } from './sql-tree.ts';
import type { Type } from './tables.ts';

export interface Value {
  readonly sql: Sql;
  readonly type: Type;
}

/** A table or WITH query that FROM may name. */
export interface Relation {
  readonly name: string;
  readonly columns: readonly { readonly name: string; readonly type: Type }[];
}

/** What an expression may read. */
export interface Scope {
  readonly local: readonly Value[];
  /** The columns of enclosing queries. */
  readonly outer: readonly Value[];
  readonly relations: readonly Relation[];
  /** How many more levels of subquery may open here. */
  readonly nesting: number;
  /** False in the definition of a view. */
  readonly takesParameters: boolean;
  /** In a grouped query, what its aggregates may read. */
  readonly grouped?: Scope;
}

/** The scope that a subquery starts with. */
export function within({ local, outer, relations, nesting, takesParameters }: Scope): Scope {
  // PostgreSQL lets a subquery read a group key only if it is a plain column.
  const visible = local.filter(({ sql }) => typeof sql === 'string');
  return { local: [], outer: [...visible, ...outer], relations, nesting: nesting - 1, takesParameters };
}
