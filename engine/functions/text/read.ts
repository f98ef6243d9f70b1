import { MICROS_PER_SECOND } from '../../../core/types/calendar.ts';
import { powerOfTen } from '../../../core/types/decimal.ts';
import { nearestDouble } from '../../../core/types/nearest-double.ts';
import { isExactNumber, isTimestamp, type SqlType, scaleOf } from '../../../core/types/sql-type.ts';
import { rangeOfType } from '../../../core/types/value.ts';
import type { FunctionBuilder, Label } from '../../../wasm/function-builder.ts';
import { load } from '../../../wasm/memory.ts';
import { routine } from '../../../wasm/routine.ts';
import { I32, I64, i32, i64 } from '../../../wasm/scalars.ts';
import { type Datum, floatDatum, INT64, intDatum, looseDatum } from '../../values/datum.ts';
import { countDigits, smallWide } from '../../values/digits.ts';
import { daysOfRealDate } from '../time/civil.ts';
import { type Bytes, codeOf, endOf } from './utf8.ts';

// Reads the plainest spellings of numbers and dates. Any other text, valid or not, is left to `parseValue`.

const MOST_DIGITS = 18;

/** Gives `digits` and `unit`, a power of ten, for the number `digits / unit`. The unit is 0 if the text is not plain. */
const readNumber = routine('readNumber', [I32, I32], [I64, I64], (f, from, end) => {
  const isNegative = f.let(load.u8(from).eq(codeOf('-')));
  const start = f.let(from.add(isNegative));
  const refuseIf = (condition: I32): void => f.if(condition, () => f.return(i64(0), i64(0)));
  refuseIf(end.sub(start).sub(1).gtU(MOST_DIGITS));
  const [digits, unit, growth] = [f.variable(i64(0)), f.variable(i64(1)), f.variable(i64(1))];
  f.forRange(start, end, (position) => {
    const digit = f.let(load.u8(position).sub(codeOf('0')));
    f.if(
      digit.ltU(10),
      () => {
        f.set(digits, digits.mul(10).add(digit.toI64U()));
        f.set(unit, unit.mul(growth));
      },
      () => {
        refuseIf(load.u8(position).ne(codeOf('.')).or(growth.ne(1)).or(position.add(1).eq(end)));
        f.set(growth, i64(10));
      },
    );
  });
  refuseIf(growth.eq(1).and(end.sub(start).gtU(MOST_DIGITS)));
  f.return(isNegative.select(digits.mul(-1), digits), unit);
});

function readExact(f: FunctionBuilder, text: Bytes, type: SqlType, giveUp: Label): Datum {
  const [digits, unit] = f.call(readNumber, text.address, endOf(text));
  return exactOf(f, digits, unit, type, giveUp);
}

function exactOf(f: FunctionBuilder, digits: I64, unit: I64, type: SqlType, giveUp: Label): Datum {
  const one = powerOfTen(scaleOf(type));
  f.jumpIf(unit.sub(1).geU(one), giveUp);
  if (type.kind !== 'decimal') {
    const { min, max } = rangeOfType(type) ?? INT64;
    f.jumpIf(digits.lt(min).or(digits.gt(max)), giveUp);
    return intDatum(digits);
  }
  const factor = f.let(i64(one).divU(unit));
  const limit = 0.999 * 10 ** Math.min(type.precision, MOST_DIGITS);
  f.jumpIf(digits.toF64().abs().mul(factor.toF64()).gt(limit), giveUp);
  return intDatum(digits.mul(factor));
}

/** For a type that `textReader` reads as an exact number. It rounds off the digits past the type's scale. */
export function readRounded(f: FunctionBuilder, text: Bytes, type: SqlType, giveUp: Label): Datum {
  const [digits, unit] = f.call(readNumber, text.address, endOf(text));
  const one = powerOfTen(scaleOf(type));
  const [rounded, kept] = [f.variable(digits), f.variable(unit)];
  f.if(unit.gtU(one), () => {
    const dropped = f.let(unit.divU(one));
    f.set(rounded, digits.add(digits.lt(0).select(dropped.div(-2), dropped.div(2))).div(dropped));
    f.set(kept, i64(one));
  });
  return exactOf(f, rounded, kept, type, giveUp);
}

