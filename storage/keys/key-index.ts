import { required } from '../../core/errors.ts';
import type { Value } from '../../core/types/value.ts';
import { vectorOf } from '../../core/vectors/build.ts';
import { isValid } from '../../core/vectors/read.ts';
import { buffersOf } from '../../core/vectors/slice.ts';
import type { Vector } from '../../core/vectors/vector.ts';
import { storedVector } from '../read-rows.ts';
import { NO_ROW, placesOfBatches, rowIdOf } from '../row-ids.ts';
import type { TableVersion } from '../table-version.ts';
import type { HashRun } from './hash-runs.ts';
import { endOfHash } from './hash-runs.ts';
import type { KeyShape } from './key-rows.ts';
import { KeyRows } from './key-rows.ts';

/** How a table's rows give their keys. */
export interface KeySource extends KeyShape {
  /** The key's columns. Absent if it is computed. */
  readonly columns?: readonly number[];
}

/** A batch whose one integer key rises from row to row, and so is its own index. */
export interface OrderedBatch {
  readonly batchId: number;
  readonly min: number;
  readonly max: number;
}

/**
 * Leads from a key to its row. It names batches by id and never changes, so a later version's index shares most of it:
 * what it says of a deleted row or a vanished batch is skipped, and dropped at the next merge.
 */
export interface KeyIndex {
  readonly source: KeySource;
  /** Their ranges do not overlap, and they are in the order of those. */
  readonly ordered: readonly OrderedBatch[];
  /** All other batches are in these. Each is about twice the size of the next, or more. */
  readonly runs: readonly HashRun[];
  /** By batch id, the values of a key that is not plain columns. */
  readonly computed: ReadonlyMap<number, readonly Vector[]>;
}

export function emptyIndex(source: KeySource): KeyIndex {
  return { source, ordered: [], runs: [], computed: new Map() };
}

export function buffersOfIndex({ runs, computed }: KeyIndex): ArrayBufferLike[] {
  return [
    ...runs.flatMap(({ hashes, rows }) => [hashes.buffer, rows.buffer]),
    ...buffersOf([...computed.values()].flat()),
  ];
}

/** How many items come before the first that is `after`, which all later ones are too. */
export function countBefore(length: number, isAfter: (index: number) => boolean): number {
  let low = 0;
  for (let high = length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (isAfter(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Looks keys up in one version. */
export class KeyFinder {
  private readonly places: ReadonlyMap<number, number>;
  private readonly keys = new Map<number, KeyRows>();
  private readonly numbers = new Map<number, ReturnType<KeyRows['numbers']>>();

  constructor(
    private readonly index: KeyIndex,
    private readonly version: TableVersion,
  ) {
    this.places = placesOfBatches(version);
  }

  /** The keys of the batch at a place. */
  keysAt(place: number): KeyRows {
    let keys = this.keys.get(place);
    if (!keys) {
      const { source, computed } = this.index;
      const batch = this.version.batches[place];
      const vectors = source.columns?.map((column) => storedVector(this.version, batch, column));
      keys = new KeyRows(source, vectors ?? required(computed.get(batch.id), "a batch's keys"));
      this.keys.set(place, keys);
    }
    return keys;
  }

  /** Gives a function from each of some keys to the id of the last row that has it, or `NO_ROW`. */
  finderOf(keys: KeyRows): (row: number) => number {
    const { ordered, runs } = this.index;
    const numberAt = ordered.length > 0 ? keys.numbers() : undefined;
    const hashes = runs.length > 0 ? keys.hashes() : undefined;
    const { isFull } = keys;
    return (row) => {
      if (!isFull && !keys.hasKey(row)) return NO_ROW;
      const inOrdered = numberAt ? this.findOrdered(numberAt(row)) : NO_ROW;
      return Math.max(inOrdered, hashes ? this.findHashed(keys, row, hashes[row] >>> 0) : NO_ROW);
    };
  }

  /** One key alone is read from compressed strings, which would all have to be expanded otherwise. */
  private textOfKey(place: number, position: number): string {
    const { source } = this.index;
    const batch = this.version.batches[place];
    if (this.keys.has(place) || !source.columns?.some((column) => batch.chunks[column].compression)) {
      return this.keysAt(place).textAt(position);
    }
    const vectors = source.columns.map((column) => storedVector(this.version, batch, column, Int32Array.of(position)));
    return new KeyRows(source, vectors).textAt(0);
  }

  private findOrdered(key: number): number {
    const { ordered } = this.index;
    if (!(key >= ordered[0].min && key <= ordered[ordered.length - 1].max)) return NO_ROW;
    const { batchId, min } = ordered[countBefore(ordered.length, (at) => ordered[at].max >= key)];
    const place = this.places.get(batchId);
    if (key < min || place === undefined) return NO_ROW;
    const numberAt = this.numbers.get(place) ?? required(this.keysAt(place).numbers(), 'an ordered key');
    this.numbers.set(place, numberAt);
    const { rowCount, live } = this.version.batches[place];
    const position = countBefore(rowCount, (at) => numberAt(at) >= key);
    return numberAt(position) === key && isValid(live?.bits, position) ? rowIdOf(place, position) : NO_ROW;
  }

  private findHashed(keys: KeyRows, row: number, hash: number): number {
    const { runs } = this.index;
    for (let age = runs.length - 1; age >= 0; age--) {
      const { hashes, rows, batchIds } = runs[age];
      for (let entry = endOfHash(runs[age], hash) - 1; entry >= 0 && hashes[entry] === hash; entry--) {
        const place = this.places.get(batchIds[rows[entry] >>> 16]);
        const position = rows[entry] & 0xffff;
        if (place === undefined || !isValid(this.version.batches[place].live?.bits, position)) continue;
        if (this.textOfKey(place, position) === keys.textAt(row)) return rowIdOf(place, position);
      }
    }
    return NO_ROW;
  }
}

/** The ids of the rows that have some keys, in row order. `parts` has the values of each of the key's columns. */
export function rowsWithKeys(index: KeyIndex, version: TableVersion, parts: readonly (readonly Value[])[]): number[] {
  const { source } = index;
  const keys = new KeyRows(
    source,
    parts.map((values, part) => vectorOf(values, source.types[part])),
  );
  const find = new KeyFinder(index, version).finderOf(keys);
  const found = new Set(parts[0].map((_, row) => find(row)));
  found.delete(NO_ROW);
  return [...found].sort((a, b) => a - b);
}
