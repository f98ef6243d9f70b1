import { nearestDouble } from '../../core/types/nearest-double.ts';
import { type DecimalType, MAX_DECIMAL_DIGITS } from '../../core/types/sql-type.ts';
import { itemAt } from '../../core/vectors/routine-parts.ts';
import { LOOSE_BYTES } from '../../core/vectors/vector.ts';
import type { Workbench } from '../../core/vectors/workbench.ts';
import type { FunctionBuilder, Label, Variable } from '../../wasm/function-builder.ts';
import { load } from '../../wasm/memory.ts';
import { type Routine, routine } from '../../wasm/routine.ts';
import { type F64, I32, type I64, i32, i64 } from '../../wasm/scalars.ts';
import type { Cells } from './cells.ts';
import { DATE_LENGTH, FIRST_TABLED_YEAR, MONTH_STARTS } from './dates.ts';
import { EXACT_DIGITS } from './numbers.ts';

/* The loops that most of a large file goes through. Each leaves the cells that are NULL or spelled otherwise. */

/** A column being read. Both arrays are on the workbench. */
export interface PartlyRead {
  /** A double a row for a DOUBLE, a loose row for a NUMERIC, and otherwise an integer. */
  readonly values: Uint8Array;
  readonly width: number;
  /** The rows that have no value yet. */
  readonly left: Int32Array;
}

const [ZERO, MINUS, PLUS, COLON, POINT, BLANK, LETTER_E, LETTER_T, LETTER_Z] = Buffer.from('0-+:. eTZ');

/** A cell between two addresses. `table` and `option` hold what its reader needs to know. */
interface Cell {
  readonly start: I32;
  readonly end: I32;
  readonly table: I32;
  readonly option: I32;
  /** Where to jump if the cell is not plain. */
  readonly leave: Label;
}

interface Reader {
  readonly loop: Routine<[I32, I32, I32, I32, I32, I32, I32], [I32]>;
  /** The bytes of each row that it writes. */
  readonly width: number;
}

/** A row of more than eight bytes is given as its parts, which start eight bytes apart. */
function reader(
  name: string,
  readCell: (f: FunctionBuilder, cell: Cell) => F64 | I64 | (I64 | I32)[],
  width = 8,
): Reader {
  const loop = routine(
    name,
    [I32, I32, I32, I32, I32, I32, I32],
    [I32],
    (f, text, bounds, count, table, option, values, left) => {
      const leftCount = f.variable(i32(0));
      f.forRange(0, count, (row) =>
        f.block((done) => {
          f.block((leave) => {
            const first = f.let(load.i32(itemAt(bounds, row, 8)));
            f.jumpIf(first.lt(0), leave);
            const [start, end] = [f.let(text.add(first)), f.let(text.add(load.i32(itemAt(bounds, row, 8), 4)))];
            const value = readCell(f, { start, end, table, option, leave });
            for (const [index, part] of [value].flat().entries()) f.store(values.add(row.mul(width)), part, 8 * index);
            f.jump(done);
          });
          f.store(itemAt(left, leftCount, 4), row);
          f.increment(leftCount);
        }),
      );
      f.return(leftCount);
    },
  );
  return { loop, width };
}

/** Appends the digits from `at` on to a number, and gives how many there were. */
function readDigits(f: FunctionBuilder, at: Variable<I32>, end: I32, number: Variable<I64>): I32 {
  const first = f.let(at);
  f.while(at.ltU(end), (exit) => {
    const digit = f.let(load.u8(at).sub(ZERO));
    f.jumpIf(digit.gtU(9), exit);
    f.set(number, number.mul(10).add(digit.toI64U()));
    f.increment(at);
  });
  return f.let(at.sub(first));
}

/** So many digits fit 64 bits without a sign. */
const MAX_DIGITS = 19;

