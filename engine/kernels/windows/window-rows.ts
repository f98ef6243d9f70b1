import { required } from '../../../planner/errors.ts';
import type { WindowCall } from '../../../planner/logical/plan.ts';
import type { Window } from '../../../planner/physical/operators.ts';
import type { Phase } from '../../execution/work.ts';
import type { Arena } from '../../runtime/arena.ts';
import { mapParts } from '../../values/datum.ts';
import type { Row } from '../expressions/row.ts';
import type { PipelineBuilder } from '../pipeline-builder.ts';
import { Program } from '../program.ts';
import { SortedRows } from '../stores/sorted-rows.ts';
import type { Collector, Store, Tasks } from '../stores/store.ts';
import { FrameAggregates } from './frame-aggregates.ts';
import { frameKey, readsPeers } from './frames.ts';
import { windowFunctionOf } from './functions.ts';
import type { MarkedRuns } from './runs.ts';
import { Place, Sequence } from './sequence.ts';

/**
 * The rows under a window. They are sorted by partition and order, and then indexed, so that any thread can compute
 * the calls for any row. One huge partition is therefore as parallel as many small ones.
 */
export class WindowRows implements Store {
  private readonly sorted: SortedRows;
  private sequence: Sequence | undefined;
  private aggregates: readonly FrameAggregates[] = [];

  constructor(
    readonly arena: Arena,
    private readonly window: Window,
    inputs: readonly PipelineBuilder[],
  ) {
    const { partitionBy, orderBy, columns } = window;
    const keys = [...partitionBy.map((column) => ({ column, descending: false, nullsFirst: false })), ...orderBy];
    const slice = { offset: 0, count: Number.POSITIVE_INFINITY };
    this.sorted = new SortedRows(arena, { keys, groupingKeys: partitionBy.length, columns, slice }, inputs);
  }

  attach(pipeline: PipelineBuilder): Collector {
    return this.sorted.attach(pipeline);
  }

  *finish(): Iterable<Tasks> {
    yield* this.sorted.finish();
    const sequence = new Sequence(this.sorted, this.window.orderBy);
    this.sequence = sequence;
    const runs = this.divide(sequence);
    this.aggregates = this.aggregatesByFrame().map((calls) => new FrameAggregates(this.arena, sequence, calls));
    if (runs.length > 0) yield this.job((program) => runs.map((each) => each.mark(program)));
    yield this.job((program) => [
      ...runs.map((each) => each.list(program)),
      ...this.aggregates.flatMap((each) => each.build(program)),
    ]);
  }

  open(pipeline: PipelineBuilder): void {
    const sequence = required(this.sequence, "a window's sorted rows");
    const itemOf = this.sorted.openItems(pipeline);
    const placeOf = (row: Row): Place =>
      row.once(sequence, () => new Place(sequence, row, sequence.positionOf(row.k, itemOf(row))));
    for (const aggregates of this.aggregates) aggregates.provide(pipeline, placeOf);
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

  private job(phasesOf: (program: Program) => Phase[]): Tasks {
    const program = new Program(this.arena.heap);
    return { label: 'window', program, phases: phasesOf(program), rows: this.sorted.rows.count };
  }
}

function callReadsPeers(call: WindowCall): boolean {
  const { reads } = windowFunctionOf(call) ?? { reads: 'frame' };
  return reads === 'peers' || (reads === 'frame' && readsPeers(call.frame));
}
