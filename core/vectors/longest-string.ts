import { load } from '../../wasm/memory.ts';
import { routine } from '../../wasm/routine.ts';
import { I32, i32 } from '../../wasm/scalars.ts';
import { codesOf, type VectorOf } from './read.ts';
import { itemAt } from './routine-parts.ts';
import { withWorkbench } from './workbench.ts';

/** No row of the vector has more bytes than this. */
export function longestStringOf(vector: VectorOf<'bytes'> | VectorOf<'dictionary'>): number {
  if (vector.layout === 'bytes') return longestEntry(vector.offsets);
  const { offsets } = vector.dictionary;
  const codes = codesOf(vector);
  const size = offsets.length - 1;
  if (size <= codes.length) return longestEntry(offsets);
  let longest = 0;
  // The code of a NULL row may be anything.
  for (const code of codes) if (code < size) longest = Math.max(longest, offsets[code + 1] - offsets[code]);
  return longest;
}

const LONGEST = routine('longestEntry', [I32, I32], [I32], (f, offsets, count) => {
  const longest = f.variable(i32(0));
  const measure = (at: I32): void => f.set(longest, longest.max(f.let(load.i32(at, 4).sub(load.i32(at)))));
  f.forRange(offsets, itemAt(offsets, count, 4), measure, 4);
  f.return(longest);
});

export function longestEntry(offsets: Int32Array): number {
  return withWorkbench((bench) => bench.run(LONGEST, bench.place(offsets), offsets.length - 1));
}
