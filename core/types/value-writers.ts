import type { FunctionBuilder } from '../../wasm/function-builder.ts';
import { load } from '../../wasm/memory.ts';
import { routine } from '../../wasm/routine.ts';
import { I32, I64, i32, i64 } from '../../wasm/scalars.ts';
import { daysFromCivil, MICROS_PER_SECOND } from './calendar.ts';
import { civilOf } from './civil-fields.ts';
import { MICROS_PER_DAY, type Range } from './value.ts';

/* Wasm that writes the common values as `formatValue` does, for casts to TEXT and for saving text files. */

const [ZERO, POINT, MINUS] = Buffer.from('0.-');

/** A sign, a zero, a point and 38 decimals. */
export const LONGEST_NUMBER = 41;
export const LONGEST_TIMESTAMP = '2024-02-29 13:05:00.000001'.length;

/** The days whose years have four digits and no era. */
export const PLAIN_DAYS: Range = { min: BigInt(daysFromCivil(1, 1, 1)), max: BigInt(daysFromCivil(9999, 12, 31)) };

export const PLAIN_TIMESTAMPS: Range = {
  min: PLAIN_DAYS.min * MICROS_PER_DAY,
  max: (PLAIN_DAYS.max + 1n) * MICROS_PER_DAY - 1n,
};

/** Up to eight ASCII characters, to be stored at once. */
export const packed = (text: string): I64 => i64(Buffer.from(text.padEnd(8)).readBigInt64LE());

/** Writes backward from `end`, and gives the address of the first byte. */
export const writeNumber = routine('writeNumber', [I32, I64, I32], [I32], (f, end, unscaled, scale) => {
  const cursor = f.variable(end);
  const rest = f.variable(unscaled.lt(0).select(unscaled.mul(-1), unscaled));
  const decimalsLeft = f.variable(scale);
  const prepend = (byte: I32): void => {
    f.increment(cursor, -1);
    f.storeNarrow(1, cursor, byte);
  };
  f.loop((again) => {
    const tens = f.let(rest.divU(10));
    prepend(rest.sub(tens.mul(10)).toI32().add(ZERO));
    f.set(rest, tens);
    f.increment(decimalsLeft, -1);
    f.if(decimalsLeft.isZero(), () => prepend(i32(POINT)));
    f.jumpIf(rest.ne(0).or(decimalsLeft.ge(0)), again);
  });
  f.if(unscaled.lt(0), () => prepend(i32(MINUS)));
  f.return(cursor);
});

/** Writes the last `width` digits of a number that is not negative. */
export function writeDigits(f: FunctionBuilder, address: I32, offset: number, value: I32, width: number): void {
  const rest = f.variable(value);
  for (let place = width - 1; place >= 0; place--) {
    f.storeNarrow(1, address, rest.remU(10).add(ZERO), offset + place);
    f.set(rest, rest.divU(10));
  }
}

function writeDate(f: FunctionBuilder, address: I32, days: I64): void {
  const { year, month, day } = civilOf(f, days, PLAIN_DAYS);
  f.store(address, packed('    -  -'));
  writeDigits(f, address, 0, year, 4);
  writeDigits(f, address, 5, month, 2);
  writeDigits(f, address, 8, day, 2);
}

export const writeDateAt = routine('writeDate', [I32, I64], [], writeDate);

/** Gives the address after the last byte. */
export const writeTimestamp = routine('writeTimestamp', [I32, I64], [I32], (f, address, micros) => {
  const sinceYear1 = f.let(micros.sub(PLAIN_TIMESTAMPS.min));
  const seconds = f.let(sinceYear1.remU(MICROS_PER_DAY).divU(MICROS_PER_SECOND).toI32());
  const fraction = f.let(sinceYear1.remU(MICROS_PER_SECOND).toI32());
  writeDate(f, address, f.let(sinceYear1.divU(MICROS_PER_DAY).add(PLAIN_DAYS.min)));
  f.store(address, packed('   :  :'), 10);
  writeDigits(f, address, 11, seconds.divU(3600), 2);
  writeDigits(f, address, 14, seconds.divU(60).remU(60), 2);
  writeDigits(f, address, 17, seconds.remU(60), 2);
  f.if(fraction.isZero(), () => f.return(address.add(19)));
  f.store(address, packed('.'), 19);
  writeDigits(f, address, 20, fraction, 6);
  const end = f.variable(address.add(LONGEST_TIMESTAMP));
  f.while(load.u8(end.sub(1)).eq(ZERO), () => f.increment(end, -1));
  f.return(end);
});