interface Mantissa {
  readonly isNegative: I32;
  /** All its digits as one whole number. */
  readonly digits: I64;
  readonly wholeDigits: I32;
  readonly scale: I32;
  /** The address after it. */
  readonly at: Variable<I32>;
}

/** Reads a number such as `-12.5`, without leading zeros. The cell's option is the decimal mark. */
function readMantissa(f: FunctionBuilder, { start, end, option: mark, leave }: Cell): Mantissa {
  const isNegative = f.let(load.u8(start).eq(MINUS));
  const at = f.variable(start.add(isNegative));
  const startsWithZero = f.let(load.u8(at).eq(ZERO));
  const digits = f.variable(i64(0));
  const wholeDigits = readDigits(f, at, end, digits);
  f.jumpIf(wholeDigits.isZero().or(startsWithZero.and(wholeDigits.gt(1))), leave);
  const significant = f.variable(wholeDigits.sub(startsWithZero));
  const scale = f.variable(i32(0));
  f.if(at.ltU(end).and(load.u8(at).eq(mark)), () => {
    f.increment(at);
    const fraction = f.let(at);
    f.while(startsWithZero.and(at.ltU(end)).and(load.u8(at).eq(ZERO)), () => f.increment(at));
    f.increment(significant, readDigits(f, at, end, digits));
    f.set(scale, at.sub(fraction));
    f.jumpIf(scale.isZero(), leave);
  });
  f.jumpIf(significant.gt(MAX_DIGITS), leave);
  return { isNegative, digits, wholeDigits, scale, at };
}

/** For each scale that a cell may have, its table has the largest digits that fit, and what to multiply them by. */
const EXACT_NUMBERS = reader('readExactNumbers', (f, cell) => {
  const { isNegative, digits, scale, at } = readMantissa(f, cell);
  f.jumpIf(at.ne(cell.end).or(scale.gt(MAX_DIGITS)), cell.leave);
  const entry = f.let(itemAt(cell.table, scale, 16));
  f.jumpIf(digits.gtU(load.i64(entry)).or(load.i64(entry, 8).isZero()), cell.leave);
  const magnitude = f.let(digits.mul(load.i64(entry, 8)));
  return isNegative.select(i64(0).sub(magnitude), magnitude);
});

/** The low and high halves of a 128-bit integer, from those of its magnitude. */
function signed(f: FunctionBuilder, isNegative: I32, low: I64, high: I64): [I64, I64] {
  const negatedHigh = high.xor(-1).add(low.isZero().toI64U());
  return [f.let(isNegative.select(i64(0).sub(low), low)), f.let(isNegative.select(negatedHigh, high))];
}

/** The powers of ten that fit 32 bits. */
const SMALL_POWERS = Array.from({ length: 10 }, (_, exponent) => 10 ** exponent);
/** The places in the table of `WIDE_NUMBERS`, after those powers. */
const [SCALE, WHOLE_DIGITS] = [0, 1].map((index) => 4 * (SMALL_POWERS.length + index));

const WIDE_NUMBERS = reader(
  'readWideNumbers',
  (f, cell) => {
    const { table, leave } = cell;
    const { isNegative, digits, wholeDigits, scale, at } = readMantissa(f, cell);
    const zeros = f.variable(load.i32(table, SCALE).sub(scale));
    f.jumpIf(
      at
        .ne(cell.end)
        .or(zeros.lt(0))
        .or(wholeDigits.gt(load.i32(table, WHOLE_DIGITS))),
      leave,
    );
    const [low, high] = [f.variable(digits), f.variable(i64(0))];
    f.while(zeros.gt(0), () => {
      const step = f.let(zeros.minU(SMALL_POWERS.length - 1));
      const factor = f.let(load.i32(itemAt(table, step, 4)).toI64U());
      const carry = low.shrU(32).mul(factor).add(low.and(0xffff_ffff).mul(factor).shrU(32)).shrU(32);
      f.set(high, high.mul(factor).add(carry));
      f.set(low, low.mul(factor));
      f.set(zeros, zeros.sub(step));
    });
    return signed(f, isNegative, low, high);
  },
  16,
);

