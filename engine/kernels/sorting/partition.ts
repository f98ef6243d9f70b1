import { atomic, load } from '../../../wasm/memory.ts';
import { type I32, i32 } from '../../../wasm/scalars.ts';
import type { Arena } from '../../runtime/arena.ts';
import type { Kernel } from '../kernel.ts';
import { Program } from '../program.ts';
import { cutSegments } from '../segments.ts';
import type { Tasks } from '../stores/store.ts';
import { type CounterOf, countersByDigit, countItems, prefixAt, scatterItems, varyingBits } from './radix.ts';
import { ITEM_BYTES, ITEM_TAIL } from './sort-keys.ts';

/** With more buckets, the pages that are being written would outnumber the TLB's entries. */
const DIGIT_BITS = 10;
const BUCKETS = 1 << DIGIT_BITS;
const COUNTERS_BYTES = 4 * BUCKETS;
const ITEMS_PER_TASK = 1 << 16;

/** Items that belong together in the sorted order. They lie at `address`, and `twin` is their place in the other buffer. */
export interface Stretch {
  readonly address: number;
  readonly twin: number;
  readonly count: number;
}

export interface Bucket extends Stretch {
  /** All its items are known to have one prefix. */
  readonly isTied: boolean;
}

/** One pass of a radix sort, by all threads: it moves long stretches to the other buffer, split by one digit. */
export function* partition(stretches: readonly Stretch[], arena: Arena): Generator<Tasks, Bucket[]> {
  kernels ??= generateKernels();
  const splits = stretches.map((stretch) => {
    const pieces = cutSegments([stretch], ITEM_BYTES, ITEMS_PER_TASK);
    const varying = arena.allocateZeroed(ITEM_BYTES);
    const counters = arena.allocate(pieces.length * COUNTERS_BYTES);
    const tasks = pieces.map(({ address, count }, piece) => {
      return [address, address + count * ITEM_BYTES, varying, counters + piece * COUNTERS_BYTES];
    });
    return { ...stretch, varying, counters, tasks };
  });
  const everyPiece = splits.flatMap(({ tasks }) => tasks);
  const phases = [
    {
      kernel: kernels.survey,
      tasks: splits.flatMap(({ tasks, address }) =>
        tasks.map(([start, end, varying]) => [start, end, varying, address]),
      ),
    },
    { kernel: kernels.count, tasks: everyPiece },
    { kernel: kernels.place, tasks: splits.map(({ counters, tasks, twin }) => [counters, tasks.length, twin]) },
    { kernel: kernels.scatter, tasks: everyPiece },
  ];
  const rows = stretches.reduce((sum, { count }) => sum + count, 0);
  yield { label: 'sort', program: kernels.program, phases, rows };

  const { words } = arena.heap;
  return splits.flatMap(({ address, twin, varying, counters, tasks }) => {
    const isTied = words.subarray(varying / 4, (varying + ITEM_BYTES) / 4).every((word) => word === 0);
    // The last piece's counters have come to the ends of the buckets.
    const firstEnd = (counters + (tasks.length - 1) * COUNTERS_BYTES) / 4;
    const buckets: Bucket[] = [];
    let start = twin;
    for (const end of words.subarray(firstEnd, firstEnd + BUCKETS)) {
      if (end > start)
        buckets.push({ address: start, twin: address + start - twin, count: (end - start) / ITEM_BYTES, isTied });
      start = end;
    }
    return buckets;
  });
}

type Kernels = { readonly program: Program } & Readonly<Record<'survey' | 'count' | 'place' | 'scatter', string>>;

/** They see only prefixes, and so serve every sort. */
let kernels: Kernels | undefined;

function generateKernels(): Kernels {
  const program = new Program();
  const survey = program.kernel('surveyItems', 4, ({ f }, start, end, varying, model) => {
    const { head, tail } = varyingBits(f, start, end, model);
    f.discard(atomic.or(varying, head.toI32()));
    f.discard(atomic.or(varying.add(4), head.shrU(32).toI32()));
    f.discard(atomic.or(varying.add(ITEM_TAIL), tail));
    return undefined;
  });
  const counterIn = ({ f }: Kernel, varying: I32, counters: I32): CounterOf =>
    countersByDigit(f, prefixAt(f, varying), i32(DIGIT_BITS), counters);
  const count = program.kernel('countItems', 4, (k, start, end, varying, counters) => {
    k.f.forRange(0, COUNTERS_BYTES, (offset) => k.f.store(counters.add(offset), i32(0)), 4);
    return void countItems(k.f, start, end, counterIn(k, varying, counters));
  });
  // Turns each piece's counts into the addresses at which it writes: bucket by bucket, and within one, piece by piece.
  const place = program.kernel('placeBuckets', 3, ({ f }, counters, pieces, target) => {
    const next = f.variable(target);
    f.forRange(0, BUCKETS, (bucket) =>
      f.forRange(0, pieces, (piece) => {
        const counter = f.let(counters.add(piece.mul(COUNTERS_BYTES)).add(bucket.shl(2)));
        const bytes = f.let(load.i32(counter));
        f.store(counter, next);
        f.increment(next, bytes);
      }),
    );
    return undefined;
  });
  const scatter = program.kernel('scatterItems', 4, (k, start, end, varying, counters) => {
    return void scatterItems(k.f, start, end, counterIn(k, varying, counters));
  });
  return { program, survey, count, place, scatter };
}
