import { checkLimit, LIMITS } from '../../core/limits.ts';
import { foldCase } from '../../core/names.ts';
import { distinctNames } from '../source-batch.ts';
import { TextFault } from '../text/cells.ts';
import { csvConventions } from '../text/conventions.ts';
import { FAMILY, Judge } from '../text/evidence.ts';
import { csvField, NULL_MARKER } from './fields.ts';
import type { CsvOptions } from './options.ts';
import type { Sample, SampleRecord } from './sample.ts';
import type { CsvColumn } from './split.ts';

/* Tells a file's title, header and row of units from its data. */

const LONGEST_TITLE = 50;
const ROWS_TO_JUDGE = 20;
const YEAR = /^\s*(?:19|20)\d\d\s*$/;
const WHOLE_NUMBER = /^\s*\d+\s*$/;
const BASE_UNIT =
  '(?:[nµμumcdhkMGT]?(?:[mgslLAVWJNKBt]|Wh|Hz|Pa|bar|mol|cal)|°[CFNE]?|deg(?:rees?)?(?:[ _]?[A-Za-z]+)?|[%‰]|\\p{Sc}|USD|EUR|GBP|CHF|JPY|UTC|' +
  'ppm|ppb|psi|rpm|mph|kn|dB|ft|in|mi|lbs?|oz|pcs|ha|h|hr|min|sec|d|yr|C|F|count|percent|[Cc]elsius|' +
  '(?:kilo|centi|milli)?(?:met(?:er|re)|gram|lit(?:er|re)|second)s?|(?:minute|hour|day|year|unit|piece)s?)(?:\\^?-?[1-3]|[²³])?';
/** Such as `kg`, `m/s²`, `[anything]` or `yyyy-mm-dd`. */
const UNIT = new RegExp(
  `^(?:${BASE_UNIT}(?:[/ ·*]${BASE_UNIT})*|\\[[^\\d\\]].*\\]|\\(${BASE_UNIT}.*\\)|[yYmMdDhHsS]{2,4}(?:[-/.: ][yYmMdDhHsS]{2,4})+)$`,
  'u',
);

