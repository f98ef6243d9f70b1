import { required } from '../../../core/errors.ts';
import { SIZE_THRESHOLDS } from '../../../planner/physical/fast-paths.ts';
import type { Aggregate } from '../../../planner/physical/operators.ts';
import type { I32 } from '../../../wasm/scalars.ts';
import type { AggregateResult, State } from '../../aggregates/definition.ts';
import { GroupState, roundedBound } from '../../aggregates/group-state.ts';
import type { Arena } from '../../runtime/arena.ts';
import { loadField, RowLayout, storeField } from '../../values/row-layout.ts';
import type { Shape } from '../../values/shape.ts';
import type { Provided } from '../expressions/columns.ts';
import type { Row } from '../expressions/row.ts';
import { type PipelineBuilder, ROW_LANE } from '../pipeline-builder.ts';
import { CACHED_BYTES } from '../prefetch.ts';
import { JOB_ARENA, type Run } from '../run.ts';
import { DirectGroups, domainSize } from './direct-groups.ts';
import { HashedGroups } from './hashed-groups.ts';
import type { Feed, Store } from './store.ts';

/** What the two kinds of group table share. */
export interface GroupTablePlan {
  readonly aggregate: Aggregate;
  readonly keyShapes: readonly Shape[];
  readonly state: GroupState;
  /** Of each call. */
  readonly results: readonly AggregateResult[];
  /** Exact: no more rows than this come in. */
  readonly rowsBound: number;
  /** Makes the calls' results available to a pipeline that reads the groups. */
  provideCalls(pipeline: PipelineBuilder, groupOf: (row: Row) => State): void;
}

const ALWAYS_DIRECT_SLOTS = 1024;
const MAX_DIRECT_BYTES = 1 << 24;

/** Chooses how to group. Each thread aggregates on its own, and whoever reads the groups merges them. */
export function createAggregation(aggregate: Aggregate, feed: Feed): Store {
  const { id, keys, calls } = aggregate;
  const { rowsBound } = feed;
  const arena = (run: Run): Arena => required(run.storeOf(id), 'an aggregation').arena(run);
  const state = new GroupState(feed.shapeOf, roundedBound(rowsBound), keys.length > 0, (k) =>
    k.program.keptBytes(arena),
  );
  const results = calls.map((call) => state.plan(call.name, call, call.column.type));
  const grouping: GroupTablePlan = {
    aggregate,
    keyShapes: keys.map(feed.shapeOf),
    state,
    results,
    rowsBound,
    provideCalls: (pipeline, groupOf) => {
      for (const [index, { shape, costly, read }] of results.entries()) {
        const provided = { shape, read: (row: Row) => read(row.k, groupOf(row)) };
        pipeline.columns.provide(calls[index].column, costly ? computedOnce(pipeline, provided) : provided);
        if (costly) pipeline.fanOuts.push(aggregate.input.rows / aggregate.rows);
      }
    },
  };
  if (keys.length === 0) return new DirectGroups(grouping);

  const slots = grouping.keyShapes.reduce((product, shape) => product * domainSize(shape), feed.jobs);
  const mayIndex = feed.uses('direct-aggregation');
  const isSmall = mayIndex && slots <= ALWAYS_DIRECT_SLOTS;
  if (isSmall && feed.uses(SIZE_THRESHOLDS)) return new DirectGroups(grouping);
  // Every slot is set up and merged, which must cost less than hashing the rows would.
  const isWorthIndexing = (mostBytes: number): boolean =>
    mayIndex &&
    slots * state.bytes <= mostBytes &&
    slots <= Math.min(rowsBound, aggregate.input.rows * feed.filterShare()) / 2;
  const isSorted = keys.length === 1 && feed.uses('run-aggregation') && feed.isSortedBy(keys[0]);
  if (isSorted && !(feed.uses(SIZE_THRESHOLDS) && isWorthIndexing(CACHED_BYTES)))
    return new HashedGroups(grouping, true);
  return isSmall || isWorthIndexing(MAX_DIRECT_BYTES) ? new DirectGroups(grouping) : new HashedGroups(grouping, false);
}

/** Adds a stage that computes a value for each group, however many stages and joined rows go on to read it. */
function computedOnce(pipeline: PipelineBuilder, { shape, read }: Provided): Provided {
  const layout = new RowLayout();
  const field = layout.add(shape);
  const buffer = pipeline.vectorBuffer(layout.size);
  const entryOf = (row: Row): I32 => row.f.let(row.k.addressOf(buffer).add(row.lane(ROW_LANE).mul(layout.size)));
  pipeline.addVisit('finishGroups', (row) => {
    const { datum, isNull } = read(row);
    storeField(row.f, field, entryOf(row), { datum: row.k.keep(JOB_ARENA, datum), isNull });
  });
  return { shape, read: (row) => loadField(row.f, field, entryOf(row)) };
}
