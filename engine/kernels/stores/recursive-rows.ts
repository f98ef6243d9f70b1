import type { Recursion, WorkingTable } from '../../../planner/physical/operators.ts';
import { widestShape } from '../../values/shape.ts';
import { MAX_ROWS, type PipelineBuilder } from '../pipeline-builder.ts';
import type { Run } from '../run.ts';
import { countRows } from '../segments.ts';
import { RowBuffer } from './row-buffer.ts';

/** The rows of WITH RECURSIVE, round after round. Nothing bounds a later round's values, so every field is widest. */
export class RecursiveRows extends RowBuffer {
  constructor({ columns }: Recursion) {
    const shapes = columns.map(({ type }) => widestShape(type));
    super(columns, shapes, { rowsBound: MAX_ROWS, ordered: true });
  }

  /** Makes the rows added since the last call the working table, and gives their number. */
  endRound(run: Run): number {
    const rows = this.contents(run);
    rows.lastRound = [rows.lastRound[1], rows.segments.length];
    return countRows(rows.segments.slice(...rows.lastRound));
  }

  openWorkingTable(pipeline: PipelineBuilder, { reads, columns }: WorkingTable): void {
    this.openPart(pipeline, columns, (run) => {
      const { segments, lastRound } = this.contents(run);
      return segments.slice(reads === 'last round' ? lastRound[0] : 0, lastRound[1]);
    });
  }
}
