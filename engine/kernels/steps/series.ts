import { BIGINT } from '../../../core/types/sql-type.ts';
import type { Series } from '../../../planner/physical/operators.ts';
import { load } from '../../../wasm/memory.ts';
import { type I64, i32, i64 } from '../../../wasm/scalars.ts';
import { asForm, INT64, intDatum } from '../../values/datum.ts';
import { widestShape } from '../../values/shape.ts';
import { evaluateAs } from '../expressions/evaluate.ts';
import type { Lane } from '../expressions/row.ts';
import { type PipelineBuilder, writeLanes } from '../pipeline-builder.ts';

/** Repeats each row, numbering the copies. It stops when the lanes are full, and carries on from there. */
export function addSeries(pipeline: PipelineBuilder, series: Series): void {
  const { program, columns } = pipeline;
  const numberLane: Lane = { width: 8 };
  const into = pipeline.newLanes(numberLane);
  const [moreSlot, indexSlot, numberSlot] = [program.slot(4), program.slot(4), program.slot(8)];
  pipeline.addStage(
    'series',
    (k, count, resuming) => {
      const { f } = k;
      const index = f.variable(resuming.select(k.initial(indexSlot), i32(0)));
      const number = f.variable(resuming.select(load.i64(k.addressOf(numberSlot)), i64(0)));
      const written = f.variable(i32(0));
      const rowAt = pipeline.rowReader(k, count);
      f.while(index.ltU(count), (full) => {
        const row = rowAt(index);
        const { datum, isNull } = evaluateAs(row, series.count, widestShape(BIGINT));
        const { value } = asForm('int', datum);
        const copies = f.let(isNull ? isNull.select(i64(0), value) : value);
        k.endRow();
        row.once(numberLane, () => number);
        f.while(number.lt(copies), () => {
          f.jumpIf(written.eq(pipeline.vectorRows), full);
          writeLanes(row, into, written);
          f.increment(written);
          f.set(number, number.add(1));
        });
        f.set(number, i64(0));
        f.increment(index);
      });
      f.store(k.addressOf(indexSlot), index);
      f.store(k.addressOf(numberSlot), number);
      f.store(k.addressOf(moreSlot), index.ltU(count));
      return written;
    },
    { into, moreSlot },
  );
  const most = columns.shapeOf(series.count).range?.max ?? INT64.max;
  const range = { min: 0n, max: most < 1n ? 0n : most < INT64.max ? most - 1n : INT64.max - 1n };
  columns.provide(series.column, {
    shape: { type: BIGINT, range, nullable: false },
    read: (row) => ({ datum: intDatum(row.lane<I64>(numberLane)) }),
  });
  pipeline.scan = undefined;
  pipeline.rowsBound *= Number(range.max) + 1;
  pipeline.fanOuts.push(series.rows / series.input.rows);
}
