/** How to read CSV. Whatever is left out is found by looking at the file. */
export interface CsvOptions {
  /** One ASCII character. */
  readonly delimiter?: string;
  /** One ASCII character, or `''` for a file without quoting. `"` by default. */
  readonly quote?: string;
  /** What stands before a quote inside a quoted field: `'\\'`, or the quote itself. */
  readonly escape?: string;
  /** The character that starts a line of comment, or `''` if there are none. */
  readonly comment?: string;
  /** Whether the first row holds the names of the columns. */
  readonly header?: boolean;
  /** How many lines to skip at the top. */
  readonly skip?: number;
  /** A label that `TextDecoder` knows, such as `'utf-16le'` or `'shift_jis'`. */
  readonly encoding?: string;
  /** Unquoted texts that mean NULL, besides the empty field. */
  readonly nulls?: string | readonly string[];
  /** The order of day, month and year: `'DD/MM/YYYY'`, `'%m/%d/%Y'`, `'YYYYMMDD'`, `'dmy'` and so on. */
  readonly dateFormat?: string;
  /** `'.'` or `','`. */
  readonly decimal?: string;
  /** The mark between groups of digits, or `''` for none. */
  readonly thousands?: string;
  /** Fill a row that has too few fields with NULLs, instead of refusing it. */
  readonly padRows?: boolean;
  /** Take off the apostrophe that `save` puts before a formula. By default, only in a file that looks like its work. */
  readonly unescapeFormulas?: boolean;
  /** Read RFC 4180 and clean nothing away: no titles, empty rows or padding. The first row is the header. */
  readonly strict?: boolean;
}

export type DateOrder = 'dmy' | 'mdy' | 'ymd';

/** The order that a `dateFormat` gives, if it gives one. */
export function dateOrderOf(format: string): DateOrder | undefined {
  const letters = format.toLowerCase().replaceAll('%b', 'm').replaceAll('%e', 'd').match(/[dmy]/g);
  const order = [...new Set(letters)].join('');
  return order === 'dmy' || order === 'mdy' || order === 'ymd' ? order : undefined;
}
