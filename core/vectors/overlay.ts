import { unpackNumerics } from './numerics.ts';
import { bytesOf, floatsOf } from './read.ts';
import { concatVectors, rowCountOf, sliceVector, takeRows, withoutDictionary } from './slice.ts';
import type { Vector } from './vector.ts';

/** A vector's rows with others of its type at some places, one for each. */
export function overlay(vector: Vector, places: readonly number[], others: Vector): Vector {
  const rowCount = rowCountOf(vector);
  if (places.length === 0) return vector;
  if (places.length === rowCount) return others;
  const order = new Int32Array(rowCount);
  for (let row = 0; row < rowCount; row++) order[row] = row;
  for (let index = 0; index < places.length; index++) order[places[index]] = rowCount + index;
  return takeRows(joinVectors([vector, others]), order);
}

/** Joins vectors of one type, whatever their layouts. */
export function joinVectors(vectors: readonly Vector[]): Vector {
  return concatVectors(vectors.map((vector) => inPlainLayout(sliceVector(vector, 0, rowCountOf(vector)))));
}

function inPlainLayout(vector: Vector): Vector {
  if (vector.layout === 'dictionary') return withoutDictionary(vector);
  if (vector.layout === 'numeric') return unpackNumerics(vector);
  if (vector.layout !== 'float' || vector.width === 8) return vector;
  return { ...vector, width: 8, values: bytesOf(new Float64Array(floatsOf(vector))) };
}