const NUMERICS = reader(
  'readNumerics',
  (f, cell) => {
    const { isNegative, digits, scale, at } = readMantissa(f, cell);
    f.jumpIf(at.ne(cell.end).or(scale.gt(MAX_DECIMAL_DIGITS)), cell.leave);
    return [...signed(f, isNegative, digits, i64(0)), scale];
  },
  LOOSE_BYTES,
);

/** The powers of ten that a double holds exactly. */
const EXACT_POWERS = Float64Array.from({ length: 23 }, (_, exponent) => Number(`1e${exponent}`));

/** Takes only numbers whose digits a double keeps. Those with many whole digits may be ids, and are left too. */
const DOUBLES = reader('readDoubles', (f, cell) => {
  const { end, table, leave } = cell;
  const { isNegative, digits, wholeDigits, scale, at } = readMantissa(f, cell);
  const power = f.variable(scale);
  f.if(at.ne(end), () => {
    f.jumpIf(load.u8(at).or(0x20).ne(LETTER_E).or(load.u8(at, 1).ne(MINUS)), leave);
    f.increment(at, 2);
    const exponent = f.variable(i64(0));
    const length = readDigits(f, at, end, exponent);
    f.jumpIf(at.ne(end).or(length.isZero()).or(length.gt(2)), leave);
    f.increment(power, exponent.toI32());
  });
  f.jumpIf(
    wholeDigits
      .gt(EXACT_DIGITS)
      .or(power.geU(EXACT_POWERS.length))
      .or(digits.geU(10n ** 17n)),
    leave,
  );
  const divisor = f.let(load.f64(itemAt(table, power, 8)));
  // If both operands are exact, the quotient is the double nearest to the text.
  const magnitude = f.variable(digits.toF64().div(divisor));
  f.if(digits.geU(10 ** EXACT_DIGITS), () => f.set(magnitude, nearestDouble(f, digits, divisor, leave, true)));
  return isNegative.select<F64>(magnitude.neg(), magnitude);
});

const BOOLEANS = reader('readBooleans', (f, { start, end, leave }) => {
  const spells = (word: string): I32 => {
    const letters = load
      .i64(start)
      .or(0x20_2020_2020)
      .and(2 ** (8 * word.length) - 1);
    return end
      .sub(start)
      .eq(word.length)
      .and(letters.eq(Buffer.from(word).readUIntLE(0, word.length)));
  };
  const isTrue = f.let(spells('true'));
  f.jumpIf(isTrue.or(spells('false')).isZero(), leave);
  return isTrue.toI64U();
});

/** The number that the digits at some places after an address make. */
function numberAt(f: FunctionBuilder, start: I32, places: readonly number[], leave: Label): I32 {
  const digits = places.map((place) => f.let(load.u8(start, place).sub(ZERO)));
  f.jumpIf(
    digits.map((digit) => digit.gtU(9)).reduce((a, b) => a.or(b)),
    leave,
  );
  return f.let(digits.reduce((number, digit) => number.mul(10).add(digit)));
}

/** Reads the `YYYY-MM-DD` that a cell starts with. Its table is `MONTH_STARTS`. */
function readDays(f: FunctionBuilder, { start, table, leave }: Cell): I64 {
  f.jumpIf(load.u8(start, 4).ne(MINUS).or(load.u8(start, 7).ne(MINUS)), leave);
  const numbers = [
    [0, 1, 2, 3],
    [5, 6],
    [8, 9],
  ].map((places) => numberAt(f, start, places, leave));
  return lookUpDays(f, numbers, table, leave);
}

