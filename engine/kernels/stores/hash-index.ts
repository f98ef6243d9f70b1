import { hashOf, highHalf, type Key } from '../../values/compare.ts';
import { unlessNull } from '../../values/shape.ts';
import { atomic, load } from '../../wasm/memory.ts';
import { type I32, type I64, i32 } from '../../wasm/scalars.ts';
import type { Kernel } from '../kernel.ts';
import { Program } from '../program.ts';
import { NEXT_OFFSET } from './hash-map.ts';
import { clearing, forEachEntry, type JoinEntries, type JoinIndex } from './join-index.ts';
import type { Tasks } from './store.ts';

/** A table of 32-bit words, whose number is a power of two. */
interface Words {
  readonly address: number;
  readonly bytes: number;
}

/** For any keys: chains by hash, and a Bloom filter that sets three bits of one word for each key. */
export class HashIndex implements JoinIndex {
  readonly chainsHaveOneKey: boolean;
  private heads: Words = { address: 0, bytes: 4 };
  private bloom: Words = { address: 0, bytes: 4 };

  constructor(private readonly entries: JoinEntries) {
    this.chainsHaveOneKey = entries.join.keys.length === 0;
  }

  *build(): Iterable<Tasks> {
    const { entries } = this;
    const { arena, count } = entries;
    if (count === 0) return;
    const allocate = (words: number): Words => {
      const bytes = 4 * 2 ** Math.ceil(Math.log2(Math.max(words, 1024)));
      return { address: arena.allocate(bytes), bytes };
    };
    this.heads = allocate(this.chainsHaveOneKey ? 1 : 1.5 * count);
    this.bloom = allocate(this.chainsHaveOneKey ? 1 : count / 2);
    const program = new Program(arena.heap);
    const linking = forEachEntry(program, 'link', entries, (k, entry, keys) => {
      const hash = hashOf(k.f, keys);
      k.f.store(entry, atomic.exchange(wordFor(k, this.heads, hash), entry), NEXT_OFFSET);
      k.f.discard(atomic.or(wordFor(k, this.bloom, hash), bloomBits(k, hash)));
    });
    yield { label: 'index', program, phases: [clearing(program, [this.heads, this.bloom]), linking], rows: count };
  }

  headOf(k: Kernel, keys: readonly Key[]): I32 {
    const head = load.i32(wordFor(k, this.heads, hashOf(k.f, keys)));
    return this.entries.hasUnmatchableKey(keys)?.select(i32(0), head) ?? head;
  }

  mayContain(k: Kernel, keys: readonly Key[]): I32 {
    const hash = hashOf(k.f, keys);
    const bits = k.f.let(bloomBits(k, hash));
    return unlessNull(
      this.entries.hasUnmatchableKey(keys),
      load
        .i32(wordFor(k, this.bloom, hash))
        .and(bits)
        .eq(bits),
    );
  }
}

function wordFor(k: Kernel, { address, bytes }: Words, hash: I64): I32 {
  return k.i32(address).add(highHalf(hash).and(k.i32(bytes - 4)));
}

function bloomBits({ f }: Kernel, hash: I64): I32 {
  const low = f.let(hash.toI32());
  return [17, 22, 27].map((shift) => i32(1).shl(low.shrU(shift))).reduce((a, b) => a.or(b));
}
