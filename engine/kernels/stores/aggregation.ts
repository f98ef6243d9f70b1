import type { Aggregate } from '../../../planner/physical/operators.ts';
import type { State } from '../../aggregates/definition.ts';
import { GroupState, roundedBound } from '../../aggregates/group-state.ts';
import type { Arena } from '../../runtime/arena.ts';
import { loadField, RowLayout, storeField } from '../../values/row-layout.ts';
import type { Shape } from '../../values/shape.ts';
import type { I32 } from '../../wasm/scalars.ts';
import type { Provided } from '../expressions/columns.ts';
import type { Row } from '../expressions/row.ts';
import { type PipelineBuilder, ROW_LANE } from '../pipeline-builder.ts';
import { DirectGroups, domainSize } from './direct-groups.ts';
import { HashedGroups } from './hashed-groups.ts';
import { type Store, shapeAcross } from './store.ts';

/** What the two kinds of group table share. */
export interface Grouping {
  readonly aggregate: Aggregate;
  readonly keyShapes: readonly Shape[];
  readonly state: GroupState;
  /** Exact: no more rows than this come in. */
  readonly rowsBound: number;
  /** Makes the calls' results available to a pipeline that reads the groups. */
  provideCalls(pipeline: PipelineBuilder, groupOf: (row: Row) => State): void;
}

/** No query gets through this many rows. */
const MAX_ROWS = 2 ** 52;
const ALWAYS_DIRECT_SLOTS = 1024;
const MAX_DIRECT_BYTES = 1 << 24;

/**
 * Chooses how to group. Each thread aggregates on its own, and whoever reads the groups merges them.
 * `passes` is how many times the pipelines may run.
 */
export function createAggregation(
  arena: Arena,
  aggregate: Aggregate,
  inputs: readonly PipelineBuilder[],
  passes: number,
): Store {
  const { keys, calls } = aggregate;
  const rowsBound =
    passes > 1
      ? MAX_ROWS
      : Math.min(
          MAX_ROWS,
          sumOver(inputs, (input) => input.rowsBound),
        );
  const state = new GroupState(
    (expr) => shapeAcross(inputs, expr),
    roundedBound(rowsBound),
    keys.length > 0,
    (k) => k.program.keptBytes(arena),
  );
  const results = calls.map((call) => state.plan(call.name, call, call.column.type));
  const grouping: Grouping = {
    aggregate,
    keyShapes: keys.map((key) => shapeAcross(inputs, key)),
    state,
    rowsBound,
    provideCalls: (pipeline, groupOf) => {
      for (const [index, { shape, costly, read }] of results.entries()) {
        const provided = { shape, read: (row: Row) => read(row.k, groupOf(row)) };
        pipeline.columns.provide(calls[index].column, costly ? computedOnce(pipeline, provided) : provided);
        if (costly) pipeline.workPerRow += Math.min(rowsBound, aggregate.input.rows) / Math.max(1, pipeline.rowsBound);
      }
    },
  };
  if (keys.length === 0) return new DirectGroups(arena, grouping);

  const [first] = inputs;
  const slots = grouping.keyShapes.reduce((product, shape) => product * domainSize(shape), inputs.length * passes);
  const inRuns =
    inputs.length * passes === 1 &&
    keys.length === 1 &&
    first.uses('run-aggregation') &&
    first.scan?.columnOf(keys[0])?.stored.sorted;
  // Every slot is set up and merged, which must cost less than hashing the rows would.
  const expectedRows = Math.min(rowsBound, aggregate.input.rows * first.filterShare);
  const worthIndexing = !inRuns && slots <= expectedRows / 2 && slots * state.bytes <= MAX_DIRECT_BYTES;
  if (first.uses('direct-aggregation') && (slots <= ALWAYS_DIRECT_SLOTS || worthIndexing)) {
    return new DirectGroups(arena, grouping);
  }
  return new HashedGroups(arena, grouping, inRuns === true);
}

/** Adds a stage that computes a value for each group, however many stages and joined rows go on to read it. */
function computedOnce(pipeline: PipelineBuilder, { shape, read }: Provided): Provided {
  const layout = new RowLayout();
  const field = layout.add(shape);
  const buffer = pipeline.vectorBuffer(layout.size);
  const entryOf = (row: Row): I32 => row.f.let(row.k.addressOf(buffer).add(row.lane(ROW_LANE).mul(layout.size)));
  pipeline.addVisit('finishGroups', (row) => {
    const { datum, isNull } = read(row);
    storeField(row.f, field, entryOf(row), { datum: row.k.keep(pipeline.program.arena, datum), isNull });
  });
  return { shape, read: (row) => loadField(row.f, field, entryOf(row)) };
}

function sumOver(inputs: readonly PipelineBuilder[], measure: (input: PipelineBuilder) => number): number {
  return inputs.reduce((sum, input) => sum + measure(input), 0);
}
