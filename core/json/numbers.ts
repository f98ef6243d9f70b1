import { load } from '../../wasm/memory.ts';
import { routine } from '../../wasm/routine.ts';
import { I32, i32, i64 } from '../../wasm/scalars.ts';
import { copyString } from '../vectors/routine-parts.ts';
import { codeOf, JsonCursor, wordOf } from './cursor.ts';
import { FAULT, failIf } from './faults.ts';
import { bodyOf, closeNode, endOf, JSON_LIMITS, NODE } from './tape.ts';

/* The numbers that PostgreSQL prints otherwise than they were written: `1.50e1` is `15.0`, and `-0` is `0`. */

const POWER_BYTES = 4;
/** PostgreSQL refuses a larger exponent, even on a zero. */
const MAX_EXPONENT = 2 ** 30 - 1;

/** Passes the exponent, if there is one, and gives its value. */
function readExponent(cursor: JsonCursor, number: I32): I32 {
  const { f } = cursor;
  const exponent = f.variable(i32(0));
  f.block((done) => {
    f.jumpIf(cursor.seesExponent().isZero(), done);
    f.block((malformed) => {
      const isNegative = cursor.skipExponentSign();
      const magnitude = f.variable(i64(0));
      cursor.skipDigits(malformed, (digit) => {
        f.set(magnitude, magnitude.mul(10).add(digit.toI64U()));
        failIf(f, magnitude.gt(MAX_EXPONENT), number, FAULT.number);
      });
      f.set(exponent, isNegative.select(magnitude.mul(-1), magnitude).toI32());
      f.jump(done);
    });
    f.return(cursor.at, i32(FAULT.syntax));
  });
  return exponent;
}

/**
 * Writes a `scaledNumber` for a number whose mantissa has been checked. It adds to the word at `growth` no less than
 * the bytes by which the number's text will grow.
 */
export const parseScaledNumber = routine(
  'parseJsonScaledNumber',
  [I32, I32, I32, I32, I32],
  [I32, I32],
  (f, start, mantissaEnd, end, node, growth) => {
    const cursor = new JsonCursor(f, mantissaEnd, end);
    const power = f.variable(readExponent(cursor, start));
    const text = f.let(bodyOf(node).add(POWER_BYTES));
    const isNegative = f.let(load.u8(start).eq(codeOf('-')));
    const digits = f.let(text.add(isNegative));
    const out = f.variable(digits);
    f.storeNarrow(1, text, i32(codeOf('-')));
    f.forRange(start.add(isNegative), mantissaEnd, (at) => {
      const byte = f.let(load.u8(at));
      const isPoint = f.let(byte.eq(codeOf('.')));
      const isLeadingZero = byte.eq(codeOf('0')).and(out.eq(digits));
      f.if(isPoint, () => f.increment(power, at.add(1).sub(mantissaEnd)));
      f.storeNarrow(1, out, byte);
      f.increment(out, isPoint.or(isLeadingZero).isZero());
    });
    f.if(out.eq(digits), () => {
      f.storeNarrow(1, text, i32(codeOf('0')));
      f.set(out, text.add(1));
      f.set(power, power.gt(0).select<I32>(i32(0), power));
    });
    const isTooLarge = out.sub(digits).add(power).gt(JSON_LIMITS.wholeDigits);
    failIf(f, isTooLarge.or(power.lt(-JSON_LIMITS.fractionDigits)), start, FAULT.number);
    f.store(growth, load.i32(growth).add(power.max(power.mul(-1))));
    failIf(f, load.i32(growth).gtU(JSON_LIMITS.zeros), start, FAULT.zeros);
    f.store(bodyOf(node), power);
    closeNode(f, node, NODE.scaledNumber, out);
    f.return(cursor.at, out);
  },
);

/** Writes a `scaledNumber` in plain digits, and returns their end. */
export const writeScaledNumber = routine('writeJsonScaledNumber', [I32, I32], [I32], (f, node, target) => {
  const power = f.let(load.i32(bodyOf(node)));
  const [at, end, out] = [f.variable(bodyOf(node).add(POWER_BYTES)), f.let(endOf(node)), f.variable(target)];
  const copy = (count: I32): void => {
    const length = f.let(count);
    copyString(f, out, at, length);
    f.increment(at, length);
    f.increment(out, length);
  };
  const write = (text: string): void => {
    f.store(out, i32(wordOf(text)));
    f.increment(out, text.length);
  };
  const writeZeros = (count: I32): void => {
    f.fillMemory(out, i32(codeOf('0')), count);
    f.increment(out, count);
  };
  f.if(power.ge(0), () => {
    copy(end.sub(at));
    writeZeros(power);
    f.return(out);
  });
  copy(load.u8(at).eq(codeOf('-')));
  const wholeDigits = f.let(end.sub(at).add(power));
  f.if(
    wholeDigits.gt(0),
    () => {
      copy(wholeDigits);
      write('.');
    },
    () => {
      write('0.');
      writeZeros(wholeDigits.mul(-1));
    },
  );
  copy(end.sub(at));
  f.return(out);
});
