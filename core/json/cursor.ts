import type { FunctionBuilder, Label, Variable } from '../../wasm/function-builder.ts';
import { load } from '../../wasm/memory.ts';
import { type I32, i32, i64 } from '../../wasm/scalars.ts';
import { i8x16, type V128 } from '../../wasm/simd.ts';

export const codeOf = (mark: string): number => mark.charCodeAt(0);
/** One to four ASCII characters, as one load or store sees them. */
export const wordOf = (text: string): number => Buffer.from(text).readIntLE(0, text.length);

/** Ones in each byte that is the mark. */
export const bytesEqual = (bytes: V128, mark: string): V128 => i8x16.eq(bytes, i8x16.splat(i32(codeOf(mark))));

/** How many of sixteen bytes come before the first quote, backslash or control character. */
export function plainRunIn(bytes: V128): I32 {
  const controls = bytesEqual(bytes.and(i8x16.splat(i32(0xe0))), '\0');
  const stops = i8x16.bitmask(bytesEqual(bytes, '"').or(bytesEqual(bytes, '\\')).or(controls));
  return stops.or(1 << 16).trailingZeros();
}

/** A bit for the code of each character that JSON counts as white space. */
const SPACES = [...' \n\r\t'].reduce((bits, space) => bits + 2 ** codeOf(space), 0);

/** Python writes these for the floats that JSON lacks. */
const NOT_FINITE_WORDS = ['NaN', 'Infinity', '-Infinity'];

/**
 * Generates the steps through a JSON text that every reader of it takes. Anything may lie after the text, and sixteen
 * bytes of that may be read.
 */
export class JsonCursor {
  readonly f: FunctionBuilder;
  readonly at: Variable<I32>;
  readonly end: I32;

  constructor(f: FunctionBuilder, start: I32, end: I32) {
    this.f = f;
    this.at = f.variable(start);
    this.end = end;
  }

  /** The next byte, or 0 at the end. */
  peek(): I32 {
    return this.at.ltU(this.end).select(load.u8(this.at), i32(0));
  }

  sees(mark: string): I32 {
    return this.peek().eq(codeOf(mark));
  }

  advance(bytes: I32 | number = 1): void {
    this.f.increment(this.at, bytes);
  }

  /** Passes white space, and gives the byte after it. */
  skipSpace(): I32 {
    const { f } = this;
    const byte = f.variable(this.peek());
    f.while(byte.leU(codeOf(' ')), (exit) => {
      f.jumpIf(i64(SPACES).shrU(byte.toI64U()).toI32().and(1).isZero(), exit);
      this.advance();
      f.set(byte, this.peek());
    });
    return byte;
  }

  /** Passes white space, and if a comma follows, passes that too and jumps. Otherwise it gives the byte that does. */
  jumpPastComma(label: Label): I32 {
    const byte = this.skipSpace();
    this.f.if(byte.eq(codeOf(',')), () => {
      this.advance();
      this.f.jump(label);
    });
    return byte;
  }

  /** If the word comes next, passes it and goes on with `then`. */
  ifWord(word: string, then: () => void): void {
    const { at, end } = this;
    let matches = at.add(word.length).leU(end);
    for (let offset = 0; offset < word.length; offset += 4) {
      const part = word.slice(offset, offset + 4);
      const bytes = load.i32(at, offset).and(2 ** (8 * part.length) - 1);
      matches = matches.and(bytes.eq(wordOf(part)));
    }
    this.f.if(matches, () => {
      this.advance(word.length);
      then();
    });
  }

  ifNotFinite(then: () => void): void {
    for (const word of NOT_FINITE_WORDS) this.ifWord(word, then);
  }

  /** Inside a string, moves to the next byte that does not stand for itself. What it passes is copied to `out`. */
  skipPlainText(out?: Variable<I32>): void {
    const { f, at } = this;
    f.loop((again) => {
      const bytes = f.let(load.v128(at));
      const run = f.let(plainRunIn(bytes));
      this.advance(run);
      if (out) {
        f.store(out, bytes);
        f.increment(out, run);
      }
      f.if(run.eq(16), () => f.jumpIf(at.ltU(this.end), again));
    });
  }

  /** Passes one digit or more, and shows each one's value to `visit`. */
  skipDigits(malformed: Label, visit?: (digit: I32) => void): void {
    const { f } = this;
    const digit = f.variable(this.peek().sub(codeOf('0')));
    f.jumpIf(digit.gtU(9), malformed);
    f.loop((again) => {
      visit?.(digit);
      this.advance();
      f.set(digit, this.peek().sub(codeOf('0')));
      f.jumpIf(digit.leU(9), again);
    });
  }

  /** Passes a number up to its exponent, and tells whether it is a zero with a minus sign. */
  skipMantissa(malformed: Label): I32 {
    const { f } = this;
    const isNegative = f.let(this.sees('-'));
    const digitBits = f.variable(i32(0));
    const skipDigits = (): void => this.skipDigits(malformed, (digit) => f.set(digitBits, digitBits.or(digit)));
    f.if(isNegative, () => this.advance());
    f.if(this.sees('0'), () => this.advance(), skipDigits);
    f.if(this.sees('.'), () => {
      this.advance();
      skipDigits();
    });
    return isNegative.and(digitBits.isZero());
  }

  seesExponent(): I32 {
    return this.peek().or(0x20).eq(codeOf('e'));
  }

  /** Passes an exponent's letter and sign, and tells whether the sign is a minus. */
  skipExponentSign(): I32 {
    this.advance();
    const isNegative = this.f.let(this.sees('-'));
    this.advance(isNegative.or(this.sees('+')));
    return isNegative;
  }
}
