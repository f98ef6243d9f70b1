import { codesOf, type VectorOf } from './read.ts';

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

function longestEntry(offsets: ArrayLike<number>): number {
  let longest = 0;
  for (let index = 1; index < offsets.length; index++) longest = Math.max(longest, offsets[index] - offsets[index - 1]);
  return longest;
}
