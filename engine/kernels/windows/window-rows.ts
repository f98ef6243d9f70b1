import { required } from '../../../core/errors.ts';
import type { WindowCall } from '../../../planner/logical/plan.ts';
import type { Window } from '../../../planner/physical/operators.ts';
import type { Phase } from '../../runtime/work.ts';
import { mapParts } from '../../values/datum.ts';
import type { Row } from '../expressions/row.ts';
import type { PipelineBuilder } from '../pipeline-builder.ts';
import { Program } from '../program.ts';
import type { Run } from '../run.ts';
import { SortKeys } from '../sorting/sort-keys.ts';
import { SortedRows } from '../sorting/sorted-rows.ts';
import type { Rows } from '../stores/row-buffer.ts';
import type { Feed, Tasks } from '../stores/store.ts';
import { FrameAggregates } from './frame-aggregates.ts';
import { frameKey, readsPeers } from './frames.ts';
import { windowFunctionOf } from './functions.ts';
import { addRankFilter } from './rank-filter.ts';
import type { MarkedRuns } from './runs.ts';
import { Place, Sequence } from './sequence.ts';

/**
 * The rows under a window. They are sorted by partition and order, and then indexed, so that any thread can compute
 * the calls for any row. One huge partition is therefore as parallel as many small ones.
 */
export class WindowRows extends SortedRows {
  /** Its index is sized by the rows of one run, and so the code that reads it serves that run alone. */
  private readonly indexes = new WeakMap<Rows, { sequence: Sequence; aggregates: readonly FrameAggregates[] }>();

  constructor(
    private readonly window: Window,
    feed: Feed,
  ) {
    const { partitionBy, orderBy, columns } = window;
    const keys = [...partitionBy.map((column) => ({ column, descending: false, nullsFirst: false })), ...orderBy];
    const slice = { offset: 0, count: Number.POSITIVE_INFINITY };
    super({ keys, groupingKeys: partitionBy.length, columns, slice }, feed);
  }

  override *finish(run: Run): Iterable<Tasks> {
    yield* super.finish(run);
    const rows = this.contents(run);
    const sequence = new Sequence(this, run, this.window.orderBy, this.window.shares > 1);
    const runs = this.divide(sequence);
    const aggregates = this.aggregatesByFrame().map((calls) => new FrameAggregates(rows.arena, sequence, calls));
    this.indexes.set(rows, { sequence, aggregates });
    if (runs.length > 0) yield job(sequence, (program) => runs.map((each) => each.mark(program)));
    yield job(sequence, (program) => [
      ...runs.map((each) => each.list(program)),
      ...aggregates.flatMap((each) => each.build(program)),
    ]);
  }

  override open(pipeline: PipelineBuilder): void {
    const rows = this.contents(pipeline.context.decisions.peek());
    const { sequence, aggregates } = required(this.indexes.get(rows), "a window's index");
    const itemOf = this.openItems(pipeline);
    const placeOf = (row: Row): Place =>
      row.once(sequence, () => new Place(sequence, row, sequence.positionOf(row.k, itemOf(row))));
    for (const each of aggregates) each.provide(pipeline, placeOf);
    for (const call of this.window.calls) {
      const result = windowFunctionOf(call)?.plan(sequence, call);
      if (!result) continue;
      pipeline.columns.provide(call.column, {
        shape: result.shape,
        read: (row) => {
          const { datum, isNull } = result.read(placeOf(row));
          return { datum: mapParts(datum, (part) => row.f.let(part)), isNull };
        },
      });
    }
  }

  protected override dropUnwanted(pipeline: PipelineBuilder): void {
    const { wanted, partitionBy, input } = this.window;
    if (!wanted) return;
    const { keys } = this.keys;
    const [partition, order] = [keys.slice(0, partitionBy.length), keys.slice(partitionBy.length)];
    addRankFilter(pipeline, { partition: new SortKeys(partition), order: new SortKeys(order) }, wanted, input.rows);
  }

  /** Gives the sequence its partitions and peer groups, and returns those that have yet to be found. */
  private divide(sequence: Sequence): MarkedRuns[] {
    const { partitionBy, orderBy, calls } = this.window;
    const partitions = partitionBy.length > 0 ? sequence.runsOf(partitionBy.length) : undefined;
    const needsPeers = orderBy.length > 0 && calls.some(callReadsPeers);
    const peers = needsPeers ? sequence.runsOf(partitionBy.length + orderBy.length) : undefined;
    sequence.partitions = partitions ?? sequence.partitions;
    sequence.peers = peers ?? sequence.partitions;
    return [partitions, peers].filter((runs) => runs !== undefined);
  }

  private aggregatesByFrame(): WindowCall[][] {
    const byFrame = new Map<string, WindowCall[]>();
    for (const call of this.window.calls) {
      const key = frameKey(call.frame);
      if (!windowFunctionOf(call)) byFrame.set(key, [...(byFrame.get(key) ?? []), call]);
    }
    return [...byFrame.values()];
  }
}

function job({ count }: Sequence, phasesOf: (program: Program) => Phase[]): Tasks {
  const program = new Program();
  return { label: 'window', program, phases: phasesOf(program), rows: count };
}

function callReadsPeers(call: WindowCall): boolean {
  const { reads } = windowFunctionOf(call) ?? { reads: 'frame' };
  return reads === 'peers' || (reads === 'frame' && readsPeers(call.frame));
}
