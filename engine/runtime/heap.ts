import { QuoinError } from '../../core/errors.ts';
import { type MemoryBudget, megabytes } from '../../core/memory-budget.ts';
import { RoutineRunner } from '../../wasm/runner.ts';
import { Arena, PAGE_BYTES } from './arena.ts';

/** One short of 4 GiB, so that every address and length fits 32 bits. */
const PAGE_COUNT = 65_535;

/** The most rows that a kernel takes in one call. */
export const MAX_VECTOR_ROWS = 8192;

// The first pages have a fixed layout. Those below IDENTITY stay zero, so address 0 reads as a row of NULLs.
/** The 16-bit numbers 0, 1, 2, …: the selection of all rows. */
export const IDENTITY = 2 * PAGE_BYTES;
/** For each byte, the places of its set bits, as eight 16-bit numbers. */
export const SET_BITS = IDENTITY + 2 * MAX_VECTOR_ROWS;
/** Indexes of 32-bit words. */
const HELD_PAGES = (SET_BITS + 256 * 16) / 4;
const EXTENT_COUNT = HELD_PAGES + 1;
const RESETS = HELD_PAGES + 2;
const EXTENTS = HELD_PAGES + 3;
const OWNERS = (3 * PAGE_BYTES) / 4;
const FIRST_PAGE = 7;
const MAX_EXTENTS = 1024;

/** A loop sets this many bytes in less time than a call into Node takes. */
const SHORT_BYTES = 128;
const ZEROS = new Uint8Array(16_384);

/**
 * A query's working memory, shared by the threads that run it. Each page belongs to one arena.
 *
 * Any thread may take pages, by advancing the cursor of a free extent; there is no lock for a dying thread to hold.
 * Only the coordinator frees them, and only between jobs.
 */
export class Heap {
  readonly bytes: Buffer;
  readonly halves: Uint16Array;
  readonly words: Uint32Array;
  readonly view: DataView;
  /** For `Atomics.wait`, which takes no other view. */
  readonly counters: Int32Array;
  readonly routines: RoutineRunner;
  private arenaCount = 0;
  private readonly arenas = new Map<number, Arena>();
  private resetsSeen = 0;
  private furthestFreedPage = FIRST_PAGE;

  constructor(
    readonly memory: WebAssembly.Memory,
    readonly budget: MemoryBudget,
  ) {
    const { buffer } = memory;
    this.bytes = Buffer.from(buffer);
    this.halves = new Uint16Array(buffer);
    this.words = new Uint32Array(buffer);
    this.counters = new Int32Array(buffer);
    this.view = new DataView(buffer);
    this.routines = new RoutineRunner(memory);
  }

  static create(budget: MemoryBudget): Heap {
    const heap = new Heap(reserveAddressSpace(), budget);
    for (let row = 0; row < MAX_VECTOR_ROWS; row++) heap.halves[IDENTITY / 2 + row] = row;
    for (let byte = 0; byte < 256; byte++) {
      let next = SET_BITS / 2 + 8 * byte;
      for (let bit = 0; bit < 8; bit++) if (byte & (1 << bit)) heap.halves[next++] = bit;
    }
    heap.words[HELD_PAGES] = FIRST_PAGE;
    heap.findExtents(FIRST_PAGE);
    return heap;
  }

  /** Memory that has ever been touched cannot be given back, so it counts against the budget until `dispose`. */
  get heldBytes(): number {
    return (this.words[HELD_PAGES] - FIRST_PAGE) * PAGE_BYTES;
  }

  /** The part of `heldBytes` that has been needed since the last reset. For the coordinator. */
  get neededBytes(): number {
    return (Math.max(this.furthestFreedPage, this.firstUntakenPage) - FIRST_PAGE) * PAGE_BYTES;
  }

  /** The most that it could hold now. */
  get capacity(): number {
    return Math.min((PAGE_COUNT - FIRST_PAGE) * PAGE_BYTES, this.heldBytes + this.budget.available);
  }

  get usedBytes(): number {
    let pages = 0;
    for (let page = FIRST_PAGE, end = this.firstUntakenPage; page < end; page++) if (this.words[OWNERS + page]) pages++;
    return pages * PAGE_BYTES;
  }

  newArenaId(): number {
    return ++this.arenaCount;
  }

