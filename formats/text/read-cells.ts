import { QuoinError } from '../../core/errors.ts';
import type { ExactNumber } from '../../core/types/decimal.ts';
import { isExactNumber, isTimestamp, type SqlType, scaleOf } from '../../core/types/sql-type.ts';
import { MICROS_PER_DAY, rangeOfType, type Value } from '../../core/types/value.ts';
import { invalidText } from '../../core/types/value-errors.ts';
import { allValid, nullVector, setInteger, setNull, vectorOf } from '../../core/vectors/build.ts';
import { encodeStrings, joinStrings, validityOfStrings } from '../../core/vectors/cut-strings.ts';
import { trimIntegers } from '../../core/vectors/integers.ts';
import { setLoose } from '../../core/vectors/numerics.ts';
import { viewOf } from '../../core/vectors/read.ts';
import { type IntegerWidth, LOOSE_BYTES, type Vector } from '../../core/vectors/vector.ts';
import { type Workbench, withWorkbench } from '../../core/vectors/workbench.ts';
import { fitsDouble, parseExactly } from '../convert.ts';
import { NULL_MARKER } from '../csv/fields.ts';
import { reasonOf } from '../source-batch.ts';
import { readAmount } from './amounts.ts';
import { ABSENT, type Cells, isBlank, skipBlanks, TextFault, trimBlanks } from './cells.ts';
import type { Conventions } from './conventions.ts';
import { INFINITE_MOMENT, readClock, readMoment } from './dates.ts';
import { FAMILY, familyOf } from './evidence.ts';
import type { Reading } from './infer.ts';
import { readJsonCells, readJsonTextCells } from './json-cells.ts';
import { EXACT_DIGITS, NOT_A_NUMBER, NOT_FINITE, NumberScanner, POWERS_OF_TEN } from './numbers.ts';
import {
  type PartlyRead,
  readBooleans,
  readDoubles,
  readExactNumbers,
  readIsoDates,
  readIsoTimestamps,
  readNone,
  readNumerics,
  readWideNumbers,
  readYearLastDates,
} from './plain-columns.ts';

/** What reading a column has changed. */
export interface CellNotes {
  /** A word such as `NA` that was read as NULL. */
  nullMarker?: string;
  roundsNanoseconds?: boolean;
}

/** Reads a column of cells. Throws a TextFault at the first that does not fit the reading. */
export function readCells(cells: Cells, reading: Reading, conventions: Conventions, notes: CellNotes): Vector {
  const { type } = reading;
  if (type.kind === 'text') return withWorkbench((bench) => readText(bench, cells));
  if (type.kind === 'json') return readJsonTextCells(cells, conventions);
  if (type.kind === 'jsonb') return readJsonCells(cells, conventions);
  const reader = new CellReader(cells, reading, conventions, notes);
  if (familyOf(type) === 0 || type.kind === 'real') return reader.readValues();
  return withWorkbench((bench) => reader.readNumbers(bench));
}

/** Text is sent as codes if it has few distinct values. */
function readText(bench: Workbench, cells: Cells): Vector {
  const strings = { ...cells, stride: 2 } as const;
  const validity = validityOfStrings(bench, strings);
  return { ...(encodeStrings(bench, strings) ?? { layout: 'bytes', ...joinStrings(bench, strings) }), validity };
}

/** Reads the usual spellings straight from bytes into numbers, and any other through a string. */
class CellReader {
  private readonly cells: Cells;
  private readonly reading: Reading;
  private readonly conventions: Conventions;
  private readonly notes: CellNotes;
  private readonly type: SqlType;
  private readonly scanner: NumberScanner;
  private readonly scale: number;
  private readonly largest: bigint;
  /** The largest that `quickly` takes. */
  private readonly limit: number;
  /** Dates repeat, and those in local spellings are slow to read. */
  private readonly knownDays = new Map<string, Value>();

  constructor(cells: Cells, reading: Reading, conventions: Conventions, notes: CellNotes) {
    this.cells = cells;
    this.reading = reading;
    this.conventions = conventions;
    this.notes = notes;
    this.type = reading.type;
    this.scanner = new NumberScanner(reading.style ?? conventions.numberStyles[0]);
    this.scale = scaleOf(this.type);
    this.largest = rangeOfType(this.type)?.max ?? 0n;
    this.limit = Math.min(Number(this.largest), POWERS_OF_TEN[EXACT_DIGITS]);
  }

  readValues(): Vector {
    const { bounds, count } = this.cells;
    const values = Array.from({ length: count }, (_, row) =>
      bounds[2 * row] === ABSENT ? null : this.slowly(bounds[2 * row], bounds[2 * row + 1]),
    );
    return this.type.kind === 'null' ? nullVector(count, this.type) : vectorOf(values, this.type);
  }

