import { required } from '../../../core/errors.ts';
import { type Range, rangeContains, signedRange } from '../../../core/types/value.ts';
import type { Expr } from '../../../planner/logical/expr.ts';
import { type Operator, rereadsSmallSide } from '../../../planner/physical/operators.ts';
import { load } from '../../../wasm/memory.ts';
import { type I32, i32 } from '../../../wasm/scalars.ts';
import { i32x4 } from '../../../wasm/simd.ts';
import type { Key } from '../../values/compare.ts';
import { asForm, inForm } from '../../values/datum.ts';
import { type Cell, unlessNull } from '../../values/shape.ts';
import type { Columns } from '../expressions/columns.ts';
import { evaluate } from '../expressions/evaluate.ts';
import type { Row } from '../expressions/row.ts';
import type { Kernel } from '../kernel.ts';
import { Program } from '../program.ts';
import type { Late, Run } from '../run.ts';
import type { HeapRange } from './join-index.ts';
import {
  ALONE,
  type Bitmap,
  clearKernel,
  clearTasks,
  entryKernel,
  entryTasks,
  type IndexWriter,
  type JoinContents,
  type JoinEntries,
  type JoinIndex,
  NEXT_OFFSET,
  writerFor,
} from './join-index.ts';
import type { Tasks } from './store.ts';

/** A bitmap this small is cheap however few keys it holds. */
const ALWAYS_DENSE_SPAN = 1 << 18;
const MAX_DENSE_SPAN = 1 << 28;
/** A direct index may have so many chains for each entry, or so many in all. */
const DIRECT_SPAN = { perEntry: 2.5, always: 1 << 13 };
/** Entries are copied into slots only if they are this small, and the slots take no more than this in all. */
const SLOTTED_BYTES = { each: 32, all: 1 << 26 };
const INT32 = signedRange(32);

type Table = 'filter' | 'ranks' | 'heads';
type Code = { readonly program: Program } & Readonly<Record<'clear' | 'setBits' | 'rank' | 'link', string>>;

/**
 * How a key leads to its entries:
 *
 * - `ranked`: its rank among the set bits, found from a count kept for each word, is its place in a gapless array of chains.
 * - `direct`: the keys have few gaps anyway, so there is a chain for every possible key, and the bitmap is made from that.
 * - `slotted`: they are also unique, so each has a slot with a copy of its entry, whose address takes no read at all.
 */
export type DenseLayout = 'ranked' | 'direct' | 'slotted';

/** For integer keys in a narrow range: a bit for each possible key, which is an exact join filter. */
export class DenseIndex implements JoinIndex {
  readonly chainsHaveOneKey = true;
  /** False when a probe needs to know no more than that its key is there. */
  private readonly hasChains: boolean;
  private readonly code = new Map<IndexWriter, Code>();
  private readonly min: Late<bigint> = (run) => this.entries.contents(run).indexed.min;
  private readonly minLow: Late<number> = (run) => Number(BigInt.asIntN(32, this.min(run)));
  private readonly span: Late<bigint> = (run) => BigInt(spanOf(this.entries.contents(run).indexed));
  private readonly addresses: Readonly<Record<Table, Late<number>>> = {
    filter: (run) => this.entries.contents(run).filter.address,
    ranks: (run) => this.entries.contents(run).ranks.address,
    heads: (run) => this.entries.contents(run).heads.address,
  };

  constructor(
    private readonly entries: JoinEntries,
    private readonly layout: DenseLayout,
  ) {
    const { join } = entries;
    const oneMatchWillDo = join.unique || ['semi', 'anti', 'mark'].includes(join.type);
    this.hasChains =
      !oneMatchWillDo || join.smallColumns.length > 0 || join.residual.length > 0 || rereadsSmallSide(join);
  }

  /** Clearing and counting the bitmap must cost little beside hashing the entries, or the rows that probe them. */
  suits(contents: JoinContents): boolean {
    const affordable = Math.max(ALWAYS_DENSE_SPAN, 128 * contents.count, 8 * scannedRows(this.entries.join.large));
    if (!contents.keyRange || spanOf(contents.keyRange) > Math.min(MAX_DENSE_SPAN, affordable)) return false;
    if (this.layout === 'ranked') return true;
    const span = spanOf(this.rangeToIndex(contents));
    if (!this.hasChains || span > Math.max(DIRECT_SPAN.always, DIRECT_SPAN.perEntry * contents.count)) return false;
    const { join, entryBytes } = this.entries;
    const fits = entryBytes <= SLOTTED_BYTES.each && span * entryBytes <= SLOTTED_BYTES.all;
    return this.layout === 'direct' || (fits && this.hasUniqueKeys && !rereadsSmallSide(join));
  }

