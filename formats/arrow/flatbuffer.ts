import { bufferOf, viewOf } from '../../core/vectors/read.ts';
import { damaged } from './buffers.ts';

/** A FlatBuffers table, whose fields are known by their slots. Every read is checked against the buffer's end. */
export class FlatTable {
  private readonly bytes: Uint8Array;
  private readonly view: DataView;
  private readonly position: number;

  constructor(bytes: Uint8Array, position = viewOf(bytes).getUint32(0, true)) {
    this.bytes = bytes;
    this.view = viewOf(bytes);
    this.position = position;
  }

  integer(slot: number, width: 1 | 2 | 4 | 8, absent = 0): number {
    const at = this.find(slot);
    if (at === undefined) return absent;
    return width === 8 ? Number(this.view.getBigInt64(at, true)) : bufferOf(this.bytes).readIntLE(at, width);
  }

  table(slot: number): FlatTable | undefined {
    const at = this.find(slot);
    return at === undefined ? undefined : new FlatTable(this.bytes, this.follow(at));
  }

  text(slot: number): string {
    const { start, length } = this.vector(slot, 1);
    return bufferOf(this.bytes).toString('utf8', start, start + length);
  }

  tables(slot: number): FlatTable[] {
    return this.structs(slot, 4, (_, at) => new FlatTable(this.bytes, this.follow(at)));
  }

  /** A vector of items that each take `size` bytes. */
  structs<T>(slot: number, size: number, read: (view: DataView, at: number) => T): T[] {
    const { start, length } = this.vector(slot, size);
    return Array.from({ length }, (_, index) => read(this.view, start + index * size));
  }

  private vector(slot: number, size: number): { start: number; length: number } {
    const at = this.find(slot);
    if (at === undefined) return { start: 0, length: 0 };
    const start = this.follow(at) + 4;
    const length = this.view.getUint32(start - 4, true);
    if (start + length * size > this.bytes.length) throw damaged();
    return { start, length };
  }

  private follow(at: number): number {
    return at + this.view.getUint32(at, true);
  }

  private find(slot: number): number | undefined {
    const { view, position } = this;
    const slots = position - view.getInt32(position, true);
    const entry = 4 + 2 * slot;
    const offset = entry < view.getUint16(slots, true) ? view.getUint16(slots + entry, true) : 0;
    return offset === 0 ? undefined : position + offset;
  }
}