  readNumbers(bench: Workbench): Vector {
    const { bytes, bounds, count } = this.cells;
    const { kind } = this.type;
    const { values, width, left } = this.readPlainCells(bench);
    const view = viewOf(values);
    let validity: Uint8Array | undefined;
    for (let index = 0; index < left.length; index++) {
      const row = left[index];
      const start = bounds[2 * row];
      const end = bounds[2 * row + 1];
      const isNull = start === ABSENT || this.repeatsNullMarker(start, end);
      const value = isNull ? null : (this.quickly(bytes, start, end) ?? this.slowly(start, end));
      if (value === null) {
        validity ??= allValid(count);
        setNull(validity, row);
        for (let at = row * width; at < (row + 1) * width; at += 4) view.setInt32(at, 0);
      } else if (kind === 'double') view.setFloat64(row * width, value as number, true);
      else if (kind === 'numeric') setLoose(view, row * width, value as ExactNumber);
      else setInteger(view, width as IntegerWidth, row, BigInt(value as bigint | number | boolean));
    }
    const copy = (): Uint8Array => bench.copy(values.byteOffset, values.length);
    if (kind === 'double') return { layout: 'float', width: 8, values: copy(), validity };
    if (kind === 'numeric') return { layout: 'numeric', width: LOOSE_BYTES, values: copy(), validity };
    // Trimming copies values of up to eight bytes off the workbench.
    return trimIntegers({
      layout: 'integer',
      width: width as IntegerWidth,
      values: width > 8 ? copy() : values,
      validity,
    });
  }

  private readPlainCells(bench: Workbench): PartlyRead {
    const { cells, type } = this;
    const mark = this.reading.style?.decimal ?? '.';
    if (type.kind === 'boolean') return readBooleans(bench, cells);
    const { order } = this.reading;
    const hasYearLast = (order === 'dmy' || order === 'mdy') && this.conventions.dateStyle.isLocal;
    if (type.kind === 'date' && hasYearLast) return readYearLastDates(bench, cells, order === 'mdy');
    if (type.kind === 'date') return readIsoDates(bench, cells);
    if (isTimestamp(type)) return readIsoTimestamps(bench, cells, type.kind === 'timestamptz');
    if (type.kind === 'double') return readDoubles(bench, cells, mark);
    if (type.kind === 'numeric') return readNumerics(bench, cells, mark);
    if (type.kind === 'decimal' && BigInt.asIntN(64, this.largest) !== this.largest)
      return readWideNumbers(bench, cells, mark, type);
    if (isExactNumber(type)) return readExactNumbers(bench, cells, mark, this.scale, this.largest);
    return readNone(bench, cells);
  }

  /** A column mostly has one word for NULL, which after the first time is known without making a string. */
  private repeatsNullMarker(start: number, end: number): boolean {
    const { bytes, textQuote } = this.cells;
    const marker = this.notes.nullMarker;
    if (end - start !== marker?.length || bytes[start - 1] === textQuote) return false;
    for (let index = 0; index < marker.length; index++)
      if (bytes[start + index] !== marker.charCodeAt(index)) return false;
    return true;
  }

  /** Reads a short number that is not plain, such as `1,200.50`, without making a string of it. */
  private quickly(bytes: Buffer, start: number, end: number): number | undefined {
    const { scanner, type } = this;
    if (type.kind !== 'double' && !isExactNumber(type)) return undefined;
    if (start === end || !scanner.scan(bytes, start, end) || scanner.hasExponent || scanner.isCode) return undefined;
    if (scanner.wholeDigits + scanner.scale > EXACT_DIGITS) return undefined;
    // Both operands are exact, so the quotient is the double nearest to the text.
    if (type.kind === 'double') return scanner.unscaled / POWERS_OF_TEN[scanner.scale];
    const shift = this.scale - scanner.scale;
    if (shift < 0 || shift > EXACT_DIGITS) return undefined;
    const value = scanner.unscaled * POWERS_OF_TEN[shift];
    return Math.abs(value) <= this.limit ? value : undefined;
  }

