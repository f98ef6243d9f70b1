import { itemAt } from '../../core/vectors/routine-parts.ts';
import type { Workbench } from '../../core/vectors/workbench.ts';
import type { FunctionBuilder, Label, Variable } from '../../wasm/function-builder.ts';
import { load } from '../../wasm/memory.ts';
import { routine } from '../../wasm/routine.ts';
import { I32, i32 } from '../../wasm/scalars.ts';
import { i8x16, type V128 } from '../../wasm/simd.ts';
import { ABSENT, CR, LF, SPACE } from '../text/cells.ts';
import type { CsvDialect } from './records.ts';

/*
 * Splits the records that need no judgement, sixteen bytes at a time. A record is plain if it has one field for each
 * column, something other than blanks, a line end, and no quotes but those around whole fields and those doubled in them.
 * It does not start as a comment does.
 */

const NEVER_IN_UTF8 = 0xff;
/** The words of a splitter's state. */
const [POSITION, ROW, SAW_EMPTY_QUOTES] = [0, 1, 2];

function placesOf(bytes: V128, marks: readonly V128[]): I32 {
  return i8x16.bitmask(marks.map((mark) => i8x16.eq(bytes, mark)).reduce((a, b) => a.or(b)));
}

/** The position of the next of the marks. One of them must follow the text. */
function find(f: FunctionBuilder, text: I32, from: I32, marks: readonly V128[]): I32 {
  const at = f.variable(from);
  const found = f.variable(placesOf(f.let(load.v128(text.add(at))), marks));
  f.while(found.isZero(), () => {
    f.increment(at, 16);
    f.set(found, placesOf(f.let(load.v128(text.add(at))), marks));
  });
  return at.add(found.trailingZeros());
}

/** Counts CRs and LFs. If `merges` is all ones, one that another follows does not count. */
const COUNT_LINE_ENDS = routine('countLineEnds', [I32, I32, I32], [I32], (f, text, length, merges) => {
  const marks = [CR, LF].map((mark) => f.let(i8x16.splat(i32(mark))));
  const count = f.variable(i32(0));
  const countSixteen = (at: I32): void => {
    const ends = f.let(placesOf(f.let(load.v128(text.add(at))), marks));
    const followed = ends.and(placesOf(f.let(load.v128(text.add(at), 1)), marks)).and(merges);
    f.increment(count, ends.xor(followed).countOnes());
  };
  f.forRange(0, length, countSixteen, 16);
  f.return(count);
});

/** Sets each of sixteen bits if an odd number of those up to it are set. */
function oddPlaces(f: FunctionBuilder, bits: I32): I32 {
  return [1, 2, 4, 8].reduce((sums, shift) => f.let(sums.xor(sums.shl(shift))), bits);
}

/**
 * Moves `at` from inside a quoted field to just after it, which is the first byte that is no quote and has an odd number
 * of them before it. Returns that number. It gives up at the end of the text, and at an escape other than a quote.
 */
function skipQuoted(
  f: FunctionBuilder,
  text: I32,
  length: I32,
  at: Variable<I32>,
  [quotes, escapes]: readonly V128[],
  giveUp: Label,
): I32 {
  const count = f.variable(i32(0));
  f.loop((goOn) => {
    const bytes = f.let(load.v128(text.add(at)));
    const found = f.let(placesOf(bytes, [quotes]));
    const others = f.let(found.xor(0xffff));
    const outside = f.let(oddPlaces(f, found).xor(count.and(1).mul(0xffff)).and(others));
    const inField = f.let(outside.sub(1).and(outside.xor(0xffff)).and(0xffff));
    f.increment(count, found.and(inField).countOnes());
    f.increment(at, inField.countOnes());
    f.jumpIf(at.geU(length).or(placesOf(bytes, [escapes]).and(others).and(inField)), giveUp);
    f.jumpIf(outside.isZero(), goOn);
  });
  return count;
}

/** Undoes the doubled quotes of a cell in place, and moves its end. */
function undouble(f: FunctionBuilder, text: I32, cell: I32, quote: I32): void {
  const from = f.variable(text.add(load.i32(cell)));
  const to = f.variable(from);
  const end = f.let(text.add(load.i32(cell, 4)));
  const keeps = f.variable(i32(1));
  // Every byte is copied, and the first quote of a pair is then overwritten, which takes no branch.
  f.while(from.ltU(end), () => {
    const byte = f.let(load.u8(from));
    f.set(keeps, byte.eq(quote).and(keeps).xor(1));
    f.storeNarrow(1, to, byte);
    f.increment(from);
    f.increment(to, keeps);
  });
  f.store(cell, to.sub(text), 4);
}

