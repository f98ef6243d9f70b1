import { batchPlaceOf, positionOf } from '../../storage/row-ids.ts';
import { spanBytes } from '../../storage/slabs.ts';
import type { Chunk, Span, StoredBatch, TableVersion } from '../../storage/table-version.ts';
import type { ScanBufferSpec, Stage, TableWork } from '../runtime/work.ts';
import type { Frame } from './frame.ts';
import type { SourceReader } from './source-readers.ts';

/** Copying one value by itself costs about as much as copying this many bytes in bulk. */
const BYTES_PER_SPARSE_VALUE = 512;
const ROWS_PER_SPARSE_STRING = 64;

const WHOLE = -1;
const ALL_VALID = new Uint8Array(1024).fill(0xff);

interface SlabViews {
  readonly bytes: Uint8Array;
  readonly halves: Uint16Array;
  readonly words: Uint32Array;
}

const slabViews = new WeakMap<SharedArrayBuffer, SlabViews>();

function viewsOf(slab: SharedArrayBuffer): SlabViews {
  let views = slabViews.get(slab);
  if (!views) {
    const { byteLength } = slab;
    const halves = new Uint16Array(slab, 0, Math.floor(byteLength / 2));
    views = { bytes: new Uint8Array(slab), halves, words: new Uint32Array(slab, 0, Math.floor(byteLength / 4)) };
    slabViews.set(slab, views);
  }
  return views;
}

/** A scan buffer, and what it holds of the vector at hand. */
interface ScanBuffer {
  readonly spec: ScanBufferSpec;
  vector: number;
  /** WHOLE, or the depth of the lanes whose rows were copied one by one, and which filling of those lanes it was. */
  depth: number;
  filling: number;
  textAddress: number;
  textCapacity: number;
}

/** Streams a table into a frame. A column is copied when a stage first needs it, and sparsely if few rows are left. */
export class TableReader implements SourceReader {
  private readonly scanBuffers: readonly ScanBuffer[];
  private readonly batches: readonly StoredBatch[];
  private chunks: readonly Chunk[] = [];
  private live: Uint8Array | undefined;
  /** The scan buffers of the tests that the batch at hand cannot skip. */
  private tested: readonly number[] = [];
  private first = 0;
  private rows = 0;
  private morselEnd = 0;
  private vector = 0;

  constructor(
    private readonly work: TableWork,
    private readonly table: TableVersion,
    private readonly frame: Frame,
    private readonly vectorRows: number,
  ) {
    this.batches = work.sample ? table.sample : table.batches;
    this.scanBuffers = work.scanBuffers.map((spec) => ({
      spec,
      vector: -1,
      depth: 0,
      filling: 0,
      textAddress: 0,
      textCapacity: -1,
    }));
  }

  open(morsel: number): void {
    const { batches, cutoff, morselRows, morselsPerBatch, picked, skippedTests } = this.work;
    const listed = Math.floor(morsel / morselsPerBatch);
    this.tested = skippedTests.flatMap(({ scanBuffer, slot, isNeeded }) => {
      const needsTest = picked !== undefined || isNeeded[listed];
      this.frame.setSlot(slot, Number(needsTest));
      return needsTest ? scanBuffer : [];
    });
    if (picked) {
      this.openRows(batchPlaceOf(picked[morsel]), positionOf(picked[morsel]), 1);
      return;
    }
    const isCutOff = cutoff && cutoff.ranks[listed] > this.frame.slot(cutoff.slot);
    this.openRows(batches[listed], (morsel % morselsPerBatch) * morselRows, isCutOff ? 0 : morselRows);
  }

  private openRows(place: number, first: number, most: number): void {
    const { chunks, rowCount, live } = this.batches[place];
    this.chunks = chunks;
    this.live = live?.bits;
    this.first = first;
    this.rows = 0;
    this.morselEnd = Math.min(rowCount, first + most);
    if (this.work.rowIdSlot !== undefined) this.frame.setSlot(this.work.rowIdSlot, place);
  }

  nextVector(): number {
    const { liveBits, rowIdSlot } = this.work;
    this.first += this.rows;
    this.rows = Math.max(0, Math.min(this.vectorRows, this.morselEnd - this.first));
    this.vector++;
    if (rowIdSlot !== undefined) this.frame.setSlot(rowIdSlot + 4, this.first);
    if (liveBits !== undefined && this.rows > 0) this.copyBits(this.live, this.frame.address + liveBits);
    return this.rows;
  }

  fetch(stage: Stage, count: number, fillings: readonly number[]): void {
    if (stage.index === 0) this.fetchBuffers(this.tested, stage, count, fillings);
    this.fetchBuffers(stage.scanBuffers, stage, count, fillings);
  }

