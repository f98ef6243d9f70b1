import { checkLimit, LIMITS } from '../../core/limits.ts';
import { foldCase } from '../../core/names.ts';
import { quoteText } from '../../core/types/value-errors.ts';
import { bufferOf } from '../../core/vectors/read.ts';
import { distinctNames } from '../source-batch.ts';
import { ABSENT, CR, LF, SPACE, TextFault } from '../text/cells.ts';
import { csvConventions } from '../text/conventions.ts';
import { Judge } from '../text/evidence.ts';
import type { CsvOptions } from './options.ts';
import { type Dialect, endOfRecords, NO_QUOTE, RecordScanner } from './records.ts';
import type { CsvColumn, CsvLayout } from './split.ts';

/* Finds a file's delimiter, title and header by looking at its first records. */

/** In order of preference: a comma is the likeliest to be part of the values. */
const DELIMITERS = ['\t', ';', '|', ','];
const DELIMITER_NAMES: Readonly<Record<string, string>> = { '\t': 'tabs', ';': 'semicolons', '|': 'pipes' };
const SAMPLE_RECORDS = 200;
const FEWEST_SAMPLE_RECORDS = 3;
const LONGEST_TITLE = 50;
const ROWS_TO_JUDGE = 20;
const MOST_STRAY_ZEROS = 2;
const NEEDS_NO_QUOTES = /^\w[\w .-]*$/;
const SEP_LINE = /^"?sep=([^\r\n\x80-\xff])"?[,;\t]*(?:\r\n?|\n|$)/i;

interface SampleRecord {
  readonly start: number;
  readonly end: number;
  readonly fields: readonly string[];
  readonly isQuoted: readonly boolean[];
  /** How many of its fields are not blank. */
  readonly filled: number;
  readonly followsEmptyLine: boolean;
}

interface Sample {
  readonly dialect: Dialect;
  readonly records: readonly SampleRecord[];
  /** The commonest number of fields. */
  readonly width: number;
  /** The share of records that have it. */
  readonly agreement: number;
  readonly fault?: TextFault;
}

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
  const samples = (delimiter ? [delimiter] : DELIMITERS).map((mark) => sampleOf(head, start, isWhole, mark, options));
  const isEnough = ({ records, fault }: Sample): boolean =>
    fault !== undefined || records.length >= FEWEST_SAMPLE_RECORDS;
  if (!isWhole && !samples.some(isEnough) && head.length < 2 ** 22) return undefined;

  const header = new HeaderFinder(options, expectedNames);
  const sample = delimiter ? samples[0] : bestOf(samples, header, () => sampleOf(head, start, isWhole, '', options));
  if (sample.records.length === 0 && sample.fault) throw sample.fault;
  if (sample.records.length === 0 && !isWhole && endOfRecords(head.subarray(start), sample.dialect) === 0)
    return undefined;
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
  const columnNotes = new Set<string>();
  const columns = first ? columnsOf(first, rest, hasHeader, options, expectedNames, columnNotes) : [];
  const quotesFreely =
    first?.fields.some((field, index) => first.isQuoted[index] && NEEDS_NO_QUOTES.test(field)) ?? false;
  const layout = {
    ...sample.dialect,
    columns,
    nulls: [options.nulls ?? []].flat(),
    padsRows: options.padRows ?? false,
    quotesFreely,
  };
  const dataStart = hasHeader ? first.end : (first?.start ?? start);
  return { layout, start: Math.min(dataStart, head.length), fileNotes, columnNotes: [...columnNotes] };
}

function refuseBinary(head: Uint8Array): void {
  const text = bufferOf(head).toString('latin1', 0, 1024);
  if (text.startsWith('PK\x03\x04'))
    throw new TextFault(0, 'this is a ZIP file or a workbook. Unpack it, or save it as CSV');
  const zeros = text.split('\0').length - 1;
  if (zeros > MOST_STRAY_ZEROS)
    throw new TextFault(0, 'this is not text. Set `format` or csv.encoding, or csv.strict to read it as it is');
}