/** The day that a year, month and day make. */
function lookUpDays(f: FunctionBuilder, numbers: readonly I32[], table: I32, leave: Label): I64 {
  const [year, month, day] = [FIRST_TABLED_YEAR, 1, 1].map((first, index) => f.let(numbers[index].sub(first)));
  f.jumpIf(month.geU(12).or(year.geU((MONTH_STARTS.length - 1) / 12)), leave);
  const entry = f.let(itemAt(table, year.mul(12).add(month), 4));
  f.jumpIf(day.geU(load.i32(entry, 4).sub(load.i32(entry))), leave);
  return f.let(load.i32(entry).add(day).toI64());
}

const ISO_DATES = reader('readIsoDates', (f, cell) => {
  f.jumpIf(cell.end.sub(cell.start).ne(DATE_LENGTH), cell.leave);
  return readDays(f, cell);
});

/** Reads `25.03.2024` or `3/25/2024`. The option says whether the month comes first. */
const YEAR_LAST_DATES = reader('readYearLastDates', (f, { start, end, table, option: isMonthFirst, leave }) => {
  const at = f.variable(start);
  const [first, second] = [0, 1].map(() => {
    const number = f.variable(i64(0));
    f.jumpIf(readDigits(f, at, end, number).sub(1).gtU(1), leave);
    const mark = f.let(load.u8(at));
    f.increment(at);
    return { number: f.let(number.toI32()), mark };
  });
  // The marks are `-`, `.` and `/`, which follow each other in ASCII.
  f.jumpIf(end.sub(at).ne('2024'.length).or(first.mark.ne(second.mark)).or(first.mark.sub(MINUS).gtU(2)), leave);
  const [month, day] = [
    isMonthFirst.select(first.number, second.number),
    isMonthFirst.select(second.number, first.number),
  ];
  return lookUpDays(f, [numberAt(f, at, [0, 1, 2, 3], leave), month, day], table, leave);
});

/** Reads a zone that is all the rest of a cell, `Z`, `+05` or `+05:30`, as seconds ahead of UTC. */
function readZone(f: FunctionBuilder, at: I32, { end, leave }: Cell): I32 {
  const [length, sign, seconds] = [f.let(end.sub(at)), f.let(load.u8(at)), f.variable(i32(0))];
  f.if(length.ne(1).or(sign.ne(LETTER_Z)), () => {
    const hours = numberAt(f, at, [1, 2], leave);
    f.jumpIf(sign.ne(PLUS).and(sign.ne(MINUS)).or(hours.gt(14)), leave);
    f.set(seconds, hours.mul(3600));
    f.if(length.ne('+05'.length), () => {
      const minutes = numberAt(f, at, [4, 5], leave);
      f.jumpIf(length.ne('+05:30'.length).or(load.u8(at, 3).ne(COLON)).or(minutes.gt(59)), leave);
      f.increment(seconds, minutes.mul(60));
    });
  });
  return sign.eq(MINUS).select<I32>(seconds.mul(-1), seconds);
}

const WHOLE_SECONDS_LENGTH = '2024-02-29 13:05:00'.length;
const MICROSECOND_DIGITS = 6;

/** The option says whether a cell may have a zone. */
const ISO_TIMESTAMPS = reader('readIsoTimestamps', (f, cell) => {
  const { start, end, option: allowsZone, leave } = cell;
  const at = f.variable(start.add(WHOLE_SECONDS_LENGTH));
  const lacksSeparator = load.u8(start, 10).ne(BLANK).and(load.u8(start, 10).ne(LETTER_T));
  f.jumpIf(at.gtU(end).or(lacksSeparator).or(load.u8(start, 13).ne(COLON)).or(load.u8(start, 16).ne(COLON)), leave);
  const days = readDays(f, cell);
  const [hour, minute, second] = [11, 14, 17].map((place) => numberAt(f, start, [place, place + 1], leave));
  f.jumpIf(hour.gt(23).or(minute.gt(59)).or(second.gt(59)), leave);
  const seconds = f.variable(hour.mul(3600).add(minute.mul(60)).add(second));
  const micros = f.variable(i64(0));
  f.if(at.ltU(end).and(load.u8(at).eq(POINT)), () => {
    f.increment(at);
    const length = readDigits(f, at, end, micros);
    f.jumpIf(length.isZero().or(length.gt(MICROSECOND_DIGITS)), leave);
    f.forRange(length, MICROSECOND_DIGITS, () => f.set(micros, micros.mul(10)));
  });
  f.if(at.ne(end), () => {
    f.jumpIf(allowsZone.isZero(), leave);
    f.set(seconds, seconds.sub(readZone(f, at, cell)));
  });
  return days.mul(86_400).add(seconds.toI64()).mul(1_000_000).add(micros);
});

