import type { Expr } from '../../planner/logical/expr.ts';
import type { FunctionBuilder, Label } from '../../wasm/function-builder.ts';
import { load } from '../../wasm/memory.ts';
import { type I32, type I64, i32, i64 } from '../../wasm/scalars.ts';
import type { Kernel } from '../kernels/kernel.ts';
import { ITEM_BYTES, ITEM_ENTRY } from '../kernels/sorting/sort-keys.ts';
import { allowInterruptAt } from '../runtime/interrupts.ts';
import { MIXER } from '../values/byte-strings.ts';
import { hashOf, highHalf, indistinct } from '../values/compare.ts';
import { loadField } from '../values/row-layout.ts';
import type { Cell } from '../values/shape.ts';
import { allocateLarge, Collection, itemAt, ROWS } from './collection.ts';
import type { Accumulator, AggregateInput, State } from './definition.ts';

const WEIGHT_BYTES = 8;
/** The words that a tally adds to a collection's: a table of the last entry with each hash, and its size. */
const [RECENT, RECENT_SLOTS] = [2, 3];
/** A group gets a new such table when it has this many entries. */
const [SOME_ENTRIES, MANY_ENTRIES] = [256, 4096];
const RECENT_SLOTS_PER_ENTRY = 4;

/** A slot of the table in which all of a value's entries are added up. It is empty while its count is 0. */
const SLOT = { count: 0, hash: 8, entry: 16, bytes: 20 } as const;
/** That table starts small, and counting starts again in a larger one if it gets three quarters full. */
const FIRST_SLOT_BITS = 14;
const MORE_SLOT_BITS = 5;

/**
 * The values of the first argument, each entry with the number of rows that it stands for. A value that was seen
 * lately adds no entry, so a large group of few values is counted as it is scanned, by all threads.
 */
export class Tally extends Collection {
  /** What values are told apart by: themselves, or for JSONB a key under which 1.0 is 1. It is carried last. */
  private readonly key: Expr;

  constructor(input: AggregateInput) {
    super(input, [input.args[0]], WEIGHT_BYTES);
    this.key = input.orderBy[0].column;
  }

  /** Overwrites the first items with one for each of the most frequent values, and gives how many those are. */
  keepMostFrequent(k: Kernel, items: I32, count: I32): I32 {
    const { f } = k;
    const ampleBits = f.let(i32(32).sub(count.add(count.shrU(1)).leadingZeros()));
    const bits = f.variable(i32(FIRST_SLOT_BITS - MORE_SLOT_BITS));
    const kept = f.variable(items);
    f.loop((again) => {
      f.set(bits, bits.add(MORE_SLOT_BITS).minU(ampleBits));
      const bytes = f.let(i64(SLOT.bytes).shl(bits.toI64U()));
      const table = allocateLarge(k, bytes);
      const forEachSlot = (visit: (slot: I32) => void): void =>
        f.forRange(table, table.add(bytes.toI32()), visit, SLOT.bytes);
      forEachSlot((slot) => f.store(slot, i64(0), SLOT.count));
      const highest = this.addUp(f, items, count, { table, bits, tooFull: again });
      forEachSlot((slot) =>
        f.if(load.i64(slot, SLOT.count).eq(highest), () => {
          f.store(kept, load.i32(slot, SLOT.entry), ITEM_ENTRY);
          f.increment(kept, ITEM_BYTES);
        }),
      );
    });
    return f.let(kept.sub(items).divU(ITEM_BYTES));
  }

  protected override accumulator(): Accumulator {
    const collecting = super.accumulator();
    return {
      ...collecting,
      name: 'tally',
      words: [...collecting.words, 0n, 0n],
      add: (k, state, _, keep, cells) => {
        const { f } = k;
        const cell = cells[cells.length - 1];
        f.block((counted) => {
          const slot = f.variable(i32(0));
          f.if(state.int(RECENT).ne(0), () => {
            const index = highHalf(this.hashOf(f, cell)).and(state.int(RECENT_SLOTS).toI32().sub(1));
            f.set(slot, state.int(RECENT).toI32().add(index.mul(4)));
            this.addIfSame(f, f.let(load.i32(slot)), cell, counted);
          });
          const entry = this.addEntry(k, state, keep, cells);
          f.store(entry, i64(1), this.extraOffset);
          f.if(slot, () => f.store(slot, entry));
          this.growRecent(k, state);
        });
      },
    };
  }

