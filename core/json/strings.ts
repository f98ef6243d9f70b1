import type { FunctionBuilder, Variable } from '../../wasm/function-builder.ts';
import { load } from '../../wasm/memory.ts';
import { routine } from '../../wasm/routine.ts';
import { I32, i32 } from '../../wasm/scalars.ts';
import { codeOf, JsonCursor, plainRunIn, wordOf } from './cursor.ts';
import { FAULT, failIf } from './faults.ts';

/** The characters that PostgreSQL escapes by a letter, and their letters. It writes other controls as `\u001f`. */
export const ESCAPED = '"\\\b\f\n\r\t';
export const ESCAPE_LETTERS = '"\\bfnrt';

const UNIT_ESCAPE_BYTES = '\\u0000'.length;
const [HIGH_SURROGATES, LOW_SURROGATES, SURROGATE_MASK] = [0xd800, 0xdc00, 0xfc00];

/** The character of `to` at the place that the byte has in `from`, or 0. */
export function translated(byte: I32, from: string, to: string): I32 {
  return [...from].reduce((other, mark, place) => byte.eq(codeOf(mark)).select(i32(codeOf(to[place])), other), i32(0));
}

/** Passes an escape such as `\u00e9`, and gives its UTF-16 unit. */
function readUnit(cursor: JsonCursor, fault: number): I32 {
  const { f, at, end } = cursor;
  failIf(
    f,
    at
      .add(UNIT_ESCAPE_BYTES)
      .gtU(end)
      .or(load.u16(at).ne(wordOf('\\u'))),
    at,
    fault,
  );
  const unit = f.variable(i32(0));
  f.forRange(2, UNIT_ESCAPE_BYTES, (place) => {
    const byte = f.let(load.u8(at.add(place)));
    const [digit, letter] = [f.let(byte.sub(codeOf('0'))), f.let(byte.or(0x20).sub(codeOf('a')))];
    failIf(f, digit.gtU(9).and(letter.gtU(5)), at, FAULT.syntax);
    f.set(unit, unit.shl(4).or(digit.leU(9).select(digit, letter.add(10))));
  });
  cursor.advance(UNIT_ESCAPE_BYTES);
  return unit;
}

/** Passes one escaped unit, or two that are a surrogate pair. */
function readCodePoint(cursor: JsonCursor): I32 {
  const { f } = cursor;
  const start = f.let(cursor.at);
  const point = f.variable(readUnit(cursor, FAULT.syntax));
  failIf(f, point.and(SURROGATE_MASK).eq(LOW_SURROGATES), start, FAULT.surrogate);
  f.if(point.and(SURROGATE_MASK).eq(HIGH_SURROGATES), () => {
    const low = readUnit(cursor, FAULT.surrogate);
    failIf(f, low.and(SURROGATE_MASK).ne(LOW_SURROGATES), start, FAULT.surrogate);
    f.set(point, point.sub(HIGH_SURROGATES).shl(10).add(low.sub(LOW_SURROGATES)).add(0x10000));
  });
  return point;
}

function writeUtf8(f: FunctionBuilder, out: Variable<I32>, point: I32): void {
  const following = f.let(point.geU(0x80).add(point.geU(0x800)).add(point.geU(0x10000)));
  const leadingBits = following.select(i32(0xff80).shrU(following), i32(0));
  f.storeNarrow(1, out, leadingBits.or(point.shrU(following.mul(6))));
  f.forRange(0, following, (index) => {
    const sixBits = point.shrU(index.mul(6)).and(0x3f);
    f.storeNarrow(1, out.add(following).sub(index), sixBits.or(0x80));
  });
  f.increment(out, following.add(1));
}

/** Writes what a string stands for, from a place inside it on, and passes its closing quote. */
export const decodeString = routine(
  'decodeJsonString',
  [I32, I32, I32, I32],
  [I32, I32],
  (f, start, end, target, allowsNul) => {
    const cursor = new JsonCursor(f, start, end);
    const { at } = cursor;
    const out = f.variable(target);
    f.loop((again) => {
      cursor.skipPlainText(out);
      f.if(cursor.sees('"'), () => f.return(at.add(1), out));
      failIf(f, cursor.sees('\\').isZero(), at, FAULT.syntax);
      const character = f.let(translated(f.let(load.u8(at, 1)), `${ESCAPE_LETTERS}/`, `${ESCAPED}/`));
      f.if(character, () => {
        f.storeNarrow(1, out, character);
        f.increment(out);
        cursor.advance(2);
        f.jump(again);
      });
      const point = readCodePoint(cursor);
      failIf(f, point.or(allowsNul).isZero(), at.sub(UNIT_ESCAPE_BYTES), FAULT.nul);
      writeUtf8(f, out, point);
      f.jump(again);
    });
  },
);

/** Writes UTF-8 as it stands between a JSON string's quotes, and returns the end of that. */
export const escapeString = routine('escapeJsonString', [I32, I32, I32], [I32], (f, start, end, target) => {
  const [at, out] = [f.variable(start), f.variable(target)];
  f.loop((again) => {
    const bytes = f.let(load.v128(at));
    const run = f.let(plainRunIn(bytes));
    f.store(out, bytes);
    f.if(run.geU(end.sub(at)), () => f.return(out.add(end.sub(at))));
    f.increment(at, run);
    f.increment(out, run);
    f.jumpIf(run.eq(16), again);
    const byte = f.let(load.u8(at));
    const letter = f.let(translated(byte, ESCAPED, ESCAPE_LETTERS));
    f.store(out, i32(wordOf('\\u00')));
    f.if(
      letter,
      () => f.storeNarrow(1, out, letter, 1),
      () => {
        const low = byte.and(15);
        f.storeNarrow(1, out, byte.shrU(4).add(codeOf('0')), 4);
        f.storeNarrow(1, out, low.add(low.ltU(10).select(i32(codeOf('0')), i32(codeOf('a') - 10))), 5);
      },
    );
    f.increment(out, letter.select(i32(2), i32(UNIT_ESCAPE_BYTES)));
    f.increment(at);
    f.jump(again);
  });
});
