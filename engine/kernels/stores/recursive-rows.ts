import type { Recursion, WorkingTable } from '../../../planner/physical/operators.ts';
import { widestShape } from '../../values/shape.ts';
import { MAX_ROWS, type PipelineBuilder } from '../pipeline-builder.ts';
import type { Run } from '../run.ts';
import { appendSegment, countRows } from '../segments.ts';
import { RowBuffer } from './row-buffer.ts';

/** The rows of WITH RECURSIVE, round after round. Nothing bounds a later round's values, so every field is widest. */
export class RecursiveRows extends RowBuffer {
  constructor({ columns }: Recursion) {
    const shapes = columns.map(({ type }) => widestShape(type));
    super(columns, shapes, { rowsBound: MAX_ROWS, ordered: true });
  }

  /** Makes the rows added since the last call the working table, but for the first `read`, and gives their number. */
  endRound(run: Run, read = 0): number {
    const rows = this.contents(run);
    const { segments } = rows;
    const added = segments.splice(rows.lastRound[1]);
    let taken = 0;
    for (let left = read; left > 0; left -= added[taken++].count)
      appendSegment(segments, added[taken], this.entryBytes);
    const first = segments.length;
    const unread = added.slice(taken);
    for (const segment of unread) segments.push(segment);
    rows.lastRound = [first, segments.length];
    return countRows(unread);
  }

  openWorkingTable(pipeline: PipelineBuilder, { reads, columns }: WorkingTable): void {
    this.openPart(pipeline, columns, (run) => {
      const { segments, lastRound } = this.contents(run);
      return segments.slice(reads === 'last round' ? lastRound[0] : 0, lastRound[1]);
    });
  }
}
