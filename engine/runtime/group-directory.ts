import type { Arena } from './arena.ts';
import { DIRECTORY } from './work.ts';

const FIRST_SLOTS = 4096;
/** Four megabytes: beyond this a probe misses the caches, and merging twins by partition later is cheaper. */
const CACHED_SLOTS = 1 << 19;
/** Where even that is expected to hold few of the groups, one that fits the L2 cache catches nearly as many repeats. */
const NEAR_SLOTS = 1 << 16;
/** But it does grow with the groups written, so that twins never outnumber the true groups by much more than this. */
const GROUPS_PER_SLOT = 32;
/** When more than this share of rows start a new group, the directory is not worth its cache misses. */
const USELESS_SHARE = 0.9;
/** It then shrinks to fit the L1 cache, where it still catches runs and frequent keys, until so many more groups. */
const GROUPS_BETWEEN_TRIES = 1 << 22;

/** Decides the size of a thread's hash directory of groups, each time that the last one is full. */
export class GroupDirectory {
  private address = 0;
  private capacity = 0;
  private slots = 0;
  private room = 0;
  private probes = true;
  private rowsBefore = 0;
  private groupsWritten = 0;

  private readonly usualSlots: number;

  constructor(
    private readonly arena: Arena,
    expectsMany: boolean,
  ) {
    this.usualSlots = expectsMany ? NEAR_SLOTS : CACHED_SLOTS;
  }

  refill(cursor: number, rows: number): void {
    const { heap } = this.arena;
    const isUseless = this.room > USELESS_SHARE * ((rows - this.rowsBefore) >>> 0);
    this.groupsWritten += this.room;
    this.rowsBefore = rows;
    const grown = Math.max(
      FIRST_SLOTS,
      Math.min(4 * this.capacity, this.usualSlots),
      this.groupsWritten / GROUPS_PER_SLOT,
    );
    this.probes = !(this.probes && isUseless && this.slots >= Math.min(this.usualSlots, CACHED_SLOTS / 4));
    this.slots = this.probes ? 2 ** Math.ceil(Math.log2(grown)) : FIRST_SLOTS;
    // A sparser directory has fewer collisions, and each costs a mispredicted branch.
    this.room = this.probes ? this.slots / (this.slots < CACHED_SLOTS ? 4 : 2) : GROUPS_BETWEEN_TRIES;
    if (this.slots > this.capacity) {
      this.capacity = this.slots;
      this.address = this.arena.allocate(this.slots * DIRECTORY.slotBytes);
    }
    heap.zero(this.address, this.slots * DIRECTORY.slotBytes);
    heap.words[(cursor + DIRECTORY.slots) / 4] = this.address;
    heap.words[(cursor + DIRECTORY.mask) / 4] = this.slots - 1;
    heap.words[(cursor + DIRECTORY.room) / 4] = this.room;
    heap.words[(cursor + DIRECTORY.probes) / 4] = this.probes ? -1 : 0;
  }
}
