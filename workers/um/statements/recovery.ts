import { QuoinError } from '../../../core/errors.ts';
import type { MemoryBudget } from '../../../core/memory-budget.ts';
import { MAX_TOP_ROWS } from '../../../engine/kernels/sorting/top-filter.ts';
import type { Heap } from '../../../engine/runtime/heap.ts';
import type { Query } from '../../../planner/logical/plan.ts';
import { inputsOfFragment, isSplit } from '../../../planner/physical/fragments.ts';
import { MAX_SHARES, SHARE_FACTOR } from '../../../planner/physical/shares.ts';
import type { QueryPlan } from '../../../planner/plan-query.ts';
import { divisibleSortOf } from '../../../planner/sort-ranges.ts';
import type { RowSink } from './sinks.ts';

/** A query that outlives this many PPs may well be what kills them. */
const MAX_LOST_WORKERS = 5;
/** Running alone is worth a try if other heaps hold more than this share of what the query's own does. */
const WORTH_RUNNING_ALONE = 1 / 8;
/** Later passes may need a little more than the first, so one that cannot be undone may fill only this much room. */
const FIRST_PASS_ROOM = 7 / 8;

/**
 * - `newHeap`: the old one may be damaged, or heaps hold memory that this query needs and could have by running alone.
 * - `passes`: joins, aggregations and windows take their hash range in more shares.
 * - `ranges`: the final sort takes its keys a range at a time.
 */
type Remedy = 'newHeap' | 'passes' | 'ranges';

/** One try at running a query, and how far it has come. */
export interface Attempt {
  readonly query: () => Query;
  readonly sink: RowSink;
  /** Whether its final sort may be divided into ranges. */
  readonly mayDivide: boolean;
  plan: QueryPlan | undefined;
  lastFragmentId: number;
  /** More passes cannot help when it is the rows' destination that is full. */
  isWriting: boolean;
}

/** Decides how a statement that has failed could do better, and remembers what it has already tried. */
export class Recovery {
  /** Into how many shares to split the hash range. */
  shares: number;
  runsAlone = false;
  private readonly budget: MemoryBudget;
  private lostWorkers = 0;

  constructor(budget: MemoryBudget, shares: number) {
    this.budget = budget;
    this.shares = shares;
  }

  /** Takes back the attempt's rows and prepares for another, or throws the error. */
  remedyFor(error: QuoinError, attempt: Attempt, heap: Heap): Remedy {
    const { sink, plan } = attempt;
    if (error.code === 'WORKER_LOST' && ++this.lostWorkers <= MAX_LOST_WORKERS && sink.rewind()) return 'newHeap';
    if (error.code !== 'OUT_OF_MEMORY' || !sink.rewind()) throw error;
    const ranAlone = this.runsAlone;
    this.runsAlone = true;
    const { usedBytes } = heap;
    if (!ranAlone && this.budget.used('queries') - usedBytes > usedBytes * WORTH_RUNNING_ALONE) return 'newHeap';
    if (attempt.isWriting || !plan) throw error;
    const maySplit = this.maySplit(plan);
    // A sort that keeps only its first few rows is seldom what does not fit.
    if (rowsOfDivisibleSort(attempt, plan) > (maySplit ? MAX_TOP_ROWS : 0)) return 'ranges';
    if (!maySplit) throw error;
    this.shares *= SHARE_FACTOR;
    return 'passes';
  }

  /** Call before the first row that cannot be taken back, while the query can still start over in more passes. */
  checkRoomForLaterPasses({ fragments }: QueryPlan, { neededBytes, capacity }: Heap): void {
    const deliversInPasses = inputsOfFragment(fragments[fragments.length - 1]).some(isSplit);
    if (deliversInPasses && this.shares < MAX_SHARES && neededBytes > capacity * FIRST_PASS_ROOM) {
      throw new QuoinError('OUT_OF_MEMORY', 'Out of memory: the first pass leaves no room for larger ones.');
    }
  }

  /** A plan that was asked for shares and split nothing has no keys to split by. */
  private maySplit({ producers }: QueryPlan): boolean {
    const sinks = [...producers.keys()];
    return this.shares === 1 ? sinks.some((sink) => 'shares' in sink) : this.shares < MAX_SHARES && sinks.some(isSplit);
  }
}

/** How far into its sorted rows the query reads; 0 unless it has begun a sort that may be divided. */
function rowsOfDivisibleSort({ query, mayDivide, lastFragmentId }: Attempt, { fragments }: QueryPlan): number {
  const hasBegun = fragments.slice(0, lastFragmentId + 1).some(({ outlets }) => outlets[0].sink.kind === 'sort');
  const slice = mayDivide && hasBegun ? divisibleSortOf(query())?.slice : undefined;
  return slice ? slice.offset + slice.count : 0;
}