const SPLIT = routine(
  'splitRecords',
  [I32, I32, I32, I32, I32, I32, I32, I32, I32, I32],
  [],
  (f, text, length, delimiter, quote, escapeMark, comment, bounds, width, capacity, state) => {
    const [escapes, quotes, ...others] = [escapeMark, quote, delimiter, i32(CR), i32(LF)].map((mark) =>
      f.let(i8x16.splat(mark)),
    );
    const at = f.variable(load.i32(state, 4 * POSITION));
    const row = f.variable(load.i32(state, 4 * ROW));
    const start = f.variable(i32(0));
    const end = f.variable(i32(0));
    const mark = f.variable(i32(0));
    const byteAt = (position: I32): I32 => load.u8(text.add(position));
    f.while(at.ltU(length), (giveUp) => {
      const cell = f.variable(itemAt(bounds, row, 8));
      const fieldsLeft = f.variable(width);
      const hasValue = f.variable(i32(0));
      const hasDoubled = f.variable(i32(0));
      f.jumpIf(byteAt(at).eq(comment), giveUp);
      f.loop((nextField) => {
        f.jumpIf(fieldsLeft.isZero().or(at.geU(length)), giveUp);
        f.if(
          byteAt(at).eq(quote),
          () => {
            f.set(start, at.add(1));
            f.set(at, start);
            const quoteCount = skipQuoted(f, text, length, at, [quotes, escapes], giveUp);
            f.set(hasDoubled, hasDoubled.or(quoteCount.gt(1)));
            f.set(end, at.sub(1));
            f.if(start.eq(end), () => f.store(state, i32(1), 4 * SAW_EMPTY_QUOTES));
            f.store(cell, start);
          },
          () => {
            f.set(start, at);
            f.set(end, find(f, text, start, [quotes, ...others]));
            f.set(at, end);
            f.store(cell, start.eq(end).select(i32(ABSENT), start));
          },
        );
        f.store(cell, end, 4);
        f.set(hasValue, hasValue.or(start.ne(end).and(byteAt(start).gtU(SPACE))));
        f.increment(cell, capacity.shl(3));
        f.increment(fieldsLeft, -1);
        f.set(mark, byteAt(at));
        f.increment(at);
        f.jumpIf(mark.eq(delimiter), nextField);
      });
      f.jumpIf(mark.ne(LF).and(mark.ne(CR)).or(fieldsLeft).or(hasValue.isZero()), giveUp);
      // Only now that the record is known to be plain may its text change.
      f.if(hasDoubled, () =>
        f.forRange(0, width, (column) => {
          const own = f.let(itemAt(bounds, column.mul(capacity).add(row), 8));
          const first = f.let(load.i32(own));
          f.if(first.gt(0), () => f.if(byteAt(first.sub(1)).eq(quote), () => undouble(f, text, own, quote)));
        }),
      );
      f.increment(at, mark.eq(CR).and(byteAt(at).eq(LF)));
      f.increment(row);
      f.store(state, at, 4 * POSITION);
      f.store(state, row, 4 * ROW);
    });
  },
);

/** No fewer than the records in some text on the workbench. */
export function mostRecordsIn(bench: Workbench, text: Uint8Array, countsEmptyLines: boolean): number {
  return bench.run(COUNT_LINE_ENDS, bench.place(text), text.length, countsEmptyLines ? 0 : -1) + 1;
}

/** Writes the bounds of plain records' cells, each column's `capacity` pairs after the last's. */
export class PlainSplitter {
  private readonly state: Int32Array;
  private readonly split: () => void;

  /** `text` and `bounds` are whole allocations on the workbench. */
  constructor(
    bench: Workbench,
    text: Uint8Array,
    dialect: CsvDialect,
    bounds: Int32Array,
    capacity: number,
    comment = NEVER_IN_UTF8,
  ) {
    // A file without quotes gets one that UTF-8 never has. A quote after the text ends every search.
    const quote = dialect.quote & NEVER_IN_UTF8;
    const marks = [dialect.delimiter, quote, dialect.escape ?? quote, comment] as const;
    const [address, out, state] = [text.byteOffset, bounds.byteOffset, bench.take(12)];
    const width = bounds.length / (2 * capacity);
    bench.bytes(address + text.length, 1)[0] = quote;
    this.state = bench.words(state, 3).fill(0);
    this.split = () => bench.run(SPLIT, address, text.length, ...marks, out, width, capacity, state);
  }

  get position(): number {
    return this.state[POSITION];
  }

  get sawEmptyQuotes(): boolean {
    return this.state[SAW_EMPTY_QUOTES] !== 0;
  }

  /** Goes on until a record is not plain, and returns the row that it would be. */
  splitFrom(position: number, row: number): number {
    this.state[POSITION] = position;
    this.state[ROW] = row;
    this.split();
    return this.state[ROW];
  }
}
