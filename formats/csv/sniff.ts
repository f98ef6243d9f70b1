import { quoteText } from '../../core/types/value-errors.ts';
import { bufferOf } from '../../core/vectors/read.ts';
import { CR, LF, TAB, TextFault } from '../text/cells.ts';
import { type Comments, HASH, isProse, leadingComments } from './comments.ts';
import { isEscapedFormula } from './fields.ts';
import { habitsOf, leavesOffEmptyFields } from './habits.ts';
import { columnsOf, HeaderFinder } from './header.ts';
import type { CsvOptions } from './options.ts';
import { checkQuotedLines } from './quoting.ts';
import { endOfRecords } from './records.ts';
import { type Sample, type SampleRecord, sampleOf } from './sample.ts';
import type { CsvLayout } from './split.ts';

/* Finds a file's delimiter, comments, title and header by looking at its first records. */

/** In order of preference: a comma is the likeliest to be part of the values. */
const DELIMITERS = ['\t', ';', '|', ','];
const DELIMITER_NAMES: Readonly<Record<string, string>> = { '\t': 'tabs', ';': 'semicolons', '|': 'pipes' };
const FEWEST_SAMPLE_RECORDS = 3;
const MOST_STRAY_ZEROS = 2;
const SEP_LINE = /^"?sep=([^\r\n\x80-\xff])"?[,;\t]*(?:\r\n?|\n|$)/i;

export interface Sniffed {
  readonly layout: CsvLayout;
  /** Where the first row of data starts. */
  readonly start: number;
  /** Each continues a sentence that starts with the file's name. */
  readonly fileNotes: readonly string[];
  readonly columnNotes: readonly string[];
}

/** Gives undefined if the head is too short to tell. `expectedNames` are those that the user has given columns. */
export function sniffCsv(
  head: Uint8Array,
  isWhole: boolean,
  options: CsvOptions,
  expectedNames: readonly string[],
): Sniffed | undefined {
  const fileNotes: string[] = [];
  if (!options.strict) refuseBinary(head);
  let start = skipLines(head, options.skip ?? 0);
  const declared = SEP_LINE.exec(bufferOf(head).toString('latin1', start, start + 256));
  if (declared && !options.strict) start += declared[0].length;
  const delimiter = options.delimiter ?? (options.strict ? undefined : declared?.[1]);
  const header = new HeaderFinder(options, expectedNames);
  const sampleFrom = (from: number, comments?: Comments): Sample | undefined => {
    const splitBy = (mark: string): Sample => sampleOf(head, from, isWhole, mark, options, comments);
    const samples = (delimiter ? [delimiter] : DELIMITERS).map(splitBy);
    const isEnough = ({ records, fault }: Sample): boolean =>
      fault !== undefined || records.length >= FEWEST_SAMPLE_RECORDS;
    if (!isWhole && !samples.some(isEnough) && head.length < 2 ** 22) return undefined;
    return delimiter ? samples[0] : bestOf(samples, header, () => splitBy(''));
  };

  const { comments, end: tableStart } = findComments(head, start, options, header, sampleFrom);
  if (tableStart > start) fileNotes.push('has lines of comment, which were skipped.');
  const sample = sampleFrom(tableStart, comments);
  if (!sample) return undefined;
  if (sample.records.length === 0 && sample.fault) throw sample.fault;
  if (sample.records.length === 0 && !isWhole && endOfRecords(head.subarray(tableStart), sample.dialect) === 0)
    return undefined;
  if (sample.dialect.delimiter === TAB && options.quote === undefined && !options.strict) {
    checkQuotedLines(sample, () => sampleOf(head, tableStart, isWhole, '\t', { ...options, quote: '' }, comments));
  }
  const delimiterName = DELIMITER_NAMES[String.fromCharCode(sample.dialect.delimiter)];
  if (!delimiter && delimiterName) fileNotes.push(`has ${delimiterName} between its fields.`);
  if (sample.dialect.isPadded) fileNotes.push('has spaces after its delimiters, which were skipped.');

  const titleLength = header.titleLength(sample);
  const [first, ...rest] = sample.records.slice(titleLength);
  if (titleLength > 0) {
    const title = quoteText(sample.records[0].fields.filter(Boolean).join(' '));
    fileNotes.push(
      `has ${titleLength} ${titleLength === 1 ? 'line' : 'lines'} above its header, from ${title} on, not loaded.`,
    );
  }
  const hasHeader = first !== undefined && header.isHeader(first, rest, fileNotes);
  const hasUnits = hasHeader && rest.length > 1 && header.isRowOfUnits(rest[0], rest.slice(1));
  const units = hasUnits ? rest.shift() : undefined;
  if (units)
    fileNotes.push(
      `has a row of units under its header, not loaded: ${quoteText(units.fields.filter(Boolean).join(' '))}.`,
    );

  const { quotesFreely, quotesAllText, keepsNullRows, escapesFormulas } = habitsOf(head, sample, first, options);
  const unescapesFormulas = options.unescapeFormulas ?? escapesFormulas;
  const columnNotes = new Set<string>();
  const names = first && unescapesFormulas ? unescaped(first) : first;
  const columns = names ? columnsOf(names, rest, hasHeader, options, expectedNames, columnNotes) : [];
  const guessesPadding =
    options.padRows === undefined && !options.strict && hasHeader && leavesOffEmptyFields(first, rest);
  if (guessesPadding) fileNotes.push('has rows that leave off their last fields, which are NULL.');
  const layout: CsvLayout = {
    ...sample.dialect,
    columns,
    nulls: [options.nulls ?? [], quotesAllText ? ['NA', 'NULL', '\\N'] : []].flat(),
    padsRows: options.padRows ?? guessesPadding,
    doubtsLastRow: guessesPadding,
    comments,
    quotesFreely,
    keepsNullRows: keepsNullRows && titleLength === 0,
    unescapesFormulas,
  };
  const dataStart = hasHeader ? (units ?? first).end : (first?.start ?? tableStart);
  return { layout, start: Math.min(dataStart, head.length), fileNotes, columnNotes: [...columnNotes] };
}

