import type { Expr } from '../../../planner/logical/expr.ts';
import { requiredSubstring } from '../../functions/like.ts';
import { findBytes } from '../../functions/search.ts';
import { unlessNull } from '../../values/shape.ts';
import { load } from '../../wasm/memory.ts';
import { type I32, i32 } from '../../wasm/scalars.ts';
import { evaluate, holds } from '../expressions/evaluate.ts';
import type { PipelineBuilder } from '../pipeline-builder.ts';
import type { TableScan } from '../table-scan.ts';

/** A shorter one is in most rows. */
const MIN_NEEDLE_BYTES = 3;

/**
 * Filters by `[not] like '%…%'` with one search through the whole vector's text, rather than one for each row.
 * Only a row in which the search stops is matched against the pattern. Returns false if the predicate is another.
 */
export function addBufferSearch(pipeline: PipelineBuilder, scan: TableScan, predicate: Expr): boolean {
  const negated = predicate.kind === 'not';
  const like = negated ? predicate.args[0] : predicate;
  if (like.kind !== 'call' || like.fn.name !== 'like' || like.args.length !== 2) return false;
  const [text, pattern] = like.args;
  const column = scan.columnOf(text);
  const textSlot = column?.textSlot;
  if (!column || textSlot === undefined || !pipeline.isWhole || !pipeline.uses('buffer-search')) return false;
  const { constant } = pipeline.columns.domainOf(pattern);
  const needle = typeof constant === 'string' && /^%.*%$/s.test(constant) ? requiredSubstring(constant) : undefined;
  if (!needle || needle.length < MIN_NEEDLE_BYTES) return false;

  pipeline.addSelection('bufferSearch', (k, count) => {
    const { f } = k;
    const textAt = (place: I32): I32 => k.initial(textSlot).add(load.i32(k.frame.add(place.shl(2)), column.values));
    const textEnd = f.let(textAt(count));
    const hitFrom = (start: I32): I32 => {
      const [hit] = f.call(findBytes, start, textEnd, k.constantBytes(needle), k.i32(needle.length));
      return hit.select(hit, textEnd);
    };
    const nextHit = f.variable(hitFrom(textAt(i32(0))));
    return pipeline.keepRows(k, count, (row, index) => {
      const passes = f.variable(negated ? unlessNull(evaluate(row, text).isNull, i32(1)) : i32(0));
      const rowEnd = f.let(textAt(index.add(1)));
      row.if(nextHit.ltU(rowEnd), () => {
        f.set(passes, holds(row, predicate));
        f.set(nextHit, hitFrom(rowEnd));
      });
      return passes;
    });
  });
  return true;
}
