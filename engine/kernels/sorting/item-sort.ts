import type { Segment } from '../../execution/work.ts';
import { Arena } from '../../runtime/arena.ts';
import { load } from '../../wasm/memory.ts';
import { type I32, i32 } from '../../wasm/scalars.ts';
import type { Kernel } from '../kernel.ts';
import { forEachStep, linksTo, prefetch } from '../prefetch.ts';
import { Program } from '../program.ts';
import type { Run } from '../run.ts';
import { countRows, cutSegments } from '../segments.ts';
import type { Tasks } from '../stores/store.ts';
import { Listing } from './listing.ts';
import { mergeRoutine, RunMerger, sortByMerging } from './merge.ts';
import { type Bucket, partition, type Stretch } from './partition.ts';
import { copyItems, MAX_LOCAL_ITEMS, sortByPrefix, WORKSPACE_BYTES } from './radix.ts';
import { ITEM_BYTES, ITEM_ENTRY, ITEM_TAIL, type SortKeys } from './sort-keys.ts';

/** Neighbouring buckets make one task until it has this many items. A long tie is cut into runs of as many. */
const ITEMS_PER_TASK = 4096;

/**
 * A parallel sort of entries. Radix passes split their items by prefix until each bucket fits the cache, and then one
 * thread sorts it. Only items with equal prefixes are compared by their entries.
 */
export class ItemSort {
  private readonly program = new Program();
  private readonly listing: Listing;
  private readonly sortBucket: string | undefined;
  private merger: RunMerger | undefined;

  constructor(
    private readonly keys: SortKeys,
    entryBytes: number,
  ) {
    this.listing = new Listing(this.program, keys, entryBytes);
    if (keys.keys.length > 0) this.sortBucket = bucketKernel(this.program, keys);
  }

  /** The jobs that leave the sorted items at `items`. */
  *jobs(segments: readonly Segment[], items: number, run: Run): Iterable<Tasks> {
    const { program, sortBucket: kernel } = this;
    const count = countRows(segments);
    const listing = this.listing.phases(segments, items, run.jobArena);
    const job = { label: 'sort', program, rows: 2 * count };
    if (!kernel || count === 0) return yield { ...job, phases: listing };

    const arena = new Arena(run.heap);
    const whole = { address: items, twin: arena.allocate(count * ITEM_BYTES), count };
    const toItems = (stretch: Stretch): Stretch => {
      const isThere = stretch.address >= items && stretch.address < items + count * ITEM_BYTES;
      return isThere ? stretch : { ...stretch, address: stretch.twin, twin: stretch.address };
    };
    const taskFor = (stretch: Stretch): number[] => {
      const { address, twin } = toItems(stretch);
      return [stretch.address, address, twin, stretch.count];
    };
    if (count <= MAX_LOCAL_ITEMS) {
      yield { ...job, phases: [...listing, { kernel, tasks: [taskFor(whole)] }] };
    } else {
      yield { ...job, phases: listing };
      const { short, tied } = yield* split(whole, arena);
      yield { ...job, phases: [{ kernel, tasks: [...short, ...tied.flatMap(runsOf)].map(taskFor) }] };
      if (tied.length > 0 && !this.keys.prefixIsWhole) {
        this.merger ??= new RunMerger(this.keys);
        yield this.merger.tasks(tied.map(toItems), ITEMS_PER_TASK);
      }
    }
    arena.free();
  }
}

/** Splits items until every stretch is short enough for one thread, or has only one prefix. */
function* split(whole: Stretch, arena: Arena): Generator<Tasks, { short: Stretch[]; tied: Stretch[] }> {
  const short: Stretch[] = [];
  const tied: Stretch[] = [];
  for (let long = [whole]; long.length > 0; ) {
    const buckets: Bucket[] = yield* partition(long, arena);
    long = [];
    for (const bucket of buckets) {
      if (bucket.count > MAX_LOCAL_ITEMS) (bucket.isTied ? tied : long).push(bucket);
      else addShort(short, bucket);
    }
  }
  return { short, tied };
}

function addShort(short: Stretch[], bucket: Stretch): void {
  const last = short.at(-1);
  const count = (last?.count ?? 0) + bucket.count;
  const follows = last && last.address + last.count * ITEM_BYTES === bucket.address;
  if (follows && count <= ITEMS_PER_TASK) short[short.length - 1] = { ...last, count };
  else short.push(bucket);
}

function runsOf(stretch: Stretch): Stretch[] {
  return cutSegments([stretch], ITEM_BYTES, ITEMS_PER_TASK).map(({ address, count }) => {
    return { address, twin: stretch.twin + address - stretch.address, count };
  });
}

/** Sorts the items at `source` into `items`. The source is either that place, or the `spare`. */
function bucketKernel(program: Program, keys: SortKeys): string {
  const workspace = program.buffer(WORKSPACE_BYTES);
  return program.kernel('sortBucket', 4, (k, source, items, spare, count) => {
    const { f } = k;
    const bytes = f.let(count.mul(ITEM_BYTES));
    f.if(source.ne(items), () => copyItems(f, items, source, bytes));
    f.call(sortByPrefix, items, spare, bytes, k.addressOf(workspace));
    if (!keys.prefixIsWhole) sortTies(k, keys, items, spare, count);
    return undefined;
  });
}

/** Orders each run of items with one prefix. Their entries lie anywhere, and so are touched ahead. */
function sortTies(k: Kernel, keys: SortKeys, items: I32, spare: I32, count: I32): void {
  const { f } = k;
  const merge = mergeRoutine(keys);
  const itemAt = (index: I32): I32 => f.let(items.add(index.mul(ITEM_BYTES)));
  const itemsEnd = itemAt(count);
  const ties = (item: I32, other: I32): I32 =>
    load
      .i64(item)
      .eq(load.i64(other))
      .and(load.i32(item, ITEM_TAIL).eq(load.i32(other, ITEM_TAIL)));
  const [toEntry, ...links] = linksTo(keys.keys.map(({ field }) => field));
  const entryIfTied = (index: I32): I32 => {
    const item = itemAt(index);
    const isTied = ties(item, item.add(ITEM_BYTES)).or(ties(item, item.sub(ITEM_BYTES)));
    return isTied.select(load.i32(item, ITEM_ENTRY), i32(0)).add(toEntry);
  };
  const start = f.variable(items);
  forEachStep(k, count, (first, last) => {
    prefetch(k, first, last, entryIfTied, links);
    f.while(start.ltU(itemAt(last)), () => {
      const end = f.variable(start.add(ITEM_BYTES));
      f.while(end.ltU(itemsEnd).and(ties(start, end)), () => f.increment(end, ITEM_BYTES));
      const bytes = f.let(end.sub(start));
      f.if(bytes.gtU(ITEM_BYTES), () => {
        const sorted = sortByMerging(f, merge, start, spare, bytes);
        f.if(sorted.ne(start), () => copyItems(f, start, sorted, bytes));
      });
      f.set(start, end);
    });
  });
}
