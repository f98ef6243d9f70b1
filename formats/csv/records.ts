import { LIMITS } from '../../core/limits.ts';
import { bufferOf } from '../../core/vectors/read.ts';
import { ABSENT, CR, LF, SPACE, TextFault } from '../text/cells.ts';

/** Stands for the quote of a file that has none. */
export const NO_QUOTE = -1;
const NEARBY_BYTES = 16;
/** So much of a block's end most likely holds a whole record. */
const TAIL_BYTES = 2 ** 13;
const MAX_FIELDS = 16_384;

export interface CsvDialect {
  readonly delimiter: number;
  readonly quote: number;
  /** Inside quotes, this before a quote or before itself stands for that character. Doubling a quote always does. */
  readonly escape?: number;
  /** Spaces follow each delimiter, and are not part of the field. */
  readonly isPadded: boolean;
  readonly isStrict: boolean;
}

/**
 * Splits records into fields, one record at a time. A quote opens a field only as its first character, and doubled
 * quotes are undone in place. Lines end with LF, CRLF or CR.
 */
export class RecordScanner {
  /** Where the next record starts. */
  position: number;
  /** Each field's start and end. An empty field without quotes starts at `ABSENT`. */
  bounds = new Int32Array(256);
  sawEmptyQuotes = false;
  private readonly bytes: Uint8Array;
  private readonly dialect: CsvDialect;

  constructor(bytes: Uint8Array, dialect: CsvDialect, position = 0) {
    this.bytes = bytes;
    this.dialect = dialect;
    this.position = position;
  }

  /** Writes the next record's bounds, and returns how many fields it has. */
  scan(): number {
    const { bytes } = this;
    const { length } = bytes;
    const { delimiter, quote, isPadded, isStrict } = this.dialect;
    const forbidden = isStrict ? quote : NO_QUOTE;
    const highestMark = Math.max(CR, forbidden);
    let at = this.position;
    for (let out = 0; ; at++) {
      if (out === this.bounds.length) this.grow();
      if (isPadded) while (at < length && bytes[at] === SPACE) at++;
      if (at < length && bytes[at] === quote) at = this.scanQuoted(at, out);
      else {
        const start = at;
        for (; at < length; at++) {
          const byte = bytes[at];
          if (byte > highestMark && byte !== delimiter) continue;
          if (byte === delimiter || byte === LF || byte === CR) break;
          if (byte === forbidden) throw new TextFault(at, 'a quote stands inside a field that does not start with one');
        }
        this.bounds[out] = at === start ? ABSENT : start;
        this.bounds[out + 1] = at;
      }
      out += 2;
      if (at < length && bytes[at] === delimiter) continue;
      this.position = at + (at + 1 < length && bytes[at] === CR && bytes[at + 1] === LF ? 2 : 1);
      return out >> 1;
    }
  }

  /** Returns the position of the delimiter or line end after the field. */
  private scanQuoted(opening: number, out: number): number {
    const { bytes } = this;
    const { length } = bytes;
    const { delimiter, quote, isStrict } = this.dialect;
    let at = opening + 1;
    let end = at;
    for (; at < length; at++) {
      if (isEscape(bytes, at, this.dialect)) at++;
      else if (bytes[at] === quote) break;
      bytes[end++] = bytes[at];
    }
    if (at++ >= length) throw new TextFault(opening, 'a quoted field is never closed. Is the file cut short?');
    if (!isStrict && delimiter !== SPACE) while (at < length && bytes[at] === SPACE) at++;
    if (at < length && bytes[at] !== delimiter && bytes[at] !== LF && bytes[at] !== CR) {
      const advice = 'Double each quote inside a quoted field, or set csv.quote to "" if fields are not quoted';
      throw new TextFault(opening, `a quoted field goes on after its closing quote. ${advice}`);
    }
    if (end === opening + 1) this.sawEmptyQuotes = true;
    this.bounds[out] = opening + 1;
    this.bounds[out + 1] = end;
    return at;
  }

