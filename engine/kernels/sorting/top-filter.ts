import type { Aggregate } from '../../../planner/physical/operators.ts';
import { load } from '../../../wasm/memory.ts';
import { type I32, type I64, i32, i64 } from '../../../wasm/scalars.ts';
import { highHalf } from '../../values/compare.ts';
import { RowLayout } from '../../values/row-layout.ts';
import { storedForm } from '../../values/shape.ts';
import { evaluateAs } from '../expressions/evaluate.ts';
import type { Kernel } from '../kernel.ts';
import type { PipelineBuilder } from '../pipeline-builder.ts';
import { JOB_ARENA } from '../run.ts';
import { SortKeys } from './sort-keys.ts';

export const MAX_TOP_ROWS = 100_000;

/**
 * Before a sort with a limit, drops the rows that cannot be among the first `wanted`: each thread keeps the least
 * prefixes that it has seen in a max-heap. The other columns of a dropped row are never read. Nor is a batch whose
 * bounds on the first key leave it no chance, so the latest rows of a large table are found at once.
 */
export function addTopFilter(
  pipeline: PipelineBuilder,
  keys: SortKeys,
  wanted: number,
  counted: 'rows' | 'values' = 'rows',
): void {
  const { program } = pipeline;
  const prefixes = pipeline.vectorBuffer(8);
  const heap = program.region({ kind: 'block', arena: JOB_ARENA });
  const cutoffSlot = program.slot(4, -1);
  const firstKey = keys.keys.length > 0 ? pipeline.scan?.columnOf(keys.keys[0].column) : undefined;
  if (firstKey) pipeline.scan?.rankBatches(firstKey, cutoffSlot, (chunk) => keys.leastPrefixIn(chunk));
  pipeline.addSelection('topN', (k, count) => {
    const { f } = k;
    const bytes = k.i32(8 * wanted);
    const root = k.block(heap, bytes, (block) => f.fillMemory(block, i32(0xff), bytes));
    const threshold = f.variable(load.i64(root));
    // The whole vector is seen before any of it is kept, or input in reverse order would all get through.
    pipeline.forEachRow(k, count, (row, index) => {
      const prefix = f.let(keys.prefixOf(k, ({ column, field }) => evaluateAs(row, column, field.shape)).head);
      const isAhead = f.let(prefix.ltU(threshold));
      // A row that only ties with the last of enough others is no better than that one.
      const dropsTies = keys.headIsWhole && counted === 'rows';
      f.store(k.frame.add(index.shl(3)), dropsTies ? isAhead.select(prefix, i64(-1)) : prefix, prefixes);
      f.if(isAhead, () => {
        admit(k, root, bytes, prefix, counted);
        f.set(threshold, load.i64(root));
      });
    });
    f.store(k.addressOf(cutoffSlot), highHalf(threshold));
    return pipeline.keepRows(k, count, (_, index) => load.i64(k.frame.add(index.shl(3)), prefixes).leU(threshold));
  });
}

/** Before an aggregate, drops the rows that cannot be in its `leading` groups, if the key is a column of the scan. */
export function addLeadingFilter(pipeline: PipelineBuilder, { key, count }: NonNullable<Aggregate['leading']>): void {
  const shape = pipeline.scan?.columnOf(key.column)?.shape;
  if (!shape || storedForm(shape) !== 'int') return;
  addTopFilter(pipeline, new SortKeys([{ ...key, field: new RowLayout().add(shape) }]), count, 'values');
}

/** Puts a prefix into a max-heap in place of its root, which is greater. A heap that counts values holds each once. */
export function admit(k: Kernel, root: I32, bytes: I32, prefix: I64, counted: 'rows' | 'values'): void {
  const { f } = k;
  f.block((done) => {
    if (counted === 'values') f.forRange(root, root.add(bytes), (at) => f.jumpIf(load.i64(at).eq(prefix), done), 8);
    replaceRoot(k, root, bytes, prefix);
  });
}

function replaceRoot({ f }: Kernel, root: I32, bytes: I32, prefix: I64): void {
  const at = (offset: I32): I64 => load.i64(root.add(offset));
  const hole = f.variable(i32(0));
  const child = f.variable(i32(8));
  f.while(child.ltU(bytes), (placed) => {
    const sibling = f.let(child.add(8));
    f.set(
      child,
      sibling
        .ltU(bytes)
        .and(at(sibling).gtU(at(child)))
        .select<I32>(sibling, child),
    );
    f.jumpIf(at(child).leU(prefix), placed);
    f.store(root.add(hole), at(child));
    f.set(hole, child);
    f.set(child, child.shl(1).add(8));
  });
  f.store(root.add(hole), prefix);
}
