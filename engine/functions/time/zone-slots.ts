import { MICROS_PER_SECOND } from '../../../core/types/calendar.ts';
import { load } from '../../../wasm/memory.ts';
import { type I32, type I64, i32 } from '../../../wasm/scalars.ts';
import { copyBytes, equalBytes, hashBytes, MIXER } from '../../values/byte-strings.ts';
import { intDatum } from '../../values/datum.ts';
import { bytesOf } from '../define.ts';
import type { Argument, Emitter } from '../definition.ts';
import { lowOf } from '../formula.ts';

// Tables of a zone's offsets, for zones that differ from row to row. A thread makes one for each name that it meets,
// and asks the host for a slot when a row first falls into it.

/** A slot of the table spans 2^39 microseconds, or six days. An offset is taken to last longer than that. */
export const SLOT_BITS = 39n;
/** When the offset changes, as 64 bits, then the offsets in seconds before and after, as 32 each. */
export const SLOT_BYTES = 16;

/** An entry of the directory of names. It is free while it has no table, after which its name is kept. */
const ENTRY = { table: 0, nameLength: 4, bytes: 8 } as const;
const ENTRY_BITS = 11;
/** A name that finds no entry in so many tries takes over the last one's table. */
const MOST_TRIES = 8;
/** No zone has a longer name, so the host fails for one before it is kept. */
const NAME_BYTES = 256;

function tableOfName(emitter: Emitter, args: readonly Argument[], tableBytes: number): I32 {
  const { f } = emitter;
  const name = bytesOf(args[0]);
  const directory = emitter.threadBytes(((1 << ENTRY_BITS) + MOST_TRIES) * ENTRY.bytes);
  const home = hashBytes(f, name.address, name.length)
    .mul(MIXER)
    .shrU(64 - ENTRY_BITS)
    .toI32();
  const entry = f.variable(directory.add(home.mul(ENTRY.bytes)));
  const [last, table] = [f.let(entry.add((MOST_TRIES - 1) * ENTRY.bytes)), f.variable(i32(0))];
  f.block((found) => {
    f.block((missing) =>
      f.loop((next) => {
        f.set(table, load.i32(entry, ENTRY.table));
        f.jumpIf(table.isZero(), missing);
        const [kept, length] = [f.let(table.add(tableBytes)), f.let(load.i32(entry, ENTRY.nameLength))];
        f.jumpIf(equalBytes(f, kept, length, name.address, name.length), found);
        f.jumpIf(entry.eq(last), missing);
        f.increment(entry, ENTRY.bytes);
        f.jump(next);
      }),
    );
    f.if(name.length.geU(NAME_BYTES), () => emitter.callHost(args));
    f.if(
      table,
      () => f.fillMemory(table, i32(0), i32(tableBytes)),
      () => f.set(table, emitter.takeThreadBytes(i32(tableBytes + NAME_BYTES))),
    );
    copyBytes(f, f.let(table.add(tableBytes)), name.address, name.length);
    f.store(entry, table, ENTRY.table);
    f.store(entry, name.length, ENTRY.nameLength);
  });
  return table;
}

/** Its time of change is never 0, which marks a slot that is not filled. */
function fillSlot(emitter: Emitter, [name, timestamp]: readonly Argument[], slot: I32, number: I64): void {
  const { f } = emitter;
  const offsetAt = (time: I64): I64 =>
    f.let(lowOf(emitter.callHost([name, { ...timestamp, datum: intDatum(time) }])).sub(time));
  const [from, to] = [number, number.add(1)].map((edge) => f.variable(edge.shl(SLOT_BITS).sub(1)));
  const [before, after] = [offsetAt(from), offsetAt(to)];
  f.while(before.ne(after).and(to.sub(from).gt(1)), () => {
    const middle = f.let(from.add(to).shr(1));
    f.if(
      offsetAt(middle).eq(before),
      () => f.set(from, middle),
      () => f.set(to, middle),
    );
  });
  // A change at 0 starts its slot, so one just before it comes to the same.
  f.store(slot, to.sub(to.isZero().toI64U()));
  f.store(slot, before.div(MICROS_PER_SECOND).toI32(), 8);
  f.store(slot, after.div(MICROS_PER_SECOND).toI32(), 12);
}

/** For a call of `timezone(name, timestamp)`: the slot at a place in the table of this row's zone. */
export function slotOfRowsZone(
  emitter: Emitter,
  args: readonly Argument[],
  slots: { readonly first: bigint; readonly count: number },
  place: I32,
): I32 {
  const { f } = emitter;
  const slot = f.let(tableOfName(emitter, args, slots.count * SLOT_BYTES).add(place.mul(SLOT_BYTES)));
  f.if(load.i64(slot).isZero(), () => fillSlot(emitter, args, slot, f.let(place.toI64U().add(slots.first))));
  return slot;
}
