import { required } from '../../../core/errors.ts';
import { valueAt } from '../../../core/vectors/read.ts';
import type { RowBatch } from '../../../core/vectors/vector.ts';
import type { PlanContext } from '../../../planner/context.ts';
import type { Query, Sort } from '../../../planner/logical/plan.ts';
import {
  type Bound,
  divisibleSortOf,
  rangeOf,
  rowCountOf,
  sampleOfKeys,
  withFinalSort,
} from '../../../planner/sort-ranges.ts';
import { BufferSink, type RowSink } from './sinks.ts';

const SAMPLE_ROWS = 4096;
/** Each time that a range does not fit, it and those after it are cut this much finer. */
const RANGE_FACTOR = 4;
/** In sampled rows, roughly. It makes 256 ranges. */
const NARROWEST_RANGE = 16;

/** Runs a query. If its sort does not fit and `mayDivide`, it delivers nothing and resolves to undefined. */
type Attempt<Outcome> = (query: Query, sink: RowSink, mayDivide: boolean) => Promise<Outcome | undefined>;

/** Runs a query whose final sort is too large as one query for each range of its keys. Returns their outcomes. */
export async function sortInRanges<Outcome>(
  query: Query,
  sink: RowSink,
  context: PlanContext,
  attempt: Attempt<Outcome>,
): Promise<Outcome[]> {
  const { sort, slice } = required(divisibleSortOf(query), 'a sort to divide');
  const read = async (small: Query): Promise<Bound[]> => {
    const buffer = new BufferSink();
    await attempt(small, buffer, false);
    return rowsOf(buffer);
  };
  const countRows = async (sorted: Sort): Promise<number> => Number((await read(rowCountOf(sorted, context)))[0][0]);
  const bounds = await read(sampleOfKeys(sort, SAMPLE_ROWS / (await countRows(sort)), context));
  const outcomes: Outcome[] = [];
  let { offset, count } = slice;
  let width = Math.floor(bounds.length / RANGE_FACTOR) + 1;
  for (let start = 0; outcomes.length === 0 || (start < bounds.length && count > 0); ) {
    const upper = bounds.at(start + width);
    const range = rangeOf(sort, start === 0 ? undefined : bounds[start], upper);
    const rowCount = offset > 0 && upper ? await countRows(range) : Number.POSITIVE_INFINITY;
    if (rowCount <= offset) {
      offset -= rowCount;
      start += width;
      continue;
    }
    const part = withFinalSort(query, { sort: range, slice: { offset, count } });
    const rangeSink = new RangeSink(sink);
    const outcome = await attempt(part, rangeSink, width >= 2 * NARROWEST_RANGE);
    if (outcome) {
      outcomes.push(outcome);
      offset = 0;
      count -= rangeSink.rowCount;
      start += width;
    } else {
      width = Math.ceil(width / RANGE_FACTOR);
    }
  }
  return outcomes;
}

function rowsOf({ batches, columns }: BufferSink): Bound[] {
  return batches.flatMap((batch) =>
    Array.from({ length: batch.rowCount }, (_, row) =>
      batch.columns.map((vector, index) => valueAt(vector, columns[index].type, row)),
    ),
  );
}

/** One range may start over until it has given a row, whatever earlier ranges gave. */
class RangeSink implements RowSink {
  readonly isFinal = true;
  readonly storesRows?: boolean;
  rowCount = 0;
  private readonly whole: RowSink;

  constructor(whole: RowSink) {
    this.whole = whole;
    this.storesRows = whole.storesRows;
  }

  open(): void {}

  write(batch: RowBatch): Promise<void> | void {
    this.rowCount += batch.rowCount;
    return this.whole.write(batch);
  }

  rewind(): boolean {
    return this.rowCount === 0;
  }
}
