import { CR } from '../text/cells.ts';
import { csvField, escapedCsvField, isEscapedFormula, looksLikeValue, NULL_MARKER } from './fields.ts';
import type { CsvOptions } from './options.ts';
import type { Sample, SampleRecord } from './sample.ts';

/* What a file's first records show of the program that wrote it, and so what its quotes and empty rows mean. */

const PLAIN_NAME = /^\w[\w .-]*$/;
/** A number, date or boolean, roughly. */
const NOT_TEXT = /^(?:[-+.\d]|(?:true|false|nan|inf)$)/i;

export interface Habits {
  /** It quotes fields that do not need it, so quotes do not mean that a field is text. */
  readonly quotesFreely: boolean;
  /** It quotes all text, as R does, so a bare `NA` is NULL among text too. */
  readonly quotesAllText: boolean;
  /** It writes as `save` does, for which a row of only delimiters is a row of NULLs. */
  readonly keepsNullRows: boolean;
  /** It also escapes formulas as `save` does. */
  readonly escapesFormulas: boolean;
}

export function habitsOf(
  head: Uint8Array,
  { dialect, records, emptyRecords }: Sample,
  first: SampleRecord | undefined,
  { nulls = [], strict, escape: escapeMark }: CsvOptions,
): Habits {
  const cells = records.flatMap(({ fields, isQuoted }) =>
    fields.map((text, index) => ({ text, isQuoted: isQuoted[index] })),
  );
  const needsQuotes = (text: string): boolean =>
    csvField(text) !== text ||
    isEscapedFormula(text) ||
    text.includes(String.fromCharCode(dialect.delimiter)) ||
    [nulls].flat().includes(text);
  const quotesFreely =
    first?.fields.some(
      (text, index) => first.isQuoted[index] && PLAIN_NAME.test(text) && !needsQuotes(text) && !looksLikeValue(text),
    ) ?? false;
  const isBareText = (text: string): boolean => text.trim() !== '' && !NOT_TEXT.test(text) && !NULL_MARKER.test(text);
  const isLikeSaved =
    !strict &&
    !dialect.isPadded &&
    escapeMark === undefined &&
    records.every(({ end }) => head[end - 1] !== CR && head[end - 2] !== CR) &&
    cells.every(
      ({ text, isQuoted }, index) =>
        !isQuoted || needsQuotes(text) || (index < records[0].fields.length && looksLikeValue(text)),
    );
  // A negative number or interval starts as a formula does, but is not escaped.
  const isLeftUnescaped = ({ text, isQuoted }: (typeof cells)[number]): boolean =>
    isEscapedFormula(text) ? !isQuoted : !text.startsWith('-') && escapedCsvField(text) !== csvField(text);
  return {
    quotesFreely,
    quotesAllText: quotesFreely && !strict && cells.every(({ text, isQuoted }) => isQuoted || !isBareText(text)),
    keepsNullRows: isLikeSaved && emptyRecords.every(({ fields }) => fields.length === first?.fields.length),
    escapesFormulas: isLikeSaved && !cells.some(isLeftUnescaped),
  };
}

/**
 * Whether the rows that are shorter than the header have only left off their empty last fields. Then there are several,
 * and no row ends in an empty field. A line break in a field without quotes also makes short rows, but in pairs that
 * add up to a whole one.
 */
export function leavesOffEmptyFields(header: SampleRecord, rows: readonly SampleRecord[]): boolean {
  const width = header.fields.length;
  const widths = rows.map(({ fields }) => fields.length);
  if (rows.some(({ fields, isQuoted }) => fields.length > width || (fields.at(-1) === '' && !isQuoted.at(-1))))
    return false;
  // Lone words under the last row of several fields are likelier a footer.
  const end = widths.findLastIndex((own) => own > 1) + 1;
  let shortRows = 0;
  let brokenRows = 0;
  for (let row = 0; row < end; row++) {
    if (widths[row] === width) continue;
    shortRows++;
    let joined = widths[row];
    let last = row;
    while (joined < width && last + 1 < widths.length) joined += widths[++last] - 1;
    if (joined === width && widths[last] < width) {
      brokenRows += last - row + 1;
      shortRows += last - row;
      row = last;
    }
  }
  return shortRows >= 2 && shortRows > brokenRows;
}
