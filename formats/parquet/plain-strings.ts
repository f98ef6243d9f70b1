import type { QuoinError } from '../../core/errors.ts';
import { type VectorOf, wordsOf } from '../../core/vectors/read.ts';
import { copyString, itemAt } from '../../core/vectors/routine-parts.ts';
import { type Workbench, withWorkbench } from '../../core/vectors/workbench.ts';
import { load } from '../../wasm/memory.ts';
import { routine } from '../../wasm/routine.ts';
import { I32, i32 } from '../../wasm/scalars.ts';
import { inputError } from '../source-batch.ts';

export function cutShort(): QuoinError {
  return inputError('a page is cut short');
}

/** Each string follows its length. Lays them end to end, and returns how far they go, or -1 if that is past `room`. */
const JOIN_STRINGS = routine(
  'joinStrings',
  [I32, I32, I32, I32, I32],
  [I32],
  (f, page, count, room, offsets, values) => {
    const end = f.variable(i32(0));
    f.store(offsets, end);
    f.forRange(0, count, (row) => {
      const at = f.let(itemAt(page, row, 4).add(end));
      const length = f.let(load.i32(at));
      f.if(length.gtU(room.sub(end)), () => f.return(i32(-1)));
      copyString(f, f.let(values.add(end)), f.let(at.add(4)), length);
      f.increment(end, length);
      f.store(itemAt(offsets, row, 4), end, 4);
    });
    f.return(end);
  },
);

/** Decodes PLAIN strings, whose bytes stay on the workbench. */
export function plainStringsOn(bench: Workbench, bytes: Uint8Array, count: number): VectorOf<'bytes'> {
  const room = bytes.length - 4 * count;
  if (room < 0) throw cutShort();
  // The strings move down over the page itself, always staying more than one SIMD vector behind the next to be read.
  const [offsets, values] = [bench.take(4 * (count + 1)), bench.take(16)];
  const length = bench.run(JOIN_STRINGS, bench.place(bytes), count, room, offsets, values);
  if (length < 0) throw cutShort();
  return {
    layout: 'bytes',
    offsets: wordsOf(bench.copy(offsets, 4 * (count + 1))),
    values: bench.bytes(values, length),
  };
}

export function plainStrings(bytes: Uint8Array, count: number): VectorOf<'bytes'> {
  return withWorkbench((bench) => {
    const strings = plainStringsOn(bench, bytes, count);
    return { ...strings, values: bench.copy(strings.values.byteOffset, strings.values.length) };
  });
}