function read(
  bench: Workbench,
  { loop, width }: Reader,
  cells: Cells,
  table?: ArrayBufferView,
  option = 0,
): PartlyRead {
  const { count } = cells;
  const [values, left] = [bench.take(width * count), bench.take(4 * count)];
  const [text, bounds] = [bench.place(cells.bytes), bench.place(cells.bounds)];
  const leftCount = bench.run(loop, text, bounds, count, bench.place(table), option, values, left);
  return { values: bench.bytes(values, width * count), width, left: bench.words(left, leftCount) };
}

const LARGEST_INTEGER = 2n ** 63n - 1n;

/** Reads numbers multiplied by ten to the `scale`, where that is whole and within both the limit and 64 bits. */
export function readExactNumbers(
  bench: Workbench,
  cells: Cells,
  mark: string,
  scale: number,
  limit: bigint,
): PartlyRead {
  const largest = limit < LARGEST_INTEGER ? limit : LARGEST_INTEGER;
  const table = new BigInt64Array(2 * (MAX_DIGITS + 1));
  for (let cellScale = 0; cellScale <= Math.min(scale, MAX_DIGITS); cellScale++) {
    const factor = 10n ** BigInt(scale - cellScale);
    if (factor <= LARGEST_INTEGER) table.set([largest / factor, factor], 2 * cellScale);
  }
  return read(bench, EXACT_NUMBERS, cells, table, mark.charCodeAt(0));
}

/** The same in 128 bits. */
export function readWideNumbers(
  bench: Workbench,
  cells: Cells,
  mark: string,
  { precision, scale }: DecimalType,
): PartlyRead {
  return read(bench, WIDE_NUMBERS, cells, Int32Array.of(...SMALL_POWERS, scale, precision - scale), mark.charCodeAt(0));
}

export function readNumerics(bench: Workbench, cells: Cells, mark: string): PartlyRead {
  return read(bench, NUMERICS, cells, undefined, mark.charCodeAt(0));
}

export function readDoubles(bench: Workbench, cells: Cells, mark: string): PartlyRead {
  return read(bench, DOUBLES, cells, EXACT_POWERS, mark.charCodeAt(0));
}

export function readBooleans(bench: Workbench, cells: Cells): PartlyRead {
  return read(bench, BOOLEANS, cells);
}

export function readIsoDates(bench: Workbench, cells: Cells): PartlyRead {
  return read(bench, ISO_DATES, cells, MONTH_STARTS);
}

export function readYearLastDates(bench: Workbench, cells: Cells, isMonthFirst: boolean): PartlyRead {
  return read(bench, YEAR_LAST_DATES, cells, MONTH_STARTS, Number(isMonthFirst));
}

export function readIsoTimestamps(bench: Workbench, cells: Cells, allowsZone: boolean): PartlyRead {
  return read(bench, ISO_TIMESTAMPS, cells, MONTH_STARTS, Number(allowsZone));
}

/** For a type that has no loop here. */
export function readNone(bench: Workbench, { count }: Cells): PartlyRead {
  const left = bench.words(bench.take(4 * count), count);
  for (let row = 0; row < count; row++) left[row] = row;
  return { values: bench.bytes(bench.take(8 * count), 8 * count), width: 8, left };
}