  private slowly(cellStart: number, cellEnd: number): Value {
    const { bytes } = this.cells;
    const { trims } = this.conventions;
    const keepsBlanks = this.type.kind === 'bytea' || this.type.kind === 'null';
    const isPadded = trims && !keepsBlanks && (isBlank(bytes[cellStart]) || isBlank(bytes[cellEnd - 1]));
    const start = isPadded ? skipBlanks(bytes, cellStart, cellEnd) : cellStart;
    const end = isPadded ? trimBlanks(bytes, start, cellEnd) : cellEnd;
    if (trims && !keepsBlanks && start === end) return null;
    try {
      const value = this.inFamily(start, end);
      if (value !== undefined) return value;
      const text = bytes.toString('utf8', start, end);
      const isQuotedAsText = cellStart > 0 && bytes[cellStart - 1] === this.cells.textQuote;
      if (trims && !keepsBlanks && !isQuotedAsText && (NULL_MARKER.test(text) || NOT_A_NUMBER.test(text))) {
        this.notes.nullMarker ??= text;
        return null;
      }
      if (this.type.kind === 'null' || !this.reading.isDeclared) throw invalidText(text, this.type);
      if (familyOf(this.type) === FAMILY.number && this.reading.style?.decimal === ',' && text.includes('.')) {
        throw invalidText(text, this.type, 'the decimal mark is ","');
      }
      return parseExactly(text, this.type);
    } catch (error) {
      const isLimit = error instanceof QuoinError && error.code === 'LIMIT';
      throw new TextFault(start, reasonOf(error), isLimit ? 'LIMIT' : 'INPUT');
    }
  }

  /** Reads exactly the spellings that a judge accepts for the reading's type. */
  private inFamily(start: number, end: number): Value | undefined {
    const { bytes } = this.cells;
    const family = familyOf(this.type);
    if (family === FAMILY.number) return this.readNumber(bytes, start, end);
    if (family === FAMILY.boolean) {
      return spells(bytes, start, end, 'true') || (spells(bytes, start, end, 'false') ? false : undefined);
    }
    if (family === 0) return undefined;
    const text = bytes.toString('utf8', start, end);
    if (family === FAMILY.date) return this.knownDays.get(text) ?? this.readDate(text);
    const clock = readClock(text);
    if (clock?.lostDigits) this.notes.roundsNanoseconds = true;
    return clock?.hasZone === false ? BigInt(clock.micros) : undefined;
  }

  private readNumber(bytes: Buffer, start: number, end: number): Value | undefined {
    const { scanner } = this;
    if (scanner.scan(bytes, start, end)) return this.scannedNumber(bytes, start, end);
    const text = bytes.toString('utf8', start, end);
    if (NOT_FINITE.test(text)) return parseExactly(text, this.type);
    const { digits, currency } = (this.conventions.trims && readAmount(text)) || {};
    if (!digits || (currency && currency !== this.reading.currency) || !scanner.scan(digits, 0, digits.length))
      return undefined;
    return this.scannedNumber(digits, 0, digits.length);
  }

  /** Undefined for a number that an inferred type would lose something of, so that the column is judged again. */
  private scannedNumber(bytes: Buffer, start: number, end: number): Value | undefined {
    const { scanner, type } = this;
    const { isDeclared } = this.reading;
    const isTooFine = isExactNumber(type) && !scanner.hasExponent && scanner.scale > this.scale;
    if (!isDeclared && ((scanner.isCode && this.conventions.hasCodes) || isTooFine)) return undefined;
    const text = scanner.plainText(bytes, start, end);
    const double = type.kind === 'double' ? Number(text) : 0;
    if (double === 0 || !Number.isFinite(double)) return parseExactly(text, type);
    if (this.reading.keepsLastDigit && !fitsDouble(text)) return undefined;
    return isDeclared || scanner.isKeptByDouble(bytes, start, end) ? double : undefined;
  }

  private readDate(text: string): Value | undefined {
    const { kind } = this.type;
    if (INFINITE_MOMENT.test(text)) return parseExactly(text, this.type);
    const moment = readMoment(text, { ...this.conventions.dateStyle, order: this.reading.order });
    if (!moment) return undefined;
    const { days, clock } = moment;
    const isTooRich = kind === 'date' ? clock !== undefined : kind === 'timestamp' && clock?.hasZone;
    if (isTooRich && !this.reading.isDeclared) return undefined;
    if (clock?.lostDigits) this.notes.roundsNanoseconds = true;
    const micros = clock ? clock.micros - (kind === 'timestamptz' ? clock.offset : 0) : 0;
    if (kind !== 'date') return BigInt(days) * MICROS_PER_DAY + BigInt(micros);
    if (micros !== 0) throw invalidText(text, this.type, 'it has a time of day');
    this.knownDays.set(text, BigInt(days));
    return BigInt(days);
  }
}

/** Whether the bytes are a word, whose letters may be in either case. */
function spells(bytes: Uint8Array, start: number, end: number, word: string): boolean {
  if (end - start !== word.length) return false;
  for (let index = 0; index < word.length; index++) {
    const byte = bytes[start + index];
    if ((byte >= 0x41 ? byte | 0x20 : byte) !== word.charCodeAt(index)) return false;
  }
  return true;
}