function unescaped(record: SampleRecord): SampleRecord {
  const fields = record.fields.map((field, index) =>
    record.isQuoted[index] && isEscapedFormula(field) ? field.slice(1) : field,
  );
  return { ...record, fields };
}

/**
 * Finds where the `#` lines at the top end. Some of them may belong to the table, as `#id,name` or `#ff0000,red` does:
 * those that have its width and do not read like prose, unless a header follows them.
 */
function findComments(
  head: Uint8Array,
  start: number,
  { comment, strict }: CsvOptions,
  header: HeaderFinder,
  sampleFrom: (start: number) => Sample | undefined,
): { comments?: Comments; end: number } {
  if (comment === '' || (strict && comment === undefined)) return { end: start };
  const mark = comment?.charCodeAt(0) ?? HASH;
  const lines = leadingComments(head, start, mark);
  let end = lines.at(-1)?.end ?? start;
  if (comment) return { comments: { mark, certainty: 'declared' }, end };
  const table = lines.length > 0 ? sampleFrom(end) : undefined;
  const [first, ...rest] = table?.records ?? [];
  if (!table || !first) return { comments: { mark, certainty: 'possible' }, end: start };
  if (!header.isSurelyHeader(first, rest)) {
    const delimiter = String.fromCharCode(table.dialect.delimiter);
    for (const line of lines.toReversed()) {
      const fields = line.text.replace(/"[^"]*"/g, '""').split(delimiter);
      if (fields.length !== first.fields.length || isProse(fields)) break;
      end = line.start;
    }
  }
  return { comments: { mark, certainty: end > start ? 'seen' : 'possible' }, end };
}

function refuseBinary(head: Uint8Array): void {
  const text = bufferOf(head).toString('latin1', 0, 1024);
  if (text.startsWith('PK\x03\x04'))
    throw new TextFault(0, 'this is a ZIP file or a workbook. Unpack it, or save it as CSV');
  // A value may hold a NUL, but the first line of a table does not. UTF-16 has one in nearly every character.
  const zeros = text.split(/[\r\n]/)[0].split('\0').length - 1;
  if (zeros > MOST_STRAY_ZEROS || /^(?:[^\0]\0[^\0]\0|\0[^\0]\0[^\0])/.test(text)) {
    const advice = 'If it is UTF-16 without a byte order mark, set csv.encoding to "utf-16le" or "utf-16be"';
    throw new TextFault(0, `this is not UTF-8 text. ${advice}, and if it is not CSV, set \`format\``);
  }
}

function skipLines(bytes: Uint8Array, count: number): number {
  let at = 0;
  for (let left = count; left > 0 && at < bytes.length; at++) {
    if (bytes[at] === LF || (bytes[at] === CR && bytes[at + 1] !== LF)) left--;
  }
  return at;
}

/** The delimiter that splits the first row of the table, and the most rows alike. If none does, there is one column. */
function bestOf(samples: readonly Sample[], header: HeaderFinder, unsplit: () => Sample): Sample {
  const splitting = samples.filter((sample) => sample.records[header.titleLength(sample)]?.fields.length > 1);
  const scoreOf = (sample: Sample): number => {
    const { fields } = sample.records[header.titleLength(sample)];
    return sample.agreement + (fields.length === sample.width ? 1 : 0) + (sample.fault ? 0 : 0.01);
  };
  const [best] = splitting.sort((a, b) => scoreOf(b) - scoreOf(a));
  if (best) return best;
  const commas = samples[DELIMITERS.indexOf(',')];
  if (commas.records.length === 0 || commas.dialect.isStrict || commas.width === 1) return commas;
  // Under a header of one field, a comma can only be part of the value, as in 1,5.
  const single = unsplit();
  return single.fault ? commas : single;
}
