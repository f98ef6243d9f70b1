import { type Operator, rereadsSmallSide } from '../../../planner/physical/operators.ts';
import type { Range } from '../../../planner/types/value.ts';
import type { Key } from '../../values/compare.ts';
import { asForm, inForm } from '../../values/datum.ts';
import { unlessNull } from '../../values/shape.ts';
import { atomic, load } from '../../wasm/memory.ts';
import { type I32, i32 } from '../../wasm/scalars.ts';
import type { Kernel } from '../kernel.ts';
import { Program } from '../program.ts';
import { NEXT_OFFSET } from './hash-map.ts';
import { clearing, forEachEntry, type JoinEntries, type JoinIndex } from './join-index.ts';
import type { Tasks } from './store.ts';

/** A bitmap this small is cheap however few keys it holds. */
const ALWAYS_DENSE_SPAN = 1 << 18;
export const MAX_DENSE_SPAN = 1 << 28;

/**
 * For integer keys in a narrow range: a bit for each possible key, which is an exact join filter. A key's rank among
 * the set bits, found from a count kept for each word, is its place in a gapless array of chains.
 */
export class DenseIndex implements JoinIndex {
  readonly chainsHaveOneKey = true;
  distinctKeys: number | undefined;
  private readonly min: bigint;
  /** The bit at this place is never set, and stands for every key out of range. */
  private readonly span: number;
  private readonly bitmapBytes: number;
  private readonly bitmap: number;
  /** Absent when a probe needs to know no more than that its key is there. */
  private readonly chains: { readonly ranks: number; readonly heads: number } | undefined;

  constructor(
    private readonly entries: JoinEntries,
    { min, max }: Range,
  ) {
    const { arena, join, count } = entries;
    this.min = min;
    this.span = min <= max ? Number(max - min) + 1 : 0;
    this.bitmapBytes = 4 * ((this.span >>> 5) + 1);
    this.bitmap = arena.allocate(this.bitmapBytes);
    const oneMatchWillDo = join.unique || ['semi', 'anti', 'mark'].includes(join.type);
    if (!oneMatchWillDo || join.smallColumns.length > 0 || join.residual.length > 0 || rereadsSmallSide(join)) {
      this.chains = { ranks: arena.allocate(this.bitmapBytes), heads: arena.allocate(4 * count) };
    }
  }

  /** Clearing and counting the bitmap must cost little beside hashing the entries, or the rows that probe them. */
  static suits({ count, join }: JoinEntries, { min, max }: Range): boolean {
    const span = Number(max - min) + 1;
    return span <= Math.min(MAX_DENSE_SPAN, Math.max(ALWAYS_DENSE_SPAN, 128 * count, 8 * scannedRows(join.large)));
  }

  *build(): Iterable<Tasks> {
    const { entries, chains, bitmap, bitmapBytes } = this;
    const { arena, count } = entries;
    const program = new Program(arena.heap);
    const total = arena.allocate(4);
    const blocks = [{ address: bitmap, bytes: bitmapBytes }];
    if (chains) blocks.push({ address: chains.heads, bytes: 4 * count });
    const setting = forEachEntry(program, 'setBits', entries, (k, _, [key]) => {
      const place = this.placeOf(k, key);
      k.f.discard(atomic.or(k.i32(bitmap).add(wordOffset(place)), i32(1).shl(place)));
    });
    const ranking = program.kernel('rank', 0, (k) => {
      const { f } = k;
      const rank = f.variable(i32(0));
      const rankWord = (offset: I32): void => {
        if (chains) f.store(k.i32(chains.ranks).add(offset), rank);
        f.increment(rank, load.i32(k.i32(bitmap).add(offset)).countOnes());
      };
      f.forRange(0, k.i32(bitmapBytes), rankWord, 4);
      f.store(k.i32(total), rank);
      return undefined;
    });
    const phases = [clearing(program, blocks), setting, { kernel: ranking, tasks: [[]] }];
    if (chains) {
      const linking = forEachEntry(program, 'link', entries, (k, entry, [key]) => {
        const place = this.placeOf(k, key);
        k.f.store(entry, atomic.exchange(headAddress(k, chains, place, this.wordAt(k, place)), entry), NEXT_OFFSET);
      });
      phases.push(linking);
    }
    yield { label: 'index', program, phases, rows: count };
    this.distinctKeys = arena.heap.words[total / 4];
  }

  /** Without chains it gives 1, which is not an address, for a key that is there. */
  headOf(k: Kernel, keys: readonly Key[]): I32 {
    if (!this.chains) return this.mayContain(k, keys);
    const place = this.placeOf(k, keys[0]);
    const word = this.wordAt(k, place);
    return word
      .shrU(place)
      .and(1)
      .select(load.i32(headAddress(k, this.chains, place, word)), i32(0));
  }

  mayContain(k: Kernel, [key]: readonly Key[]): I32 {
    const place = this.placeOf(k, key);
    return this.wordAt(k, place).shrU(place).and(1);
  }

  private placeOf(k: Kernel, { datum, isNull }: Key): I32 {
    const { f } = k;
    const span = k.i64(BigInt(this.span));
    const offset = f.let(asForm('int', inForm('int', datum)).value.sub(k.i64(this.min)));
    const inRange = datum.form === 'wide' ? offset.ltU(span).and(datum.high.eq(datum.low.shr(63))) : offset.ltU(span);
    return f.let(unlessNull(isNull, inRange).select(offset, span).toI32());
  }

  private wordAt(k: Kernel, place: I32): I32 {
    return k.f.let(load.i32(k.i32(this.bitmap).add(wordOffset(place))));
  }
}

function wordOffset(place: I32): I32 {
  return place.shrU(5).shl(2);
}

function headAddress(k: Kernel, chains: { ranks: number; heads: number }, place: I32, word: I32): I32 {
  const earlier = word.and(i32(1).shl(place).sub(1)).countOnes();
  const rank = load.i32(k.i32(chains.ranks).add(wordOffset(place))).add(earlier);
  return k.i32(chains.heads).add(rank.shl(2));
}

/** The rows at the start of the pipeline that ends in an operator. */
function scannedRows(operator: Operator): number {
  if (operator.kind === 'hashJoin') return scannedRows(operator.large);
  return operator.kind === 'filter' || operator.kind === 'project' ? scannedRows(operator.input) : operator.rows;
}