export class HeaderFinder {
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
    if (values > 0 && !hasNumbersForNames(candidate, rows)) return 0;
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
    if (values === 0 || hasNumbersForNames(first, rows)) {
      if (rows.length > 0)
        notes.push('may have no header, but its first row was taken for one. If not, set csv.header to false.');
      return true;
    }
    const year = first.fields.findIndex((field) => YEAR.test(field));
    if (
      values === 1 &&
      year > 0 &&
      rows.length > 0 &&
      !rows.some(({ fields }) => /^\s*[12]\d{3}\s*$/.test(fields[year] ?? ''))
    ) {
      const reason = `the first row may be data, or a header that names a column ${first.fields[year].trim()}`;
      throw new TextFault(
        first.start,
        `${reason}. For a header, set csv.header to true, and otherwise set csv.header to false`,
      );
    }
    notes.push('seems to have no header, so its first row is data. If not, set csv.header to true.');
    return false;
  }

  /** Whether a first row has what only a header has. */
  isSurelyHeader(first: SampleRecord, rows: readonly SampleRecord[]): boolean {
    return this.compare(first, rows).labels > 0 || hasNumbersForNames(first, rows);
  }

  /**
   * Whether the row under the header has units. It has words above numbers, and either all its words are known units,
   * or they differ and it has nothing else.
   */
  isRowOfUnits(row: SampleRecord, rows: readonly SampleRecord[]): boolean {
    if (this.options.strict || row.fields.length === 1) return false;
    const words = row.fields
      .map((field, index) => ({ text: field.trim(), index }))
      .filter(({ text }) => text !== '' && text !== '-');
    const isAboveNumbers = ({ index }: { index: number }): boolean => {
      const below = this.familiesBelow(rows, index);
      return below.length > 0 && below.every((families) => families & FAMILY.number);
    };
    if (words.every(({ text }) => UNIT.test(text))) return words.some(isAboveNumbers);
    const areDifferent = new Set(words.map(({ text }) => text)).size > 1;
    const isWord = ({ text }: { text: string }): boolean => /^[\p{L}°%]/u.test(text) && this.familiesOf(text) === 0;
    return rows.length > 1 && areDifferent && words.every(isWord) && words.every(isAboveNumbers);
  }

  /** Undefined for a missing value. */
  private familiesOf(text = ''): number | undefined {
    const trimmed = text.trim();
    if (trimmed === '' || NULL_MARKER.test(trimmed) || [this.options.nulls].flat().includes(trimmed)) return undefined;
    const bytes = Buffer.from(text);
    return new Judge(csvConventions(this.options), undefined, true).see(bytes, 0, bytes.length);
  }

  private familiesBelow(rows: readonly SampleRecord[], index: number): number[] {
    return rows.slice(0, ROWS_TO_JUDGE).flatMap(({ fields }) => this.familiesOf(fields[index]) ?? []);
  }

  /** Counts the cells that are text above numbers, dates or booleans, or alone in being quoted as if they were, and those that are like the values below. */
  private compare(first: SampleRecord, rows: readonly SampleRecord[]): { labels: number; values: number } {
    const data = rows.length > 1 && this.isRowOfUnits(rows[0], rows.slice(1)) ? rows.slice(1) : rows;
    let labels = 0;
    let values = 0;
    first.fields.slice(0, LIMITS.columns).forEach((field, index) => {
      const own = this.familiesOf(field);
      if (own === undefined) return;
      const below = this.familiesBelow(data, index);
      if (own === 0 && below.length > 0 && below.every((families) => families !== 0)) labels++;
      const isSetApart = hasNeedlessQuotes(first, index) && !data.some((row) => hasNeedlessQuotes(row, index));
      if (own !== 0 && isSetApart && (data.length > 0 || first.isQuoted.includes(false))) labels++;
      else if (own !== 0 && (below.length === 0 || below.some((families) => families & own))) values++;
    });
    return { labels, values };
  }
}

function hasNeedlessQuotes({ fields, isQuoted }: SampleRecord, index: number): boolean {
  return isQuoted[index] && csvField(fields[index]) === fields[index];
}

/**
 * Whether a row's numbers name columns, as in `region,2023,2024` or `size,36,38,40`. They are whole and in order, and
 * unlike the numbers below them.
 */
function hasNumbersForNames({ fields }: SampleRecord, rows: readonly SampleRecord[]): boolean {
  const places = [...fields.keys()].filter((index) => /^\s*[-+.]?\d/.test(fields[index]));
  const cellsOf = (row: readonly string[]): string[] => places.map((index) => row[index] ?? '');
  const stepsOf = (cells: readonly string[]): number[] =>
    cells.slice(1).map((cell, index) => Number(cell) - Number(cells[index]));
  const own = cellsOf(fields);
  const steps = stepsOf(own);
  const isInOrder = steps.every((step) => step > 0) || steps.every((step) => step < 0);
  if (own.length < 2 || !isInOrder || !own.every((cell) => WHOLE_NUMBER.test(cell))) return false;
  const below = rows.slice(0, ROWS_TO_JUDGE).map((row) => cellsOf(row.fields));
  const hasLabel = places.length < fields.length;
  const areYears = (cells: readonly string[]): boolean => cells.every((cell) => YEAR.test(cell));
  if (areYears(own)) return below.length === 0 ? hasLabel : !below.every(areYears);
  const isEven = (cells: readonly string[]): boolean => cells.length > 2 && new Set(stepsOf(cells)).size === 1;
  if (below.length > 1 && below.flat().every((cell) => !WHOLE_NUMBER.test(cell))) return true;
  return hasLabel && places[0] > 0 && isEven(own) && below.length > 0 && !below.some(isEven);
}

export function columnsOf(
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
