import { quoteText } from '../../core/types/value-errors.ts';
import type { Workbench } from '../../core/vectors/workbench.ts';
import { ABSENT, type Cells, CR, hasValue, isBlank, LF, skipBlanks, TextFault, trimBlanks } from '../text/cells.ts';
import { ANY_FAMILY } from '../text/evidence.ts';
import type { SplitBlock } from '../text/parse-block.ts';
import { type Comments, HASH, isComment } from './comments.ts';
import { isEscapedFormula } from './fields.ts';
import { mostRecordsIn, PlainSplitter } from './plain-records.ts';
import { type CsvDialect, RecordScanner } from './records.ts';

export interface CsvColumn {
  readonly name: string;
  /** It has no name in the file and no values at its start, so it exists only if a value turns up. */
  readonly isOptional: boolean;
}

export interface CsvLayout extends CsvDialect {
  readonly columns: readonly CsvColumn[];
  readonly nulls: readonly string[];
  readonly padsRows: boolean;
  /** Nobody asked for padding, so a short row at the very end may as well be a cut one. */
  readonly doubtsLastRow?: boolean;
  readonly comments?: Comments;
  /** A row of only delimiters is a row of NULLs, unless it is among the file's last lines. */
  readonly keepsNullRows?: boolean;
  readonly unescapesFormulas?: boolean;
  /** The writer quotes fields that do not need it, so `""` among numbers is a missing value, and not a string. */
  readonly quotesFreely: boolean;
}

/** Bounds that take more than this are checked against the memory limit. */
const LARGE_BOUNDS_BYTES = 2 ** 24;
const APOSTROPHE = 0x27;
const TOTALS_LABEL = /^\s*(?:(?:grand )?totals?|sum|summe|gesamt|totaal|totale|итого|合计|合計):?\s*$/i;

/** Splits a block into columns of cells, and checks that each record has the right number of them. */
export function splitCsv(
  bench: Workbench,
  bytes: Buffer,
  layout: CsvLayout,
  checkRoom: (bytes: number) => void,
  isLast = true,
): SplitBlock {
  const width = layout.columns.length;
  const fewest = layout.padsRows ? 1 : layout.columns.findLastIndex(({ isOptional }) => !isOptional) + 1;
  const keepsEmptyLines = layout.isStrict || (layout.keepsNullRows === true && width === 1);
  const capacity =
    Math.min(mostRecordsIn(bench, bytes, keepsEmptyLines), Math.ceil(bytes.length / Math.max(1, fewest))) + 1;
  const size = 8 * width * capacity;
  if (size > LARGE_BOUNDS_BYTES) checkRoom(size);
  const bounds = bench.words(bench.take(size), size / 4);
  const plain = new PlainSplitter(bench, bytes, layout, bounds, capacity, layout.comments?.mark);
  const trailerStart = isLast && width > 1 && bytes.at(-1) === LF ? endOfValues(bytes, layout) : bytes.length;
  const fileNotes = new Set<string>();
  const scanner = new RecordScanner(bytes, layout);
  let rowCount = 0;
  let skippedRows = 0;
  while (scanner.position < bytes.length) {
    if (!layout.isPadded) {
      rowCount = plain.splitFrom(scanner.position, rowCount);
      scanner.position = plain.position;
      if (scanner.position >= bytes.length) break;
    }
    const start = scanner.position;
    const fieldCount = scanner.scan();
    const fields = scanner.bounds;
    const hasRowWidth = fieldCount >= fewest && fieldCount <= width;
    if (layout.comments && isComment(bytes, start, hasRowWidth, layout.comments)) {
      fileNotes.add('has lines of comment, which were skipped.');
      continue;
    }
    const isNullRow = layout.keepsNullRows && fieldCount === width && start < trailerStart;
    const textQuote = width === 1 || !layout.quotesFreely ? layout.quote : undefined;
    if (!layout.isStrict && !isNullRow && isEmpty(bytes, fields, 0, fieldCount, textQuote)) {
      skippedRows++;
      continue;
    }
    const mayBeCut = layout.doubtsLastRow && scanner.position > bytes.length && fieldCount < width;
    if (mayBeCut) throw new TextFault(start, `the file may be cut short: ${widthFault(fieldCount, width)}`);
    const isLong = fieldCount > width && (layout.isStrict || !isEmpty(bytes, fields, width, fieldCount));
    if (isLong || fieldCount < fewest) {
      throw new TextFault(start, widthFault(fieldCount, isLong ? width : fewest, bytes[start] === HASH));
    }
    for (let field = 0, cell = 2 * rowCount; field < width; field++, cell += 2 * capacity) {
      bounds[cell] = field < fieldCount ? fields[2 * field] : ABSENT;
      bounds[cell + 1] = field < fieldCount ? fields[2 * field + 1] : ABSENT;
    }
    rowCount++;
  }
  const mayHaveEmptyStrings = (scanner.sawEmptyQuotes || plain.sawEmptyQuotes) && !layout.quotesFreely;
  const mayHaveFormulas = layout.unescapesFormulas && bytes.includes(APOSTROPHE);
  const textQuote = layout.quotesFreely ? undefined : layout.quote;
  const columns = layout.columns.flatMap(({ name, isOptional }, index) => {
    const first = 2 * index * capacity;
    const cells = { bytes, bounds: bounds.subarray(first, first + 2 * rowCount), count: rowCount, textQuote };
    if (isOptional && !hasValue(cells)) return [];
    const hadFormulas = mayHaveFormulas && unescapeFormulas(cells, layout.quote);
    if (hadFormulas) fileNotes.add('has formulas that were escaped with an apostrophe, which was taken off.');
    const label = isLast && index < 2 && width > 1 && !layout.isStrict ? totalsLabelOf(cells) : undefined;
    if (label) fileNotes.add(`ends with a row labelled ${quoteText(label)}. It was loaded, so sums may count it too.`);
    const isText = hadFormulas || (mayHaveEmptyStrings && hasEmptyString(cells));
    return [{ name, families: isText ? 0 : ANY_FAMILY, isNested: false, cells: () => withNulls(cells, layout) }];
  });
  return { rowCount, columns, skippedRows, fileNotes: [...fileNotes] };
}

