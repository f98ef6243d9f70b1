import type { Value } from '../../../core/types/value.ts';
import type { Expr } from '../../../planner/logical/expr.ts';
import { load } from '../../../wasm/memory.ts';
import { shared } from '../../../wasm/routine.ts';
import { type I32, i32 } from '../../../wasm/scalars.ts';
import { requiredSubstring } from '../../functions/like.ts';
import { findBytes } from '../../functions/search.ts';
import { unlessNull } from '../../values/shape.ts';
import { evaluate, holds } from '../expressions/evaluate.ts';
import type { PipelineBuilder } from '../pipeline-builder.ts';
import type { Late } from '../run.ts';
import type { TableScan } from '../table-scan.ts';

/** A shorter one is in most rows. */
const MIN_NEEDLE_BYTES = 3;

const search = shared(findBytes);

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
  const { varying } = pipeline.columns.domainOf(pattern);
  if (!varying?.decide((value) => needleIn(value).length >= MIN_NEEDLE_BYTES)) return false;
  const needle: Late<Uint8Array> = (run) => needleIn(varying.value(run));

  pipeline.addSelection('bufferSearch', (k, count) => {
    const { f } = k;
    const textAt = (place: I32): I32 => k.initial(textSlot).add(load.i32(k.frame.add(place.shl(2)), column.values));
    const textEnd = f.let(textAt(count));
    const [address, length] = [k.constantBytes(needle), k.i32((run) => needle(run).length)];
    const hitFrom = (start: I32): I32 => {
      const [hit] = f.call(search, start, textEnd, address, length);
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

/** What to search for. A pattern that is tied to either end of the text has nothing, since it is quicker row by row. */
function needleIn(pattern: Value): Uint8Array {
  return (typeof pattern === 'string' && /^%.*%$/s.test(pattern) && requiredSubstring(pattern)) || new Uint8Array();
}
