import { valueAt } from '../../engine/vectors/read.ts';
import type { PlanContext } from '../../planner/context.ts';
import { required } from '../../planner/errors.ts';
import type { Query } from '../../planner/logical/plan.ts';
import { type Bound, divisibleSortOf, rangeOf, rowCountOf, sampleOfKeys } from '../../planner/sort-ranges.ts';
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
  const sort = required(divisibleSortOf(query), 'a sort to divide');
  const read = async (small: Query): Promise<Bound[]> => {
    const buffer = new BufferSink();
    await attempt(small, buffer, false);
    return rowsOf(buffer);
  };
  const [[rowCount]] = await read(rowCountOf(sort, context));
  const bounds = await read(sampleOfKeys(sort, SAMPLE_ROWS / Number(rowCount), context));
  const outcomes: Outcome[] = [];
  let width = Math.floor(bounds.length / RANGE_FACTOR) + 1;
  for (let start = 0; start === 0 || start < bounds.length; ) {
    const range = rangeOf(query, sort, start === 0 ? undefined : bounds[start], bounds.at(start + width));
    const outcome = await attempt(range, continuing(sink), width >= 2 * NARROWEST_RANGE);
    if (outcome) {
      outcomes.push(outcome);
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
function continuing(sink: RowSink): RowSink {
  let hasWritten = false;
  return {
    open: () => {},
    write(batch) {
      hasWritten = true;
      return sink.write(batch);
    },
    rewind: () => !hasWritten,
  };
}
