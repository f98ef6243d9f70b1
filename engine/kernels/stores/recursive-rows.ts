import type { Recursion, WorkingTable } from '../../../planner/physical/operators.ts';
import type { Segment } from '../../execution/work.ts';
import type { Arena } from '../../runtime/arena.ts';
import { widestShape } from '../../values/shape.ts';
import { countRows, type PipelineBuilder } from '../pipeline-builder.ts';
import { RowBuffer } from './row-buffer.ts';

/** The rows of WITH RECURSIVE, round after round. Nothing bounds a later round's values, so every field is widest. */
export class RecursiveRows extends RowBuffer {
  private lastRound: readonly Segment[] = [];
  private segmentsSeen = 0;

  constructor(arena: Arena, { columns }: Recursion) {
    const shapes = columns.map(({ type }) => widestShape(type));
    super(arena, columns, shapes, { ordered: true });
  }

  /** Makes the rows added since the last call the working table, and gives their number. */
  endRound(): number {
    this.lastRound = this.segments.slice(this.segmentsSeen);
    this.segmentsSeen = this.segments.length;
    return countRows(this.lastRound);
  }

  openWorkingTable(pipeline: PipelineBuilder, { reads, columns }: WorkingTable): void {
    this.openPart(
      pipeline,
      reads === 'last round' ? this.lastRound : this.segments.slice(0, this.segmentsSeen),
      columns,
    );
  }
}
