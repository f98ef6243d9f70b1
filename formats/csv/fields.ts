/*
 * How Quoin writes a CSV field, so that it reads the same text back.
 *
 * Text that a spreadsheet would run gets a leading apostrophe, and always stands in quotes: `+64` is `"'+64"`. Those
 * quotes are what tells an escape from an apostrophe in somebody else's file. Text that already looks escaped gets one
 * more apostrophe, so the reader always takes off exactly one.
 */

/** What a spreadsheet would run, even after leading blanks, and the same after apostrophes. */
const FORMULA = /^'*(?:\s*[=+@-]|[\t\r])/;
/** Any delimiter is quoted, not just the one in use, so that a reader cannot mistake which that is. */
const NEEDS_QUOTES = /[",;|\t\r\n]|^$|^[ \ufeff#]/;

/** What R, databases, spreadsheets and Python write for a missing value. Among numbers or dates it is NULL, unless quoted. */
export const NULL_MARKER = /^(?:#?n\/?a|<na>|null|\(null\)|none|nat|\\N)$/i;

export function quoted(text: string): string {
  return `"${text.replaceAll('"', '""')}"`;
}

/** A value's text as a field of RFC 4180. The empty string is `""`, since an empty field is NULL. */
export function csvField(text: string): string {
  return NEEDS_QUOTES.test(text) || NULL_MARKER.test(text) ? quoted(text) : text;
}

/** The field for a TEXT value or a column's name, in a file whose formulas are escaped. */
export function escapedCsvField(text: string): string {
  return FORMULA.test(text) ? quoted(`'${text}`) : csvField(text);
}

/** Whether the contents of a quoted field are what `escapedCsvField` makes of the text after their first character. */
export function isEscapedFormula(contents: string): boolean {
  return contents.startsWith("'") && FORMULA.test(contents);
}

/** Whether a column's name could be taken for a value. Quoting it then shows that its row is the header. */
export function looksLikeValue(name: string): boolean {
  return /^(?:[-+.]?\d|(?:true|false|nan|inf|infinity)$)/i.test(name);
}
