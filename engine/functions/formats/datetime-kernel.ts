import { daysFromCivil } from '../../../core/types/calendar.ts';
import { MICROS_PER_DAY } from '../../../core/types/value.ts';
import { writeDigits } from '../../../core/types/value-writers.ts';
import { load } from '../../../wasm/memory.ts';
import { i32 } from '../../../wasm/scalars.ts';
import { bytesDatum } from '../../values/datum.ts';
import { guarded } from '../define.ts';
import type { Inline } from '../definition.ts';
import { type Formula, lowOf, quotient, remainder } from '../formula.ts';
import { append, between } from '../text/utf8.ts';
import { TIMESTAMP_FIELDS } from '../time/extract.ts';
import type { Moment } from '../time/parts.ts';
import type { TemplateField, TemplatePiece } from './template.ts';

// `to_char` of a timestamp by a constant template. Most fields have few values, so the host writes each once, in
// whatever case, padding and ending the template asks for, and the kernel copies from that table.

const MOST_PIECES = 40;
/** An entry holds its text, and the text's length in its last byte. */
const ENTRY_BYTES = 16;

const onDay = (month: number, day: number): bigint => BigInt(daysFromCivil(2024, month, day)) * MICROS_PER_DAY;

/** A field that `extract` gives, and a timestamp at which it has each of its values. */
interface Lookup {
  readonly index: (moment: Moment) => Formula;
  readonly example: (value: number) => bigint;
}

const { year, quarter, month, day, dow, week, hour, minute, microsecond } = TIMESTAMP_FIELDS;
const BY_MONTH: Lookup = { index: month, example: (value) => onDay(value, 1) };
const BY_WEEKDAY: Lookup = { index: dow, example: (value) => onDay(1, 7 + value) };
const BY_HOUR: Lookup = { index: hour, example: (value) => BigInt(value * 3600e6) };

const LOOKUPS: Readonly<Record<string, Lookup>> = {
  ...Object.fromEntries(['MM', 'MON', 'MONTH', 'RM'].map((name) => [name, BY_MONTH])),
  ...Object.fromEntries(['D', 'ID', 'DY', 'DAY'].map((name) => [name, BY_WEEKDAY])),
  ...Object.fromEntries(['HH', 'HH12', 'HH24', 'AM', 'PM', 'A.M.', 'P.M.'].map((name) => [name, BY_HOUR])),
  Q: { index: quarter, example: (value) => onDay(3 * value, 1) },
  DD: { index: day, example: (value) => onDay(1, value) },
  // 2026 has 53 weeks.
  IW: { index: week, example: (value) => BigInt(daysFromCivil(2026, 1, 7 * value - 6)) * MICROS_PER_DAY },
};

/** Plain padded numbers need no table. */
const DIGITS: Readonly<Record<string, readonly [width: number, value: (moment: Moment) => Formula]>> = {
  YYYY: [4, year],
  YY: [2, year],
  IYYY: [4, TIMESTAMP_FIELDS.isoyear],
  MM: [2, month],
  DD: [2, day],
  DDD: [3, TIMESTAMP_FIELDS.doy],
  HH24: [2, hour],
  MI: [2, minute],
  SS: [2, (moment) => quotient(microsecond(moment), 1_000_000)],
  MS: [3, (moment) => quotient(microsecond(moment), 1000)],
  US: [6, (moment) => remainder(microsecond(moment), 1_000_000)],
};

const isPlainNumber = ({ name, isPadded, ordinal }: TemplateField): boolean => name in DIGITS && isPadded && !ordinal;

type FieldWriter = (field: TemplateField, timestamp: bigint) => string;

function tableOf(field: TemplateField, index: Formula, write: FieldWriter): Uint8Array {
  const table = Buffer.alloc((Number(index.range.max) + 1) * ENTRY_BYTES);
  for (let value = Number(index.range.min); value <= index.range.max; value++) {
    const entry = value * ENTRY_BYTES;
    table[entry + ENTRY_BYTES - 1] = table.write(write(field, LOOKUPS[field.name].example(value)), entry);
  }
  return table;
}

/** For moments in the years 1 to 9999. Undefined if the template has a rarer field. */
export function templateKernel(
  moment: Moment,
  pieces: readonly TemplatePiece[],
  write: FieldWriter,
): Inline | undefined {
  const isCommon = (piece: TemplatePiece): boolean =>
    piece.kind === 'text' || isPlainNumber(piece) || piece.name in LOOKUPS;
  if (pieces.length > MOST_PIECES || !pieces.every(isCommon)) return;
  return guarded((emitter, args) => {
    const { f } = emitter;
    const sizes = pieces.map((piece) => (piece.kind === 'text' ? Buffer.byteLength(piece.text) : ENTRY_BYTES));
    const start = f.let(emitter.allocate(i32(sizes.reduce((a, b) => a + b, 0))));
    const cursor = f.variable(start);
    for (const [place, piece] of pieces.entries()) {
      if (piece.kind === 'text') {
        append(f, cursor, bytesDatum(emitter.constantBytes(Buffer.from(piece.text)), i32(sizes[place])));
      } else if (isPlainNumber(piece)) {
        const [width, value] = DIGITS[piece.name];
        writeDigits(f, cursor, 0, lowOf(value(moment).emit(emitter, args)).toI32(), width);
        f.increment(cursor, width);
      } else {
        const index = LOOKUPS[piece.name].index(moment);
        const offset = lowOf(index.emit(emitter, args)).toI32().mul(ENTRY_BYTES);
        const entry = f.let(emitter.constantBytes(tableOf(piece, index, write)).add(offset));
        f.store(cursor, load.v128(entry));
        f.increment(cursor, load.u8(entry, ENTRY_BYTES - 1));
      }
    }
    return between(start, cursor);
  });
}
