import { magnitudeOf } from '../../../core/types/decimal.ts';
import { INTERVAL } from '../../../core/types/sql-type.ts';
import { type Interval, MICROS_PER_DAY, type Range } from '../../../core/types/value.ts';
import { overflowOf } from '../../../core/types/value-errors.ts';
import type { I64 } from '../../../wasm/scalars.ts';
import { asForm, INT64, intDatum, wideDatum } from '../../values/datum.ts';
import type { Wide } from '../../values/int128.ts';
import type { ArgumentDomain, Inline } from '../definition.ts';
import {
  argument,
  constant,
  difference,
  type Formula,
  floorQuotient,
  floorRemainder,
  INT32,
  limitedTo,
  lowOf,
  product,
  rangeOver,
} from '../formula.ts';
import { isInfinite } from './infinities.ts';

// Takes dates, timestamps and intervals apart in generated code, for the time functions to share.

/** A DATE, TIMESTAMP or TIMESTAMPTZ, seen as days since 1970 and a time of day, or as microseconds since 1970. */
export interface Moment {
  readonly days: Formula;
  readonly time: Formula;
  readonly micros: Formula;
}

export interface IntervalParts {
  readonly months: Formula;
  readonly days: Formula;
  readonly micros: Formula;
}

export const daysToMicros = (days: Formula): Formula => product(days, constant(MICROS_PER_DAY));

export function momentArgument(domains: readonly ArgumentDomain[], index: number): Moment {
  const value = argument(domains, index);
  if (domains[index].type.kind === 'date') return { days: value, time: constant(0), micros: daysToMicros(value) };
  return { days: floorQuotient(value, MICROS_PER_DAY), time: floorRemainder(value, MICROS_PER_DAY), micros: value };
}

/** The microseconds from one moment to another. Between the two ends of time there are too many for 64 bits. */
export function microsSince(start: Formula, end: Formula): Formula {
  return limitedTo(INT64, overflowOf(INTERVAL), difference(end, start));
}

function bytesOf(field: bigint): number {
  return field === 0n ? 0 : Math.ceil(magnitudeOf(field).toString(16).length / 2);
}

/** Bounds a literal's field by its number of bytes, so that similar literals share their code. */
function bucketOf(bytes: number, limits: Range): Range {
  if (bytes === 0) return rangeOver(0n);
  const size = 256n ** BigInt(bytes);
  return size > limits.max ? limits : { min: -size, max: size };
}

export function intervalArgument(domains: readonly ArgumentDomain[], index: number): IntervalParts {
  const { varying } = domains[index];
  const part = (name: keyof Interval, limits: Range, read: (interval: Wide) => I64): Formula => ({
    range: varying
      ? bucketOf(
          varying.decide((literal) => bytesOf(BigInt((literal as Interval)[name]))),
          limits,
        )
      : limits,
    canFail: false,
    emit: ({ f }, args) => intDatum(f.let(read(asForm('wide', args[index].datum)))),
  });
  return {
    months: part('months', INT32, ({ high }) => high.shr(32)),
    days: part('days', INT32, ({ high }) => high.toI32().toI64()),
    micros: part('micros', INT64, ({ low }) => low),
  };
}

export function inlineInterval({ months, days, micros }: IntervalParts): Inline {
  const overflow = overflowOf(INTERVAL);
  const parts = [
    limitedTo(INT32, overflow, months),
    limitedTo(INT32, overflow, days),
    limitedTo(INT64, overflow, micros),
  ];
  const mayLookInfinite = parts[0].range.min === INT32.min || parts[0].range.max === INT32.max;
  return {
    kind: 'inline',
    needsLiveArguments: mayLookInfinite || parts.some((part) => part.canFail),
    emit: (emitter, args) => {
      const [inMonths, inDays, inMicros] = parts.map((part) => lowOf(part.emit(emitter, args)));
      const interval = wideDatum(inMicros, emitter.f.let(inMonths.shl(32).or(inDays.toI32().toI64U())));
      if (mayLookInfinite) emitter.failIf(isInfinite(interval, INTERVAL), overflow);
      return interval;
    },
  };
}
