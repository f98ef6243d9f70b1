import type { FunctionBuilder, Variable } from '../../wasm/function-builder.ts';
import { load } from '../../wasm/memory.ts';
import { routine } from '../../wasm/routine.ts';
import { I32, i32, i64 } from '../../wasm/scalars.ts';
import { codeOf, JsonCursor, wordOf } from './cursor.ts';
import { FAULT, failIf } from './faults.ts';
import { JSON_LIMITS, LONGEST_HEADER, NODE, writeBytes, writeNode } from './tape.ts';

/* The numbers that PostgreSQL prints otherwise than they were written: `1.50e1` is `15.0`, and `-0` is `0`. */

/** The offsets of two words: the bytes that exponents have added so far, and how many there is room for. */
export const GROWTH = { added: 0, allowed: 4, bytes: 8 } as const;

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
 * Writes the node of a number whose mantissa has been checked. It adds to `growth` no less than the bytes by which the
 * number's text grows. If that is more than is allowed, the node is a wrong one, and the caller must come again.
 */
export const parseScaledNumber = routine(
  'parseJsonScaledNumber',
  [I32, I32, I32, I32, I32],
  [I32, I32],
  (f, start, mantissaEnd, end, node, growth) => {
    const cursor = new JsonCursor(f, mantissaEnd, end);
    const power = f.variable(readExponent(cursor, start));
    const text = f.let(node.add(LONGEST_HEADER));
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
    const added = f.let(load.i32(growth, GROWTH.added).add(power.max(power.mul(-1))));
    failIf(f, added.gtU(JSON_LIMITS.zeros), start, FAULT.zeros);
    f.store(growth, added, GROWTH.added);
    f.if(added.gtU(load.i32(growth, GROWTH.allowed)), () => f.set(power, i32(0)));
    const plain = f.let(out);
    writeScaled(f, out, text, plain, power);
    const nodeEnd = f.variable(node);
    writeNode(f, nodeEnd, NODE.number, plain, f.let(out.sub(plain)));
    f.return(cursor.at, nodeEnd);
  },
);

/** Writes in plain digits a whole number's text times a power of ten. */
function writeScaled(f: FunctionBuilder, out: Variable<I32>, start: I32, end: I32, power: I32): void {
  const at = f.variable(start);
  const copy = (count: I32): void => {
    const length = f.let(count);
    writeBytes(f, out, at, length);
    f.increment(at, length);
  };
  const write = (text: string): void => {
    f.store(out, i32(wordOf(text)));
    f.increment(out, text.length);
  };
  const writeZeros = (count: I32): void => {
    f.fillMemory(out, i32(codeOf('0')), count);
    f.increment(out, count);
  };
  const withPoint = (): void => {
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
  };
  f.if(power.lt(0), withPoint);
  copy(end.sub(at));
  f.if(power.gt(0), () => writeZeros(power));
}
