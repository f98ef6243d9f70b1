import { required } from '../../core/errors.ts';
import { EXPAND, EXPAND_ROWS } from '../../core/phrases/expand.ts';
import type { Compression } from '../../core/phrases/format.ts';
import { layoutOfParts, PAGE_SHIFT, PHRASE_BYTES, pagesBefore, TEXT_PAGE_BYTES } from '../../core/phrases/format.ts';
import type { Chunk, Span } from '../../storage/table-version.ts';
import type { Arena } from '../runtime/arena.ts';
import type { Frame } from './frame.ts';
import { gatherWords } from './gather.ts';

/** Copying one string by itself costs about as much as copying so many in bulk. */
const ROWS_PER_LONE_STRING = 64;
/** Expanding one string by itself costs about as much as expanding so many more bytes in bulk. */
const BYTES_PER_LONE_EXPANSION = 2 * TEXT_PAGE_BYTES;

/** Room in the heap that grows with the most that a vector has needed. */
class Room {
  private address = 0;
  private capacity = -1;

  constructor(private readonly arena: Arena) {}

  take(length: number): number {
    if (length > this.capacity) {
      this.capacity = Math.ceil(1.25 * length);
      this.address = this.arena.allocate(this.capacity);
    }
    return this.address;
  }
}

/** Some rows of a vector: where their places are listed, in 16-bit units of the heap, and how many they are. */
interface Listed {
  readonly lane: number;
  readonly count: number;
}

/** Brings a column's strings into a frame: the offsets as they are, the text, and a slot that says where offset 0 would be. */
export class TextReader {
  private readonly text: Room;
  private readonly tokens: Room;
  private readonly pages: Room;
  private readonly phrases: Room;
  private phrasesOf: Chunk | undefined = undefined;

  constructor(
    private readonly frame: Frame,
    private readonly slabs: readonly SharedArrayBuffer[],
    private readonly offsetsBuffer: number,
    private readonly slot: number,
  ) {
    [this.text, this.tokens, this.pages, this.phrases] = Array.from({ length: 4 }, () => new Room(frame.arena));
  }

  /** Returns whether it has read all of the vector's rows, and not only the `count` in the lane. */
  read(chunk: Chunk, first: number, rows: number, lane: number | undefined, count: number): boolean {
    const { heap, address } = this.frame;
    const span = required(chunk.offsets, 'offsets');
    const offsets = new Uint32Array(this.slabs[span.slab], span.offset + 4 * first, rows + 1);
    const listed = lane === undefined ? undefined : { lane, count };
    const few = count * ROWS_PER_LONE_STRING < rows ? listed : undefined;
    const target = address + this.offsetsBuffer;
    if (few) gatherWords(offsets, 0, heap.words, target / 4, heap.halves, few.lane, count, 1, 2);
    else heap.write(target, this.bytesOf(span, 4 * first, 4 * (first + rows + 1)));
    if (!chunk.compression) {
      this.copy(chunk.values, offsets, few);
      return !few;
    }
    const length = offsets[rows] - offsets[0];
    const some = few ?? (count * (length / rows + BYTES_PER_LONE_EXPANSION) < length ? listed : undefined);
    this.expand(chunk, chunk.compression, offsets, some, few);
    return !some;
  }

  private copy(values: Span, offsets: Uint32Array, few: Listed | undefined): void {
    const [start, end] = [offsets[0], offsets[offsets.length - 1]];
    const base = this.text.take(end - start) - start;
    this.frame.setSlot(this.slot, base);
    this.forEachStretch(offsets, few, (from, to) => this.frame.heap.write(base + from, this.bytesOf(values, from, to)));
  }

  /** Copies the tokens of the `few` rows and expands those of `some`. Without either, it takes all. */
  private expand(chunk: Chunk, compression: Compression, offsets: Uint32Array, some?: Listed, few?: Listed): void {
    const { frame } = this;
    const { heap } = frame;
    const { values } = chunk;
    const parts = layoutOfParts(compression);
    const phrases = this.phrases.take(parts.pages);
    if (this.phrasesOf !== chunk) heap.write(phrases, this.bytesOf(values, 0, parts.pages));
    this.phrasesOf = chunk;
    const starts = new Uint32Array(
      this.slabs[values.slab],
      values.offset + parts.pages,
      (parts.tokens - parts.pages) / 4,
    );
    const [first, end] = [offsets[0] >>> PAGE_SHIFT, pagesBefore(offsets[offsets.length - 1])];
    const text = this.text.take((end - first) * TEXT_PAGE_BYTES + PHRASE_BYTES) - first * TEXT_PAGE_BYTES;
    const tokens = this.tokens.take(starts[end] - starts[first]) - starts[first];
    frame.setSlot(this.slot, text);
    this.forEachStretch(offsets, few, (from, to) => {
      const [start, stop] = [starts[from >>> PAGE_SHIFT], starts[pagesBefore(to)]];
      heap.write(tokens + start, this.bytesOf(values, parts.tokens + start, parts.tokens + stop));
    });
    if (!some) {
      heap.routines.run(EXPAND, phrases, tokens + starts[first], tokens + starts[end], text + first * TEXT_PAGE_BYTES);
      return;
    }
    const pages = this.pages.take(4 * (end - first + 1)) - 4 * first;
    heap.write(pages + 4 * first, this.bytesOf(values, parts.pages + 4 * first, parts.pages + 4 * (end + 1)));
    heap.routines.run(
      EXPAND_ROWS,
      phrases,
      pages,
      tokens,
      text,
      frame.address + this.offsetsBuffer,
      2 * some.lane,
      some.count,
    );
  }

  /** Gives the bounds of each of a few rows' text, or else those of all the vector's. */
  private forEachStretch(
    offsets: Uint32Array,
    few: Listed | undefined,
    visit: (from: number, to: number) => void,
  ): void {
    if (!few) visit(offsets[0], offsets[offsets.length - 1]);
    for (let index = 0; few && index < few.count; index++) {
      const row = this.frame.heap.halves[few.lane + index];
      visit(offsets[row], offsets[row + 1]);
    }
  }

  private bytesOf({ slab, offset }: Span, start: number, end: number): Uint8Array {
    return new Uint8Array(this.slabs[slab], offset + start, end - start);
  }
}
