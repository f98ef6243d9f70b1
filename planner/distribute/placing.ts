// What the rules that place operators share.

import type { ExchangeKind } from '../../core/explanation.ts';
import { isBytes } from '../../core/types/sql-type.ts';
import type { PlanContext } from '../context.ts';
import type { Estimator } from '../estimate/estimator.ts';
import type { Column, ColumnId, Expr } from '../logical/expr.ts';
import type { LogicalPlan, Scan } from '../logical/plan.ts';
import { outputsOf } from '../logical/traverse.ts';
import { SIZE_THRESHOLDS } from '../physical/fast-paths.ts';
import type { Distribution } from './distribution.ts';
import { hashedOn, isSpread, REPLICATED, SINGLE } from './distribution.ts';
import type { Needed } from './exchange.ts';
import { exchangeOf } from './exchange.ts';

export interface ClusterOptions {
  readonly nodeCount: number;
  /** For tests: the exchange to use wherever it is one of the choices. */
  readonly forced?: Exclude<ExchangeKind, 'keep'>;
  /** Whether a sum may be split although a part could overflow, or be rounded, where the whole would not. */
  readonly risksOverflow: boolean;
}

/** A plan with its exchanges. */
export interface Placed {
  readonly plan: LogicalPlan;
  readonly distribution: Distribution;
  /** An estimate, over all nodes. */
  readonly rows: number;
}

/** So few bytes are quicker to finish on one node than to deal out again. */
export const FEW_BYTES = 2 ** 19;
const COMPUTED_TEXT_BYTES = 24;
const COMPUTED_NUMBER_BYTES = 6;

export class Placing {
  /** Some sum was split that `risksOverflow` had to allow. */
  hasRiskedOverflow = false;
  private readonly storedBytes = new Map<ColumnId, number>();

  constructor(
    readonly context: PlanContext,
    readonly estimator: Estimator,
    readonly options: ClusterOptions,
  ) {}

  /** Tests have tiny tables treated as large ones. */
  get heedsSizes(): boolean {
    return !this.context.disabled.has(SIZE_THRESHOLDS);
  }

  noteWidths({ table, columns }: Scan): void {
    for (const { column, index } of columns)
      this.storedBytes.set(column.id, table.estimates.columns[index].averageBytes);
  }

  rowBytes(columns: readonly Column[]): number {
    const bytesOf = ({ id, type }: Column): number =>
      this.storedBytes.get(id) ?? (isBytes(type) ? COMPUTED_TEXT_BYTES : COMPUTED_NUMBER_BYTES);
    return columns.reduce((sum, column) => sum + bytesOf(column), 1);
  }

  /** Whether to bring rows to one node although they could stay spread. */
  gathers(placed: Placed, needed: Needed): boolean {
    const { forced } = this.options;
    return forced ? forced === 'gather' : this.heedsSizes && this.bytesOf(placed, needed) < FEW_BYTES;
  }

  bytesOf({ plan, rows }: Pick<Placed, 'plan' | 'rows'>, needed: Needed): number {
    return rows * this.rowBytes(outputsOf(plan).filter(({ id }) => needed.has(id)));
  }
}

export function gathered(placed: Placed, needed: Needed): Placed {
  if (!isSpread(placed.distribution)) return placed;
  return { plan: exchangeOf('gather', placed.plan, needed), distribution: SINGLE, rows: placed.rows };
}

export function broadcast(placed: Placed, needed: Needed): Placed {
  if (placed.distribution.kind === 'replicated') return placed;
  return { plan: exchangeOf('broadcast', placed.plan, needed), distribution: REPLICATED, rows: placed.rows };
}

export function shuffled({ plan, rows }: Placed, needed: Needed, keys: readonly Expr[]): Placed {
  return { plan: exchangeOf('shuffle', plan, needed, keys), distribution: hashedOn(keys.map((key) => [key])), rows };
}

/** Brings rows that are equal on the keys together. */
export function regrouped(placing: Placing, placed: Placed, needed: Needed, keys: readonly Column[]): Placed {
  return placing.gathers(placed, needed) || keys.length === 0
    ? gathered(placed, needed)
    : shuffled(placed, needed, keys);
}
