import { isExactNumber, type SqlType, scaleOf } from '../../core/types/sql-type.ts';
import type { Range } from '../../core/types/value.ts';
import { MICROS_PER_DAY } from '../../core/types/value.ts';
import {
  LONGEST_NUMBER,
  PLAIN_DAYS,
  PLAIN_TIMESTAMPS,
  packed,
  writeDateAt,
  writeNumber,
  writeTimestamp,
} from '../../core/types/value-writers.ts';
import type { VectorOf } from '../../core/vectors/read.ts';
import { byWidth, itemAt } from '../../core/vectors/routine-parts.ts';
import { type IntegerWidth, LOOSE_BYTES, type Vector } from '../../core/vectors/vector.ts';
import type { Workbench } from '../../core/vectors/workbench.ts';
import type { FunctionBuilder } from '../../wasm/function-builder.ts';
import { load, loadSigned } from '../../wasm/memory.ts';
import { type Routine, routine } from '../../wasm/routine.ts';
import { I32, type I64, i32 } from '../../wasm/scalars.ts';
import { CELL_BYTES, cellAt, cellsOfStrings, DEFERRED, deferCell, lengthOf, setCell, startOf } from './cells.ts';
import { FLOAT_SLOT_BYTES, POWERS_OF_FIVE, SPELL_FLOATS } from './spell-floats.ts';
import { SPELL_NUMERICS, SPELL_WIDE_DECIMALS } from './spell-wide.ts';

/* Turns a vector into cells that hold what `formatValue` gives. Each row writes in a slot of its own. */

/** Takes the cells, their number, the values, the slots, the size of one, and a detail that depends on the type. */
type Speller = Routine<[I32, I32, I32, I32, I32, I32], []>;

interface Slot {
  readonly cell: I32;
  readonly start: I32;
  readonly end: I32;
}

const [DASH, BACKSLASH, LETTER_X, LETTER_T] = Buffer.from('-\\xT');
const DATE_BYTES = '2024-02-29'.length;
const MOMENT_SLOT_BYTES = 40;
const HEX_DIGITS = Buffer.from('0123456789abcdef');

/** A routine for each width of integer. It reads a value's low 64 bits, and defers one outside `range`. */
function spellers(
  name: string,
  range: Range | undefined,
  write: (f: FunctionBuilder, value: I64, slot: Slot, detail: I32) => void,
): Readonly<Record<IntegerWidth, Speller>> {
  const speller = (width: IntegerWidth): Speller =>
    routine(name, [I32, I32, I32, I32, I32, I32], [], (f, cells, count, values, slots, slotBytes, detail) =>
      f.forRange(0, count, (row) => {
        const [cell, address] = [f.let(cellAt(cells, row)), f.let(itemAt(values, row, width))];
        const value = f.let(loadSigned(width === 16 ? 8 : width, address));
        const start = f.let(slots.add(row.mul(slotBytes)));
        f.if(
          range ? value.ge(range.min).and(value.le(range.max)) : i32(1),
          () => write(f, value, { cell, start, end: f.let(start.add(slotBytes)) }, detail),
          () => deferCell(f, cell),
        );
      }),
    );
  return { ...byWidth(speller), 16: speller(16) };
}

const SPELL_NUMBERS = {
  ...spellers('spellNumbers', undefined, (f, value, { cell, end }, scale) =>
    setCell(f, cell, f.call(writeNumber, end, value, scale)[0], end),
  ),
  16: SPELL_WIDE_DECIMALS,
} as const;

const SPELL_BOOLEANS = spellers('spellBooleans', undefined, (f, value, { cell, start }) => {
  f.store(start, value.isZero().select(packed('false'), packed('true')));
  setCell(f, cell, start, start.add(4).add(value.isZero()));
});

const SPELL_DATES = spellers('spellDates', PLAIN_DAYS, (f, days, { cell, start }) => {
  f.call(writeDateAt, start, days);
  setCell(f, cell, start, start.add(DATE_BYTES));
});

/** A time of day is the end of a timestamp on the first day of 1970. */
const SPELL_TIMES = spellers('spellTimes', { min: 0n, max: MICROS_PER_DAY - 1n }, (f, micros, { cell, start }) =>
  setCell(f, cell, start.add(DATE_BYTES + 1), f.call(writeTimestamp, start, micros)[0]),
);

