import type { ColumnFacts } from '../../core/columns.ts';
import { infinitySignOf } from '../../core/types/infinity.ts';
import { scaleOf } from '../../core/types/sql-type.ts';
import type { ColumnId, Expr } from '../logical/expr.ts';
import { type Spread, uniform } from './spread.ts';

// What is estimated of one column: its distinct values, its NULLs and its spread.

/** One reading of a table. Objects are compared by identity, so a self-join has two. */
export interface Origin {
  /** Before any filter. */
  readonly rows: number;
}

/** What is expected of a column, or of an expression, at one place in a plan. */
export interface ColumnEstimate {
  /** The same for columns that are known to be equal. */
  readonly identity: ColumnId | string;
  /** The distinct non-NULL values that are left. At least 1. */
  readonly distinct: number;
  /**
   * The number of values that those were drawn from: the join formula's ndv. Only a condition on the column
   * itself narrows it. Keeping a tenth of the customers by their name leaves the domain of their key whole.
   */
  readonly domain: number;
  readonly nullShare: number;
  /** The tables that hold this column, or one equal to it. */
  readonly origins: readonly Origin[];
  readonly spread?: Spread;
  /** For a `min` or `max`: the number of rows that it was picked from. */
  readonly extremeOf?: number;
  /** An OR over this column and others that the rows have passed, and the share of rows that it kept. */
  readonly passedOr?: { readonly predicate: Expr; readonly share: number };
}

/** What is expected of a plan's output. Columns are estimated on demand, since few are ever asked for. */
export interface RowsEstimate {
  readonly rows: number;
  /** Undefined if the plan has no such column. */
  readonly column: (id: ColumnId) => ColumnEstimate | undefined;
}

/** Keeps products of estimates finite. */
const MOST_ROWS = 1e30;

/** No estimate is below one row: a zero would make every plan above it look free. */
export function clampRows(rows: number): number {
  return rows > 1 ? Math.min(rows, MOST_ROWS) : 1;
}

/** An estimate that works each column out once. */
export function rowsEstimate(rows: number, derive: RowsEstimate['column']): RowsEstimate {
  let known: Map<ColumnId, ColumnEstimate | undefined> | undefined;
  return {
    rows: clampRows(rows),
    column(id) {
      known ??= new Map();
      if (!known.has(id)) known.set(id, derive(id));
      return known.get(id);
    },
  };
}

/** A column of which only the number of values is known. */
export function opaqueColumn(identity: ColumnId | string, distinct: number): ColumnEstimate {
  const values = Math.max(distinct, 1);
  return { identity, distinct: values, domain: values, nullShare: 0, origins: [] };
}

export function storedColumn(id: ColumnId, facts: ColumnFacts, origin: Origin): ColumnEstimate {
  const present = origin.rows - facts.nullCount;
  const distinct = Math.max(facts.unique ? present : Math.min(facts.distinct, present), 1);
  const { alignment, floatRange, range = alignment?.range } = facts;
  const unit = 10 ** (alignment?.maxScale ?? scaleOf(facts.type));
  // A range that reaches infinity says nothing of how the finite values lie.
  const isFiniteRange = range && !infinitySignOf(range.min, facts.type) && !infinitySignOf(range.max, facts.type);
  return {
    identity: id,
    distinct,
    domain: distinct,
    nullShare: facts.nullCount / Math.max(origin.rows, 1),
    origins: [origin],
    spread: isFiniteRange
      ? uniform(Number(range.min) / unit, Number(range.max) / unit)
      : floatRange && uniform(floatRange.min, floatRange.max),
  };
}

/** The column after a random `share` of its `rows` is kept. A value stays if any of its rows does. */
export function thinned(column: ColumnEstimate, rows: number, share: number): ColumnEstimate {
  if (share >= 1) return column;
  const rowsPerValue = Math.max(rows / column.distinct, 1);
  const distinct = Math.max(column.distinct * -Math.expm1(rowsPerValue * Math.log1p(-share)), 1);
  return distinct === column.distinct ? column : { ...column, distinct };
}

/** What two columns both become once they are known to be equal. The smaller domain lies within the larger. */
export function equated(a: ColumnEstimate, b: ColumnEstimate): ColumnEstimate {
  const narrower = a.domain <= b.domain ? a : b;
  return {
    identity: a.identity,
    distinct: Math.max((a.distinct * b.distinct) / Math.max(a.domain, b.domain), 1),
    domain: narrower.domain,
    nullShare: 0,
    origins: [...new Set([...a.origins, ...b.origins])],
    spread: narrower.spread,
  };
}

/** The number of distinct combinations of some columns among `rows` rows. NULL counts as a value. */
export function combinationsOf(columns: readonly ColumnEstimate[], rows: number): number {
  const counts: number[] = [];
  let rest = [...new Map(columns.map((column) => [column.identity, column])).values()];
  while (rest.length > 0) {
    const origin = commonestOrigin(rest);
    const together = origin ? rest.filter(({ origins }) => origins.includes(origin)) : rest;
    const values = together.map(({ distinct, nullShare }) => distinct + (nullShare > 0 ? 1 : 0));
    // Columns of one table have no more combinations than it has rows left, however often a join repeats them.
    const kept = together.reduce((least, { distinct, domain }) => Math.min(least, distinct / domain), 1);
    counts.push(combinationsDrawn(values, Math.min(rows, origin ? origin.rows * kept : rows)));
    rest = rest.filter((column) => !together.includes(column));
  }
  return clampRows(Math.min(combinationsDrawn(counts, rows), rows));
}

/** How many different combinations come up in some random draws from independent parts with `counts` values each. */
function combinationsDrawn(counts: readonly number[], draws: number): number {
  const possible = counts.reduce((product, count) => clampRows(product * count), 1);
  return Math.max(possible * -Math.expm1(-draws / possible), ...counts, 1);
}

/** The table that holds most of the columns; of several, the smallest. */
function commonestOrigin(columns: readonly ColumnEstimate[]): Origin | undefined {
  const counts = new Map<Origin, number>();
  let best: Origin | undefined;
  let most = 0;
  for (const { origins } of columns) {
    for (const origin of origins) {
      const count = (counts.get(origin) ?? 0) + 1;
      counts.set(origin, count);
      if (count > most || (count === most && best && origin.rows < best.rows)) [best, most] = [origin, count];
    }
  }
  return best;
}