  private fetchBuffers(indexes: readonly number[], stage: Stage, count: number, fillings: readonly number[]): void {
    for (const index of indexes) {
      const scanBuffer = this.scanBuffers[index];
      const fetched = scanBuffer.vector === this.vector;
      if (fetched && (scanBuffer.depth === WHOLE || fillings[scanBuffer.depth] === scanBuffer.filling)) continue;
      const { column, width, validity, textSlot } = scanBuffer.spec;
      const chunk = this.chunks[column];
      const sparseCost = count * (textSlot === undefined ? BYTES_PER_SPARSE_VALUE / width : ROWS_PER_SPARSE_STRING);
      const lane =
        this.work.sparseFetch && sparseCost < this.rows ? (this.frame.address + stage.rowLane) / 2 : undefined;
      if (validity !== undefined && !fetched)
        this.copyBits(chunk.validity && spanBytes(this.table.slabs, chunk.validity), this.frame.address + validity);
      if (chunk.offsets && textSlot !== undefined)
        this.copyText(scanBuffer, textSlot, chunk.offsets, chunk.values, lane, count);
      else if (lane === undefined) this.copyValues(scanBuffer.spec, chunk.values, this.rows);
      else this.gatherValues(scanBuffer.spec, chunk.values, lane, count);
      scanBuffer.vector = this.vector;
      scanBuffer.depth = lane === undefined ? WHOLE : stage.depth;
      scanBuffer.filling = fillings[stage.depth];
    }
  }

  private bytesOf({ slab, offset }: Span, start: number, length: number): Uint8Array {
    return new Uint8Array(this.table.slabs[slab], offset + start, length);
  }

  private copyValues({ width, values }: ScanBufferSpec, span: Span, count: number): void {
    this.frame.heap.write(this.frame.address + values, this.bytesOf(span, this.first * width, count * width));
  }

  private gatherValues({ width, values }: ScanBufferSpec, span: Span, lane: number, count: number): void {
    const { heap, address } = this.frame;
    const slab = viewsOf(this.table.slabs[span.slab]);
    const [from, to] = [span.offset + this.first * width, address + values];
    if (width === 1) gatherBytes(slab.bytes, from, heap.bytes, to, heap.halves, lane, count);
    else if (width === 2) gatherHalves(slab.halves, from / 2, heap.halves, to / 2, lane, count);
    else gatherWords(slab.words, from / 4, heap.words, to / 4, heap.halves, lane, count, width / 4, width / 4);
  }

  private copyText(
    scanBuffer: ScanBuffer,
    slot: number,
    offsets: Span,
    text: Span,
    lane: number | undefined,
    count: number,
  ): void {
    const { frame } = this;
    const { heap } = frame;
    const { words } = viewsOf(this.table.slabs[offsets.slab]);
    const firstOffset = offsets.offset / 4 + this.first;
    const start = words[firstOffset];
    const length = words[firstOffset + this.rows] - start;
    if (length > scanBuffer.textCapacity) {
      scanBuffer.textCapacity = Math.ceil(1.25 * length);
      scanBuffer.textAddress = frame.arena.allocate(scanBuffer.textCapacity);
    }
    const base = scanBuffer.textAddress - start;
    frame.setSlot(slot, base);
    if (lane === undefined) {
      this.copyValues(scanBuffer.spec, offsets, this.rows + 1);
      heap.write(scanBuffer.textAddress, this.bytesOf(text, start, length));
      return;
    }
    gatherWords(
      words,
      firstOffset,
      heap.words,
      (frame.address + scanBuffer.spec.values) / 4,
      heap.halves,
      lane,
      count,
      1,
      2,
    );
    for (let index = 0; index < count; index++) {
      const offset = firstOffset + heap.halves[lane + index];
      heap.write(base + words[offset], this.bytesOf(text, words[offset], words[offset + 1] - words[offset]));
    }
  }

  /** Copies the vector's part of a batch's bitmap. Without one, all bits are set. */
  private copyBits(bitmap: Uint8Array | undefined, target: number): void {
    const { heap } = this.frame;
    const length = Math.ceil(this.rows / 8);
    const shift = this.first % 8;
    const bits = bitmap?.subarray(this.first >> 3, Math.ceil((this.first + this.rows) / 8));
    if (!bits || shift === 0) {
      heap.write(target, bits ?? ALL_VALID.subarray(0, length));
      return;
    }
    for (let byte = 0; byte < length; byte++) heap.bytes[target + byte] = (bits[byte] | (bits[byte + 1] << 8)) >> shift;
  }
}

// One function for each kind of array, so that each stays monomorphic.

function gatherBytes(
  source: Uint8Array,
  from: number,
  target: Uint8Array,
  to: number,
  rows: Uint16Array,
  lane: number,
  count: number,
): void {
  for (let index = lane; index < lane + count; index++) target[to + rows[index]] = source[from + rows[index]];
}

function gatherHalves(
  source: Uint16Array,
  from: number,
  heap: Uint16Array,
  to: number,
  lane: number,
  count: number,
): void {
  for (let index = lane; index < lane + count; index++) heap[to + heap[index]] = source[from + heap[index]];
}

/** Copies `length` words for each row, whose own start every `stride` words. */
function gatherWords(
  source: Uint32Array,
  from: number,
  target: Uint32Array,
  to: number,
  rows: Uint16Array,
  lane: number,
  count: number,
  stride: number,
  length: number,
): void {
  for (let word = 0; word < length; word++) {
    for (let index = lane; index < lane + count; index++) {
      const place = rows[index] * stride + word;
      target[to + place] = source[from + place];
    }
  }
}
