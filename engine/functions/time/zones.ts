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
import { type Interval, MICROS_PER_DAY, type Range } from '../../../core/types/value.ts';
import { load } from '../../../wasm/memory.ts';
import { intDatum } from '../../values/datum.ts';
import { HOSTED, hosted, hostOf, IDENTITY, NEVER_FAILS, scalar } from '../define.ts';
import type { Implementation, ScalarFunction } from '../definition.ts';
import { argument, type Formula, inlineFormula, lowOf, step, sum, within } from '../formula.ts';
import { forUsualRange } from '../usual-range.ts';
import { type InfinityRule, staysInfinite, withInfinities } from './infinities.ts';

// `x AT TIME ZONE zone`. With a constant zone, a kernel looks the offset up in a table that covers the range of x.

type Conversion = (timestamp: bigint, zone: TimeZone) => bigint;

/** A slot of the table spans 2^39 microseconds, or six days. An offset is taken to last longer than that. */
const SLOT_BITS = 39n;
const SLOT_BYTES = 16;
/** About 70 years. Filling a slot takes a few microseconds. */
const MOST_SLOTS = 4096n;
/** What the table covers of a wider range. */
const USUAL_YEARS: Range = { min: BigInt(Date.UTC(2000, 0)) * 1000n, max: BigInt(Date.UTC(2040, 0)) * 1000n };
/** A POSIX offset may come to nearly a week. */
const OFFSETS: Range = { min: -7n * MICROS_PER_DAY, max: 7n * MICROS_PER_DAY };

/** For each slot: when the offset changes, as 64 bits, then the offsets in seconds before and after, as 32 each. */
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

function offsetOf(timestamp: Formula, zone: TimeZone, convert: Conversion): Formula {
  const [firstSlot, lastSlot] = [timestamp.range.min >> SLOT_BITS, timestamp.range.max >> SLOT_BITS];
  return step(OFFSETS, [timestamp], (emitter, datum) => {
    const table = emitter.constantBytes(offsetTable(zone, convert, firstSlot, lastSlot));
    const slot = emitter.f.let(table.add(lowOf(datum).shr(SLOT_BITS).sub(firstSlot).toI32().mul(SLOT_BYTES)));
    const hasChanged = lowOf(datum).ge(load.i64(slot));
    return intDatum(
      load
        .i32(slot.add(hasChanged.shl(2)), 8)
        .toI64()
        .mul(MICROS_PER_SECOND),
    );
  });
}

function inNamedZone(convert: Conversion): Implementation {
  return withInfinities(staysInfinite, {
    specialize: (domains, result) => {
      const [{ constant: name }, { constant }] = domains;
      const zone = typeof name === 'string' && constant === undefined ? findTimeZone(name) : undefined;
      if (!zone) return HOSTED;
      const { range } = argument(domains, 1);
      const covered = (range.max - range.min) >> SLOT_BITS > MOST_SLOTS ? USUAL_YEARS : range;
      return forUsualRange(covered, domains, 1, result, (narrowed) => {
        const timestamp = argument(narrowed, 1);
        const converted = within(result, sum(timestamp, offsetOf(timestamp, zone, convert)));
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
