import { load } from '../../../wasm/memory.ts';
import type { I32 } from '../../../wasm/scalars.ts';
import type { Arena } from '../../runtime/arena.ts';
import type { Segment } from '../../runtime/work.ts';
import { Program } from '../program.ts';
import { countRows, cutSegments } from '../segments.ts';
import type { Tasks } from '../stores/store.ts';
import { ITEM_BYTES, ITEM_ENTRY } from './sort-keys.ts';

/** Fewer entries are still in some cache when they are read. */
const MIN_ENTRIES = 1 << 17;
/** The reader of a wider entry does enough with it to be worth its cache miss, and a copy would take much memory. */
const MAX_ENTRY_BYTES = 64;
const ITEMS_PER_TASK = 16_384;

/** By the size of an entry. */
const kernels = new Map<number, { readonly program: Program; readonly kernel: string }>();

/**
 * Copies the entries of sorted items into that order. The misses of this short loop overlap, as those of a reader would
 * not, and a window reads each entry several times.
 */
export function* gatherEntries(items: readonly Segment[], entryBytes: number, arena: Arena): Iterable<Tasks> {
  const rows = countRows(items);
  if (rows < MIN_ENTRIES || entryBytes > MAX_ENTRY_BYTES) return;
  const code = kernels.get(entryBytes) ?? generate(entryBytes);
  kernels.set(entryBytes, code);
  let target = arena.allocate(rows * entryBytes);
  const tasks = cutSegments(items, ITEM_BYTES, ITEMS_PER_TASK).map(({ address, count }) => {
    target += count * entryBytes;
    return [address, address + count * ITEM_BYTES, target - count * entryBytes];
  });
  yield { label: 'sort', program: code.program, phases: [{ kernel: code.kernel, tasks }], rows };
}

function generate(entryBytes: number): { program: Program; kernel: string } {
  const program = new Program();
  const kernel = program.kernel('gatherEntries', 3, ({ f }, start, end, first) => {
    const target = f.variable(first);
    const move = (item: I32): void => {
      const entry = f.let(load.i32(item, ITEM_ENTRY));
      // Exactly the entry's bytes, since another thread may already have written the next.
      for (let offset = 0, width = 16; offset < entryBytes; offset += width) {
        while (offset + width > entryBytes) width /= 2;
        f.store(target, (width === 16 ? load.v128 : width === 8 ? load.i64 : load.i32)(entry, offset), offset);
      }
      f.store(item, target, ITEM_ENTRY);
      f.increment(target, entryBytes);
    };
    f.forRange(start, end, move, ITEM_BYTES);
    return undefined;
  });
  return { program, kernel };
}
