import { Operand } from './operand.ts';
import { type F64, I32, type I64 } from './scalars.ts';

/** 128 bits, read as lanes by the operations of a {@link Lanes}. */
export class V128 extends Operand {
  static readonly typeCode = 0x7b;

  and(other: V128): V128 {
    return new V128(0xfd4e, this, other);
  }

  or(other: V128): V128 {
    return new V128(0xfd50, this, other);
  }

  xor(other: V128): V128 {
    return new V128(0xfd51, this, other);
  }
  /** The bits of `ifSet` where this vector has ones, and of `ifClear` elsewhere. */
  select(ifSet: V128, ifClear: V128): V128 {
    return new V128(0xfd52, ifSet, ifClear, undefined, this);
  }

  /** For each byte of `indexes`, the byte of this vector at that place, or 0 past the sixteenth. */
  swizzle(indexes: V128): V128 {
    return new V128(0xfd0e, this, indexes);
  }
}

/** Operations on one shape of lane. Comparisons are signed, and fill a lane with ones where they hold. */
export interface Lanes<Scalar extends Operand> {
  readonly count: number;
  splat(value: Scalar): V128;
  eq(a: V128, b: V128): V128;
  gt(a: V128, b: V128): V128;
  add(a: V128, b: V128): V128;
  /** Each lane's top bit, the first lane's lowest. */
  bitmask(lanes: V128): I32;
}

function lanes<Scalar extends Operand>(
  count: number,
  opcodes: Readonly<Record<'splat' | 'eq' | 'gt' | 'add' | 'bitmask', number>>,
): Lanes<Scalar> {
  return {
    count,
    splat: (value) => new V128(opcodes.splat, value),
    eq: (a, b) => new V128(opcodes.eq, a, b),
    gt: (a, b) => new V128(opcodes.gt, a, b),
    add: (a, b) => new V128(opcodes.add, a, b),
    bitmask: (vector) => new I32(opcodes.bitmask, vector),
  };
}

export const i8x16: Lanes<I32> = lanes(16, { splat: 0xfd0f, eq: 0xfd23, gt: 0xfd27, add: 0xfd6e, bitmask: 0xfd64 });
export const i16x8: Lanes<I32> = lanes(8, { splat: 0xfd10, eq: 0xfd2d, gt: 0xfd31, add: 0xfd8e, bitmask: 0xfd84 });
export const i32x4: Lanes<I32> = lanes(4, { splat: 0xfd11, eq: 0xfd37, gt: 0xfd3b, add: 0xfdae, bitmask: 0xfda4 });
export const i64x2: Lanes<I64> = lanes(2, { splat: 0xfd12, eq: 0xfdd6, gt: 0xfdd9, add: 0xfdce, bitmask: 0xfdc4 });
export const f64x2: Lanes<F64> = lanes(2, { splat: 0xfd14, eq: 0xfd47, gt: 0xfd4a, add: 0xfdf0, bitmask: 0xfdc4 });

/** Packs sixteen 16-bit lanes into bytes, with signed saturation. */
export function narrowTo8(low: V128, high: V128): V128 {
  return new V128(0xfd65, low, high);
}

/** Packs eight 32-bit lanes into 16-bit ones, with signed saturation. */
export function narrowTo16(low: V128, high: V128): V128 {
  return new V128(0xfd85, low, high);
}

export function shiftBytesRight(bytes: V128, bits: I32): V128 {
  return new V128(0xfd6d, bytes, bits);
}

/** What 32-bit lanes offer besides. */
export const words = {
  sub: (a: V128, b: V128): V128 => new V128(0xfdb1, a, b),
  mul: (a: V128, b: V128): V128 => new V128(0xfdb5, a, b),
  minU: (a: V128, b: V128): V128 => new V128(0xfdb7, a, b),
  shrU: (lanes: V128, bits: I32): V128 => new V128(0xfdad, lanes, bits),
  shr: (lanes: V128, bits: I32): V128 => new V128(0xfdac, lanes, bits),
  first: (lanes: V128): I32 => new I32(0xfd1b, lanes, undefined, Uint8Array.of(0)),
  /** Replaces one lane with the word at an address. */
  loadLane: (lanes: V128, lane: number, address: I32): V128 =>
    new V128(0xfd56, address, lanes, Uint8Array.of(0, 0, lane)),
  /** Reads four signed 16-bit numbers. */
  loadHalves: (address: I32, offset: number): V128 => new V128(0xfd03, address, undefined, offset),
} as const;

/** Replaces one lane of bytes with the byte at an address. */
export function loadByteLane(bytes: V128, lane: number, address: I32): V128 {
  return new V128(0xfd54, address, bytes, Uint8Array.of(0, 0, lane));
}

/** The greater of each pair of unsigned bytes. */
export function maxBytes(a: V128, b: V128): V128 {
  return new V128(0xfd79, a, b);
}

type NarrowWidth = 1 | 2 | 4;

const EXTREME_OPCODES = { min: { 1: 0xfd76, 2: 0xfd96, 4: 0xfdb6 }, max: { 1: 0xfd78, 2: 0xfd98, 4: 0xfdb8 } } as const;

/** The lesser or the greater of each pair of signed lanes. It reads 64-bit lanes twice. */
export function extremeOfLanes(extreme: 'min' | 'max', width: NarrowWidth | 8, a: V128, b: V128): V128 {
  if (width === 8) return (extreme === 'min' ? i64x2.gt(b, a) : i64x2.gt(a, b)).select(a, b);
  return new V128(EXTREME_OPCODES[extreme][width], a, b);
}

/** Half as many signed lanes of twice the width, with the same total. It reads 32-bit lanes twice. */
export function pairSums(width: NarrowWidth, lanes: V128): V128 {
  if (width === 4) return i64x2.add(new V128(0xfdc7, lanes), new V128(0xfdc8, lanes));
  return new V128(width === 1 ? 0xfd7c : 0xfd7e, lanes);
}

/** The lower or the upper 32 bits of four 64-bit lanes. */
export function halvesOf(half: 'lower' | 'upper', low: V128, high: V128): V128 {
  const start = half === 'upper' ? 4 : 0;
  return new V128(
    0xfd0d,
    low,
    high,
    Uint8Array.from({ length: 16 }, (_, byte) => 8 * (byte >> 2) + start + (byte & 3)),
  );
}
