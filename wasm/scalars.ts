import { F64_CONST, I32_CONST, I64_CONST, Operand, SELECT } from './operand.ts';

// Comparisons, divisions and right shifts are signed unless their names end in U.

/** A 32-bit integer: also an address, and a condition that is 0 or 1. */
export class I32 extends Operand {
  static readonly typeCode = 0x7f;

  isZero(): I32 {
    return new I32(0x45, this);
  }

  eq(other: I32 | number): I32 {
    return new I32(0x46, this, i32(other));
  }

  ne(other: I32 | number): I32 {
    return new I32(0x47, this, i32(other));
  }

  lt(other: I32 | number): I32 {
    return new I32(0x48, this, i32(other));
  }

  ltU(other: I32 | number): I32 {
    return new I32(0x49, this, i32(other));
  }

  gt(other: I32 | number): I32 {
    return new I32(0x4a, this, i32(other));
  }

  gtU(other: I32 | number): I32 {
    return new I32(0x4b, this, i32(other));
  }

  le(other: I32 | number): I32 {
    return new I32(0x4c, this, i32(other));
  }

  leU(other: I32 | number): I32 {
    return new I32(0x4d, this, i32(other));
  }

  ge(other: I32 | number): I32 {
    return new I32(0x4e, this, i32(other));
  }

  geU(other: I32 | number): I32 {
    return new I32(0x4f, this, i32(other));
  }

  /** Wasm has no such instruction for integers, so this computes each operand twice. */
  minU(other: I32 | number): I32 {
    return this.ltU(other).select<I32>(this, i32(other));
  }

  /** Computes each operand twice, as `minU` does. */
  max(other: I32 | number): I32 {
    return this.gt(other).select<I32>(this, i32(other));
  }

  leadingZeros(): I32 {
    return new I32(0x67, this);
  }

  trailingZeros(): I32 {
    return new I32(0x68, this);
  }

  countOnes(): I32 {
    return new I32(0x69, this);
  }

  add(other: I32 | number): I32 {
    return new I32(0x6a, this, i32(other));
  }

  sub(other: I32 | number): I32 {
    return new I32(0x6b, this, i32(other));
  }

  mul(other: I32 | number): I32 {
    return new I32(0x6c, this, i32(other));
  }

  div(other: I32 | number): I32 {
    return new I32(0x6d, this, i32(other));
  }

  divU(other: I32 | number): I32 {
    return new I32(0x6e, this, i32(other));
  }

  rem(other: I32 | number): I32 {
    return new I32(0x6f, this, i32(other));
  }

  remU(other: I32 | number): I32 {
    return new I32(0x70, this, i32(other));
  }

  and(other: I32 | number): I32 {
    return new I32(0x71, this, i32(other));
  }

  or(other: I32 | number): I32 {
    return new I32(0x72, this, i32(other));
  }

  xor(other: I32 | number): I32 {
    return new I32(0x73, this, i32(other));
  }

  shl(other: I32 | number): I32 {
    return new I32(0x74, this, i32(other));
  }

  shr(other: I32 | number): I32 {
    return new I32(0x75, this, i32(other));
  }

  shrU(other: I32 | number): I32 {
    return new I32(0x76, this, i32(other));
  }

  rotl(other: I32 | number): I32 {
    return new I32(0x77, this, i32(other));
  }

  toI64(): I64 {
    return new I64(0xac, this);
  }

  toI64U(): I64 {
    return new I64(0xad, this);
  }

  /** Evaluates both alternatives and picks one without a branch. */
  select<T extends Operand>(ifTrue: T, ifFalse: T): T {
    return new ifTrue.wasmType(SELECT, ifTrue, ifFalse, undefined, this);
  }
}

export class I64 extends Operand {
  static readonly typeCode = 0x7e;

  isZero(): I32 {
    return new I32(0x50, this);
  }

  eq(other: I64 | number | bigint): I32 {
    return new I32(0x51, this, i64(other));
  }

  ne(other: I64 | number | bigint): I32 {
    return new I32(0x52, this, i64(other));
  }

  lt(other: I64 | number | bigint): I32 {
    return new I32(0x53, this, i64(other));
  }

  ltU(other: I64 | number | bigint): I32 {
    return new I32(0x54, this, i64(other));
  }

  gt(other: I64 | number | bigint): I32 {
    return new I32(0x55, this, i64(other));
  }

  gtU(other: I64 | number | bigint): I32 {
    return new I32(0x56, this, i64(other));
  }

  le(other: I64 | number | bigint): I32 {
    return new I32(0x57, this, i64(other));
  }

  leU(other: I64 | number | bigint): I32 {
    return new I32(0x58, this, i64(other));
  }

  ge(other: I64 | number | bigint): I32 {
    return new I32(0x59, this, i64(other));
  }

  geU(other: I64 | number | bigint): I32 {
    return new I32(0x5a, this, i64(other));
  }

