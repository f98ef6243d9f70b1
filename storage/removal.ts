import { CLEAR_BITS } from '../core/vectors/bitmap.ts';
import { allValid, setNull } from '../core/vectors/build.ts';
import { isValid } from '../core/vectors/read.ts';
import { batchPlaceOf, liveCountOf, livePositionsOf, positionOf, rowIdOf } from './row-ids.ts';
import type { LiveRows, StoredBatch, TableVersion } from './table-version.ts';

/** The rows that one write takes out of a version. It copies the bitmap of each batch that it touches, and no more. */
export class Removal {
  count = 0;
  /** By the batch's place. */
  private readonly touched = new Map<number, { readonly bits: Uint8Array; count: number }>();

  constructor(readonly version: TableVersion) {}

  /** The inverse of `ordinals`. */
  static ofOrdinals(version: TableVersion, ordinals: readonly number[]): Removal {
    const removal = new Removal(version);
    let [first, next] = [0, 0];
    for (const [place, batch] of version.batches.entries()) {
      const end = first + liveCountOf(batch);
      const positions = batch.live && ordinals[next] < end ? livePositionsOf(batch) : undefined;
      for (; ordinals[next] < end; next++) {
        removal.add(rowIdOf(place, positions ? positions[ordinals[next] - first] : ordinals[next] - first));
      }
      first = end;
    }
    return removal;
  }

  /** Returns false if the row is gone already. */
  add(rowId: number): boolean {
    const [place, position] = [batchPlaceOf(rowId), positionOf(rowId)];
    let live = this.touched.get(place);
    if (!live) {
      const batch = this.version.batches[place];
      live = { bits: batch.live?.bits.slice() ?? allValid(batch.rowCount), count: liveCountOf(batch) };
      this.touched.set(place, live);
    }
    if (!isValid(live.bits, position)) return false;
    setNull(live.bits, position);
    live.count--;
    this.count++;
    return true;
  }

  /** What is left of each batch that it has touched, by place. */
  get remaining(): ReadonlyMap<number, LiveRows> {
    return this.touched;
  }

  /** The batches that it has touched, with only the removed rows alive. */
  removedRows(): StoredBatch[] {
    return this.inOrder().flatMap(([place, left]) => {
      const batch = this.version.batches[place];
      const bits = left.bits.map((byte, index) => ~byte & (batch.live?.bits[index] ?? 0xff));
      const count = liveCountOf(batch) - left.count;
      return count > 0 ? [{ ...batch, live: { bits, count } }] : [];
    });
  }

  /** How many of the version's rows come before each removed one. Unlike a row id, that does not depend on batches. */
  ordinals(): number[] {
    const ordinals: number[] = [];
    let first = 0;
    for (const [place, batch] of this.version.batches.entries()) {
      const left = this.touched.get(place);
      const before = batch.live?.bits;
      for (let byte = 0, ordinal = first; left && byte < left.bits.length; byte++) {
        const wereLive = before ? before[byte] : 0xff;
        if (wereLive === left.bits[byte]) {
          ordinal += 8 - CLEAR_BITS[wereLive];
          continue;
        }
        for (let position = 8 * byte; position < 8 * byte + 8; position++) {
          if (!isValid(before, position)) continue;
          if (!isValid(left.bits, position)) ordinals.push(ordinal);
          ordinal++;
        }
      }
      first += liveCountOf(batch);
    }
    return ordinals;
  }

  private inOrder(): [number, LiveRows][] {
    return [...this.touched].sort(([a], [b]) => a - b);
  }
}
