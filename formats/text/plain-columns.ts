import { itemAt } from '../../core/vectors/routine-parts.ts';
import type { Workbench } from '../../core/vectors/workbench.ts';
import type { FunctionBuilder, Label } from '../../wasm/function-builder.ts';
import { load } from '../../wasm/memory.ts';
import { type Routine, routine } from '../../wasm/routine.ts';
import { type F64, I32, i32, i64 } from '../../wasm/scalars.ts';
import type { Cells } from './cells.ts';
import { DATE_LENGTH, FIRST_TABLED_YEAR, MONTH_STARTS } from './dates.ts';
import { EXACT_DIGITS, POWERS_OF_TEN } from './numbers.ts';

/* The loops that most of a large file goes through. Each leaves the cells that are NULL or spelled otherwise. */

/** A column being read. Both arrays are on the workbench. */
export interface PartlyRead {
  readonly numbers: Float64Array;
  /** The rows that have no number yet. */
  readonly left: Int32Array;
}

const [ZERO, MINUS] = Buffer.from('0-');
/** The places in a number reader's table, after the powers of ten. */
const [POINT, SCALE, LIMIT] = [0, 1, 2].map((index) => 8 * (POWERS_OF_TEN.length + index));

type Reader = Routine<[I32, I32, I32, I32, I32, I32], [I32]>;
/** Reads the cell between two addresses, or jumps to `leave`. `table` holds what the reader needs to know. */
type ReadCell = (f: FunctionBuilder, cell: { start: I32; end: I32; table: I32; leave: Label }) => F64;

function reader(name: string, readCell: ReadCell): Reader {
  return routine(name, [I32, I32, I32, I32, I32, I32], [I32], (f, text, bounds, count, table, numbers, left) => {
    const leftCount = f.variable(i32(0));
    f.forRange(0, count, (row) =>
      f.block((done) => {
        f.block((leave) => {
          const first = f.let(load.i32(itemAt(bounds, row, 8)));
          f.jumpIf(first.lt(0), leave);
          const [start, end] = [f.let(text.add(first)), f.let(text.add(load.i32(itemAt(bounds, row, 8), 4)))];
          const value = readCell(f, { start, end, table, leave });
          f.store(itemAt(numbers, row, 8), value);
          f.jump(done);
        });
        f.store(itemAt(left, leftCount, 4), row);
        f.increment(leftCount);
      }),
    );
    f.return(leftCount);
  });
}

/** Reads short numbers such as `-12.5`, without leading zeros. `scaled` gets all their digits as one whole number. */
function numberReader(
  name: string,
  scaled: (f: FunctionBuilder, digits: F64, scale: I32, table: I32, leave: Label) => F64,
): Reader {
  return reader(name, (f, { start, end, table, leave }) => {
    const point = f.hoist(load.f64(table, POINT).toI64().toI32());
    const isNegative = f.let(load.u8(start).eq(MINUS));
    const first = f.let(start.add(isNegative));
    f.jumpIf(end.sub(first).sub(1).geU(EXACT_DIGITS), leave);
    const at = f.variable(first);
    const digits = f.variable(i64(0));
    const readDigits = (): void =>
      f.while(at.ltU(end), (exit) => {
        const digit = f.let(load.u8(at).sub(ZERO));
        f.jumpIf(digit.gtU(9), exit);
        f.set(digits, digits.mul(10).add(digit.toI64U()));
        f.increment(at);
      });
    readDigits();
    f.jumpIf(at.eq(first).or(load.u8(first).eq(ZERO).and(at.sub(first).gt(1))), leave);
    const scale = f.variable(i32(0));
    f.if(at.ltU(end), () => {
      f.jumpIf(load.u8(at).ne(point), leave);
      f.increment(at);
      f.set(scale, end.sub(at));
      readDigits();
      f.jumpIf(at.ne(end).or(scale.isZero()), leave);
    });
    const magnitude = f.let(scaled(f, digits.toF64(), scale, table, leave));
    return isNegative.select(magnitude.neg(), magnitude);
  });
}

const EXACT_NUMBERS = numberReader('readExactNumbers', (f, digits, scale, table, leave) => {
  const shift = f.let(f.hoist(load.f64(table, SCALE).toI64().toI32()).sub(scale));
  f.jumpIf(shift.gtU(EXACT_DIGITS), leave);
  const unscaled = f.let(digits.mul(load.f64(itemAt(table, shift, 8))));
  f.jumpIf(unscaled.gt(load.f64(table, LIMIT)), leave);
  return unscaled;
});

// Both operands are exact, so the quotient is the double nearest to the text.
const DOUBLES = numberReader('readDoubles', (_, digits, scale, table) => digits.div(load.f64(itemAt(table, scale, 8))));

const ISO_DATES = reader('readIsoDates', (f, { start, end, table, leave }) => {
  const hasDashes = load.u8(start, 4).eq(MINUS).and(load.u8(start, 7).eq(MINUS));
  f.jumpIf(end.sub(start).eq(DATE_LENGTH).and(hasDashes).isZero(), leave);
  const numberAt = (...places: number[]): I32 =>
    places.reduce((number, place) => {
      const digit = f.let(load.u8(start, place).sub(ZERO));
      f.jumpIf(digit.gtU(9), leave);
      return number.mul(10).add(digit);
    }, i32(0));
  const year = f.let(numberAt(0, 1, 2, 3).sub(FIRST_TABLED_YEAR));
  const month = f.let(numberAt(5, 6).sub(1));
  const day = f.let(numberAt(8, 9).sub(1));
  f.jumpIf(month.geU(12).or(year.geU((MONTH_STARTS.length - 1) / 12)), leave);
  const entry = f.let(itemAt(table, year.mul(12).add(month), 4));
  f.jumpIf(day.geU(load.i32(entry, 4).sub(load.i32(entry))), leave);
  return load.i32(entry).add(day).toI64().toF64();
});

function read(bench: Workbench, reader: Reader, { bytes, bounds, count }: Cells, table: ArrayBufferView): PartlyRead {
  const [numbers, left] = [bench.take(8 * count), bench.take(4 * count)];
  const leftCount = bench.run(
    reader,
    bench.place(bytes),
    bench.place(bounds),
    count,
    bench.place(table),
    numbers,
    left,
  );
  return { numbers: bench.doubles(numbers, count), left: bench.words(left, leftCount) };
}

/** Reads numbers multiplied by ten to the `scale`, where that is whole and within the limit. */
export function readExactNumbers(
  bench: Workbench,
  cells: Cells,
  mark: string,
  scale: number,
  limit: number,
): PartlyRead {
  return read(bench, EXACT_NUMBERS, cells, Float64Array.of(...POWERS_OF_TEN, mark.charCodeAt(0), scale, limit));
}

export function readDoubles(bench: Workbench, cells: Cells, mark: string): PartlyRead {
  return read(bench, DOUBLES, cells, Float64Array.of(...POWERS_OF_TEN, mark.charCodeAt(0)));
}

export function readIsoDates(bench: Workbench, cells: Cells): PartlyRead {
  return read(bench, ISO_DATES, cells, MONTH_STARTS);
}

/** For a type that has no loop here. */
export function readNone(bench: Workbench, { count }: Cells): PartlyRead {
  const left = bench.words(bench.take(4 * count), count);
  for (let row = 0; row < count; row++) left[row] = row;
  return { numbers: bench.doubles(bench.take(8 * count), count), left };
}
