import { SIZE_THRESHOLDS } from '../../../planner/physical/fast-paths.ts';
import type { WantedRanks } from '../../../planner/physical/operators.ts';
import { load } from '../../../wasm/memory.ts';
import { type I32, type I64, i32, i64 } from '../../../wasm/scalars.ts';
import { MIXER } from '../../values/byte-strings.ts';
import { constantIn } from '../expressions/constants.ts';
import { evaluateAs } from '../expressions/evaluate.ts';
import type { Row } from '../expressions/row.ts';
import type { PipelineBuilder } from '../pipeline-builder.ts';
import { CACHED_BYTES } from '../prefetch.ts';
import { JOB_ARENA } from '../run.ts';
import type { SortKeys } from '../sorting/sort-keys.ts';
import { admit } from '../sorting/top-filter.ts';

const MAX_RANK = 128;
const MAX_TABLE_BYTES = 4 * 2 ** 20;
/** Partitions that are hardly longer than what is wanted of them have too few rows to drop. */
const MIN_ROWS_PER_WANTED = 3;
const KEY_BYTES = 8;

/**
 * Before a window of which only the first ranks are wanted, drops the rows that enough others of their partition are
 * known to beat. Each thread has a table whose slots hold a partition's key and a max-heap of its least prefixes. A
 * partition that finds another in its slot starts afresh there, which only lets more rows through.
 */
export function addRankFilter(
  pipeline: PipelineBuilder,
  { partition, order }: { readonly partition: SortKeys; readonly order: SortKeys },
  { last, counts, keepsTies, partitions }: WantedRanks,
  rows: number,
): void {
  const lastIn = constantIn(last);
  if (!lastIn || !partition.headIsWhole) return;
  const wanted = pipeline.decide((run) => Math.max(1, Math.min(Number(lastIn(run)), MAX_RANK + 1)));
  const isWorthIt = rows >= MIN_ROWS_PER_WANTED * wanted * partitions || !pipeline.uses(SIZE_THRESHOLDS);
  if (wanted > MAX_RANK || !isWorthIt) return;

  const slotBytes = KEY_BYTES + 8 * wanted;
  const roomyBits = Math.min(
    Math.ceil(Math.log2(4 * Math.max(1, partitions))),
    Math.floor(Math.log2(MAX_TABLE_BYTES / slotBytes)),
  );
  const slotBits = Math.max(1, Math.min(roomyBits, partition.prefixBits));
  const tableBytes = slotBytes << slotBits;
  const table = pipeline.program.region({ kind: 'block', arena: JOB_ARENA });

  // Rows that come from worst to best would all get through, as when the latest of each key is wanted.
  const firstKey = order.keys.length > 0 ? pipeline.scan?.columnOf(order.keys[0].column) : undefined;
  if (firstKey)
    pipeline.scan?.rankBatches(firstKey, pipeline.program.slot(4, -1), (chunk) => order.leastPrefixIn(chunk));

  pipeline.addSelection('topRanks', (k, count) => {
    const { f } = k;
    const slots = k.block(table, i32(tableBytes), (block) => f.fillMemory(block, i32(0xff), i32(tableBytes)));
    const headOf = (keys: SortKeys, row: Row): I64 =>
      f.let(keys.prefixOf(k, ({ column, field }) => evaluateAs(row, column, field.shape)).head);
    const slotOf = (key: I64): I32 => {
      const spread = partition.prefixBits <= slotBits ? key : key.shrU(64 - partition.prefixBits).mul(MIXER);
      return f.let(
        slots.add(
          spread
            .shrU(64 - slotBits)
            .toI32()
            .mul(slotBytes),
        ),
      );
    };
    const mayBeWanted = (row: Row): I32 => {
      const [key, prefix] = [headOf(partition, row), headOf(order, row)];
      const slot = slotOf(key);
      const root = f.let(slot.add(KEY_BYTES));
      f.if(load.i64(slot).ne(key), () => {
        f.store(slot, key);
        f.forRange(root, root.add(8 * wanted), (at) => f.store(at, i64(-1)), 8);
      });
      const threshold = f.let(load.i64(root));
      const isAhead = f.let(prefix.ltU(threshold));
      f.if(isAhead, () => admit(k, root, i32(8 * wanted), prefix, counts));
      return order.headIsWhole && !keepsTies ? isAhead : prefix.leU(threshold);
    };
    const ahead = tableBytes > CACHED_BYTES ? { addressOf: (row: Row) => slotOf(headOf(partition, row)) } : undefined;
    return pipeline.keepRows(k, count, mayBeWanted, undefined, ahead);
  });
}