  private addIfSame(f: FunctionBuilder, entry: I32, cell: Cell, added: Label): void {
    f.if(entry, () =>
      f.if(this.holds(f, entry, cell), () => {
        f.store(entry, this.weightOf(entry).add(1), this.extraOffset);
        f.jump(added);
      }),
    );
  }

  private growRecent(k: Kernel, state: State): void {
    const { f } = k;
    const entries = state.int(ROWS);
    f.if(entries.eq(SOME_ENTRIES).or(entries.eq(MANY_ENTRIES)), () => {
      const slots = f.let(entries.toI32().mul(RECENT_SLOTS_PER_ENTRY));
      const table = k.take(this.input.regionOf(k), f.let(slots.mul(4)));
      f.fillMemory(table, i32(0), slots.mul(4));
      state.set(RECENT, table.toI64U());
      state.set(RECENT_SLOTS, slots.toI64U());
    });
  }

  /** Adds each item's weight to its value's slot, and gives the highest count. */
  private addUp(f: FunctionBuilder, items: I32, count: I32, { table, bits, tooFull }: Counting): I64 {
    const slots = f.let(i32(1).shl(bits));
    const [room, highest] = [f.variable(slots.sub(slots.shrU(2))), f.variable(i64(0))];
    const slotOf = (entry: I32): I32 => {
      const cell = this.keyIn(f, entry);
      // Rows that come from another hash table are in the order of its hashes, and would crowd one end of this one.
      const hash = f.let(this.hashOf(f, cell).mul(MIXER));
      const [index, slot] = [f.variable(highHalf(hash).shrU(i32(32).sub(bits))), f.variable(table)];
      f.block((found) =>
        f.loop((next) => {
          f.set(slot, table.add(index.and(slots.sub(1)).mul(SLOT.bytes)));
          f.if(load.i64(slot, SLOT.count).isZero(), () => {
            f.jumpIf(room.isZero(), tooFull);
            f.increment(room, -1);
            f.store(slot, hash, SLOT.hash);
            f.store(slot, entry, SLOT.entry);
            f.jump(found);
          });
          f.if(load.i64(slot, SLOT.hash).eq(hash), () => {
            // Each step of hashing one integer can be undone, so no two have the same hash.
            if (cell.datum.form === 'int') f.jump(found);
            else f.jumpIf(this.holds(f, f.let(load.i32(slot, SLOT.entry)), cell), found);
          });
          f.increment(index);
          f.jump(next);
        }),
      );
      return slot;
    };
    const addItem = (item: I32): void => {
      allowInterruptAt(f, item);
      const entry = f.let(load.i32(item, ITEM_ENTRY));
      const slot = slotOf(entry);
      const sum = f.let(load.i64(slot, SLOT.count).add(this.weightOf(entry)));
      f.store(slot, sum, SLOT.count);
      f.set(highest, sum.gt(highest).select<I64>(sum, highest));
    };
    f.forRange(items, itemAt(items, count), addItem, ITEM_BYTES);
    return highest;
  }

  private keyIn(f: FunctionBuilder, entry: I32): Cell {
    return loadField(f, this.fieldOf(this.key), entry);
  }

  private weightOf(entry: I32): I64 {
    return load.i64(entry, this.extraOffset);
  }

  private holds(f: FunctionBuilder, entry: I32, { datum }: Cell): I32 {
    return indistinct(f, this.key.type, { datum }, this.keyIn(f, entry));
  }

  private hashOf(f: FunctionBuilder, { datum }: Cell): I64 {
    return hashOf(f, [{ datum, type: this.key.type }]);
  }
}

interface Counting {
  readonly table: I32;
  readonly bits: I32;
  readonly tooFull: Label;
}
