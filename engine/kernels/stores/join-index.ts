import type { Range } from '../../../core/types/value.ts';
import type { Expr } from '../../../planner/logical/expr.ts';
import type { HashJoin } from '../../../planner/physical/operators.ts';
import type { FunctionBuilder } from '../../../wasm/function-builder.ts';
import { atomic, load } from '../../../wasm/memory.ts';
import { type I32, i32 } from '../../../wasm/scalars.ts';
import type { Segment } from '../../runtime/work.ts';
import type { Key } from '../../values/compare.ts';
import type { Columns } from '../expressions/columns.ts';
import { evaluate } from '../expressions/evaluate.ts';
import type { Row } from '../expressions/row.ts';
import type { Kernel } from '../kernel.ts';
import type { Lookahead } from '../pipeline-builder.ts';
import { CACHED_BYTES, forEachStep, prefetch } from '../prefetch.ts';
import type { Program } from '../program.ts';
import type { Late, Run } from '../run.ts';
import { cutSegments } from '../segments.ts';
import type { BloomFilter } from './bloom-filter.ts';
import type { Contents, Tasks } from './store.ts';

// What all the ways of finding a join's entries by their keys have in common.

/** Each entry starts with the address of the next in its chain, or 0. */
export const NEXT_OFFSET = 0;

/** Bytes in the heap. */
export interface HeapRange {
  readonly address: number;
  readonly bytes: number;
}

export const NO_BLOCK: HeapRange = { address: 0, bytes: 4 };

export interface JoinContents extends Contents {
  readonly segments: Segment[];
  count: number;
  /** Exact bounds on the keys, if there is one key of 64 bits at most, which NULL does not match. */
  keyRange: Range | undefined;
  /** Exact, if known. */
  distinctKeys: number | undefined;
  index: JoinIndex;
  /** The keys that a dense index has a bit for. */
  indexed: Range;
  /** The first entry of each chain, a slotted index's entries, or a range index's sorted items. */
  heads: HeapRange;
  /** A Bloom filter, or a bit for each possible key. */
  filter: HeapRange;
  /** For each word of such a bitmap, the bits that are set before it. */
  ranks: HeapRange;
}

/** What an index sees of a hash map. */
export interface JoinEntries {
  readonly join: HashJoin;
  readonly entryBytes: number;
  readonly contents: Late<JoinContents>;
  /** Bounds on the one integer key that hold in every run. */
  readonly keyDomain: Range | undefined;
  readonly mayBuildAlone: boolean;
  keysAt(f: FunctionBuilder, entry: I32): Key[];
  /** Whether a key is NULL where NULL matches nothing. Undefined if that cannot be. */
  hasUnmatchableKey(keys: readonly Key[]): I32 | undefined;
}

/** A bit for each of `span` keys from `min` on, and then one that is never set. */
export type Bitmap = Readonly<Record<'address' | 'min' | 'span', Late<number>>>;

/** Leads from keys to a chain of entries. */
export interface JoinIndex {
  /** Every entry of a chain has the keys that led to it, so they need no comparing. */
  readonly chainsHaveOneKey: boolean;
  build(contents: JoinContents, run: Run): Iterable<Tasks>;
  /** The first entry that may have these keys, or 0. */
  headOf(row: Row, keys: readonly Expr[]): I32;
  /** The next entry for a row to try, or 0, where that is not simply the next in the chain. */
  nextAfter?(row: Row, entry: I32): I32;
  /** Where a key that is there has its one entry, if that takes no search. `mayContain` is then exact. */
  readonly slotOf?: (row: Row, keys: readonly Expr[]) => I32;
  /** A quicker test that touches no entry, and may give 1 for keys that are absent. */
  mayContain(row: Row, keys: readonly Expr[]): I32;
  /** The word that `headOf` or `mayContain` reads first. */
  addressFor?(row: Row, table: 'heads' | 'filter', keys: readonly Expr[]): I32;
  readonly bloomFilter?: BloomFilter;
  /** Its bitmap of keys, if it has one and they fit 32 bits. */
  narrowBitmap?(columns: Columns): Bitmap | undefined;
}

