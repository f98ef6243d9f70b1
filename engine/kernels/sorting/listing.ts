import { firstDifference } from '../../../core/vectors/routine-parts.ts';
import { atomic, load } from '../../../wasm/memory.ts';
import { type I32, i32 } from '../../../wasm/scalars.ts';
import type { Arena } from '../../runtime/arena.ts';
import type { Phase, Segment } from '../../runtime/work.ts';
import { asForm, type DatumOf } from '../../values/datum.ts';
import { loadField } from '../../values/row-layout.ts';
import { type Cell, storedForm, unlessNull } from '../../values/shape.ts';
import type { Program } from '../program.ts';
import { cutSegments } from '../segments.ts';
import { ITEM_BYTES, ITEM_ENTRY, type SortKeys, type StoredSortKey } from './sort-keys.ts';

const ENTRIES_PER_TASK = 8192;
/** Up to this many leading bytes that all strings share are kept out of their prefixes. */
const MAX_SKIPPED_BYTES = 31;

/** Writes an item for each entry. */
export class Listing {
  private readonly list: string;
  private readonly sharedBytes: string | undefined;

  constructor(
    program: Program,
    keys: SortKeys,
    private readonly entryBytes: number,
  ) {
    const first = keys.keys.at(0);
    this.list = listKernel(program, keys, entryBytes);
    if (first && storedForm(first.field.shape) === 'bytes')
      this.sharedBytes = sharedBytesKernel(program, first, entryBytes);
  }

  phases(segments: readonly Segment[], items: number, jobArena: Arena): Phase[] {
    const pieces = cutSegments(segments, this.entryBytes, ENTRIES_PER_TASK);
    const lengths = jobArena.allocateZeroed(4);
    let listed = 0;
    const tasks = pieces.map(({ address, count }) => {
      listed += count;
      return [address, count, items + (listed - count) * ITEM_BYTES, lengths];
    });
    const listing = { kernel: this.list, tasks };
    if (!this.sharedBytes) return [listing];
    const comparing = pieces.map(({ address, count }) => [address, count, pieces[0].address, lengths]);
    return [{ kernel: this.sharedBytes, tasks: comparing }, listing];
  }
}

/** Sets a bit in the word at `lengths` for the number of bytes that each string shares with the one at `model`. */
function sharedBytesKernel(program: Program, { field }: StoredSortKey, entryBytes: number): string {
  return program.kernel('sharedBytes', 4, ({ f }, first, count, model, lengths) => {
    const textAt = (entry: I32): DatumOf<'bytes'> & Pick<Cell, 'isNull'> => {
      const { datum, isNull } = loadField(f, field, entry);
      return { ...asForm('bytes', datum), isNull };
    };
    const wanted = textAt(model);
    const most = f.let(wanted.length.minU(MAX_SKIPPED_BYTES));
    const seen = f.variable(i32(0));
    const visit = (entry: I32): void => {
      const { address, length, isNull } = textAt(entry);
      const limit = f.let(length.minU(most));
      const shared = firstDifference(f, address, wanted.address, limit).minU(limit);
      f.set(seen, seen.or(unlessNull(isNull, i32(1)).shl(shared)));
    };
    f.forRange(first, first.add(count.mul(entryBytes)), visit, entryBytes);
    f.discard(atomic.or(lengths, seen));
    return undefined;
  });
}

function listKernel(program: Program, keys: SortKeys, entryBytes: number): string {
  return program.kernel('listItems', 4, (k, first, count, items, lengths) => {
    const { f } = k;
    const skipped = f.let(load.i32(lengths).trailingZeros());
    f.forRange(0, count, (index) => {
      const entry = f.let(first.add(index.mul(entryBytes)));
      const item = f.let(items.add(index.mul(ITEM_BYTES)));
      keys.writePrefix(k, item, ({ field }) => loadField(f, field, entry), skipped);
      f.store(item, entry, ITEM_ENTRY);
    });
    return undefined;
  });
}
