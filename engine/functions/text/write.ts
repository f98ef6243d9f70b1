import { daysFromCivil } from '../../../planner/types/calendar.ts';
import { isExactNumber, scaleOf } from '../../../planner/types/sql-type.ts';
import { type Range, rangeContains } from '../../../planner/types/value.ts';
import { bytesDatum, type Datum, type Domain, formOf } from '../../values/datum.ts';
import type { FunctionBuilder } from '../../wasm/function-builder.ts';
import { routine } from '../../wasm/routine.ts';
import { I32, I64, i32 } from '../../wasm/scalars.ts';
import type { Emitter } from '../definition.ts';
import { lowOf } from '../formula.ts';
import { civilOf } from '../time/civil.ts';
import { type Bytes, between, codeOf } from './utf8.ts';

/** A sign, a zero, a point and 38 decimals. */
const LONGEST_NUMBER = 41;

/** The days whose years have four digits and no era. */
export const PLAIN_DAYS: Range = { min: BigInt(daysFromCivil(1, 1, 1)), max: BigInt(daysFromCivil(9999, 12, 31)) };

/** Writes backward from `end`, and gives the address of the first byte. */
const writeNumber = routine('writeNumber', [I32, I64, I32], [I32], (f, end, unscaled, scale) => {
  const cursor = f.variable(end);
  const rest = f.variable(unscaled.lt(0).select(unscaled.mul(-1), unscaled));
  const decimalsLeft = f.variable(scale);
  const prepend = (byte: I32): void => {
    f.increment(cursor, -1);
    f.storeNarrow(1, cursor, byte);
  };
  f.loop((again) => {
    const tens = f.let(rest.divU(10));
    prepend(rest.sub(tens.mul(10)).toI32().add(codeOf('0')));
    f.set(rest, tens);
    f.increment(decimalsLeft, -1);
    f.if(decimalsLeft.isZero(), () => prepend(i32(codeOf('.'))));
    f.jumpIf(rest.ne(0).or(decimalsLeft.ge(0)), again);
  });
  f.if(unscaled.lt(0), () => prepend(i32(codeOf('-'))));
  f.return(cursor);
});

export function numberText(emitter: Emitter, unscaled: I64, scale: number): Bytes {
  const end = emitter.f.let(emitter.allocate(i32(LONGEST_NUMBER)).add(LONGEST_NUMBER));
  return between(emitter.f.call(writeNumber, end, unscaled, i32(scale))[0], end);
}

/** Writes the last `width` digits of a number that is not negative. */
export function writeDigits(f: FunctionBuilder, address: I32, offset: number, value: I32, width: number): void {
  const rest = f.variable(value);
  for (let place = width - 1; place >= 0; place--) {
    f.storeNarrow(1, address, rest.remU(10).add(codeOf('0')), offset + place);
    f.set(rest, rest.divU(10));
  }
}

function dateText(emitter: Emitter, days: I64, range: Range): Bytes {
  const { f } = emitter;
  const address = f.let(emitter.allocate(i32(10)));
  const { year, month, day } = civilOf(f, days, range);
  writeDigits(f, address, 0, year, 4);
  writeDigits(f, address, 5, month, 2);
  writeDigits(f, address, 8, day, 2);
  for (const offset of [4, 7]) f.storeNarrow(1, address, i32(codeOf('-')), offset);
  return bytesDatum(address, i32(10));
}

/** Generates a value's text, if every value of the domain can be written without the host. */
export function textWriter(domain: Domain): ((emitter: Emitter, datum: Datum) => Bytes) | undefined {
  const { type, range } = domain;
  if (type.kind === 'text' || type.kind === 'jsonb') return (_, datum) => datum as Bytes;
  if (isExactNumber(type) && formOf(domain) === 'int') {
    return (emitter, datum) => numberText(emitter, lowOf(datum), scaleOf(type));
  }
  if (type.kind === 'date' && range && rangeContains(PLAIN_DAYS, range)) {
    return (emitter, datum) => dateText(emitter, lowOf(datum), range);
  }
  return undefined;
}