/** Where the delimiters and line ends that end some text begin. */
export function endOfValues(bytes: Uint8Array, { delimiter }: CsvDialect): number {
  return bytes.findLastIndex((byte) => byte !== delimiter && byte !== LF && byte !== CR) + 1;
}

/** Returns whether there were any. */
function unescapeFormulas({ bytes, bounds }: Cells, quote: number): boolean {
  let found = false;
  for (let at = 0; at < bounds.length; at += 2) {
    const start = bounds[at];
    if (start <= 0 || bytes[start] !== APOSTROPHE || bytes[start - 1] !== quote) continue;
    if (!isEscapedFormula(bytes.toString('utf8', start, bounds[at + 1]))) continue;
    bounds[at]++;
    found = true;
  }
  return found;
}

/** A last row of totals cannot be told from one of data, such as a saved ROLLUP's, so it is only pointed out. */
function totalsLabelOf({ bytes, bounds, count }: Cells): string | undefined {
  const [start, end] = bounds.subarray(-2);
  return count > 0 && start !== ABSENT ? TOTALS_LABEL.exec(bytes.toString('utf8', start, end))?.[0] : undefined;
}

function hasEmptyString({ bounds }: Cells): boolean {
  for (let at = 0; at < bounds.length; at += 2) if (bounds[at] === bounds[at + 1] && bounds[at] !== ABSENT) return true;
  return false;
}

function widthFault(found: number, expected: number, mayBeComment = false): string {
  const remedy =
    found < expected ? 'Set csv.padRows to fill such rows with NULLs' : 'A field that holds the delimiter needs quotes';
  const advice = mayBeComment ? 'To skip such lines, set csv.comment to "#"' : remedy;
  return `the row has ${found} ${found === 1 ? 'field' : 'fields'}, but the table has ${expected} columns. ${advice}`;
}

/** Whether the fields from `first` up to `last` are all blank. If `quote` is given, a quoted field counts as a value even so. */
function isEmpty(bytes: Uint8Array, bounds: Int32Array, first: number, last: number, quote?: number): boolean {
  for (let at = 2 * first; at < 2 * last; at += 2) {
    const start = bounds[at];
    if (start === ABSENT) continue;
    if (start < bounds[at + 1] && !isBlank(bytes[start])) return false;
    if (skipBlanks(bytes, start, bounds[at + 1]) < bounds[at + 1] || (start > 0 && bytes[start - 1] === quote))
      return false;
  }
  return true;
}

/** Marks the unquoted cells that spell NULL. */
function withNulls(cells: Cells, { nulls, quote, isStrict }: CsvLayout): Cells {
  const { bytes, bounds } = cells;
  for (const spelling of nulls.map((text) => Buffer.from(text))) {
    for (let at = 0; at < bounds.length; at += 2) {
      if (bounds[at] === ABSENT || bytes[bounds[at] - 1] === quote) continue;
      const start = isStrict ? bounds[at] : skipBlanks(bytes, bounds[at], bounds[at + 1]);
      const end = isStrict ? bounds[at + 1] : trimBlanks(bytes, start, bounds[at + 1]);
      if (end - start === spelling.length && spelling.every((byte, index) => byte === bytes[start + index]))
        bounds[at] = ABSENT;
    }
  }
  return cells;
}
