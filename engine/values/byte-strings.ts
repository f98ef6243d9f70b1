import { firstDifference } from '../../core/vectors/routine-parts.ts';
import type { FunctionBuilder } from '../../wasm/function-builder.ts';
import { load } from '../../wasm/memory.ts';
import { routine } from '../../wasm/routine.ts';
import { I32, type I64, i32, i64 } from '../../wasm/scalars.ts';

// Routines on strings. They read whole words past the end of a string, which every block of the heap leaves room for.

export const MIXER = 0x9e37_79b9_7f4a_7c15n;

const SECOND_MIXER = 0xc2b2_ae3d_27d4_eb4fn;

/** The first eight bytes, little-endian, with zeros past the end of a shorter string. */
export function firstWord(address: I32, length: I32): I64 {
  const mask = length.ltU(8).select(i64(1).shl(length.shl(3).toI64U()).sub(1), i64(-1));
  return load.i64(address).and(mask);
}

/** Copies in whole SIMD words, so it writes up to 16 bytes too many. */
export function copyBytes(f: FunctionBuilder, target: I32, source: I32, length: I32): void {
  const copied = f.variable(i32(0));
  f.loop((again) => {
    f.store(target.add(copied), load.v128(source.add(copied)));
    f.increment(copied, 16);
    f.jumpIf(copied.ltU(length), again);
  });
}

export function equalBytes(f: FunctionBuilder, a: I32, aLength: I32, b: I32, bLength: I32): I32 {
  const same = f.variable(aLength.eq(bLength));
  f.if(same, () => f.set(same, firstDifference(f, a, b, aLength).geU(aLength)));
  return same;
}

/** Negative, zero or positive, as the first string sorts before, with or after the second. */
export const compareBytes = routine('compareBytes', [I32, I32, I32, I32], [I32], (f, a, aLength, b, bLength) => {
  const shorter = f.let(aLength.ltU(bLength).select(aLength, bLength));
  const at = firstDifference(f, a, b, shorter);
  f.return(at.ltU(shorter).select(load.u8(a.add(at)).sub(load.u8(b.add(at))), aLength.sub(bLength)));
});

/** Takes sixteen bytes in each step, whose two products do not wait for each other. */
export function hashBytes(f: FunctionBuilder, address: I32, length: I32): I64 {
  const hash = f.variable(length.toI64U());
  const at = f.variable(address);
  const left = f.variable(length);
  const step = (bytes: number, next: I64): void => {
    f.set(hash, next);
    f.increment(at, bytes);
    f.increment(left, -bytes);
  };
  const stirred = hash.xor(load.i64(at)).mul(MIXER).rotl(29);
  f.if(left.gtU(8), () => {
    f.while(left.gtU(16), () => step(16, stirred.add(load.i64(at, 8).mul(SECOND_MIXER).rotl(43))));
    f.if(left.gtU(8), () => step(8, stirred));
  });
  return f.let(hash.mul(MIXER).xor(firstWord(at, left)));
}

/** Reverses the bytes of a word, so that words compare as their strings do. */
export function bigEndian(f: FunctionBuilder, word: I64): I64 {
  const swap = (value: I64, bits: number, mask: bigint): I64 =>
    f.let(value.and(mask).shl(bits).or(value.shrU(bits).and(mask)));
  return swap(swap(f.let(word), 8, 0x00ff_00ff_00ff_00ffn), 16, 0x0000_ffff_0000_ffffn).rotl(32);
}