function skipLines(bytes: Uint8Array, count: number): number {
  let at = 0;
  for (let left = count; left > 0 && at < bytes.length; at++) {
    if (bytes[at] === LF || (bytes[at] === CR && bytes[at + 1] !== LF)) left--;
  }
  return at;
}

/** Without a mark, each line is one field. */
function sampleOf(head: Uint8Array, start: number, isWhole: boolean, mark: string, options: CsvOptions): Sample {
  const { quote = '"', strict: isStrict = false } = options;
  const delimiter = mark === '' ? -2 : mark.charCodeAt(0);
  const plain = { delimiter, quote: quote === '' ? NO_QUOTE : quote.charCodeAt(0), isPadded: false, isStrict };
  const sample = scanSample(head, start, isWhole, plain);
  const spaced = sample.records.flatMap(({ fields, isQuoted }) =>
    fields.filter((_, index) => index > 0 && !isQuoted[index]),
  );
  const isPadded =
    !isStrict && delimiter !== SPACE && spaced.length > 1 && spaced.every((field) => field === '' || field[0] === ' ');
  return isPadded && spaced.some(Boolean) ? scanSample(head, start, isWhole, { ...plain, isPadded }) : sample;
}

function scanSample(head: Uint8Array, start: number, isWhole: boolean, dialect: Dialect): Sample {
  // The scanner undoes quotes in place, so it works on a copy.
  const bytes = Buffer.from(
    head.subarray(0, isWhole ? head.length : start + endOfRecords(head.subarray(start), dialect)),
  );
  const scanner = new RecordScanner(bytes, dialect, start);
  const records: SampleRecord[] = [];
  let followsEmptyLine = false;
  let fault: TextFault | undefined;
  try {
    while (scanner.position < bytes.length && records.length < SAMPLE_RECORDS) {
      const recordStart = scanner.position;
      const fields = Array.from({ length: scanner.scan() }, (_, index) => {
        const [from, to] = scanner.bounds.subarray(2 * index);
        return from === ABSENT ? '' : bytes.toString('utf8', from, to);
      });
      const isQuoted = fields.map((_, index) => bytes[scanner.bounds[2 * index] - 1] === dialect.quote);
      const filled = fields.filter((field) => field.trim() !== '').length;
      const isKept = filled > 0 || dialect.isStrict;
      if (isKept)
        records.push({ start: recordStart, end: scanner.position, fields, isQuoted, filled, followsEmptyLine });
      followsEmptyLine = !isKept;
    }
  } catch (error) {
    if (!(error instanceof TextFault)) throw error;
    fault = error;
  }
  const counts = new Map<number, number>();
  for (const { fields } of records) counts.set(fields.length, (counts.get(fields.length) ?? 0) + 1);
  // A long title may outnumber the rows of a short table, so any split beats none.
  const [width, count] = [...counts].filter(([n]) => n > 1).sort((a, b) => b[1] - a[1] || b[0] - a[0])[0] ?? [1, 0];
  return { dialect, records, width, agreement: count / (records.length + (fault ? 1 : 0) || 1), fault };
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

class HeaderFinder {
  private readonly options: CsvOptions;
  private readonly expected: ReadonlySet<string>;

  constructor(options: CsvOptions, expectedNames: readonly string[]) {
    this.options = options;
    this.expected = new Set(expectedNames.map(foldCase));
  }

  /** How many records stand above the header. They are narrower than the table, and what follows must be a header. */
  titleLength({ records, width }: Sample): number {
    const { strict, skip, header } = this.options;
    if (strict || skip !== undefined || header === false || width === 1) return 0;
    const usual = Math.max(...records.map(({ filled }) => filled));
    const mayBeTitle = ({ fields, filled }: SampleRecord): boolean =>
      fields.length < width ||
      (fields[0].trim() !== '' && filled < usual && filled <= Math.max(1, Math.min(2, usual / 2)));
    const length = records.findIndex((record) => !mayBeTitle(record));
    if (length <= 0 || length > LONGEST_TITLE) return 0;
    const [candidate, ...rows] = records.slice(length);
    const { labels, values } = this.compare(candidate, rows);
    if (values > 0 && !isRunOfYears(candidate)) return 0;
    const areLoneLines = records.slice(0, length).every(({ fields }) => fields.length === 1);
    const isWide = width > 2 && candidate.filled === width;
    const isPaddedTitle = records.slice(0, length).every(({ filled }) => filled === 1) && isWide;
    return labels > 0 || candidate.followsEmptyLine || (areLoneLines && width > 2) || isPaddedTitle ? length : 0;
  }

  isHeader(first: SampleRecord, rows: readonly SampleRecord[], notes: string[]): boolean {
    const { header, strict } = this.options;
    if (header !== undefined || strict) return header ?? true;
    if (first.fields.some((field) => this.expected.has(foldCase(field.trim())))) return true;
    const { labels, values } = this.compare(first, rows);
    if (labels > 0) return true;
    if (values === 0 || isRunOfYears(first)) {
      if (rows.length > 0)
        notes.push('may have no header, but its first row was taken for one. If not, set csv.header to false.');
      return true;
    }
    notes.push('seems to have no header, so its first row is data. If not, set csv.header to true.');
    return false;
  }

  /** Counts the cells that are text above numbers, dates or booleans, and those that are like the values below. */
  private compare(first: SampleRecord, rows: readonly SampleRecord[]): { labels: number; values: number } {
    const conventions = csvConventions(this.options);
    const nulls = [this.options.nulls ?? []].flat();
    const familiesOf = (text = ''): number | undefined => {
      if (text.trim() === '' || nulls.includes(text.trim())) return undefined;
      const bytes = Buffer.from(text);
      return new Judge(conventions, undefined, true).see(bytes, 0, bytes.length);
    };
    let labels = 0;
    let values = 0;
    first.fields.slice(0, LIMITS.columns).forEach((field, index) => {
      const own = familiesOf(field);
      if (own === undefined) return;
      const below = rows.slice(0, ROWS_TO_JUDGE).flatMap(({ fields }) => familiesOf(fields[index]) ?? []);
      if (own === 0 && below.length > 0 && below.every((families) => families !== 0)) labels++;
      if (own !== 0 && (below.length === 0 || below.some((families) => families & own))) values++;
    });
    return { labels, values };
  }
}

/** As in `region,2023,2024`. */
function isRunOfYears({ fields }: SampleRecord): boolean {
  const numbers = fields.filter((field) => /^\s*-?\d/.test(field)).map(Number);
  const isNextYear = (year: number, index: number): boolean =>
    year >= 1900 && year <= 2100 && (index === 0 || year === numbers[index - 1] + 1);
  return numbers.length > 1 && numbers.length < fields.length && numbers.every(isNextYear);
}

function columnsOf(
  first: SampleRecord,
  rest: readonly SampleRecord[],
  hasHeader: boolean,
  { strict }: CsvOptions,
  expectedNames: readonly string[],
  notes: Set<string>,
): CsvColumn[] {
  const isUsed = first.fields.map((_, index) => strict || [first, ...rest].some(({ fields }) => fields[index]?.trim()));
  const width = isUsed.lastIndexOf(true) + 1;
  checkLimit(width, LIMITS.columns, 'columns in a table');
  if (hasHeader) {
    const labels = first.fields.map((field) => (strict ? field : field.trim()));
    distinctNames(labels.slice(0, width), notes);
    if (isUsed.includes(false)) notes.add('Columns with neither a name nor values were left out.');
    return distinctNames(labels, new Set()).map((name, index) => ({ name, isOptional: !isUsed[index] }));
  }
  const takesExpected =
    expectedNames.length >= width &&
    expectedNames.length <= first.fields.length &&
    !expectedNames.some((name) => /^column\d+$/i.test(name));
  const named = takesExpected ? expectedNames.length : width;
  const labels = first.fields.map((_, index) => (takesExpected ? (expectedNames[index] ?? '') : ''));
  return distinctNames(labels, new Set()).map((name, index) => ({ name, isOptional: index >= named }));
}