function timestampSpellers(zone: string, isoZone: string): Readonly<Record<IntegerWidth, Speller>> {
  return spellers('spellTimestamps', PLAIN_TIMESTAMPS, (f, micros, { cell, start }, isIso) => {
    const [end] = f.call(writeTimestamp, start, micros);
    f.if(isIso, () => f.storeNarrow(1, start, i32(LETTER_T), DATE_BYTES));
    f.store(end, isIso.select(packed(isoZone), packed(zone)));
    setCell(f, cell, start, end.add(isIso.select(i32(isoZone.length), i32(zone.length))));
  });
}

const SPELLERS: Partial<Record<SqlType['kind'], Readonly<Record<IntegerWidth, Speller>>>> = {
  boolean: SPELL_BOOLEANS,
  date: SPELL_DATES,
  time: SPELL_TIMES,
  timestamp: timestampSpellers('', ''),
  timestamptz: timestampSpellers('+00', 'Z'),
};

/** Rewrites cells of bytes in hexadecimal: a UUID with its dashes, and anything else after `\x`. */
const SPELL_HEX = routine('spellHex', [I32, I32, I32, I32, I32], [], (f, cells, count, digits, isUuid, out) => {
  const cursor = f.variable(out);
  const append = (byte: I32): void => {
    f.storeNarrow(1, cursor, byte);
    f.increment(cursor);
  };
  const dashesBefore = [4, 6, 8, 10].reduce((mask, place) => mask | (1 << place), 0);
  f.forRange(0, count, (row) => {
    const [cell, start] = [f.let(cellAt(cells, row)), f.let(cursor)];
    f.if(isUuid.isZero(), () => {
      for (const byte of [BACKSLASH, LETTER_X]) append(i32(byte));
    });
    f.forRange(0, lengthOf(cell), (at) => {
      const byte = f.let(load.u8(startOf(cell).add(at)));
      f.if(i32(dashesBefore).shrU(at).and(isUuid), () => append(i32(DASH)));
      append(load.u8(digits.add(byte.shrU(4))));
      append(load.u8(digits.add(byte.and(15))));
    });
    setCell(f, cell, start, cursor);
  });
});

function spellBytes(bench: Workbench, vector: VectorOf<'bytes'>, count: number, { kind }: SqlType): number {
  const cells = cellsOfStrings(bench, vector);
  if (kind === 'bytea' || kind === 'uuid') {
    const out = bench.take(2 * vector.values.length + 4 * count);
    bench.run(SPELL_HEX, cells, count, bench.place(HEX_DIGITS), Number(kind === 'uuid'), out);
  }
  return cells;
}

/** The cells of a vector that has no dictionary. With `isIso`, timestamps are in ISO 8601. */
export function spell(bench: Workbench, vector: Vector, count: number, type: SqlType, isIso: boolean): number {
  if (vector.layout === 'bytes' && type.kind !== 'array') return spellBytes(bench, vector, count, type);
  const cells = bench.take(count * CELL_BYTES);
  const runInSlots = (speller: Speller, slotBytes: number, detail: number): number =>
    bench.run(speller, cells, count, bench.place(vector.values), bench.take(count * slotBytes), slotBytes, detail);
  const ofKind = SPELLERS[type.kind];
  if (vector.layout === 'float') {
    const speller = SPELL_FLOATS[type.kind === 'real' ? 'real' : 'double'][vector.width];
    runInSlots(speller, FLOAT_SLOT_BYTES, bench.place(POWERS_OF_FIVE));
  } else if (vector.layout === 'integer' && isExactNumber(type)) {
    runInSlots(SPELL_NUMBERS[vector.width], LONGEST_NUMBER, scaleOf(type));
  } else if (vector.layout === 'numeric' && vector.width === LOOSE_BYTES) {
    runInSlots(SPELL_NUMERICS, LONGEST_NUMBER, 0);
  } else if (vector.layout === 'integer' && ofKind) {
    runInSlots(ofKind[vector.width], MOMENT_SLOT_BYTES, Number(isIso));
  } else {
    bench.words(cells, 2 * count).fill(DEFERRED);
  }
  return cells;
}
