import { Arena } from '../../runtime/arena.ts';
import type { Segment } from '../../runtime/work.ts';
import { Program } from '../program.ts';
import type { Run } from '../run.ts';
import { countRows, cutSegments } from '../segments.ts';
import type { Tasks } from '../stores/store.ts';
import { Listing } from './listing.ts';
import { RunMerger } from './merge.ts';
import { type Bucket, partition, type Stretch } from './partition.ts';
import { copyItems, MAX_LOCAL_ITEMS, sortByPrefix, WORKSPACE_BYTES } from './radix.ts';
import { ITEM_BYTES, type SortKeys } from './sort-keys.ts';
import { TieBreaker } from './ties.ts';

/** Neighbouring buckets make one task until it has this many items. */
const ITEMS_PER_TASK = 4096;
/** A smaller sort is over before the code that refines ties could be generated. */
const MIN_REFINED_SORT = 4096;

interface Code {
  readonly program: Program;
  readonly lister: Listing;
  /** Absent when there are no keys. */
  readonly sortBucket: string | undefined;
}

/**
 * A parallel sort of entries. Radix passes split their items by prefix until each bucket fits the cache, and then one
 * thread sorts it. Only items with equal prefixes are compared by their entries.
 */
export class ItemSort {
  /** By whether it refines ties. */
  private readonly code = new Map<boolean, Code>();
  private merger: RunMerger | undefined;

  constructor(
    private readonly keys: SortKeys,
    private readonly entryBytes: number,
  ) {}

  /** The jobs that leave the sorted items at `items`. */
  *jobs(segments: readonly Segment[], items: number, run: Run): Iterable<Tasks> {
    const count = countRows(segments);
    const { program, lister, sortBucket: kernel } = this.codeFor(count >= MIN_REFINED_SORT);
    const listing = lister.phases(segments, items, run.jobArena);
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
        yield this.merger.tasks(tied.map(toItems), MAX_LOCAL_ITEMS);
      }
    }
    arena.free();
  }

  private codeFor(refinesTies: boolean): Code {
    const { keys } = this;
    let code = this.code.get(refinesTies);
    if (!code) {
      const program = new Program();
      const lister = new Listing(program, keys, this.entryBytes);
      code = {
        program,
        lister,
        sortBucket: keys.keys.length > 0 ? bucketKernel(program, keys, refinesTies) : undefined,
      };
      this.code.set(refinesTies, code);
    }
    return code;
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
  return cutSegments([stretch], ITEM_BYTES, MAX_LOCAL_ITEMS).map(({ address, count }) => {
    return { address, twin: stretch.twin + address - stretch.address, count };
  });
}

/** Sorts the items at `source` into `items`. The source is either that place, or the `spare`. */
function bucketKernel(program: Program, keys: SortKeys, refinesTies: boolean): string {
  return program.kernel('sortBucket', 4, (k, source, items, spare, count) => {
    const { f } = k;
    const workspace = k.addressOf(program.buffer(WORKSPACE_BYTES));
    const bytes = f.let(count.mul(ITEM_BYTES));
    f.if(source.ne(items), () => copyItems(f, items, source, bytes));
    f.call(sortByPrefix, items, spare, bytes, workspace);
    if (!keys.prefixIsWhole) new TieBreaker(k, keys, { spare, workspace }, refinesTies).sort(items, count);
    return undefined;
  });
}
