import type { Arena } from './arena.ts';
import { GroupDirectory } from './group-directory.ts';
import type { Heap } from './heap.ts';
import { CURSOR, type RegionSpec, type WrittenSegment } from './work.ts';

// A region is room in the heap that a kernel appends to, and that the host extends when it runs out.

/** One thread's side of a region: it gives the kernel more room when asked. */
export interface RegionSupply {
  refill(cursor: number, bytes: number): void;
  /** Ends the segments that are being written, at the end of a morsel if `morsel` is given, and lists them all. */
  close?(morsel?: number): readonly WrittenSegment[];
}

const FIRST_CHUNK_BYTES = 1024;
const MAX_CHUNK_BYTES = 1 << 20;
const MAX_PARTITION_CHUNK_BYTES = 1 << 15;

export function createRegion(spec: RegionSpec, frame: number, jobArena: Arena): RegionSupply {
  const { heap } = jobArena;
  const arena = 'arenaId' in spec ? heap.arena(spec.arenaId) : jobArena;
  switch (spec.kind) {
    case 'entries':
      return new Entries(arena, frame + spec.slot, spec);
    case 'directory':
      return new GroupDirectory(arena, spec.expectsMany);
    case 'block':
      return { refill: (cursor, bytes) => point(heap, cursor, arena.allocate(bytes), bytes) };
    case 'contiguous':
      return {
        refill: (cursor, bytes) => {
          const [start, top] = [heap.words[(cursor + CURSOR.start) / 4], heap.words[(cursor + CURSOR.top) / 4]];
          const size = Math.max(FIRST_CHUNK_BYTES, 4 * (top - start) + bytes + 1);
          const moved = arena.allocate(size);
          heap.write(moved, heap.bytes.subarray(start, top));
          point(heap, cursor, moved, size);
          heap.words[(cursor + CURSOR.top) / 4] += top - start;
        },
      };
    case 'scratch': {
      let size = FIRST_CHUNK_BYTES;
      return {
        refill: (cursor, bytes) => {
          // It is reused, so it must come to hold a whole row's.
          size = Math.max(bytes + 1, 2 * size);
          point(heap, cursor, arena.allocate(size), size);
        },
      };
    }
    case 'kept': {
      const most = spec.partitions > 1 ? MAX_PARTITION_CHUNK_BYTES : MAX_CHUNK_BYTES;
      let taken = 0;
      return {
        refill: (cursor, bytes) => {
          const size = Math.max(bytes + 1, Math.min(FIRST_CHUNK_BYTES + Math.floor(taken / spec.partitions), most));
          taken += size;
          point(heap, cursor, arena.allocate(size), size);
        },
      };
    }
  }
}

function point({ words }: Heap, cursor: number, address: number, bytes: number): void {
  words[(cursor + CURSOR.start) / 4] = address;
  words[(cursor + CURSOR.top) / 4] = address;
  words[(cursor + CURSOR.end) / 4] = address + bytes;
}

/** Chunks double in size, so that a few rows take little memory and many rows take few calls. */
class Entries implements RegionSupply {
  private readonly segments: WrittenSegment[] = [];
  private readonly chunkBytes: number[];
  /** Segments from here on belong to the morsel at hand. */
  private firstOfMorsel = 0;

  constructor(
    private readonly arena: Arena,
    private readonly cursors: number,
    private readonly spec: Extract<RegionSpec, { kind: 'entries' }>,
  ) {
    this.chunkBytes = new Array<number>(spec.partitions).fill(FIRST_CHUNK_BYTES / 2);
  }

  refill(cursor: number, bytes: number): void {
    const partition = (cursor - this.cursors) / CURSOR.bytes;
    this.endSegment(partition);
    const most = this.spec.partitions > 1 ? MAX_PARTITION_CHUNK_BYTES : MAX_CHUNK_BYTES;
    const size = Math.max(4 * bytes, Math.min(2 * this.chunkBytes[partition], most));
    this.chunkBytes[partition] = size;
    point(this.arena.heap, cursor, this.arena.allocate(size), size);
  }

  close(morsel?: number): readonly WrittenSegment[] {
    const { segments, spec } = this;
    if (morsel !== undefined && !spec.ordered) return segments;
    for (let partition = 0; partition < spec.partitions; partition++) this.endSegment(partition);
    for (; morsel !== undefined && this.firstOfMorsel < segments.length; this.firstOfMorsel++) {
      const { partition, address, count } = segments[this.firstOfMorsel];
      segments[this.firstOfMorsel] = { partition, morsel, address, count };
    }
    return segments;
  }

  private endSegment(partition: number): void {
    const { words } = this.arena.heap;
    const cursor = this.cursors + partition * CURSOR.bytes;
    const [address, top] = [words[(cursor + CURSOR.start) / 4], words[(cursor + CURSOR.top) / 4]];
    if (top > address)
      this.segments.push({ partition, morsel: 0, address, count: (top - address) / this.spec.entryBytes });
    words[(cursor + CURSOR.start) / 4] = top;
  }
}
