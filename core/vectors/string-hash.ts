// The hash table of a `StringSet`: one hash, written for both JavaScript and WebAssembly, and the routine that fills it.

import type { FunctionBuilder } from '../../wasm/function-builder.ts';
import { load } from '../../wasm/memory.ts';
import { routine } from '../../wasm/routine.ts';
import { I32, i32 } from '../../wasm/scalars.ts';
import { copyString, forEachWord, itemAt } from './routine-parts.ts';

/** Chosen at random, so that no file can be made to fill one bucket. Codes do not depend on it. */
export const SEED = (Math.random() * 2 ** 32) | 0;
const [STIR, FINISH] = [0x9e3779b1 | 0, 0x85ebca6b | 0];

export function hashBytes(view: DataView, start: number, end: number): number {
  let hash = SEED ^ (end - start);
  if (end - start < 4) {
    for (let at = start; at < end; at++) hash = mix(hash, view.getUint8(at));
  } else {
    for (let at = start; at < end - 4; at += 4) hash = mix(hash, view.getInt32(at, true));
    hash = mix(hash, view.getInt32(end - 4, true));
  }
  hash = Math.imul(hash, FINISH);
  return hash ^ (hash >>> 13);
}

function mix(hash: number, word: number): number {
  const product = Math.imul(hash ^ word, STIR);
  return product ^ (product >>> 15);
}

function hashAt(f: FunctionBuilder, seed: I32, start: I32, length: I32): I32 {
  const hash = f.variable(seed.xor(length));
  const stir = (word: I32): void => {
    f.set(hash, hash.xor(word).mul(STIR));
    f.set(hash, hash.xor(hash.shrU(15)));
  };
  f.if(
    length.lt(4),
    () => f.forRange(0, length, (at) => stir(load.u8(start.add(at)))),
    () => {
      const last = f.let(length.sub(4));
      f.forRange(0, last, (at) => stir(load.i32(start.add(at))), 4);
      stir(load.i32(start.add(last)));
    },
  );
  f.set(hash, hash.mul(FINISH));
  return hash.xor(hash.shrU(13));
}

/** The places of the words that describe a set on the workbench. */
export const SET = { seed: 0, slots: 1, mask: 2, offsets: 3, bytes: 4, maxSize: 5, maxBytes: 6, size: 7 } as const;

/** For each listed string, writes its code at its own place in `codes`. Returns how many it had room for. */
export const ADD_STRINGS = routine(
  'addStrings',
  [I32, I32, I32, I32, I32, I32],
  [I32],
  (f, set, offsets, values, list, count, codes) => {
    const field = (name: keyof typeof SET): I32 => load.i32(set, 4 * SET[name]);
    const [slots, mask, ends, bytes] = (['slots', 'mask', 'offsets', 'bytes'] as const).map((name) =>
      f.let(field(name)),
    );
    f.forRange(0, count, (place) => {
      const index = f.let(load.i32(itemAt(list, place, 4)));
      const first = f.let(load.i32(itemAt(offsets, index, 4)));
      const [start, length] = [f.let(values.add(first)), f.let(load.i32(itemAt(offsets, index, 4), 4).sub(first))];
      const slot = f.variable(hashAt(f, field('seed'), start, length).and(mask));
      const code = f.variable(i32(0));
      f.block((found) => {
        f.while(load.i32(itemAt(slots, slot, 4)), () => {
          f.set(code, load.i32(itemAt(slots, slot, 4)).sub(1));
          f.block((differs) => {
            const own = f.let(load.i32(itemAt(ends, code, 4)));
            f.jumpIf(
              load
                .i32(itemAt(ends, code, 4), 4)
                .sub(own)
                .ne(length),
              differs,
            );
            const entry = f.let(bytes.add(own));
            forEachWord(f, length, (at, ownBytes) =>
              f.jumpIf(
                load
                  .i64(start.add(at))
                  .xor(load.i64(entry.add(at)))
                  .and(ownBytes)
                  .ne(0),
                differs,
              ),
            );
            f.jump(found);
          });
          f.set(slot, slot.add(1).and(mask));
        });
        f.set(code, field('size'));
        const end = f.let(load.i32(itemAt(ends, code, 4)));
        f.if(code.eq(field('maxSize')).or(length.gt(field('maxBytes').sub(end))), () => f.return(place));
        copyString(f, f.let(bytes.add(end)), start, length);
        f.store(itemAt(ends, code, 4), end.add(length), 4);
        f.store(itemAt(slots, slot, 4), code.add(1));
        f.store(set, code.add(1), 4 * SET.size);
      });
      f.store(itemAt(codes, index, 4), code);
    });
    f.return(count);
  },
);
