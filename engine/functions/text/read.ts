import { powerOfTen } from '../../../planner/types/decimal.ts';
import { isExactNumber, type SqlType, scaleOf } from '../../../planner/types/sql-type.ts';
import { rangeOfType } from '../../../planner/types/value.ts';
import { type Datum, floatDatum, INT64, intDatum } from '../../values/datum.ts';
import type { FunctionBuilder, Label } from '../../wasm/function-builder.ts';
import { load } from '../../wasm/memory.ts';
import { routine } from '../../wasm/routine.ts';
import { I32, I64, i32, i64 } from '../../wasm/scalars.ts';
import { daysOfRealDate } from '../time/civil.ts';
import { type Bytes, codeOf, endOf } from './utf8.ts';

// Reads the plainest spellings of numbers and dates. Any other text, valid or not, is left to `parseValue`.

const MOST_DIGITS = 18;

/** Gives `digits` and `unit`, a power of ten, for the number `digits / unit`. The unit is 0 if the text is not plain. */
const readNumber = routine('readNumber', [I32, I32], [I64, I64], (f, from, end) => {
  const isNegative = f.let(load.u8(from).eq(codeOf('-')));
  const start = f.let(from.add(isNegative));
  const refuseIf = (condition: I32): void => f.if(condition, () => f.return(i64(0), i64(0)));
  refuseIf(end.sub(start).sub(1).geU(MOST_DIGITS));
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
  f.return(isNegative.select(digits.mul(-1), digits), unit);
});

function readExact(f: FunctionBuilder, text: Bytes, type: SqlType, giveUp: Label): Datum {
  const [digits, unit] = f.call(readNumber, text.address, endOf(text));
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

/** One division of two exact doubles is correctly rounded. */
function readDouble(f: FunctionBuilder, text: Bytes, giveUp: Label): Datum {
  const [digits, unit] = f.call(readNumber, text.address, endOf(text));
  const isNegativeZero = digits.isZero().and(load.u8(text.address).eq(codeOf('-')));
  const isRounded = digits.add(2 ** 53).gtU(2 ** 54);
  f.jumpIf(unit.isZero().or(isNegativeZero).or(isRounded), giveUp);
  return floatDatum(digits.toF64().div(unit.toF64()));
}

function readDate(f: FunctionBuilder, { address, length }: Bytes, giveUp: Label): Datum {
  const isDash = (offset: number): I32 => load.u8(address, offset).eq(codeOf('-'));
  f.jumpIf(length.eq(10).and(isDash(4)).and(isDash(7)).isZero(), giveUp);
  const field = (offset: number, width: number): I64 => {
    let value = i32(0);
    for (let place = 0; place < width; place++) {
      const digit = f.let(load.u8(address, offset + place).sub(codeOf('0')));
      f.jumpIf(digit.geU(10), giveUp);
      value = value.mul(10).add(digit);
    }
    return f.let(value.toI64U());
  };
  return intDatum(daysOfRealDate(f, field(0, 4), field(5, 2), field(8, 2), giveUp));
}

/** Generates the reading of a type's text, if the type has a plain spelling. */
export function textReader(type: SqlType): ((f: FunctionBuilder, text: Bytes, giveUp: Label) => Datum) | undefined {
  if (isExactNumber(type) && scaleOf(type) <= MOST_DIGITS) return (f, text, giveUp) => readExact(f, text, type, giveUp);
  if (type.kind === 'double') return readDouble;
  return type.kind === 'date' ? readDate : undefined;
}
