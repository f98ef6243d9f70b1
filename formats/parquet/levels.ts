import { readVarInt } from 'hyparquet/src/thrift.js';
import { viewOf, wordsOf } from '../../core/vectors/read.ts';
import { readSmallNumbers } from './hybrid.ts';

/** A page's definition or repetition levels. Most often they are all alike, and then they are not spelled out. */
export type Levels = Int32Array | { readonly level: number; readonly length: number };

export function readLevels(bytes: Uint8Array, greatest: number, length: number): Levels {
  if (greatest === 0 || length === 0) return { level: 0, length };
  const reader = { view: viewOf(bytes), offset: 0 };
  const isOneRun = readVarInt(reader) === 2 * length && bytes[reader.offset] === greatest;
  return isOneRun ? { level: greatest, length } : wordsOf(readSmallNumbers(bytes, greatest, length, 4));
}

export function countOf(levels: Levels, level: number): number {
  if ('level' in levels) return levels.level === level ? levels.length : 0;
  let count = 0;
  for (let index = 0; index < levels.length; index++) if (levels[index] === level) count++;
  return count;
}

export function joinLevels(pages: readonly Levels[]): Int32Array {
  const joined = new Int32Array(pages.reduce((sum, { length }) => sum + length, 0));
  let start = 0;
  for (const levels of pages) {
    if ('level' in levels) joined.fill(levels.level, start, start + levels.length);
    else joined.set(levels, start);
    start += levels.length;
  }
  return joined;
}
