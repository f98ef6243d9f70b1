import type { HashJoin } from '../../../planner/physical/operators.ts';
import type { Phase, Segment } from '../../execution/work.ts';
import type { Arena } from '../../runtime/arena.ts';
import type { Key } from '../../values/compare.ts';
import type { FunctionBuilder } from '../../wasm/function-builder.ts';
import { type I32, i32 } from '../../wasm/scalars.ts';
import type { Kernel } from '../kernel.ts';
import { cutSegments } from '../pipeline-builder.ts';
import type { Program } from '../program.ts';
import type { Tasks } from './store.ts';

/** What an index sees of a hash map. */
export interface JoinEntries {
  readonly arena: Arena;
  readonly join: HashJoin;
  readonly segments: readonly Segment[];
  readonly entryBytes: number;
  readonly count: number;
  keysAt(f: FunctionBuilder, entry: I32): Key[];
  /** Whether a key is NULL where NULL matches nothing. Undefined if that cannot be. */
  hasUnmatchableKey(keys: readonly Key[]): I32 | undefined;
}

/** Leads from keys to a chain of entries. */
export interface JoinIndex {
  /** Every entry of a chain has the keys that led to it, so they need no comparing. */
  readonly chainsHaveOneKey: boolean;
  /** Exact, if known. */
  readonly distinctKeys?: number;
  build(): Iterable<Tasks>;
  /** The first entry that may have these keys, or 0. */
  headOf(k: Kernel, keys: readonly Key[]): I32;
  /** A quicker test that touches no entry, and may give 1 for keys that are absent. */
  mayContain(k: Kernel, keys: readonly Key[]): I32;
}

const ENTRIES_PER_TASK = 16_384;
const BYTES_PER_TASK = 1 << 19;

export function clearing(program: Program, blocks: readonly { address: number; bytes: number }[]): Phase {
  const kernel = program.kernel('clear', 2, ({ f }, address, bytes) => void f.fillMemory(address, i32(0), bytes));
  const segments = blocks.map(({ address, bytes }) => ({ address, count: bytes }));
  return { kernel, tasks: cutSegments(segments, 1, BYTES_PER_TASK).map(({ address, count }) => [address, count]) };
}

/** A phase that visits every entry that can match. */
export function forEachEntry(
  program: Program,
  label: string,
  entries: JoinEntries,
  visit: (k: Kernel, entry: I32, keys: readonly Key[]) => void,
): Phase {
  const { entryBytes, segments } = entries;
  const kernel = program.kernel(label, 2, (k, first, count) => {
    const { f } = k;
    const visitEntry = (entry: I32): void => {
      const keys = entries.keysAt(f, entry);
      const unmatchable = entries.hasUnmatchableKey(keys);
      if (unmatchable) f.if(unmatchable.isZero(), () => visit(k, entry, keys));
      else visit(k, entry, keys);
    };
    f.forRange(first, first.add(count.mul(entryBytes)), visitEntry, entryBytes);
    return undefined;
  });
  const tasks = cutSegments(segments, entryBytes, ENTRIES_PER_TASK).map(({ address, count }) => [address, count]);
  return { kernel, tasks };
}