  /** This thread's allocator for an arena that outlasts a job, so that many short jobs share its pages. */
  arena(id: number): Arena {
    if (this.resetsSeen !== this.words[RESETS]) this.arenas.clear();
    this.resetsSeen = this.words[RESETS];
    const arena = this.arenas.get(id) ?? new Arena(this, id);
    this.arenas.set(id, arena);
    return arena;
  }

  /** The address of whole pages, which hold anything. */
  takePages(arenaId: number, count: number): number {
    const { words } = this;
    for (let extent = EXTENTS, last = EXTENTS + 2 * words[EXTENT_COUNT]; extent < last; extent += 2) {
      for (let page = words[extent]; page + count <= words[extent + 1]; page = Atomics.load(words, extent)) {
        this.hold(page + count);
        if (Atomics.compareExchange(words, extent, page, page + count) !== page) continue;
        for (let taken = page; taken < page + count; taken++) words[OWNERS + taken] = arenaId;
        return page * PAGE_BYTES;
      }
    }
    throw new QuoinError(
      'OUT_OF_MEMORY',
      `Out of memory: a query needs ${megabytes(count * PAGE_BYTES)} more than the ${megabytes(this.usedBytes)} ` +
        'that it holds, and one query can hold 4 GiB at most. Select fewer rows or columns.',
    );
  }

  freeArena(arenaId: number): void {
    const end = this.firstUntakenPage;
    this.furthestFreedPage = Math.max(this.furthestFreedPage, end);
    for (let owner = OWNERS + FIRST_PAGE; owner < OWNERS + end; owner++) {
      if (this.words[owner] === arenaId) this.words[owner] = 0;
    }
    this.findExtents(end);
  }

  /** Frees everything. No thread may still be running in the heap. */
  reset(): void {
    this.zero(4 * (OWNERS + FIRST_PAGE), 4 * (this.firstUntakenPage - FIRST_PAGE));
    this.findExtents(FIRST_PAGE);
    this.furthestFreedPage = FIRST_PAGE;
    this.arenaCount = 0;
    this.words[RESETS]++;
  }

  dispose(): void {
    this.budget.release('queries', this.heldBytes);
    this.words[HELD_PAGES] = FIRST_PAGE;
  }

  /** `Buffer.fill` is a plain memcpy, which `set` on shared memory is not: it is up to twice as fast. */
  write(address: number, source: Uint8Array): void {
    if (source.length > 0) this.bytes.fill(source, address, address + source.length);
  }

  zero(address: number, length: number): void {
    if (length > SHORT_BYTES) this.bytes.fill(ZEROS, address, address + length);
    else for (let at = address; at < address + length; at++) this.bytes[at] = 0;
  }

  /** A copy in a buffer of its own. */
  read(address: number, length: number): Uint8Array {
    const copy = Buffer.allocUnsafeSlow(length);
    if (length > 0) copy.fill(this.bytes.subarray(address, address + length));
    return new Uint8Array(copy.buffer, 0, length);
  }

  /** The last extent always reaches the end of the heap. */
  private get firstUntakenPage(): number {
    return this.words[EXTENTS + 2 * (this.words[EXTENT_COUNT] - 1)];
  }

  private hold(pages: number): void {
    for (let held = this.words[HELD_PAGES]; held < pages; held = Atomics.load(this.words, HELD_PAGES)) {
      const bytes = (pages - held) * PAGE_BYTES;
      this.budget.reserve('queries', bytes);
      if (Atomics.compareExchange(this.words, HELD_PAGES, held, pages) !== held) this.budget.release('queries', bytes);
    }
  }

  private findExtents(takenEnd: number): void {
    const { words } = this;
    let count = 0;
    let start = FIRST_PAGE;
    const add = (end: number): void => {
      words[EXTENTS + 2 * count] = start;
      words[EXTENTS + 2 * count++ + 1] = end;
    };
    for (let page = FIRST_PAGE; page < takenEnd; page++) {
      if (words[OWNERS + page] === 0) continue;
      if (page > start && count < MAX_EXTENTS - 1) add(page);
      start = page + 1;
    }
    add(PAGE_COUNT);
    words[EXTENT_COUNT] = count;
  }
}

function reserveAddressSpace(): WebAssembly.Memory {
  try {
    return new WebAssembly.Memory({ initial: PAGE_COUNT, maximum: PAGE_COUNT, shared: true });
  } catch (cause) {
    throw new QuoinError(
      'OUT_OF_MEMORY',
      'Out of address space: each running query reserves 10 GiB of it, though it uses far less memory. ' +
        'Raise the limit on virtual memory (ulimit -v).',
      { cause },
    );
  }
}
