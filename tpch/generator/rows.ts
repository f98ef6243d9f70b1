import type { Data } from 'apache-arrow';
import { RandomStream } from '../random.ts';
import { copyWords, SLACK, viewOf, writeAscii, writeDigits } from './bytes.ts';
import { texts, writtenTexts } from './columns.ts';
import { POOL_BYTES } from './text-pool.ts';

const ADDRESS_ALPHABET = '0123456789abcdefghijklmnopqrstuvwxyz ABCDEFGHIJKLMNOPQRSTUVWXYZ,';

/** What lasts from one batch of a table to the next. */
export interface TableState {
  readonly pool: DataView;
  /** Each column's stream, by its seed. */
  readonly streams: Map<number, RandomStream>;
}

/**
 * The rows of one batch, and the random columns that can be drawn for them. Rows come in groups that share a budget of
 * random steps: the lines of an order, the suppliers of a part, and otherwise single rows.
 */
export class Rows {
  readonly count: number;
  private readonly state: TableState;
  private readonly groupSizes: Int32Array;
  private readonly largestGroup: number;

  constructor(state: TableState, groupSizes: Int32Array, largestGroup: number) {
    this.state = state;
    this.groupSizes = groupSizes;
    this.largestGroup = largestGroup;
    this.count = groupSizes.reduce((sum, size) => sum + size, 0);
  }

  /** The rows of a detail table, `sizes[row]` of them for each of these. */
  details(sizes: Int32Array, largest: number): Rows {
    return new Rows(this.state, sizes, largest);
  }

  /** For each row, the position of its group. */
  groups(): Int32Array {
    const groups = new Int32Array(this.count);
    let row = 0;
    for (let group = 0; group < this.groupSizes.length; group++) {
      for (const end = row + this.groupSizes[group]; row < end; row++) groups[row] = group;
    }
    return groups;
  }

  /** For each row, its position within its group, counted from `first`. */
  positions(first: number): Int32Array {
    const positions = new Int32Array(this.count);
    let row = 0;
    for (const size of this.groupSizes) for (let line = 0; line < size; line++) positions[row++] = first + line;
    return positions;
  }

  compute(value: (row: number) => number): Int32Array {
    const values = new Int32Array(this.count);
    for (let row = 0; row < values.length; row++) values[row] = value(row);
    return values;
  }

  /** Visits every row with the stream of `seed`, of which it may use `steps`. */
  draw(seed: number, steps: number, visit: (random: RandomStream, row: number) => void): void {
    const random = this.stream(seed, steps);
    let row = 0;
    for (const size of this.groupSizes) {
      for (const end = row + size; row < end; row++) visit(random, row);
      random.endRow();
    }
  }

  uniform(seed: number, low: number, high: number): Int32Array {
    return this.stream(seed, 1).uniforms(this.groupSizes, this.count, low, high);
  }

  /** Positions in `choices`. */
  picks(seed: number, choices: readonly string[]): Int32Array {
    return this.uniform(seed, 0, choices.length - 1);
  }

  comments(seed: number, shortest: number, longest: number): Data {
    const starts = new Int32Array(this.count);
    const offsets = new Int32Array(this.count + 1);
    this.draw(seed, 2, (random, row) => {
      starts[row] = random.uniform(0, POOL_BYTES - longest);
      offsets[row + 1] = offsets[row] + random.uniform(shortest, longest);
    });
    // A loop of its own, with a fixed length, lets the cache misses of many rows overlap.
    const bytes = new Uint8Array(offsets[this.count] + longest + SLACK);
    const target = viewOf(bytes);
    for (let row = 0; row < this.count; row++) copyWords(this.state.pool, starts[row], target, offsets[row], longest);
    return texts(offsets, bytes);
  }

  /** Text that `write` draws from the stream of `seed`; see {@link writtenTexts}. Only for ungrouped rows. */
  drawnTexts(
    seed: number,
    steps: number,
    longest: number,
    write: (random: RandomStream, bytes: Uint8Array, at: number, row: number) => number,
  ): Data {
    const random = this.stream(seed, steps);
    return writtenTexts(this.count, longest, (bytes, at, row) => {
      const end = write(random, bytes, at, row);
      random.endRow();
      return end;
    });
  }

  addresses(seed: number): Data {
    return this.drawnTexts(seed, 9, 40, (random, bytes, at) => {
      const length = random.uniform(10, 40);
      let bits = 0;
      for (let index = 0; index < length; index++) {
        // Negative because the width of dbgen's range overflows 32 bits.
        bits = index % 5 === 0 ? (random.fraction() * -(2 ** 31)) | 0 : bits >> 6;
        bytes[at + index] = ADDRESS_ALPHABET.charCodeAt(bits & 63);
      }
      return at + length;
    });
  }

  phones(seed: number, nations: Int32Array): Data {
    return this.drawnTexts(seed, 3, 15, (random, bytes, at, row) => {
      writeAscii(bytes, at, 'nn-aaa-bbb-cccc');
      writeDigits(bytes, at, 10 + nations[row], 2);
      writeDigits(bytes, at + 3, random.uniform(100, 999), 3);
      writeDigits(bytes, at + 7, random.uniform(100, 999), 3);
      return writeDigits(bytes, at + 11, random.uniform(1000, 9999), 4);
    });
  }

  private stream(seed: number, steps: number): RandomStream {
    const stream = this.state.streams.get(seed) ?? new RandomStream(seed, steps * this.largestGroup);
    this.state.streams.set(seed, stream);
    return stream;
  }
}

/** Names such as `Clerk#000000951`. */
export function numberedNames(prefix: string, numbers: Int32Array): Data {
  return writtenTexts(numbers.length, prefix.length + 10, (bytes, at, row) =>
    writeDigits(bytes, writeAscii(bytes, at, prefix), numbers[row], numbers[row] < 1e9 ? 9 : 10),
  );
}
