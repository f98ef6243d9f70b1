import type { FunctionBuilder } from '../../../wasm/function-builder.ts';
import { load } from '../../../wasm/memory.ts';
import { routine } from '../../../wasm/routine.ts';
import { I32, i32, i64 } from '../../../wasm/scalars.ts';
import { allowInterruptIfLong } from '../../runtime/interrupts.ts';
import { copyBytes } from '../../values/byte-strings.ts';
import { bytesDatum } from '../../values/datum.ts';
import { always, bytesOf, guarded } from '../define.ts';
import type { Implementation } from '../definition.ts';

// MD5, as RFC 1321 defines it.

const BLOCK_BYTES = 64;
const LENGTH_BYTES = 8;
const HEX_DIGITS = 32;
const FIRST_STATE = [0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476];

interface Round {
  mix(b: I32, c: I32, d: I32): I32;
  /** Its sixteen steps read the block's words from this one on, so many apart. */
  readonly firstWord: number;
  readonly stride: number;
  readonly rotations: readonly number[];
}

const ROUNDS: readonly Round[] = [
  { mix: (b, c, d) => c.xor(d).and(b).xor(d), firstWord: 0, stride: 1, rotations: [7, 12, 17, 22] },
  { mix: (b, c, d) => b.xor(c).and(d).xor(c), firstWord: 1, stride: 5, rotations: [5, 9, 14, 20] },
  { mix: (b, c, d) => c.xor(d).xor(b), firstWord: 5, stride: 3, rotations: [4, 11, 16, 23] },
  { mix: (b, c, d) => d.xor(-1).or(b).xor(c), firstWord: 0, stride: 7, rotations: [6, 10, 15, 21] },
];

/** What a block adds to each word of the state. */
function scramble(f: FunctionBuilder, state: readonly I32[], block: I32): I32[] {
  let [a, b, c, d] = state;
  for (const [round, { mix, firstWord, stride, rotations }] of ROUNDS.entries()) {
    for (let step = 0; step < 16; step++) {
      const sine = Math.floor(2 ** 32 * Math.abs(Math.sin(16 * round + step + 1))) | 0;
      const word = load.i32(block, 4 * ((firstWord + stride * step) % 16));
      const sum = word
        .add(sine)
        .add(a)
        .add(mix(b, c, d));
      [a, b, c, d] = [d, f.let(sum.rotl(rotations[step % 4]).add(b)), b, c];
    }
  }
  return [a, b, c, d];
}

/** Pads the bytes after the last whole block into one block or two at `room`. Gives where those end. */
function padInto(f: FunctionBuilder, room: I32, rest: I32, length: I32): I32 {
  const restBytes = f.let(length.remU(BLOCK_BYTES));
  const end = f.let(room.add(restBytes.ltU(BLOCK_BYTES - LENGTH_BYTES).select(i32(BLOCK_BYTES), i32(2 * BLOCK_BYTES))));
  copyBytes(f, room, rest, restBytes);
  f.forRange(room.add(restBytes), end, (address) => f.store(address, i64(0)), 8);
  f.storeNarrow(1, room.add(restBytes), i32(0x80));
  f.store(end.sub(LENGTH_BYTES), length.toI64U().mul(8));
  return end;
}

/** Writes a word's four bytes as eight digits, all at once. */
function writeHex(f: FunctionBuilder, target: I32, word: I32): void {
  const eachByte = 0x0101_0101_0101_0101n;
  const halves = f.let(word.toI64U().or(word.toI64U().shl(16)).and(0x0000_ffff_0000_ffffn));
  const bytes = f.let(halves.or(halves.shl(8)).and(0x00ff_00ff_00ff_00ffn));
  const digits = f.let(
    bytes
      .shrU(4)
      .or(bytes.shl(8))
      .and(15n * eachByte),
  );
  const areLetters = digits
    .add(6n * eachByte)
    .shrU(4)
    .and(eachByte);
  f.store(target, digits.add(0x30n * eachByte).add(areLetters.mul(0x61 - 0x3a)));
}

/** `(address, length, room)`: works in two blocks of room, and leaves the digits at its start. */
const digest = routine('md5', [I32, I32, I32], [], (f, address, length, room) => {
  allowInterruptIfLong(f, length);
  const rest = f.let(address.add(length.and(-BLOCK_BYTES)));
  const end = padInto(f, room, rest, length);
  const state = FIRST_STATE.map((word) => f.variable(i32(word | 0)));
  const addBlock = (offset: I32): void => {
    const unpadded = f.let(address.add(offset));
    const block = f.let(unpadded.ltU(rest).select(unpadded, room.add(unpadded.sub(rest))));
    for (const [index, word] of scramble(f, state, block).entries()) f.increment(state[index], word);
  };
  f.forRange(0, rest.sub(address).add(end.sub(room)), addBlock, BLOCK_BYTES);
  for (const [index, word] of state.entries()) writeHex(f, room.add(8 * index), word);
});

export const MD5: Implementation = always(
  guarded(({ f, allocate }, [data]) => {
    const room = f.let(allocate(i32(2 * BLOCK_BYTES)));
    f.call(digest, bytesOf(data).address, bytesOf(data).length, room);
    return bytesDatum(room, i32(HEX_DIGITS));
  }),
);