function readNumeric(f: FunctionBuilder, text: Bytes, giveUp: Label): Datum {
  const [digits, unit] = f.call(readNumber, text.address, endOf(text));
  f.jumpIf(unit.isZero(), giveUp);
  return looseDatum(digits, digits.shr(63), countDigits(f, smallWide(unit)).sub(1));
}

/** One division of two exact doubles is correctly rounded. More digits than a double has need a correction. */
function readDouble(f: FunctionBuilder, text: Bytes, giveUp: Label): Datum {
  const [digits, unit] = f.call(readNumber, text.address, endOf(text));
  const isNegativeZero = digits.isZero().and(load.u8(text.address).eq(codeOf('-')));
  f.jumpIf(unit.isZero().or(isNegativeZero), giveUp);
  const magnitude = f.let(digits.lt(0).select(digits.mul(-1), digits));
  const power = f.let(unit.toF64());
  const nearest = f.variable(magnitude.toF64().div(power));
  f.if(magnitude.gt(2 ** 53), () => f.set(nearest, nearestDouble(f, magnitude, power, giveUp, false)));
  return floatDatum(nearest.copySign(digits.toF64()));
}

function readDigits(f: FunctionBuilder, address: I32, offset: number, width: number, giveUp: Label): I64 {
  let value = i32(0);
  for (let place = 0; place < width; place++) {
    const digit = f.let(load.u8(address, offset + place).sub(codeOf('0')));
    f.jumpIf(digit.geU(10), giveUp);
    value = value.mul(10).add(digit);
  }
  return f.let(value.toI64U());
}

const hasMark = (address: I32, offset: number, mark: string): I32 => load.u8(address, offset).eq(codeOf(mark));

function readDays(f: FunctionBuilder, address: I32, giveUp: Label): I64 {
  f.jumpIf(
    hasMark(address, 4, '-')
      .and(hasMark(address, 7, '-'))
      .isZero(),
    giveUp,
  );
  const field = (offset: number, width: number): I64 => readDigits(f, address, offset, width, giveUp);
  return daysOfRealDate(f, field(0, 4), field(5, 2), field(8, 2), giveUp);
}

function readDate(f: FunctionBuilder, { address, length }: Bytes, giveUp: Label): Datum {
  f.jumpIf(length.ne(10), giveUp);
  return intDatum(readDays(f, address, giveUp));
}

/** Reads `2024-02-29 13:05:00.5`, or the same with a `T` and a `Z`. */
function readTimestamp(f: FunctionBuilder, text: Bytes, giveUp: Label): Datum {
  const { address, length } = text;
  const isParted = hasMark(address, 10, ' ').or(hasMark(address, 10, 'T'));
  const isClock = hasMark(address, 13, ':').and(hasMark(address, 16, ':'));
  f.jumpIf(length.geU(19).and(isParted).and(isClock).isZero(), giveUp);
  const days = readDays(f, address, giveUp);
  const [hour, minute, second] = [11, 14, 17].map((offset) => readDigits(f, address, offset, 2, giveUp));
  f.jumpIf(hour.ge(24).or(minute.ge(60)).or(second.ge(60)), giveUp);
  const micros = f.variable(days.mul(24).add(hour).mul(60).add(minute).mul(60).add(second).mul(MICROS_PER_SECOND));
  const end = f.let(endOf(text).sub(hasMark(endOf(text).sub(1), 0, 'Z')));
  f.if(end.ne(address.add(19)), () => {
    const [digits, unit] = f.call(readNumber, address.add(19), end);
    f.jumpIf(hasMark(address, 19, '.').isZero().or(unit.sub(1).geU(MICROS_PER_SECOND)), giveUp);
    f.set(micros, micros.add(digits.mul(MICROS_PER_SECOND).divU(unit)));
  });
  return intDatum(micros);
}

/** Generates the reading of a type's text, if the type has a plain spelling. */
export function textReader(type: SqlType): ((f: FunctionBuilder, text: Bytes, giveUp: Label) => Datum) | undefined {
  if (isExactNumber(type) && scaleOf(type) <= MOST_DIGITS) return (f, text, giveUp) => readExact(f, text, type, giveUp);
  if (type.kind === 'numeric') return readNumeric;
  if (type.kind === 'double') return readDouble;
  if (isTimestamp(type)) return readTimestamp;
  return type.kind === 'date' ? readDate : undefined;
}
