import type { ColumnDefinition } from '../core/columns.ts';
import type { TableRules } from '../core/table-rules.ts';
import type { RelationFacts, StoredTable, ViewFacts } from './catalog.ts';
import type { Query } from './logical/plan.ts';
import type { Draw, WritePlan } from './write-plan.ts';

/**
 * A statement whose names are resolved and whose types are checked. A query that feeds a table outputs
 * every column of that table, in order and with its exact type.
 */
export type BoundStatement =
  | { readonly kind: 'query'; readonly query: Query }
  | { readonly kind: 'explain'; readonly query: Query; readonly analyze: boolean }
  | { readonly kind: 'write'; readonly plan: WritePlan; readonly queries: readonly Query[] }
  | Definition;

/** A statement that changes the catalog. */
export type Definition =
  | {
      readonly kind: 'createTable';
      readonly name: string;
      readonly temporary?: boolean;
      readonly columns: readonly ColumnDefinition[];
      readonly rules?: TableRules;
      readonly query?: Query;
    }
  /** Replaces any view of that name. */
  | { readonly kind: 'createView'; readonly view: ViewFacts }
  /** ALTER TABLE, TRUNCATE, CREATE INDEX and every DROP. One that takes a key away may change other tables too. */
  | { readonly kind: 'alter'; readonly changes: readonly TableChange[]; readonly dropped?: readonly RelationFacts[] }
  | { readonly kind: 'rename'; readonly relation: RelationFacts; readonly to: string }
  | { readonly kind: 'renameColumn'; readonly relation: RelationFacts; readonly index: number; readonly to: string }
  /** A write with no effect: IF [NOT] EXISTS that found nothing to do. */
  | { readonly kind: 'nothing' };

/** A table's new definition. */
export interface TableChange {
  readonly table: StoredTable;
  readonly columns: readonly ColumnDefinition[];
  readonly rules: TableRules;
  /** Those of `rules` that its rows must be checked against. */
  readonly unproven: TableRules;
  readonly rows: AlteredRows;
}

export type AlteredRows =
  | { readonly kind: 'none' }
  /** Each column's place in the old table. One without is NULL in every row. */
  | { readonly kind: 'kept'; readonly places: readonly (number | undefined)[] }
  | { readonly kind: 'computed'; readonly query: Query; readonly draws: readonly Draw[] };
