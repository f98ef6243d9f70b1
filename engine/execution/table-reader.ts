import { batchPlaceOf, positionOf } from '../../storage/row-ids.ts';
import { spanBytes } from '../../storage/slabs.ts';
import type { Chunk, Span, StoredBatch, TableRows } from '../../storage/table-version.ts';
import { BEST, type ScanBufferSpec, type Stage, type TableWork } from '../runtime/work.ts';
import type { Frame } from './frame.ts';
import { gatherBytes, gatherHalves, gatherWords, touchRows, viewsOf } from './gather.ts';
import type { SourceReader } from './source-readers.ts';
import { TextReader } from './text-reader.ts';

/** Copying one value by itself costs about as much as copying this many bytes in bulk. */
const BYTES_PER_SPARSE_VALUE = 512;

const ALL_VALID = new Uint8Array(1024).fill(0xff);

/** A scan buffer, and what it holds of the vector at hand. */
interface ScanBuffer {
  readonly spec: ScanBufferSpec;
  vector: number;
  isWhole: boolean;
  /** Otherwise, the depth of the lanes whose rows were copied one by one, and which filling of those lanes it was. */
  depth: number;
  filling: number;
  /** For strings without a dictionary. */
  readonly text?: TextReader;
}

/** Streams a table into a frame. A column is copied when a stage first needs it, and sparsely if few rows are left. */
export class TableReader implements SourceReader {
  private readonly scanBuffers: readonly ScanBuffer[];
  private readonly slabs: TableRows['slabs'];
  private readonly batches: readonly StoredBatch[];
  private chunks: readonly Chunk[] = [];
  private live: Uint8Array | undefined = undefined;
  /** The scan buffers of the tests that the batch at hand cannot skip. */
  private readonly tested: number[] = [];
  private first = 0;
  private rows = 0;
  private morselEnd = 0;
  private vector = 0;

  constructor(
    private readonly work: TableWork,
    table: TableRows,
    private readonly frame: Frame,
    private readonly vectorRows: number,
  ) {
    this.slabs = table.slabs;
    this.batches = work.sample ? table.sample : table.batches;
    this.scanBuffers = Array.from(work.scanBuffers, (spec) => ({
      spec,
      vector: -1,
      isWhole: false,
      depth: 0,
      filling: 0,
      text: spec.textSlot === undefined ? undefined : new TextReader(frame, table.slabs, spec.values, spec.textSlot),
    }));
  }

  open(morsel: number): void {
    const { batches, cutoff, morselRows, morselsPerBatch, picked, skippedTests } = this.work;
    const listed = Math.floor(morsel / morselsPerBatch);
    this.tested.length = 0;
    for (const { scanBuffer, slot, isNeeded } of skippedTests) {
      const needsTest = picked !== undefined || isNeeded[listed];
      this.frame.setSlot(slot, Number(needsTest));
      if (needsTest) this.tested.push(scanBuffer);
    }
    if (picked) {
      this.openRows(batchPlaceOf(picked[morsel]), positionOf(picked[morsel]), 1);
      return;
    }
    const isCutOff = cutoff && cutoff.ranks[listed] > this.frame.slot(cutoff.slot);
    const rows = isCutOff || this.improvesNothing(batches[listed]) ? 0 : morselRows;
    this.openRows(batches[listed], (morsel % morselsPerBatch) * morselRows, rows);
  }

  private improvesNothing(place: number): boolean {
    const { frame, work } = this;
    if (work.extremes.length === 0) return false;
    return work.extremes.every(({ column, end, slot }) => {
      const { range } = this.batches[place].chunks[column];
      if (!range || frame.slot(slot + BEST.isKnown) === 0) return false;
      const best = frame.heap.view.getBigInt64(frame.address + slot + BEST.value, true);
      return end === 'min' ? range.min >= best : range.max <= best;
    });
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
      const { vector, isWhole, depth, filling } = scanBuffer;
      const fetched = vector === this.vector;
      const hasSameRows = fillings[depth] === filling;
      if (fetched && (isWhole || hasSameRows)) continue;

      const { column, validity } = scanBuffer.spec;
      const chunk = this.chunks[column];
      if (validity !== undefined && !fetched)
        this.copyBits(chunk.validity && spanBytes(this.slabs, chunk.validity), this.frame.address + validity);
      const lane = this.work.sparseFetch && count < this.rows ? (this.frame.address + stage.rowLane) >>> 1 : undefined;
      scanBuffer.isWhole = scanBuffer.text
        ? scanBuffer.text.read(chunk, this.first, this.rows, lane, count)
        : this.readValues(scanBuffer.spec, chunk, chunk.offsets ? undefined : lane, count);
      scanBuffer.vector = this.vector;
      scanBuffer.depth = stage.depth;
      scanBuffer.filling = fillings[stage.depth];
    }
  }

  /** Returns whether it has copied all of the vector's rows, and not only those in the lane. */
  private readValues(spec: ScanBufferSpec, chunk: Chunk, lane: number | undefined, count: number): boolean {
    const { width, values } = spec;
    const [span, items] = chunk.offsets ? [chunk.offsets, this.rows + 1] : [chunk.values, this.rows];
    if (lane !== undefined && count * BYTES_PER_SPARSE_VALUE < this.rows * width) {
      this.gatherValues(spec, span, lane, count);
      return false;
    }
    const bytes = new Uint8Array(this.slabs[span.slab], span.offset + this.first * width, items * width);
    this.frame.heap.write(this.frame.address + values, bytes);
    return true;
  }

  private gatherValues({ width, values }: ScanBufferSpec, span: Span, lane: number, count: number): void {
    const { heap, address } = this.frame;
    const slab = viewsOf(this.slabs[span.slab]);
    const [from, to] = [span.offset + this.first * width, address + values];
    touchRows(slab.words, from, width, heap.halves, lane, count);
    if (width === 1) gatherBytes(slab.bytes, from, heap.bytes, to, heap.halves, lane, count);
    else if (width === 2) gatherHalves(slab.halves, from >>> 1, heap.halves, to >>> 1, lane, count);
    else gatherWords(slab.words, from >>> 2, heap.words, to >>> 2, heap.halves, lane, count, width >> 2, width >> 2);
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
