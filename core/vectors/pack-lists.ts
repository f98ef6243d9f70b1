// Packs a column of lists that have no NULL item as arrays, whose layout is in `types/array.ts`.

import type { FunctionBuilder } from '../../wasm/function-builder.ts';
import { load } from '../../wasm/memory.ts';
import { routine } from '../../wasm/routine.ts';
import { I32 } from '../../wasm/scalars.ts';
import { HEADER_BYTES } from '../types/array.ts';
import { codesOf } from './read.ts';
import { copyString, forEachValid, itemAt } from './routine-parts.ts';
import type { Vector } from './vector.ts';
import { withWorkbench } from './workbench.ts';

const wordAt = (words: I32, index: I32): I32 => load.i32(itemAt(words, index, 4));

/** `starts` has each array's place in `target`. Copies run over their ends, which the next array then overwrites. */
function forEachArray(
  f: FunctionBuilder,
  [count, validity, offsets, starts, target]: readonly I32[],
  writeItems: (slots: I32, first: I32, length: I32) => void,
): void {
  forEachValid(f, { count, validity }, (row) => {
    const first = f.let(wordAt(offsets, row));
    const length = f.let(wordAt(offsets, row.add(1)).sub(first));
    const array = f.let(target.add(wordAt(starts, row)));
    f.store(array, length);
    writeItems(f.let(array.add(HEADER_BYTES)), first, length);
  });
}

const PACK_FIXED = routine('packFixed', [I32, I32, I32, I32, I32, I32, I32], [], (f, values, width, ...rows) =>
  forEachArray(f, rows, (slots, first, length) =>
    copyString(f, slots, f.let(values.add(first.mul(width))), f.let(length.mul(width))),
  ),
);

/** Strings without a dictionary have their `codes` at address 0. */
const PACK_STRINGS = routine(
  'packStrings',
  [I32, I32, I32, I32, I32, I32, I32, I32],
  [],
  (f, values, bounds, codes, ...rows) =>
    forEachArray(f, rows, (slots, first, length) => {
      const strings = f.let(itemAt(slots, length, 4));
      const end = f.variable(strings);
      f.forRange(0, length, (index) => {
        const entry = f.variable(first.add(index));
        f.if(codes, () => f.set(entry, wordAt(codes, entry)));
        const start = f.let(wordAt(bounds, entry));
        const size = f.let(wordAt(bounds, entry.add(1)).sub(start));
        copyString(f, end, f.let(values.add(start)), size);
        f.increment(end, size);
        f.store(itemAt(slots, index, 4), end.sub(strings));
      });
    }),
);

/** The bytes of the arrays, each at its place in `starts`. Items of a fixed width have the `width` that arrays give them. */
export function packLists(
  offsets: Int32Array,
  validity: Uint8Array | undefined,
  items: Vector,
  width: number | undefined,
  starts: Int32Array,
): Uint8Array {
  return withWorkbench((bench) => {
    const count = starts.length - 1;
    const target = bench.take(starts[count]);
    const rows = [count, bench.place(validity), bench.place(offsets), bench.place(starts), target] as const;
    const strings = items.layout === 'dictionary' ? items.dictionary : items.layout === 'bytes' ? items : undefined;
    if (strings) {
      const codes = bench.place(items.layout === 'dictionary' ? new Int32Array(codesOf(items)) : undefined);
      bench.run(PACK_STRINGS, bench.place(strings.values), bench.place(strings.offsets), codes, ...rows);
    } else bench.run(PACK_FIXED, bench.place(items.values), width ?? 0, ...rows);
    return bench.copy(target, starts[count]);
  });
}
