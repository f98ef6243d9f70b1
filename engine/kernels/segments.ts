import type { Slice } from '../../planner/physical/operators.ts';
import type { Segment } from '../runtime/work.ts';

// A segment is a stretch of rows that one thread wrote into the heap.

export function countRows(segments: readonly Segment[]): number {
  let rows = 0;
  for (const { count } of segments) rows += count;
  return rows;
}

/** Joins it to the last one if it goes on where that ends. */
export function appendSegment(segments: Segment[], next: Segment, stride: number): void {
  const last = segments.at(-1);
  if (!last || last.address + last.count * stride !== next.address) segments.push(next);
  else segments[segments.length - 1] = { address: last.address, count: last.count + next.count };
}

/** Splits segments so that none has more than `rows`. */
export function cutSegments(segments: readonly Segment[], stride: number, rows: number): Segment[] {
  const pieces: Segment[] = [];
  for (const { address, count } of segments) {
    for (let first = 0; first < count; first += rows) {
      pieces.push({ address: address + first * stride, count: Math.min(rows, count - first) });
    }
  }
  return pieces;
}

export function sliceOf(segments: readonly Segment[], stride: number, { offset, count }: Slice): Segment[] {
  let passed = 0;
  return segments.flatMap((segment) => {
    const first = Math.max(0, offset - passed);
    const end = Math.min(segment.count, offset + count - passed);
    passed += segment.count;
    return first < end ? [{ address: segment.address + first * stride, count: end - first }] : [];
  });
}
