import type { SortKey } from '../../../planner/logical/plan.ts';
import { bigEndian, firstWord } from '../../values/byte-strings.ts';
import { canonicalBits, comparableWide, order } from '../../values/compare.ts';
import { type Datum, INT64 } from '../../values/datum.ts';
import { type Field, loadField } from '../../values/row-layout.ts';
import { type Cell, type Shape, storedRange } from '../../values/shape.ts';
import type { FunctionBuilder } from '../../wasm/function-builder.ts';
import { type I32, type I64, i32, i64 } from '../../wasm/scalars.ts';
import type { Kernel } from '../kernel.ts';

export interface StoredSortKey extends SortKey {
  /** With a dictionary it sorts by code, which is not the order of the strings. */
  readonly field: Field;
}

const SIGN_BIT = 1n << 63n;

/** An order of rows, as a 64-bit prefix that settles most comparisons, and a full comparison for the rest. */
export class SortKeys {
  /** Rows with equal prefixes are equal. */
  readonly prefixIsWhole: boolean;
  /** How many of a prefix's high bits the keys take. */
  readonly prefixBits: number;

  constructor(readonly keys: readonly StoredSortKey[]) {
    const shapes = keys.map(({ field }) => field.shape);
    const bits = shapes.reduce((sum, shape) => sum + valueBits(shape) + (shape.nullable ? 1 : 0), 0);
    this.prefixBits = Math.min(bits, 64);
    this.prefixIsWhole = bits <= 64 && shapes.every(fitsWord);
  }

  /** Packs as many keys as fit, each in no more bits than its range needs. Prefixes compare as unsigned numbers. */
  prefixOf(k: Kernel, cellOf: (key: StoredSortKey) => Cell): I64 {
    let prefix = i64(0);
    let free = 64;
    const append = (word: I64, bits: number): void => {
      const taken = Math.min(bits, free);
      free -= taken;
      if (taken > 0) prefix = prefix.or(word.shrU(bits - taken).shl(free));
    };
    for (const key of this.keys) {
      if (free === 0) break;
      const { shape } = key.field;
      const { datum, isNull } = cellOf(key);
      if (shape.nullable) append((key.nullsFirst ? (isNull ?? i32(0)).isZero() : (isNull ?? i32(0))).toI64U(), 1);
      const bits = valueBits(shape);
      const ascending = orderedWord(k, shape, datum);
      const word = key.descending ? ascending.xor((1n << BigInt(bits)) - 1n) : ascending;
      append(isNull ? isNull.select(i64(0), word) : word, bits);
      if (!fitsWord(shape)) break;
    }
    return k.f.let(prefix);
  }

  /** Negative, zero or positive, as the entry at `a` sorts before, with or after the one at `b`. */
  compare(f: FunctionBuilder, a: I32, b: I32): I32 {
    const result = f.variable(i32(0));
    f.block((settled) => {
      for (const { field, descending, nullsFirst } of this.keys) {
        const [x, y] = [loadField(f, field, a), loadField(f, field, b)];
        const byValue = (): void =>
          f.set(
            result,
            order(f, field.shape.type, ...((descending ? [y.datum, x.datum] : [x.datum, y.datum]) as [Datum, Datum])),
          );
        const { isNull: xIsNull } = x;
        const { isNull: yIsNull } = y;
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
  const range = storedRange(shape);
  return range ? (range.max - range.min).toString(2).length : 64;
}

function fitsWord(shape: Shape): boolean {
  return storedRange(shape) !== undefined || shape.type.kind === 'double' || shape.type.kind === 'real';
}

/** A word that never decreases as the value grows. */
function orderedWord(k: Kernel, shape: Shape, datum: Datum): I64 {
  const { f } = k;
  if (datum.form === 'bool') return datum.bit.toI64U();
  if (datum.form === 'int') return datum.value.sub(k.i64(shape.range?.min ?? 0n));
  if (datum.form === 'bytes') return bigEndian(f, firstWord(datum.address, datum.length));
  if (datum.form === 'float') {
    const bits = f.let(canonicalBits(datum.value));
    return bits.xor(bits.shr(63).or(SIGN_BIT));
  }
  const { low, high } = comparableWide(f, shape.type, datum);
  if (shape.type.kind === 'interval') return high.xor(SIGN_BIT);
  const saturated = high.eq(low.shr(63)).select(low, high.shr(63).xor(INT64.max));
  return saturated.xor(SIGN_BIT);
}
