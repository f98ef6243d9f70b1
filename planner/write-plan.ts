import type { KeyRule, Sequence } from '../core/table-rules.ts';
import type { RelationKey, TableSource } from './catalog.ts';
import type { Literal } from './logical/expr.ts';

/**
 * What INSERT, UPDATE, DELETE and MERGE come to: steps for the UM, around ordinary queries. Every query reads the tables as
 * they were when the statement began. A step hands rows to later ones as a *given* table.
 */
export interface WritePlan {
  readonly steps: readonly WriteStep[];
  /** The step whose rows the statement reports as affected. Absent if it is a query with writes in its WITH. */
  readonly counted?: WriteStep;
  /** The query that gives the statement's own rows, after all steps. */
  readonly result?: number;
}

export type WriteStep = StageStep | MatchStep | ChangeStep;

export interface RowSource {
  /** The place of a query among the statement's, or constants that need none. */
  readonly rows: number | readonly (readonly Literal[])[];
  readonly draws: readonly Draw[];
}

/** A column of a source that the UM fills from a sequence, since numbers must be drawn in row order. */
export interface Draw {
  readonly column: string;
  readonly sequence: Sequence;
  readonly place: number;
  /** The place of a BOOLEAN that says in which rows. Without one, it is all of them. */
  readonly flag?: number;
}

/** Keeps the source's first columns as a given table. */
export interface StageStep {
  readonly kind: 'stage';
  readonly source: RowSource;
  readonly into: TableSource;
}

/**
 * ON CONFLICT. For DO NOTHING, it keeps the proposed rows whose keys are new. For DO UPDATE, it keeps them all, each
 * followed by the id and the columns of the row that has its key, or by NULLs.
 */
export interface MatchStep {
  readonly kind: 'match';
  readonly table: RelationKey;
  readonly proposed: TableSource;
  readonly keys: readonly KeyRule[];
  readonly updates: boolean;
  readonly into: TableSource;
}

/** Each row of the source inserts a row, replaces one or deletes one. */
export interface ChangeStep {
  readonly kind: 'change';
  readonly table: RelationKey;
  readonly source: RowSource;
  /** Whether the source starts with a value for each of the table's columns. */
  readonly hasValues: boolean;
  /** The place of the id of the row that goes. It is NULL where a row is inserted. */
  readonly rowId?: number;
  /** The place of a BOOLEAN that is true where the values are not to be stored. */
  readonly isDeleted?: number;
  /** The columns that it may change in a row that it replaces. */
  readonly assigned: readonly string[];
  readonly inserts: boolean;
  /** Named if a second change to one row is an error. Otherwise it is skipped. */
  readonly refusesRepeats?: 'MERGE' | 'ON CONFLICT DO UPDATE';
  /** For RETURNING: the source's columns to keep, of the rows that had an effect. */
  readonly returned?: { readonly into: TableSource; readonly places: readonly number[] };
}
