import { isBytes, isFloat } from '../../../core/types/sql-type.ts';
import type { SortKey } from '../../../planner/logical/plan.ts';
import type { Chunk } from '../../../storage/table-version.ts';
import type { FunctionBuilder } from '../../../wasm/function-builder.ts';
import { load } from '../../../wasm/memory.ts';
import { routine } from '../../../wasm/routine.ts';
import { I32, type I64, i32, i64 } from '../../../wasm/scalars.ts';
import { bigEndian, firstWord } from '../../values/byte-strings.ts';
import { order, orderedBytes, orderedWord } from '../../values/compare.ts';
import { type Datum, INT64 } from '../../values/datum.ts';
import { type Field, loadField } from '../../values/row-layout.ts';
import { type Cell, type Shape, storedForm, storedRange } from '../../values/shape.ts';
import type { Kernel } from '../kernel.ts';

export interface StoredSortKey extends SortKey {
  /** With a dictionary it sorts by code, which is not the order of the strings. */
  readonly field: Field;
}

/** What is sorted in place of an entry: the first 64 bits of its prefix, its address, and 32 more bits of prefix. */
export const ITEM_BYTES = 16;
export const ITEM_ENTRY = 8;
export const ITEM_TAIL = 12;
const PREFIX_BITS = 96;

/** Some bits of a prefix, in the low end of a word. */
interface Digits {
  readonly word: I64;
  readonly bits: number;
}

/** An order of rows, as a prefix of their keys that settles most comparisons, and a full comparison for the rest. */
export class SortKeys {
  /** How many of a prefix's high bits the keys take. */
  readonly prefixBits: number;
  /** Rows with equal prefixes are equal on this many keys. */
  readonly wholeKeys: number;
  private readonly compareEntries = routine('compareEntries', [I32, I32], [I32], (f, a, b) =>
    f.return(this.compare(f, a, b)),
  );

  constructor(readonly keys: readonly StoredSortKey[]) {
    let bits = 0;
    const areWhole = keys.map(({ field: { shape } }) => {
      bits += valueBits(shape) + (shape.nullable ? 1 : 0);
      return bits <= PREFIX_BITS && fitsWord(shape);
    });
    this.prefixBits = Math.min(bits, PREFIX_BITS);
    this.wholeKeys = [...areWhole, false].indexOf(false);
  }

  get prefixIsWhole(): boolean {
    return this.wholeKeys === this.keys.length;
  }

  /** The head of a prefix says all, and is never all ones. */
  get headIsWhole(): boolean {
    return this.prefixIsWhole && this.prefixBits < 64;
  }

  /**
   * Packs as many keys as fit, each in no more bits than its range needs, into a head of 64 bits and a tail of 32,
   * which compare as unsigned numbers. `skipped` bytes, which all rows share, are left out of a first key of text.
   */
  prefixOf(k: Kernel, cellOf: (key: StoredSortKey) => Cell, skipped?: I32): { head: I64; tail: I32 } {
    let [head, tail, used] = [i64(0), i64(0), 0];
    const append = ({ word, bits }: Digits): void => {
      const aligned = k.f.let(word.shl(64 - bits));
      if (used < 64) head = head.or(aligned.shrU(used));
      if (used + bits > 64 && used < PREFIX_BITS)
        tail = tail.or(used < 64 ? aligned.shl(64 - used) : aligned.shrU(used - 64));
      used += bits;
    };
    for (const key of this.keys) {
      if (used >= PREFIX_BITS) break;
      const { shape } = key.field;
      const { datum, isNull } = cellOf(key);
      const nullBit = isNull ?? i32(0);
      const isFirst = used === 0;
      if (shape.nullable) append({ word: (key.nullsFirst ? nullBit.isZero() : nullBit).toI64U(), bits: 1 });
      for (const { word, bits } of orderedDigits(k, shape, datum, isFirst ? skipped : undefined)) {
        const directed = key.descending ? word.xor(-1) : word;
        append({ word: isNull ? isNull.select(i64(0), directed) : directed, bits });
      }
      if (!fitsWord(shape)) break;
    }
    return { head, tail: tail.shrU(32).toI32() };
  }

  /** No row of a batch has a prefix whose first 32 bits are less, given that batch's chunk of the first key. */
  leastPrefixIn({ range, validity }: Chunk): number {
    const [{ field, descending, nullsFirst }] = this.keys;
    const { shape } = field;
    if (!range || !shape.range || storedForm(shape) !== 'int' || (validity && nullsFirst)) return 0;
    const bits = valueBits(shape);
    const value = BigInt.asUintN(bits, descending ? ~(range.max - shape.range.min) : range.min - shape.range.min);
    const nullBit = shape.nullable && nullsFirst ? 1n << BigInt(bits) : 0n;
    return Number(((nullBit | value) << 32n) >> BigInt(bits + (shape.nullable ? 1 : 0)));
  }