  leadingZeros(): I64 {
    return new I64(0x79, this);
  }

  trailingZeros(): I64 {
    return new I64(0x7a, this);
  }
  countOnes(): I64 {
    return new I64(0x7b, this);
  }

  add(other: I64 | number | bigint): I64 {
    return new I64(0x7c, this, i64(other));
  }

  sub(other: I64 | number | bigint): I64 {
    return new I64(0x7d, this, i64(other));
  }

  mul(other: I64 | number | bigint): I64 {
    return new I64(0x7e, this, i64(other));
  }

  div(other: I64 | number | bigint): I64 {
    return new I64(0x7f, this, i64(other));
  }

  divU(other: I64 | number | bigint): I64 {
    return new I64(0x80, this, i64(other));
  }

  rem(other: I64 | number | bigint): I64 {
    return new I64(0x81, this, i64(other));
  }

  remU(other: I64 | number | bigint): I64 {
    return new I64(0x82, this, i64(other));
  }

  and(other: I64 | number | bigint): I64 {
    return new I64(0x83, this, i64(other));
  }

  or(other: I64 | number | bigint): I64 {
    return new I64(0x84, this, i64(other));
  }

  xor(other: I64 | number | bigint): I64 {
    return new I64(0x85, this, i64(other));
  }

  shl(other: I64 | number | bigint): I64 {
    return new I64(0x86, this, i64(other));
  }

  shr(other: I64 | number | bigint): I64 {
    return new I64(0x87, this, i64(other));
  }

  shrU(other: I64 | number | bigint): I64 {
    return new I64(0x88, this, i64(other));
  }

  rotl(other: I64 | number | bigint): I64 {
    return new I64(0x89, this, i64(other));
  }

  /** Keeps the low 32 bits. */
  toI32(): I32 {
    return new I32(0xa7, this);
  }

  toF64(): F64 {
    return new F64(0xb9, this);
  }

  toF64U(): F64 {
    return new F64(0xba, this);
  }

  bitsAsF64(): F64 {
    return new F64(0xbf, this);
  }
}

export class F64 extends Operand {
  static readonly typeCode = 0x7c;

  eq(other: F64 | number): I32 {
    return new I32(0x61, this, f64(other));
  }

  ne(other: F64 | number): I32 {
    return new I32(0x62, this, f64(other));
  }

  lt(other: F64 | number): I32 {
    return new I32(0x63, this, f64(other));
  }

  gt(other: F64 | number): I32 {
    return new I32(0x64, this, f64(other));
  }

  le(other: F64 | number): I32 {
    return new I32(0x65, this, f64(other));
  }

  ge(other: F64 | number): I32 {
    return new I32(0x66, this, f64(other));
  }

  abs(): F64 {
    return new F64(0x99, this);
  }

  neg(): F64 {
    return new F64(0x9a, this);
  }

  ceil(): F64 {
    return new F64(0x9b, this);
  }

  floor(): F64 {
    return new F64(0x9c, this);
  }

  trunc(): F64 {
    return new F64(0x9d, this);
  }

  nearest(): F64 {
    return new F64(0x9e, this);
  }

  sqrt(): F64 {
    return new F64(0x9f, this);
  }

  add(other: F64 | number): F64 {
    return new F64(0xa0, this, f64(other));
  }

  sub(other: F64 | number): F64 {
    return new F64(0xa1, this, f64(other));
  }

  mul(other: F64 | number): F64 {
    return new F64(0xa2, this, f64(other));
  }

  div(other: F64 | number): F64 {
    return new F64(0xa3, this, f64(other));
  }

  copySign(other: F64 | number): F64 {
    return new F64(0xa6, this, f64(other));
  }

  /** Truncates, saturates, and turns NaN into 0. */
  toI64(): I64 {
    return new I64(0xfc06, this);
  }

  toF32(): F32 {
    return new F32(0xb6, this);
  }

  bits(): I64 {
    return new I64(0xbd, this);
  }
}

/** Only for storing and rounding; arithmetic is done in F64. */
export class F32 extends Operand {
  static readonly typeCode = 0x7d;

  toF64(): F64 {
    return new F64(0xbb, this);
  }
}

export function i32(value: I32 | number): I32 {
  return typeof value === 'number' ? new I32(I32_CONST, undefined, undefined, value | 0) : value;
}

export function i64(value: I64 | number | bigint): I64 {
  if (typeof value === 'object') return value;
  const fits32 = typeof value === 'number' && (value | 0) === value;
  return new I64(I64_CONST, undefined, undefined, fits32 ? value : BigInt.asIntN(64, BigInt(value)));
}

export function f64(value: F64 | number): F64 {
  if (typeof value !== 'number') return value;
  return new F64(F64_CONST, undefined, undefined, new Uint8Array(Float64Array.of(value).buffer));
}