  /** A foreign key lies within the whole column's range, and so needs no check against a bitmap that spans it. */
  private rangeToIndex({ keyRange }: JoinContents): Range {
    const found = required(keyRange, 'a range of keys');
    const domain = this.entries.keyDomain ?? found;
    return spanOf(domain) <= Math.max(ALWAYS_DENSE_SPAN, 2 * spanOf(found)) ? domain : found;
  }

  *build(contents: JoinContents): Iterable<Tasks> {
    const { arena, count } = contents;
    const allocate = (bytes: number): HeapRange => ({ address: arena.allocate(bytes), bytes });
    contents.indexed = this.rangeToIndex(contents);
    const bytes = 4 * ((spanOf(contents.indexed) >>> 5) + 1);
    contents.filter = allocate(bytes);
    const headBytes = { ranked: 4 * count, direct: 32 * bytes, slotted: 8 * bytes * this.entries.entryBytes };
    if (this.hasChains) contents.heads = allocate(headBytes[this.layout]);
    if (this.hasRanks) contents.ranks = allocate(bytes);
    const total = arena.allocate(4);
    const tasks = entryTasks(this.entries, contents);
    const writer = writerFor(this.entries, contents);
    const code = this.code.get(writer) ?? this.generate(writer);
    this.code.set(writer, code);
    const { program, clear, setBits, rank, link } = code;
    const counting = { kernel: rank, tasks: [[bytes, total]] };
    const phases =
      this.layout === 'direct'
        ? [
            { kernel: clear, tasks: clearTasks([contents.heads]) },
            { kernel: link, tasks },
            { kernel: setBits, tasks: clearTasks([contents.heads]) },
            counting,
          ]
        : [
            { kernel: clear, tasks: clearTasks(this.hasRanks ? [contents.filter, contents.heads] : [contents.filter]) },
            { kernel: setBits, tasks },
            counting,
            { kernel: link, tasks: this.hasChains ? tasks : [] },
          ];
    yield { label: 'index', program, phases, rows: count, alone: !writer.isShared };
    contents.distinctKeys = arena.heap.words[total / 4];
  }

  /** Without chains it gives 1, which is not an address, for a key that is there. */
  headOf(row: Row, keys: readonly Expr[]): I32 {
    if (!this.hasChains) return this.mayContain(row, keys);
    const place = this.placeOf(row, keys[0]);
    if (this.layout === 'direct') return load.i32(this.addressOf(row.k, 'heads').add(place.shl(2)));
    const word = this.wordAt(row.k, place);
    const head = this.layout === 'slotted' ? this.slotAt(row.k, place) : load.i32(this.headAddress(row.k, place, word));
    return word.shrU(place).and(1).select(head, i32(0));
  }

  get slotOf(): JoinIndex['slotOf'] {
    if (this.layout !== 'slotted') return undefined;
    return (row, [key]) => this.slotAt(row.k, this.placeWithin(row.k, evaluate(row, key)));
  }

  mayContain(row: Row, [key]: readonly Expr[]): I32 {
    const place = this.placeOf(row, key);
    return this.wordAt(row.k, place).shrU(place).and(1);
  }

  narrowBitmap(columns: Columns): Bitmap | undefined {
    if (!columns.decide((run) => rangeContains(INT32, this.entries.contents(run).indexed))) return undefined;
    return { address: this.addresses.filter, min: this.minLow, span: (run) => Number(this.span(run)) };
  }

  private generate(writer: IndexWriter): Code {
    const { entries } = this;
    const program = new Program();
    const setBits = this.layout === 'direct' ? this.bitsFromHeads(program) : this.bitsFromEntries(program, writer);
    const rank = program.kernel('rank', 2, (k, bytes, total) => {
      const { f } = k;
      const before = f.variable(i32(0));
      const rankWord = (offset: I32): void => {
        if (this.hasRanks) f.store(this.addressOf(k, 'ranks').add(offset), before);
        f.increment(before, load.i32(this.addressOf(k, 'filter').add(offset)).countOnes());
      };
      f.forRange(0, bytes, rankWord, 4);
      f.store(total, before);
      return undefined;
    });
    const headOf = (k: Kernel, [key]: readonly Key[]): I32 => {
      const place = this.placeWithin(k, key);
      if (this.layout === 'slotted') return this.slotAt(k, place);
      return this.layout === 'direct'
        ? this.addressOf(k, 'heads').add(place.shl(2))
        : this.headAddress(k, place, this.wordAt(k, place));
    };
    // No two threads can meet at the head of a unique key.
    const { push } = this.hasUniqueKeys ? ALONE : writer;
    const link = entryKernel(program, 'link', entries, writer, [headOf], (k, keys, entry) => {
      const head = k.f.let(headOf(k, keys));
      if (this.layout !== 'slotted') return push(k.f, head, entry);
      for (let offset = 0; offset < entries.entryBytes; offset += 4) {
        k.f.store(head, offset === NEXT_OFFSET ? i32(0) : load.i32(entry, offset), offset);
      }
    });
    return { program, clear: clearKernel(program), setBits, rank, link };
  }

