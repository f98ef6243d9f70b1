import type { WindowCall, WindowFrame } from '../../../planner/logical/plan.ts';
import { type I32, i32 } from '../../../wasm/scalars.ts';
import type { AggregateResult, State } from '../../aggregates/definition.ts';
import { GroupState, roundedBound } from '../../aggregates/group-state.ts';
import type { Arena } from '../../runtime/arena.ts';
import type { Phase } from '../../runtime/work.ts';
import { RowLayout, storeField } from '../../values/row-layout.ts';
import { CellVariable } from '../expressions/cell-variable.ts';
import type { Row } from '../expressions/row.ts';
import type { Kernel } from '../kernel.ts';
import { type PipelineBuilder, ROW_LANE } from '../pipeline-builder.ts';
import type { Program, Region } from '../program.ts';
import { JOB_ARENA } from '../run.ts';
import { provideField } from '../stores/store.ts';
import { holdsCurrentRow, spansOf, widestFrame } from './frames.ts';
import type { Place, PositionRange, Sequence } from './sequence.ts';
import { FAN_OUT_BITS, StateTree } from './state-tree.ts';

const MAX_LEAF_BYTES = 32;

/** The aggregate calls over one frame. Each row costs O(log n) merges at most, and none if its frame is the last row's. */
export class FrameAggregates {
  private readonly frame: WindowFrame;
  private readonly tree: StateTree;

  constructor(
    arena: Arena,
    private readonly sequence: Sequence,
    private readonly calls: readonly WindowCall[],
  ) {
    this.frame = calls[0].frame;
    const { state, results } = this.planCalls(({ program }) => program.keptBytes(arena));
    const slides = this.frame.start.kind !== 'unbounded' || this.frame.exclude !== 'nothing';
    const hasLeaves = slides && state.bytes <= MAX_LEAF_BYTES && !results.some(({ costly }) => costly);
    this.tree = new StateTree(arena, sequence, state, { widest: widestFrame(this.frame, sequence.count), hasLeaves });
  }

  build(program: Program): Phase[] {
    return this.tree.build(program);
  }

  /** Adds a stage that computes the calls for a vector of rows. */
  provide(pipeline: PipelineBuilder, placeOf: (row: Row) => Place): void {
    const { state, results } = this.planCalls((k) => k.scratch());
    const layout = new RowLayout();
    const fields = results.map(({ shape }) => layout.add(shape));
    const buffer = pipeline.vectorBuffer(layout.size);
    const entryOf = (row: Row): I32 => row.f.let(row.k.addressOf(buffer).add(row.lane(ROW_LANE).mul(layout.size)));
    const spare = pipeline.program.buffer(state.bytes);

    pipeline.addStage('aggregateFrames', (k, count) => {
      const { f } = k;
      const rowAt = pipeline.rowReader(k, count);
      const cells = results.map(({ shape }) => new CellVariable(f, shape));
      state.inLocals(f, k.addressOf(spare), (group) => {
        const update = this.updater(k, state, group, () => {
          for (const [index, { read }] of results.entries()) {
            const { datum, isNull } = read(k, group);
            cells[index].set({ datum: k.keep(JOB_ARENA, datum), isNull });
          }
        });
        f.forRange(0, count, (index) => {
          const row = rowAt(index);
          update(spansOf(placeOf(row), this.frame));
          const entry = entryOf(row);
          for (const [call, field] of fields.entries()) storeField(f, field, entry, cells[call]);
        });
      });
      k.endRow();
      return count;
    });
    for (const [index, { column }] of this.calls.entries())
      provideField(pipeline.columns, column, fields[index], entryOf);
  }

  /** Gives a function that brings the group from one row's frame to the next one's, and then calls `changed`. */
  private updater(
    k: Kernel,
    state: GroupState,
    group: State,
    changed: () => void,
  ): (spans: readonly PositionRange[]) => void {
    const { f } = k;
    const takeIn = (span: PositionRange): void =>
      this.tree.cover(k, span, {
        row: (position) => state.add(this.sequence.rowAt(k, position), group),
        node: (node) => state.merge(k, group, node),
      });
    // What the group holds lies in the scratch region, which is therefore reused only when the group starts again.
    k.scratch();
    const restart = (): void => {
      k.endRow();
      state.start(group);
    };
    const held = { start: f.variable(i32(-1)), end: f.variable(i32(-1)) };
    return (spans) => {
      if (spans.length > 1) {
        restart();
        for (const span of spans) takeIn(span);
        changed();
        return;
      }
      const [{ start, end }] = spans;
      f.if(start.ne(held.start).or(end.ne(held.end)), () => {
        // A running frame goes on only until it completes a node, so its sum does not depend on where a vector began.
        const goesOn = start.eq(held.start).and(end.gt(held.end)).and(end.xor(held.end).shrU(FAN_OUT_BITS).isZero());
        f.if(goesOn.isZero(), () => {
          restart();
          f.set(held.start, start);
          f.set(held.end, start);
        });
        takeIn({ start: held.end, end });
        f.set(held.end, end);
        changed();
      });
    };
  }

  /** The states are laid out alike wherever they put what they collect. */
  private planCalls(regionOf: (k: Kernel) => Region): { state: GroupState; results: AggregateResult[] } {
    const { sequence, frame } = this;
    const rowsBound = roundedBound(widestFrame(frame, sequence.rowsBound));
    const state = new GroupState((expr) => sequence.shapeOf(expr), rowsBound, holdsCurrentRow(frame), regionOf);
    return { state, results: this.calls.map((call) => state.plan(call.name, call, call.column.type)) };
  }
}
