import { QuoinError } from '../../../core/errors.ts';
import { floorDivide, MICROS_PER_SECOND } from '../../../core/types/calendar.ts';
import { TIMESTAMP, TIMESTAMPTZ } from '../../../core/types/sql-type.ts';
import {
  findTimeZone,
  fromLocalTime,
  type TimeZone,
  timeZoneNamed,
  toLocalTime,
} from '../../../core/types/time-zone.ts';
import { type Interval, MICROS_PER_DAY, type Range, rangeIntersection } from '../../../core/types/value.ts';
import { PLAIN_TIMESTAMPS } from '../../../core/types/value-writers.ts';
import { load } from '../../../wasm/memory.ts';
import type { I32 } from '../../../wasm/scalars.ts';
import { intDatum } from '../../values/datum.ts';
import { HOSTED, hosted, hostOf, IDENTITY, NEVER_FAILS, scalar } from '../define.ts';
import type { Argument, Emitter, Implementation, ScalarFunction } from '../definition.ts';
import { argument, type Formula, inlineFormula, lowOf, sum, within } from '../formula.ts';
import { forUsualRange } from '../usual-range.ts';
import { type InfinityRule, staysInfinite, withInfinities } from './infinities.ts';
import { SLOT_BITS, SLOT_BYTES, slotOfRowsZone } from './zone-slots.ts';

// `x AT TIME ZONE zone`. A kernel looks the offset up in the zone's table, which covers the range of x.

type Conversion = (timestamp: bigint, zone: TimeZone) => bigint;

/** About 70 years. Filling a slot takes a few microseconds. */
const MOST_SLOTS = 4096n;
/** What the table covers of a wider range. */
const USUAL_YEARS: Range = { min: BigInt(Date.UTC(2000, 0)) * 1000n, max: BigInt(Date.UTC(2040, 0)) * 1000n };
/** A POSIX offset may come to nearly a week. */
const OFFSETS: Range = { min: -7n * MICROS_PER_DAY, max: 7n * MICROS_PER_DAY };

function offsetTable(zone: TimeZone, convert: Conversion, firstSlot: bigint, lastSlot: bigint): Uint8Array {
  const offsetAt = (second: bigint): number =>
    Number(convert(second * MICROS_PER_SECOND, zone) / MICROS_PER_SECOND - second);
  const table = Buffer.alloc(Number(lastSlot - firstSlot + 1n) * SLOT_BYTES);
  for (let slot = firstSlot; slot <= lastSlot; slot++) {
    let [from, to] = [slot, slot + 1n].map((edge) => floorDivide(edge << SLOT_BITS, MICROS_PER_SECOND));
    const [before, after] = [offsetAt(from), offsetAt(to)];
    while (before !== after && to - from > 1n) {
      const middle = (from + to) >> 1n;
      if (offsetAt(middle) === before) from = middle;
      else to = middle;
    }
    const position = Number(slot - firstSlot) * SLOT_BYTES;
    table.writeBigInt64LE(to * MICROS_PER_SECOND, position);
    table.writeInt32LE(before, position + 8);
    table.writeInt32LE(after, position + 12);
  }
  return table;
}

/** Finds a slot, by its place in the table. */
type SlotFinder = (emitter: Emitter, args: readonly Argument[], place: I32) => I32;

function offsetOf(timestamp: Formula, slotAt: SlotFinder): Formula {
  return {
    range: OFFSETS,
    canFail: true,
    emit: (emitter, args) => {
      const { f } = emitter;
      const time = lowOf(timestamp.emit(emitter, args));
      const place = f.let(
        time
          .shr(SLOT_BITS)
          .sub(timestamp.range.min >> SLOT_BITS)
          .toI32(),
      );
      const slot = f.let(slotAt(emitter, args, place));
      const seconds = load.i32(slot.add(time.ge(load.i64(slot)).shl(2)), 8);
      return intDatum(f.let(seconds.toI64().mul(MICROS_PER_SECOND)));
    },
  };
}

function inNamedZone(convert: Conversion): Implementation {
  return withInfinities(staysInfinite, {
    specialize: (domains, result) => {
      const [{ constant: name }, { constant }] = domains;
      const zone = typeof name === 'string' ? findTimeZone(name) : undefined;
      if (name !== undefined && (!zone || constant !== undefined)) return HOSTED;
      const { range } = argument(domains, 1);
      const covered =
        (range.max - range.min) >> SLOT_BITS > MOST_SLOTS ? USUAL_YEARS : rangeIntersection(range, PLAIN_TIMESTAMPS);
      return forUsualRange(covered, domains, 1, result, (narrowed) => {
        const timestamp = argument(narrowed, 1);
        const [first, last] = [timestamp.range.min >> SLOT_BITS, timestamp.range.max >> SLOT_BITS];
        const slotAt: SlotFinder = (emitter, args, place) =>
          zone
            ? emitter.constantBytes(offsetTable(zone, convert, first, last)).add(place.mul(SLOT_BYTES))
            : slotOfRowsZone(emitter, args, { first, count: Number(last - first) + 1 }, place);
        const converted = within(result, sum(timestamp, offsetOf(timestamp, slotAt)));
        return { ...inlineFormula(converted), needsLiveArguments: true };
      });
    },
    host: hostOf((name: string, timestamp: bigint) => convert(timestamp, timeZoneNamed(name))),
  });
}

const BAD_OFFSET = 'A time zone cannot be an interval of days or months.';

const infiniteAtOffset: InfinityRule = ([, timestamp], result) =>
  timestamp === 0 ? new QuoinError('invalid_parameter_value', BAD_OFFSET) : staysInfinite([timestamp], result);

function atOffset(convert: Conversion): Implementation {
  const finite = hosted(({ months, days, micros }: Interval, timestamp: bigint) => {
    if (months !== 0 || days !== 0) throw new QuoinError('invalid_parameter_value', BAD_OFFSET);
    return convert(timestamp, () => Number(micros / MICROS_PER_SECOND));
  });
  return withInfinities(infiniteAtOffset, finite);
}

export const ZONES: readonly ScalarFunction[] = [
  scalar('timezone', ['text', 'timestamptz'], TIMESTAMP, inNamedZone(toLocalTime)),
  scalar('timezone', ['text', 'timestamp'], TIMESTAMPTZ, inNamedZone(fromLocalTime)),
  // `AT LOCAL`, where the local zone is UTC.
  scalar('timezone', ['timestamptz'], TIMESTAMP, IDENTITY, NEVER_FAILS),
  scalar('timezone', ['timestamp'], TIMESTAMPTZ, IDENTITY, NEVER_FAILS),
  scalar('timezone', ['interval', 'timestamptz'], TIMESTAMP, atOffset(toLocalTime)),
  scalar('timezone', ['interval', 'timestamp'], TIMESTAMPTZ, atOffset(fromLocalTime)),
];