/** How to read ahead in one of an index's tables, if it is too large for the cache or leads to what is. */
export function lookaheadIn(
  columns: Columns,
  contents: Late<JoinContents>,
  table: 'heads' | 'filter',
  keys: readonly Expr[],
  leadsFar = false,
): Lookahead | undefined {
  const isFar = (run: Run): boolean => leadsFar || contents(run)[table].bytes > CACHED_BYTES;
  const index = columns.decide((run) => (isFar(run) ? contents(run).index : undefined));
  const addressFor = index?.addressFor?.bind(index);
  return addressFor && { addressOf: (row) => addressFor(row, table, keys) };
}

export function evaluateKeys(row: Row, keys: readonly Expr[]): Key[] {
  return keys.map((key) => ({ ...evaluate(row, key), type: key.type }));
}

const ENTRIES_PER_TASK = 16_384;
const BYTES_PER_TASK = 1 << 19;

export function clearKernel(program: Program): string {
  return program.kernel('clear', 2, ({ f }, address, bytes) => void f.fillMemory(address, i32(0), bytes));
}

export function clearTasks(blocks: readonly HeapRange[]): number[][] {
  const segments = blocks.map(({ address, bytes }) => ({ address, count: bytes }));
  return cutSegments(segments, 1, BYTES_PER_TASK).map(({ address, count }) => [address, count]);
}

/** Up to this many entries, one thread with plain writes is quicker than several with atomic ones. */
const MAX_ENTRIES_ALONE = 1 << 18;

/** How the threads that build an index change its words. */
export interface IndexWriter {
  readonly isShared: boolean;
  setBits(f: FunctionBuilder, word: I32, bits: I32): void;
  /** Makes an entry the first of the chain whose head is at `word`. */
  push(f: FunctionBuilder, word: I32, entry: I32): void;
}

const SHARED: IndexWriter = {
  isShared: true,
  setBits: (f, word, bits) => f.discard(atomic.or(word, bits)),
  push: (f, word, entry) => f.store(entry, atomic.exchange(word, entry), NEXT_OFFSET),
};

export const ALONE: IndexWriter = {
  isShared: false,
  setBits: (f, word, bits) => f.store(word, load.i32(word).or(bits)),
  push: (f, word, entry) => {
    f.store(entry, load.i32(word), NEXT_OFFSET);
    f.store(word, entry);
  },
};

export function writerFor({ mayBuildAlone }: JoinEntries, { count }: JoinContents): IndexWriter {
  return mayBuildAlone && count <= MAX_ENTRIES_ALONE ? ALONE : SHARED;
}

type Visit<Result> = (k: Kernel, keys: readonly Key[], entry: I32) => Result;

/**
 * A kernel that visits every entry of a task that can match. An atomic instruction waits out its cache miss alone,
 * so the words that a shared writer will change are brought in first.
 */
export function entryKernel(
  program: Program,
  label: string,
  entries: JoinEntries,
  { isShared }: IndexWriter,
  changed: readonly Visit<I32>[],
  visit: Visit<void>,
): string {
  return program.kernel(label, 2, (k, start, count) => {
    const { f } = k;
    // Not in the code, so that joins on keys of one type share it.
    const entryBytes = k.i32(entries.entryBytes);
    const ifMatchable = (index: I32, use: (keys: readonly Key[], entry: I32) => void): void => {
      const entry = f.let(start.add(index.mul(entryBytes)));
      const keys = entries.keysAt(f, entry);
      const unmatchable = entries.hasUnmatchableKey(keys);
      if (unmatchable) f.if(unmatchable.isZero(), () => use(keys, entry));
      else use(keys, entry);
    };
    const visitAll = (first: I32, end: I32): void =>
      f.forRange(first, end, (index) => ifMatchable(index, (keys, entry) => visit(k, keys, entry)));
    if (!isShared) return void visitAll(i32(0), count);
    forEachStep(k, count, (first, end) => {
      for (const addressOf of changed) {
        prefetch(k, first, end, (index) => {
          const address = f.variable(i32(0));
          ifMatchable(index, (keys, entry) => f.set(address, addressOf(k, keys, entry)));
          return address;
        });
      }
      visitAll(first, end);
    });
    return undefined;
  });
}

export function entryTasks({ entryBytes }: JoinEntries, { segments }: JoinContents): number[][] {
  return cutSegments(segments, entryBytes, ENTRIES_PER_TASK).map(({ address, count }) => [address, count]);
}
