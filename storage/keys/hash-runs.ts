import { isValid } from '../../core/vectors/read.ts';
import type { StoredBatch } from '../table-version.ts';

/** The keys of some batches, as entries in the order of their hashes. It never changes, so versions share it. */
export interface HashRun {
  readonly hashes: Uint32Array;
  /** For each entry, its batch's place in `batchIds` and then its position there, in 16 bits each. */
  readonly rows: Uint32Array;
  readonly batchIds: readonly number[];
}

export const BYTES_PER_ENTRY = 8;
/** These bound the work of one merge, and the room that it needs. */
export const MAX_RUN_ENTRIES = 2 ** 24;
export const MAX_RUN_BATCHES = 2 ** 16;

/** So many entries take a few milliseconds. */
const ENTRIES_PER_STEP = 2 ** 18;

type Entries = Pick<HashRun, 'hashes' | 'rows'>;
type Checkpoint = () => Promise<void> | void;

export function newEntries(count: number): Entries {
  return { hashes: new Uint32Array(count), rows: new Uint32Array(count) };
}

export function entryRow(slot: number, position: number): number {
  return (slot << 16) | position;
}

async function inSteps(count: number, step: (start: number, end: number) => void, pause: Checkpoint): Promise<void> {
  for (let start = 0; start < count; start += ENTRIES_PER_STEP) {
    if (start > 0) await pause();
    step(start, Math.min(count, start + ENTRIES_PER_STEP));
  }
}

/** A radix sort, so entries with one hash keep their order. It overwrites its input. */
export async function sortEntries(entries: Entries, pause: Checkpoint): Promise<Entries> {
  const count = entries.hashes.length;
  const bits = count < 4096 ? 8 : 11;
  let [from, to] = [entries, newEntries(count)];
  for (let shift = 0; shift < 32 && count > 1; shift += bits) {
    const starts = new Uint32Array(2 ** bits);
    await inSteps(count, (start, end) => countDigits(from.hashes, start, end, shift, starts), pause);
    for (let digit = 0, sum = 0; digit < starts.length; digit++) {
      const own = starts[digit];
      starts[digit] = sum;
      sum += own;
    }
    await inSteps(count, (start, end) => scatter(from, start, end, shift, starts, to), pause);
    [from, to] = [to, from];
  }
  return from;
}

function countDigits(hashes: Uint32Array, start: number, end: number, shift: number, counts: Uint32Array): void {
  const mask = counts.length - 1;
  for (let entry = start; entry < end; entry++) counts[(hashes[entry] >>> shift) & mask]++;
}

function scatter(
  { hashes, rows }: Entries,
  start: number,
  end: number,
  shift: number,
  next: Uint32Array,
  to: Entries,
): void {
  const mask = next.length - 1;
  for (let entry = start; entry < end; entry++) {
    const target = next[(hashes[entry] >>> shift) & mask]++;
    to.hashes[target] = hashes[entry];
    to.rows[target] = rows[entry];
  }
}

/** The place after the last entry whose hash is at most this one. Hashes are spread evenly, so it can be guessed. */
export function endOfHash({ hashes }: HashRun, hash: number): number {
  const count = hashes.length;
  if (count === 0) return 0;
  const density = count / 2 ** 32;
  let guess = Math.floor(hash * density);
  for (let tries = 0; tries < 2; tries++) {
    guess = Math.max(0, Math.min(count - 1, guess + Math.trunc((hash - hashes[guess]) * density)));
  }
  let low = guess;
  let high = guess;
  for (let reach = 4; low > 0 && hashes[low - 1] > hash; reach *= 2) low = Math.max(0, low - reach);
  for (let reach = 4; high < count && hashes[high] <= hash; reach *= 2) high = Math.min(count, high + reach);
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (hashes[middle] <= hash) low = middle + 1;
    else high = middle;
  }
  return low;
}

export const EMPTY_RUN: HashRun = { ...newEntries(0), batchIds: [] };

/** One run of two, without the rows that are gone. Among equal hashes, the older run's entries come first. */
export async function mergeRuns(
  older: HashRun,
  newer: HashRun,
  batchWithId: (id: number) => StoredBatch | undefined,
  pause: Checkpoint,
): Promise<HashRun> {
  const batchIds: number[] = [];
  const batches = [...older.batchIds, ...newer.batchIds].map(batchWithId);
  const slots = Int32Array.from(batches, (batch) => (batch ? batchIds.push(batch.id) - 1 : -1));
  const liveBits = batches.map((batch) => batch?.live?.bits);
  const total = older.hashes.length + newer.hashes.length;
  const { hashes, rows } = newEntries(total);
  const taken = { older: 0, newer: 0, kept: 0 };
  const step = (start: number, end: number): void => {
    let { older: a, newer: b, kept } = taken;
    for (let entry = start; entry < end; entry++) {
      const isOlder = b === newer.hashes.length || (a < older.hashes.length && older.hashes[a] <= newer.hashes[b]);
      hashes[kept] = isOlder ? older.hashes[a] : newer.hashes[b];
      const row = isOlder ? older.rows[a++] : newer.rows[b++];
      const slot = (row >>> 16) + (isOlder ? 0 : older.batchIds.length);
      if (slots[slot] >= 0 && isValid(liveBits[slot], row & 0xffff)) rows[kept++] = entryRow(slots[slot], row & 0xffff);
    }
    Object.assign(taken, { older: a, newer: b, kept });
  };
  await inSteps(total, step, pause);
  const { kept } = taken;
  return kept === total
    ? { hashes, rows, batchIds }
    : { hashes: hashes.slice(0, kept), rows: rows.slice(0, kept), batchIds };
}
