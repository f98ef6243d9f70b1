import { required } from '../../core/errors.ts';
import type { MemoryBudget } from '../../core/memory-budget.ts';
import { BOOLEAN } from '../../core/types/sql-type.ts';
import type { Value } from '../../core/types/value.ts';
import { nullVector } from '../../core/vectors/build.ts';
import { isValid } from '../../core/vectors/read.ts';
import { takeRows } from '../../core/vectors/slice.ts';
import type { Vector } from '../../core/vectors/vector.ts';
import { firstOfLastRows, liveCountOf, livePositionsOf, NO_ROW, placesOfBatches, rowIdOf } from '../row-ids.ts';
import type { StoredBatch, TableVersion } from '../table-version.ts';
import type { HashRun } from './hash-runs.ts';
import {
  BYTES_PER_ENTRY,
  EMPTY_RUN,
  entryRow,
  MAX_RUN_BATCHES,
  MAX_RUN_ENTRIES,
  mergeRuns,
  newEntries,
  sortEntries,
} from './hash-runs.ts';
import type { KeyIndex, OrderedBatch } from './key-index.ts';
import { countBefore, KeyFinder } from './key-index.ts';

export interface Extension {
  readonly version: TableVersion;
  /** How many of the version's last rows may repeat a key. The others are known not to. */
  readonly newRowCount: number;
  readonly budget: MemoryBudget;
  checkpoint(): Promise<void> | void;
  /** For a key that is not plain columns: its parts in a batch's live rows, and then its condition if it has one. */
  compute?(batch: StoredBatch): Promise<readonly Vector[]>;
  /** Hears of each row that repeats a key, with the last row before it that has that key. It may hear of more pairs. */
  onRepeat(earlier: number, later: number, key: () => Value[]): void;
}

/** The index of a version, made from that of any earlier one. It costs what the batches that are new to it hold. */
export function extendIndex(base: KeyIndex, extension: Extension): Promise<KeyIndex> {
  return new IndexExtender(base, extension).extend();
}

class IndexExtender {
  private readonly ordered: OrderedBatch[];
  private readonly runs: HashRun[];
  private readonly computed: Map<number, readonly Vector[]>;
  private readonly index: KeyIndex;
  private readonly finder: KeyFinder;
  private readonly places: ReadonlyMap<number, number>;
  private readonly firstNewRow: number;
  /** The places of the batches that wait to become one run, and their live rows. */
  private group: number[] = [];
  private groupRows = 0;

  constructor(
    base: KeyIndex,
    private readonly extension: Extension,
  ) {
    const { version, newRowCount } = extension;
    const places = placesOfBatches(version);
    this.places = places;
    this.ordered = base.ordered.filter(({ batchId }) => places.has(batchId));
    this.runs = base.runs.filter(({ batchIds }) => batchIds.some((id) => places.has(id)));
    this.computed = new Map([...base.computed].filter(([id]) => places.has(id)));
    this.index = { source: base.source, ordered: this.ordered, runs: this.runs, computed: this.computed };
    this.finder = new KeyFinder(this.index, version);
    this.firstNewRow = firstOfLastRows(version, newRowCount);
  }

  /** Batches go in by row order, so whatever comes before a row is either in the index or in that row's group. */
  async extend(): Promise<KeyIndex> {
    const { version, checkpoint } = this.extension;
    const isKnown = new Uint8Array(version.batches.length);
    for (const { batchId } of this.ordered) isKnown[this.places.get(batchId) ?? -1] = 1;
    for (const { batchIds } of this.runs) for (const id of batchIds) isKnown[this.places.get(id) ?? -1] = 1;
    for (let place = isKnown.indexOf(0); place >= 0; place = isKnown.indexOf(0, place + 1)) {
      const batch = version.batches[place];
      await this.computeKeys(batch);
      const range = this.freeRangeOf(place);
      const isGroupFull = this.groupRows + batch.rowCount > MAX_RUN_ENTRIES || this.group.length === MAX_RUN_BATCHES;
      if (range || isGroupFull) await this.closeGroup();
      if (!range || this.runs.length > 0) this.lookUpNewRows(place);
      if (range) this.ordered.splice(range.at, 0, { batchId: batch.id, min: range.min, max: range.max });
      else {
        this.group.push(place);
        this.groupRows += liveCountOf(batch);
      }
      await checkpoint();
    }
    await this.closeGroup();
    await this.shrinkStaleRuns();
    return this.index;
  }

  private async computeKeys(batch: StoredBatch): Promise<void> {
    if (this.index.source.columns) return;
    const vectors = await required(this.extension.compute, 'a way to compute keys')(batch);
    const ordinals = new Int32Array(batch.rowCount);
    for (const [ordinal, position] of livePositionsOf(batch).entries()) ordinals[position] = ordinal;
    const spread = (vector: Vector, part: number): Vector =>
      liveCountOf(batch) > 0
        ? takeRows(vector, ordinals)
        : nullVector(batch.rowCount, this.index.source.types[part] ?? BOOLEAN);
    this.computed.set(batch.id, vectors.map(spread));
  }