  private get hasRanks(): boolean {
    return this.hasChains && this.layout === 'ranked';
  }

  private get hasUniqueKeys(): boolean {
    const { unique, residual } = this.entries.join;
    return unique && residual.length === 0;
  }

  private slotAt(k: Kernel, place: I32): I32 {
    return this.addressOf(k, 'heads').add(place.mul(this.entries.entryBytes));
  }

  private bitsFromEntries(program: Program, writer: IndexWriter): string {
    const wordOf = (k: Kernel, [key]: readonly Key[]): I32 =>
      this.addressOf(k, 'filter').add(wordOffset(this.placeWithin(k, key)));
    return entryKernel(program, 'setBits', this.entries, writer, [wordOf], (k, keys) =>
      writer.setBits(k.f, k.f.let(wordOf(k, keys)), i32(1).shl(this.placeWithin(k, keys[0]))),
    );
  }

  private bitsFromHeads(program: Program): string {
    return program.kernel('setBits', 2, (k, start, bytes) => {
      const setByte = (heads: I32): void => {
        const [low, high] = [0, 16].map((offset) =>
          i32x4.bitmask(i32x4.eq(load.v128(heads, offset), i32x4.splat(i32(0)))),
        );
        const byte = this.addressOf(k, 'filter').add(heads.sub(this.addressOf(k, 'heads')).shrU(5));
        k.f.storeNarrow(1, byte, low.or(high.shl(4)).xor(0xff));
      };
      k.f.forRange(start, start.add(bytes), setByte, 32);
      return undefined;
    });
  }

  /** The bit just past the span is never set, and stands for every key out of range. */
  private placeOf(row: Row, key: Expr): I32 {
    const { f, k, columns } = row;
    const { contents } = this.entries;
    const cell = evaluate(row, key);
    const { datum, isNull } = cell;
    const { range } = columns.shapeOf(key);
    const isWithin = (run: Run): boolean => range !== undefined && rangeContains(contents(run).indexed, range);
    if (!isNull && columns.decide(isWithin)) return this.placeWithin(k, cell);
    const span = k.i64(this.span);
    const min = k.i64(this.min);
    const offset = f.let(asForm('int', inForm('int', datum)).value.sub(min));
    const inRange = datum.form === 'wide' ? offset.ltU(span).and(datum.high.eq(datum.low.shr(63))) : offset.ltU(span);
    return f.let(unlessNull(isNull, inRange).select(offset, span).toI32());
  }

  private placeWithin(k: Kernel, { datum }: Cell): I32 {
    return k.f.let(asForm('int', inForm('int', datum)).value.toI32().sub(k.i32(this.minLow)));
  }

  private wordAt(k: Kernel, place: I32): I32 {
    return k.f.let(load.i32(this.addressOf(k, 'filter').add(wordOffset(place))));
  }

  private headAddress(k: Kernel, place: I32, word: I32): I32 {
    const earlier = word.and(i32(1).shl(place).sub(1)).countOnes();
    const rank = load.i32(this.addressOf(k, 'ranks').add(wordOffset(place))).add(earlier);
    return this.addressOf(k, 'heads').add(rank.shl(2));
  }

  private addressOf(k: Kernel, table: Table): I32 {
    return k.i32(this.addresses[table]);
  }
}

function spanOf({ min, max }: Range): number {
  return min <= max ? Number(max - min) + 1 : 0;
}

function wordOffset(place: I32): I32 {
  return place.shrU(5).shl(2);
}

/** The rows at the start of the pipeline that ends in an operator. */
function scannedRows(operator: Operator): number {
  if (operator.kind === 'hashJoin') return scannedRows(operator.large);
  return operator.kind === 'filter' || operator.kind === 'project' ? scannedRows(operator.input) : operator.rows;
}
