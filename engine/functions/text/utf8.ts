import type { FunctionBuilder, Variable } from '../../../wasm/function-builder.ts';
import { load } from '../../../wasm/memory.ts';
import { routine } from '../../../wasm/routine.ts';
import { I32, i32 } from '../../../wasm/scalars.ts';
import { i8x16, type V128 } from '../../../wasm/simd.ts';
import { copyBytes } from '../../values/byte-strings.ts';
import { bytesDatum, type DatumOf } from '../../values/datum.ts';

// Text is handled 16 bytes at a time, reading and writing past its end. Operands are read more than once.

export type Bytes = DatumOf<'bytes'>;

export const endOf = ({ address, length }: Bytes): I32 => address.add(length);
export const between = (from: I32, end: I32): Bytes => bytesDatum(from, end.sub(from));
export const codeOf = (character: string): number => character.charCodeAt(0);
export const isAscii = (value: unknown): value is string =>
  typeof value === 'string' && Buffer.byteLength(value) === value.length;

/** A mask for the first `count` of 16 bytes. */
export const firstBits = (count: I32): I32 => i32(1).shl(count.minU(16)).sub(1);

/** One bit for each byte that starts a character. As signed numbers, the others are -128 to -65. */
const startBits = (bytes: V128): I32 => i8x16.bitmask(i8x16.gt(bytes, i8x16.splat(i32(-65))));

/** Visits each 16 bytes, and once even if there are none. */
export function forEachBlock(f: FunctionBuilder, text: Bytes, visit: (bytes: V128, offset: I32) => void): void {
  const offset = f.variable(i32(0));
  f.loop((again) => {
    visit(f.let(load.v128(text.address.add(offset))), offset);
    f.increment(offset, 16);
    f.jumpIf(offset.ltU(text.length), again);
  });
}

export function countCharacters(f: FunctionBuilder, text: Bytes): I32 {
  const count = f.variable(i32(0));
  forEachBlock(f, text, (bytes, offset) => {
    const starts = startBits(bytes).and(firstBits(text.length.sub(offset)));
    f.increment(count, starts.countOnes());
  });
  return count;
}

const skipAnyCharacters = routine('skipCharacters', [I32, I32, I32], [I32], (f, from, end, count) => {
  const [position, left] = [f.variable(from), f.variable(count)];
  f.while(position.ltU(end), () => {
    const starts = f.variable(startBits(load.v128(position)));
    f.if(starts.countOnes().gtU(left), () => {
      f.if(starts.eq(0xffff), () => f.return(position.add(left).minU(end)));
      f.forRange(0, left, () => f.set(starts, starts.and(starts.sub(1))));
      f.return(position.add(starts.trailingZeros()).minU(end));
    });
    f.set(left, left.sub(starts.countOnes()));
    f.increment(position, 16);
  });
  f.return(end);
});

/** The address after `count` characters, or `end` if there are fewer. A few ASCII characters need no call. */
export function skipCharacters(f: FunctionBuilder, from: I32, end: I32, count: I32): I32 {
  const asciiRun = i8x16.bitmask(load.v128(from)).or(0x10000).trailingZeros();
  const position = f.variable(from.add(count.minU(end.sub(from))));
  f.if(count.gtU(asciiRun), () => f.set(position, f.call(skipAnyCharacters, from, end, count)[0]));
  return position;
}

/** The address of the next character, from its first byte. */
export function afterCharacter(address: I32): I32 {
  const byte = load.u8(address);
  return address.add(1).add(byte.geU(0xc0)).add(byte.geU(0xe0)).add(byte.geU(0xf0));
}

/** The same in a JS string, where a character takes one index or two. */
export function nextIndex(text: string, index: number): number {
  return index + ((text.codePointAt(index) ?? 0) > 0xffff ? 2 : 1);
}

/** Copies bytes to a cursor and advances it. */
export function append(f: FunctionBuilder, cursor: Variable<I32>, text: Bytes): void {
  copyBytes(f, cursor, text.address, text.length);
  f.increment(cursor, text.length);
}
