import { formatValue } from '../../core/types/format-value.ts';
import type { SqlType } from '../../core/types/sql-type.ts';
import { isDocument, isHeldAsText } from '../../core/types/sql-type.ts';
import { load } from '../../wasm/memory.ts';
import { routine } from '../../wasm/routine.ts';
import { I32, i32 } from '../../wasm/scalars.ts';
import { deferCell, MEASURE_CELLS, setCell } from '../lines/cells.ts';
import { type Dialect, lineWriter } from '../lines/line-writer.ts';
import { anyOf, appendByte, copyEscaping, forEachCell, foundWithin, QUOTE } from '../lines/quote.ts';
import type { NamedType } from '../source-batch.ts';
import type { CsvSettings } from '../writer.ts';
import { csvField, escapedCsvField, looksLikeValue, quoted } from './fields.ts';

// Saves rows as CSV.

const USUAL_DELIMITERS = ',;|\t';
const APOSTROPHE = 0x27;
const ANY_LENGTH = 255;
const LONGEST_NULL_MARKER = '(null)'.length;

/**
 * Some rules of `fields.ts` depend on how a text starts. For each first two bytes, this gives the length up to which
 * one of them may apply, so that the routine defers such a text.
 */
const DOUBTFUL_LENGTHS = new Uint8Array(2 ** 16);
for (let second = 0; second < 256; second++) {
  for (const first of Buffer.from('nN<(\\')) DOUBTFUL_LENGTHS[first + (second << 8)] = LONGEST_NULL_MARKER;
  for (const first of Buffer.from("'# \t\n\v\f\r")) DOUBTFUL_LENGTHS[first + (second << 8)] = ANY_LENGTH;
}
for (const blank of '\u00a0\u1680\u2000\u205f\u3000\ufeff')
  DOUBTFUL_LENGTHS[Buffer.from(blank).readUInt16LE()] = ANY_LENGTH;

/** Quotes the cells that need it. One that is as long as the text for NULL, and starts like it, is deferred. */
const QUOTE_FIELDS = routine(
  'quoteCsvFields',
  [I32, I32, I32, I32, I32, I32, I32, I32],
  [],
  (f, cells, count, doubts, delimiter, escapes, nullLength, nullStart, out) => {
    const cursor = f.variable(out);
    const isQuote = anyOf(f, [QUOTE]);
    const needsQuotes = anyOf(f, [QUOTE, delimiter, ...Buffer.from(`${USUAL_DELIMITERS}\r\n`)]);
    forEachCell(f, cells, count, (text, next) => {
      const { cell, start, length } = text;
      const first = f.let(length.isZero().select(i32(0), load.u8(start)));
      const isDoubtful = length.minU(ANY_LENGTH).leU(load.u8(doubts.add(load.u16(start))));
      f.if(length.ne(0).and(isDoubtful.or(length.eq(nullLength).and(first.eq(nullStart)))), () => {
        deferCell(f, cell);
        f.jump(next);
      });
      const signs = [...Buffer.from('=+@-')].map((sign) => first.eq(sign));
      const isFormula = f.let(escapes.and(signs.reduce((a, b) => a.or(b))));
      f.block((mustQuote) => {
        f.jumpIf(isFormula.or(length.isZero()), mustQuote);
        const scan = (at: I32): void =>
          f.jumpIf(foundWithin(needsQuotes(f.let(load.v128(start.add(at)))), f.let(length.sub(at))), mustQuote);
        f.forRange(0, length, scan, 16);
        f.jump(next);
      });
      const field = f.let(cursor);
      appendByte(f, cursor, QUOTE);
      f.if(isFormula, () => appendByte(f, cursor, APOSTROPHE));
      copyEscaping(f, text, cursor, isQuote, () => {
        f.storeNarrow(2, cursor, i32(QUOTE * 0x101));
        f.increment(cursor, 2);
      });
      appendByte(f, cursor, QUOTE);
      setCell(f, cell, field, cursor);
    });
  },
);

/** RFC 4180 with LF line ends. NULL is never quoted, and a value that looks like it always is. */
function csvDialect(columns: readonly NamedType[], settings: CsvSettings): Dialect {
  const { delimiter, header, nulls, bom, escapeFormulas } = settings;
  const escapes = (type: SqlType): boolean => escapeFormulas && type.kind === 'text';
  const field = (text: string, isEscaped: boolean): string => {
    const usual = isEscaped ? escapedCsvField(text) : csvField(text);
    return usual === text && (text === nulls || text.includes(delimiter)) ? quoted(text) : usual;
  };
  const names = columns.map(({ name }) => {
    const usual = field(name, escapeFormulas);
    return usual === name && looksLikeValue(name) ? quoted(name) : usual;
  });
  const nullRow = `${delimiter.repeat(Math.max(0, columns.length - 1))}\n`;
  const nullBytes = Buffer.from(nulls);
  const onlyTextNeedsQuotes = nulls === '' && USUAL_DELIMITERS.includes(delimiter);
  return {
    head: (bom ? '\ufeff' : '') + (header ? `${names.join(delimiter)}\n` : ''),
    tail: '',
    marks: [...columns.map((_, index) => (index > 0 ? delimiter : '')), '\n'],
    separatorBytes: 0,
    nullField: nulls,
    hasIsoTimestamps: false,
    fieldOf: (value, type) => field(formatValue(value, type), escapes(type)),
    // A reader takes rows of bare delimiters at the end for a spreadsheet's leftovers, unless the last has no line end.
    closing: (lines) => (columns.length > 1 && endsWithLine(lines, nullRow) ? lines.subarray(0, -1) : lines),
    quote(bench, cells, count, type) {
      if (onlyTextNeedsQuotes && !isHeldAsText(type) && !isDocument(type)) return;
      const out = bench.take(2 * bench.run(MEASURE_CELLS, cells, count) + `"'"`.length * count);
      const rules = [delimiter.charCodeAt(0), Number(escapes(type)), nullBytes.length, nullBytes.at(0) ?? 0] as const;
      bench.run(QUOTE_FIELDS, cells, count, bench.place(DOUBTFUL_LENGTHS), ...rules, out);
    },
  };
}

function endsWithLine(lines: Uint8Array, line: string): boolean {
  const end = Buffer.from(lines.subarray(-line.length - 1)).toString('latin1');
  return end === line || end === `\n${line}`;
}

export const CSV_WRITER = lineWriter((columns, { csv }) => csvDialect(columns, csv));
