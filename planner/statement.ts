import type { ColumnDefinition } from '../core/columns.ts';
import type { RelationFacts, StoredTable, ViewFacts } from './catalog.ts';
import type { Query } from './logical/plan.ts';

/**
 * A statement whose names are resolved and whose types are checked. A query that feeds a table outputs
 * every column of that table, in order and with its exact type.
 */
export type BoundStatement =
  | { readonly kind: 'query'; readonly query: Query }
  | { readonly kind: 'explain'; readonly query: Query; readonly analyze: boolean }
  | {
      readonly kind: 'createTable';
      readonly name: string;
      readonly temporary?: boolean;
      readonly columns: readonly ColumnDefinition[];
      readonly query?: Query;
    }
  | { readonly kind: 'insert'; readonly table: StoredTable; readonly query: Query }
  /**
   * UPDATE, DELETE and TRUNCATE: `query` gives the table's new rows, and `affected` one BIGINT, the rows touched.
   * If that count might choose other rows, there is no `affected`. The rows touched are
   * those that the table loses, and those for which one more output, after the table's columns, is true.
   */
  | { readonly kind: 'rewriteTable'; readonly table: StoredTable; readonly query: Query; readonly affected?: Query }
  /** Replaces any view of that name. */
  | { readonly kind: 'createView'; readonly view: ViewFacts }
  | { readonly kind: 'drop'; readonly relations: readonly RelationFacts[] }
  | { readonly kind: 'rename'; readonly relation: RelationFacts; readonly to: string }
  | { readonly kind: 'renameColumn'; readonly relation: RelationFacts; readonly index: number; readonly to: string }
  /** A write with no effect: CREATE INDEX, or IF [NOT] EXISTS that found nothing to do. */
  | { readonly kind: 'nothing' };