  /** The range of a batch whose keys rise, and where it goes among the ordered ones, if it overlaps none. */
  private freeRangeOf(place: number): { min: number; max: number; at: number } | undefined {
    const keys = this.finder.keysAt(place);
    const numberAt = keys.numbers();
    if (!numberAt) return undefined;
    const [min, max] = [numberAt(0), numberAt(keys.rowCount - 1)];
    const { ordered } = this;
    const at = countBefore(ordered.length, (index) => ordered[index].max >= min);
    if (!Number.isSafeInteger(min) || !Number.isSafeInteger(max) || ordered[at]?.min <= max) return undefined;
    for (let row = 1, last = min; row < keys.rowCount; row++) {
      const next = numberAt(row);
      if (!(next > last)) return undefined;
      last = next;
    }
    return { min, max, at };
  }

  private lookUpNewRows(place: number): void {
    const { rowCount, live } = this.extension.version.batches[place];
    const first = Math.max(0, this.firstNewRow - rowIdOf(place, 0));
    if (first >= rowCount || this.ordered.length + this.runs.length === 0) return;
    const keys = this.finder.keysAt(place);
    const find = this.finder.finderOf(keys);
    for (let position = first; position < rowCount; position++) {
      const earlier = isValid(live?.bits, position) ? find(position) : NO_ROW;
      if (earlier !== NO_ROW) this.extension.onRepeat(earlier, rowIdOf(place, position), () => keys.valuesAt(position));
    }
  }

  private async closeGroup(): Promise<void> {
    const { group, groupRows, runs } = this;
    if (group.length === 0) return;
    const { version, checkpoint } = this.extension;
    [this.group, this.groupRows] = [[], 0];
    const sorted = await this.withRoomFor(2 * groupRows, async () =>
      sortEntries(await this.entriesOf(group, groupRows), checkpoint),
    );
    const run = { ...sorted, batchIds: group.map((place) => version.batches[place].id) };
    await this.findRepeatsWithin(run, group);
    runs.push(run);
    while (runs.length > 1 && shouldMerge(runs[runs.length - 2], runs[runs.length - 1])) {
      const [older, newer] = runs.splice(-2);
      runs.push(await this.merge(older, newer));
    }
  }

  private async entriesOf(group: readonly number[], most: number): Promise<Pick<HashRun, 'hashes' | 'rows'>> {
    const { hashes, rows } = newEntries(most);
    let count = 0;
    for (const [slot, place] of group.entries()) {
      const keys = this.finder.keysAt(place);
      const [own, isFull, bits] = [keys.hashes(), keys.isFull, this.extension.version.batches[place].live?.bits];
      for (let position = 0; position < own.length; position++) {
        if (!isValid(bits, position) || !(isFull || keys.hasKey(position))) continue;
        hashes[count] = own[position];
        rows[count++] = entryRow(slot, position);
      }
      await this.extension.checkpoint();
    }
    return count === most ? { hashes, rows } : { hashes: hashes.slice(0, count), rows: rows.slice(0, count) };
  }

  /** Equal keys have become neighbours, so only the few entries that share a hash are compared. */
  private async findRepeatsWithin({ hashes, rows }: HashRun, group: readonly number[]): Promise<void> {
    const lastWithKey = new Map<string, number>();
    for (let entry = 0, compared = 0; entry < hashes.length; entry++) {
      const continues = entry > 0 && hashes[entry] === hashes[entry - 1];
      if (!continues && (entry + 1 === hashes.length || hashes[entry] !== hashes[entry + 1])) continue;
      if (!continues) lastWithKey.clear();
      const [place, position] = [group[rows[entry] >>> 16], rows[entry] & 0xffff];
      const keys = this.finder.keysAt(place);
      const text = keys.textAt(position);
      const earlier = lastWithKey.get(text);
      if (earlier !== undefined)
        this.extension.onRepeat(earlier, rowIdOf(place, position), () => keys.valuesAt(position));
      lastWithKey.set(text, rowIdOf(place, position));
      if (++compared % 4096 === 0) await this.extension.checkpoint();
    }
  }

  private async shrinkStaleRuns(): Promise<void> {
    // The budget counts a new run only once the index is attached to its version.
    let uncounted = 0;
    for (const [age, run] of this.runs.entries()) {
      let liveRows = 0;
      for (const id of run.batchIds) {
        const batch = this.batchWithId(id);
        liveRows += batch ? liveCountOf(batch) : 0;
      }
      const hasRoom = BYTES_PER_ENTRY * (uncounted + run.hashes.length) <= this.extension.budget.available;
      if (4 * liveRows >= 3 * run.hashes.length || !hasRoom) continue;
      this.runs[age] = await this.merge(run, EMPTY_RUN);
      uncounted += this.runs[age].hashes.length;
    }
  }

  private readonly batchWithId = (id: number): StoredBatch | undefined =>
    this.extension.version.batches[this.places.get(id) ?? -1];

  private merge(older: HashRun, newer: HashRun): Promise<HashRun> {
    return this.withRoomFor(older.hashes.length + newer.hashes.length, () =>
      mergeRuns(older, newer, this.batchWithId, this.extension.checkpoint),
    );
  }

  private async withRoomFor<T>(entries: number, work: () => Promise<T>): Promise<T> {
    const { budget } = this.extension;
    budget.reserve('tables', BYTES_PER_ENTRY * entries);
    try {
      return await work();
    } finally {
      budget.release('tables', BYTES_PER_ENTRY * entries);
    }
  }
}

function shouldMerge(older: HashRun, newer: HashRun): boolean {
  return (
    older.hashes.length <= 2 * newer.hashes.length &&
    older.hashes.length + newer.hashes.length <= MAX_RUN_ENTRIES &&
    older.batchIds.length + newer.batchIds.length <= MAX_RUN_BATCHES
  );
}
