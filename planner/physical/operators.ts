import type { Placement } from '../../core/explanation.ts';
import type { Column, Expr } from '../logical/expr.ts';
import type * as logical from '../logical/plan.ts';

// The operators of a physical plan, which say how rows are computed.

/**
 * How a query is computed. No rewrite sees these nodes: they are made once, from the final logical plan.
 * They form a tree, except that a `materialize` may have several readers.
 */
export type Operator = Leaf | Streaming | Union | Breaker;

export type Leaf = Scan | Values | WorkingTable;
/** Passes rows on as they come. A hash join streams its large side. */
export type Streaming = Filter | Project | Series | Share | HashJoin;
/** Takes in all its rows before it gives any. */
export type Breaker = Aggregate | Sort | Limit | Window | Materialize | Recursion;

interface Node<Kind extends string> {
  readonly kind: Kind;
  readonly id: number;
  /** An estimate of the rows that it gives. */
  readonly rows: number;
  /** Where it gives its rows. A breaker takes them in wherever its input gives them. */
  readonly runsOn: Placement;
}

interface Unary<Kind extends string> extends Node<Kind> {
  readonly input: Operator;
}

export interface Scan extends Node<'scan'>, Pick<logical.Scan, 'table' | 'columns'> {
  /** Reads the table's sample in place of its rows. */
  readonly sample?: boolean;
  /** It reads nothing, and gives one row in which this column is the number of the table's. */
  readonly rowCount?: Column;
}

export interface Values extends Node<'values'> {
  readonly columns: readonly Column[];
  readonly tuples: logical.Values['rows'];
}

export interface WorkingTable extends Node<'workingTable'> {
  /** The id of the enclosing `recursion` operator. */
  readonly recursionId: number;
  readonly reads: 'last round' | 'all rounds';
  readonly columns: readonly Column[];
}

export interface Filter extends Unary<'filter'> {
  readonly predicates: readonly Expr[];
}

/** Adds columns. Each is computed where it is first read, and only for the rows that get there. */
export interface Project extends Unary<'project'> {
  readonly assignments: readonly logical.Assignment[];
}

export interface Series extends Unary<'series'>, Pick<logical.Series, 'count' | 'column'> {}

/** Keeps the rows whose keys hash into the share that the join, aggregate or window `of` is working on. */
export interface Share extends Unary<'share'> {
  readonly of: number;
  readonly keys: readonly Expr[];
}

/** Left is the large side and right the small one: `rightSemi` keeps the small rows that have a match. */
export type HashJoinType =
  'inner' | 'left' | 'right' | 'full' | 'semi' | 'anti' | 'mark' | 'rightSemi' | 'rightAnti' | 'rightMark';

export interface HashKey {
  readonly large: Expr;
  readonly small: Expr;
  readonly nullSafe: boolean;
}

export type RangeLimit = Pick<HashKey, 'large' | 'small'>;

/** In every pair that matches, `start.small <= start.large` and `end.small >= end.large`. It has one or both. */
export interface JoinRange {
  readonly start?: RangeLimit;
  readonly end?: RangeLimit;
}

/** Without keys, every pair of rows in its range is a candidate. */
export interface HashJoin extends Node<'hashJoin'> {
  readonly type: HashJoinType;
  readonly large: Operator;
  readonly small: Operator;
  readonly keys: readonly HashKey[];
  readonly residual: readonly Expr[];
  /** Implied by the residual. Only a join without keys has one. */
  readonly range?: JoinRange;
  /** The columns of each side that the residual or anything above reads. */
  readonly largeColumns: readonly Column[];
  readonly smallColumns: readonly Column[];
  readonly mark?: Column;
  /** Exact when true: no large row has two matches. */
  readonly unique: boolean;
  /** It runs once for each of this many shares of the hash range. */
  readonly shares: number;
}

export interface Aggregate extends Unary<'aggregate'>, Pick<logical.Aggregate, 'keys' | 'calls' | 'leading'> {
  /** A UMRowAggregation. */
  readonly perOuterRow: boolean;
  readonly shares: number;
}

/** The rows from `offset` on, and at most `count` of them. */
export interface Slice {
  readonly offset: number;
  readonly count: number;
}

export interface Sort extends Unary<'sort'> {
  readonly keys: readonly logical.SortKey[];
  readonly columns: readonly Column[];
  readonly slice: Slice;
}

export interface Limit extends Unary<'limit'> {
  readonly columns: readonly Column[];
  readonly slice: Slice;
  readonly needsOrder: readonly logical.SortKey[];
}

/** Only the first rows of each partition of a window will be kept. */
export interface WantedRanks {
  /** A constant. No higher rank is wanted. */
  readonly last: Expr;
  readonly counts: 'rows' | 'values';
  /** A row that ties with a wanted one is wanted too. */
  readonly keepsTies: boolean;
  /** An estimate. */
  readonly partitions: number;
}

/** Sorts its input by partition and order, and adds its calls to `columns`. */
export interface Window extends Unary<'window'>, Pick<logical.Window, 'partitionBy' | 'orderBy' | 'calls'> {
  readonly columns: readonly Column[];
  readonly wanted?: WantedRanks;
  readonly shares: number;
}

/** Computes its input once, however often it is read. */
export interface Materialize extends Unary<'materialize'> {
  readonly columns: readonly Column[];
}

/** Every input gives the same columns. */
export interface Union extends Node<'union'> {
  readonly inputs: readonly Operator[];
}

/** Gives the rows of `input`, and then those of `step`, round after round until it gives none. */
export interface Recursion extends Unary<'recursion'> {
  readonly step: Materialize;
  /** A limit above reads no more rows than this, so even an endless recursion can stop. */
  readonly enough: number;
  readonly columns: readonly Column[];
}

/** The root: hands rows to the caller. */
export interface Result extends Unary<'result'> {
  readonly columns: readonly Column[];
  readonly needsOrder: readonly logical.SortKey[];
}

export function childrenOf(operator: Operator | Result): readonly Operator[] {
  switch (operator.kind) {
    case 'scan':
    case 'values':
    case 'workingTable':
      return [];
    case 'hashJoin':
      return [operator.large, operator.small];
    case 'union':
      return operator.inputs;
    case 'recursion':
      return [operator.input, operator.step];
    default:
      return [operator.input];
  }
}

/** Whether the join's rows, or some of them, come from a pass over its hash map after the probing. */
export function rereadsSmallSide({ type }: HashJoin): boolean {
  return type === 'full' || type.startsWith('right');
}

/** Whether the probing only marks entries of the hash map, and gives no rows. */
export function givesOnlySmallSide({ type }: HashJoin): boolean {
  return type === 'rightSemi' || type === 'rightAnti' || type === 'rightMark';
}
