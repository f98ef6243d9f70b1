import type { Heap } from './heap.ts';

/** The unit in which an arena takes memory from the heap. */
export const PAGE_BYTES = 65_536;
/** Kernels read and write whole SIMD words, so every block is followed by this much slack. */
const OVERRUN_BYTES = 64;
const CACHE_LINE = 64;

/** One thread's allocator for blocks that are freed together. Other threads add to the arena through its id. */
export class Arena {
  private top = 0;
  private end = 0;

  constructor(
    readonly heap: Heap,
    readonly id: number = heap.newArenaId(),
  ) {}

  /** A block that holds anything, aligned to a cache line. */
  allocate(bytes: number): number {
    const size = Math.ceil((bytes + OVERRUN_BYTES) / CACHE_LINE) * CACHE_LINE;
    if (this.top + size <= this.end) {
      this.top += size;
      return this.top - size;
    }
    const pages = Math.ceil(size / PAGE_BYTES);
    const address = this.heap.takePages(this.id, pages);
    if (pages * PAGE_BYTES - size > this.end - this.top) {
      this.top = address + size;
      this.end = address + pages * PAGE_BYTES;
    }
    return address;
  }

  allocateZeroed(bytes: number): number {
    const address = this.allocate(bytes);
    this.heap.zero(address, bytes);
    return address;
  }

  copyOf(bytes: Uint8Array): number {
    const address = this.allocate(bytes.length);
    this.heap.write(address, bytes);
    return address;
  }

  /** Frees every thread's blocks. For the coordinator, between jobs; the arena is not used again. */
  free(): void {
    this.heap.freeArena(this.id);
  }
}