  writePrefix(k: Kernel, item: I32, cellOf: (key: StoredSortKey) => Cell, skipped?: I32): void {
    const { head, tail } = this.prefixOf(k, cellOf, skipped);
    k.f.store(item, head);
    k.f.store(item, tail, ITEM_TAIL);
  }

  /** Whether one item sorts strictly before another. */
  precedes(f: FunctionBuilder, item: I32, other: I32): I32 {
    const [head, otherHead] = [f.let(load.i64(item)), f.let(load.i64(other))];
    if (this.prefixIsWhole && this.prefixBits <= 64) return head.ltU(otherHead);
    const [tail, otherTail] = [f.let(load.i32(item, ITEM_TAIL)), f.let(load.i32(other, ITEM_TAIL))];
    const sameHead = f.let(head.eq(otherHead));
    const before = f.variable(head.ltU(otherHead).or(sameHead.and(tail.ltU(otherTail))));
    if (this.prefixIsWhole) return before;
    f.if(sameHead.and(tail.eq(otherTail)), () => f.set(before, this.compareItems(f, item, other).lt(0)));
    return before;
  }

  /** Whether two items differ in these keys, which may be only the first of those that they were sorted by. */
  differ(f: FunctionBuilder, item: I32, other: I32): I32 {
    const changed = (offset: number, bits: number): I64 =>
      load
        .i64(item, offset)
        .xor(load.i64(other, offset))
        .shrU(64 - bits);
    const inHead = changed(0, Math.min(this.prefixBits, 64));
    const differ = f.variable(
      (this.prefixBits > 64 ? inHead.or(changed(ITEM_ENTRY, this.prefixBits - 64)) : inHead).ne(0),
    );
    if (!this.prefixIsWhole) f.if(differ.isZero(), () => f.set(differ, this.compareItems(f, item, other).ne(0)));
    return differ;
  }

  private compareItems(f: FunctionBuilder, item: I32, other: I32): I32 {
    return f.call(this.compareEntries, load.i32(item, ITEM_ENTRY), load.i32(other, ITEM_ENTRY))[0];
  }

  /** Negative, zero or positive, as the entry at `a` sorts before, with or after the one at `b`. */
  private compare(f: FunctionBuilder, a: I32, b: I32): I32 {
    const result = f.variable(i32(0));
    f.block((settled) => {
      for (const { field, descending, nullsFirst } of this.keys) {
        const [x, y] = [loadField(f, field, a), loadField(f, field, b)];
        const [first, second] = descending ? [y, x] : [x, y];
        const byValue = (): void => f.set(result, order(f, field.shape.type, first.datum, second.datum));
        const [xIsNull, yIsNull] = [x.isNull, y.isNull];
        if (xIsNull && yIsNull) {
          f.if(
            xIsNull.or(yIsNull),
            () => f.set(result, nullsFirst ? yIsNull.sub(xIsNull) : xIsNull.sub(yIsNull)),
            byValue,
          );
        } else {
          byValue();
        }
        f.jumpIf(result, settled);
      }
    });
    return result;
  }
}

function valueBits(shape: Shape): number {
  const range = storedRange(shape) ?? shape.alignment?.range;
  return range ? (range.max - range.min).toString(2).length : isBytes(shape.type) ? PREFIX_BITS : 64;
}

function fitsWord(shape: Shape): boolean {
  return storedRange(shape) !== undefined || shape.alignment !== undefined || isFloat(shape.type);
}

/** Bits that never decrease as the value grows. */
function orderedDigits(k: Kernel, shape: Shape, datum: Datum, skipped: I32 | undefined): Digits[] {
  if (datum.form !== 'bytes') return [{ word: unsignedWord(k, shape, datum), bits: valueBits(shape) }];
  const { f } = k;
  const bytes = orderedBytes(f, shape.type, datum);
  return [0, 8].map((first) => {
    const start = f.let(skipped?.add(first) ?? i32(first));
    const length = f.let(bytes.length.gtU(start).select(bytes.length.sub(start), i32(0)));
    return { word: bigEndian(f, firstWord(bytes.address.add(start), length)), bits: 64 };
  });
}

function unsignedWord(k: Kernel, shape: Shape, datum: Datum): I64 {
  if (datum.form === 'aligned') return datum.value.sub(k.i64(datum.alignment.range.min));
  const word = orderedWord(k.f, shape.type, datum);
  if (datum.form === 'int') return word.sub(k.i64(shape.range?.min ?? 0n));
  return datum.form === 'bool' ? word : word.xor(INT64.min);
}