  private grow(): void {
    // Spreadsheets may add empty fields, but only up to their last column.
    if (this.bounds.length > 2 * MAX_FIELDS) {
      throw new TextFault(this.position, `a row may have at most ${LIMITS.columns} columns`, 'LIMIT');
    }
    const bounds = new Int32Array(2 * this.bounds.length);
    bounds.set(this.bounds);
    this.bounds = bounds;
  }
}

/** Where the last whole record ends, or 0. It must agree with `RecordScanner` on which line ends are inside quotes. */
export function endOfRecords(block: Uint8Array, dialect: CsvDialect): number {
  const bytes = bufferOf(block);
  const late = placeOutsideQuotes(bytes, bytes.length - TAIL_BYTES, dialect);
  return (late > 0 && endOfRecordsFrom(bytes, late, dialect)) || endOfRecordsFrom(bytes, 0, dialect);
}

/**
 * A place at or shortly before `limit` that is outside quotes whatever came before, or 0. The place after a lone quote
 * in the middle or at the end of a field is one: that quote either closes its field, or is text in an unquoted one.
 */
function placeOutsideQuotes(bytes: Buffer, limit: number, dialect: CsvDialect): number {
  const { quote } = dialect;
  for (let at = limit; at > Math.max(0, limit - TAIL_BYTES); at--) {
    if (bytes[at] !== quote || bytes[at + 1] === quote || opensField(bytes, at, dialect)) continue;
    if (bytes[at - 1] !== quote && bytes[at - 1] !== dialect.escape) return at + 1;
  }
  return 0;
}

function endOfRecordsFrom(bytes: Buffer, start: number, dialect: CsvDialect): number {
  const { quote } = dialect;
  /** Where each stretch outside quotes starts and ends. */
  const stretches = [start];
  for (let at = quote === NO_QUOTE ? -1 : bytes.indexOf(quote, start); at >= 0; at = findQuote(bytes, at + 1, quote)) {
    if (!opensField(bytes, at, dialect)) continue;
    stretches.push(at);
    at = closingQuote(bytes, at, dialect);
    stretches.push(at);
  }
  // A last CR may be half of a CRLF.
  stretches.push(bytes.at(-1) === CR ? bytes.length - 1 : bytes.length);
  for (let index = stretches.length - 2; index >= 0; index -= 2) {
    for (let at = stretches[index + 1] - 1; at >= stretches[index]; at--) {
      if (bytes[at] === LF || bytes[at] === CR) return at + 1;
    }
  }
  return 0;
}

/** A native search is quicker only if it has some way to go. */
function findQuote(bytes: Buffer, start: number, quote: number): number {
  const near = Math.min(start + NEARBY_BYTES, bytes.length);
  for (let at = start; at < near; at++) if (bytes[at] === quote) return at;
  return bytes.indexOf(quote, near);
}

/** Whether a byte inside quotes only says that the next stands for itself. */
function isEscape(bytes: Uint8Array, at: number, { quote, escape: mark }: CsvDialect): boolean {
  const byte = bytes[at];
  return (
    (byte === quote || byte === mark) && at + 1 < bytes.length && (bytes[at + 1] === quote || bytes[at + 1] === byte)
  );
}

function closingQuote(bytes: Buffer, opening: number, dialect: CsvDialect): number {
  for (let at = opening + 1; at < bytes.length; at++) {
    if (isEscape(bytes, at, dialect)) at++;
    else if (bytes[at] === dialect.quote) return at;
  }
  return bytes.length;
}

function opensField(bytes: Uint8Array, position: number, { delimiter, isPadded }: CsvDialect): boolean {
  let before = position - 1;
  if (isPadded) while (before >= 0 && bytes[before] === SPACE) before--;
  return before < 0 || bytes[before] === delimiter || bytes[before] === LF || bytes[before] === CR;
}
