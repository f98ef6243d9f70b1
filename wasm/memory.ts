import { F32, F64, I32, I64 } from './scalars.ts';
import { V128 } from './simd.ts';

/** Reads memory at an address plus a constant offset, which may not be negative. */
export const load = {
  u8: (address: I32, offset = 0): I32 => new I32(0x2d, address, undefined, offset),
  u16: (address: I32, offset = 0): I32 => new I32(0x2f, address, undefined, offset),
  i32: (address: I32, offset = 0): I32 => new I32(0x28, address, undefined, offset),
  i64: (address: I32, offset = 0): I64 => new I64(0x29, address, undefined, offset),
  f32: (address: I32, offset = 0): F32 => new F32(0x2a, address, undefined, offset),
  f64: (address: I32, offset = 0): F64 => new F64(0x2b, address, undefined, offset),
  v128: (address: I32, offset = 0): V128 => new V128(0xfd00, address, undefined, offset),
} as const;

export type Width = 1 | 2 | 4 | 8;

const LOAD_SIGNED: Readonly<Record<Width, number>> = { 1: 0x30, 2: 0x32, 4: 0x34, 8: 0x29 };

/** Reads a signed integer of any width. */
export function loadSigned(width: Width, address: I32, offset = 0): I64 {
  return new I64(LOAD_SIGNED[width], address, undefined, offset);
}

const LOAD_UNSIGNED: Readonly<Record<1 | 2 | 4, number>> = { 1: 0x2d, 2: 0x2f, 4: 0x28 };

export function loadUnsigned(width: 1 | 2 | 4, address: I32, offset = 0): I32 {
  return new I32(LOAD_UNSIGNED[width], address, undefined, offset);
}

/** Atomic instructions must state their natural alignment. */
const ALIGNED_TO_4 = Uint8Array.of(2, 0);

/** Each changes 32 aligned bits and gives what they held before. */
export const atomic = {
  or: (address: I32, bits: I32): I32 => new I32(0xfe33, address, bits, ALIGNED_TO_4),
  exchange: (address: I32, value: I32): I32 => new I32(0xfe41, address, value, ALIGNED_TO_4),
} as const;
