import type { Value } from '../../core/types/value.ts';
import type { ScannedTable } from '../scanned-table.ts';
import type { Column, Expr } from './expr.ts';

/**
 * What a query computes, with nothing of how. Nodes are immutable.
 *
 * A column is defined by exactly one node and keeps its id on the way up, even through the NULL-extended side
 * of an outer join. A plan is a tree, except that several `shared` nodes may name one source.
 */
export type LogicalPlan =
  | Scan
  | Values
  | Shared
  | Filter
  | Project
  | Join
  | Aggregate
  | Window
  | Sort
  | Limit
  | UnionAll
  | Series
  | Recursion
  | WorkingTable;

export interface Scan {
  readonly kind: 'scan';
  readonly table: ScannedTable;
  /** `index` is the column's place in the table. */
  readonly columns: readonly { readonly column: Column; readonly index: number }[];
}

/** Constant rows. With no rows it is the empty relation; one row of no columns is a missing FROM. */
export interface Values {
  readonly kind: 'values';
  readonly columns: readonly Column[];
  readonly rows: readonly (readonly Value[])[];
}

/**
 * One reading of a plan that is computed once. Readings of the same rows hold the same `source` object, and
 * each gives its columns new ids. Traversals treat this node as a leaf.
 */
export interface Shared {
  readonly kind: 'shared';
  readonly source: LogicalPlan;
  readonly columns: readonly { readonly column: Column; readonly from: Column }[];
}

/** Keeps the rows for which every predicate is true. */
export interface Filter {
  readonly kind: 'filter';
  readonly input: LogicalPlan;
  readonly predicates: readonly Expr[];
}

/** An input column passes through as `{ column, expr: column }`. */
export interface Assignment {
  readonly column: Column;
  readonly expr: Expr;
}

/** Outputs exactly its assignments, whose expressions read only the input. */
export interface Project {
  readonly kind: 'project';
  readonly input: LogicalPlan;
  readonly assignments: readonly Assignment[];
  /**
   * A *fence* only passes columns through. It stays in place, and no rewrite lets an error arise below it from what
   * is written above it, so that a query can rely on the rows that it drops.
   */
  readonly isFence?: boolean;
}

/**
 * - `semi` and `anti` keep the left rows with and without a match.
 * - `mark` keeps every left row, and adds whether it has a match, which is never NULL.
 * - `lookup` is a left join whose right side has at most one match for each left row and is always the small side:
 *   the reading of a UMRowAggregation.
 */
export type JoinType = 'inner' | 'left' | 'right' | 'full' | 'semi' | 'anti' | 'mark' | 'lookup';

/** Until decorrelation, the right side may read the left side's columns (LATERAL). */
export interface Join {
  readonly kind: 'join';
  readonly type: JoinType;
  readonly left: LogicalPlan;
  readonly right: LogicalPlan;
  /** Rows match when all are true. None makes a cross product. */
  readonly conditions: readonly Expr[];
  /** The column that a mark join adds. */
  readonly mark?: Column;
}

export interface SortKey {
  readonly column: Column;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

export interface AggregateCall {
  readonly column: Column;
  readonly name: string;
  /** For an ordered-set aggregate, the WITHIN GROUP value and then the direct arguments. */
  readonly args: readonly Expr[];
  readonly distinct: boolean;
  readonly filter?: Expr;
  /** ORDER BY within the call, or WITHIN GROUP. */
  readonly orderBy: readonly SortKey[];
}

/** Outputs its keys and calls. Without keys it gives exactly one row; without calls it is DISTINCT. */
export interface Aggregate {
  readonly kind: 'aggregate';
  readonly input: LogicalPlan;
  readonly keys: readonly Column[];
  readonly calls: readonly AggregateCall[];
  /** A UMRowAggregation: it stands for a subquery, and its keys are the correlation columns. */
  readonly perOuterRow?: boolean;
  /** Only the groups with the first `count` values of this key are read. The others may be absent, or lack some rows. */
  readonly leading?: { readonly key: SortKey; readonly count: number };
}

export type FrameBound =
  | { readonly kind: 'unbounded' }
  | { readonly kind: 'current' }
  /** For ROWS and GROUPS, `distance` is a BIGINT literal. */
  | { readonly kind: 'rows'; readonly direction: 'preceding' | 'following'; readonly distance: Expr }
  /** For RANGE, `edge` is the sort key moved by the distance, in a type that the key compares directly with. */
  | { readonly kind: 'value'; readonly direction: 'preceding' | 'following'; readonly edge: Expr };

export interface WindowFrame {
  readonly unit: 'rows' | 'range' | 'groups';
  readonly start: FrameBound;
  readonly end: FrameBound;
  readonly exclude: 'nothing' | 'current row' | 'group' | 'ties';
}

export interface WindowCall {
  readonly column: Column;
  readonly name: string;
  readonly args: readonly Expr[];
  readonly filter?: Expr;
  readonly frame: WindowFrame;
}

/** Outputs its input's columns and its calls. */
export interface Window {
  readonly kind: 'window';
  readonly input: LogicalPlan;
  readonly partitionBy: readonly Column[];
  readonly orderBy: readonly SortKey[];
  readonly calls: readonly WindowCall[];
}

/** The order holds through filters, projections and limits above, and no further. */
export interface Sort {
  readonly kind: 'sort';
  readonly input: LogicalPlan;
  readonly keys: readonly SortKey[];
}

export interface Limit {
  readonly kind: 'limit';
  readonly input: LogicalPlan;
  readonly offset: number;
  /** Infinity when there is only an offset. */
  readonly count: number;
}

/** Each branch lists the columns of its plan that feed `columns`, and they have the same types. */
export interface UnionAll {
  readonly kind: 'unionAll';
  readonly columns: readonly Column[];
  readonly branches: readonly Branch[];
}

export interface Branch {
  readonly plan: LogicalPlan;
  readonly columns: readonly Column[];
}

/** Repeats each input row `count` times (never for NULL or less than 1), numbered from 0 in a BIGINT `column`. */
export interface Series {
  readonly kind: 'series';
  readonly input: LogicalPlan;
  readonly count: Expr;
  readonly column: Column;
}

/** WITH RECURSIVE: the anchor's rows, then the step's over the rows last added, until it adds none. */
export interface Recursion {
  readonly kind: 'recursion';
  readonly id: number;
  readonly columns: readonly Column[];
  readonly anchor: Branch;
  readonly step: Branch;
  /** UNION rather than UNION ALL: a row seen before is dropped. */
  readonly distinct: boolean;
}

/** The rows last added to the enclosing recursion with this id. It has all that recursion's columns, in order. */
export interface WorkingTable {
  readonly kind: 'workingTable';
  readonly recursionId: number;
  readonly columns: readonly Column[];
}

/** A plan with the columns that the user sees, in order. A column may appear twice. */
export interface Query {
  readonly plan: LogicalPlan;
  readonly outputs: readonly { readonly name: string; readonly column: Column }[];
  /** It is a stage that a cluster has planned, and only needs lowering. */
  readonly isOptimized?: boolean;
}
