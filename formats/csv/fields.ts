/** What a spreadsheet would run, even after leading blanks. */
const FORMULA = /^(?:\s*[=+@-]|[\t\r])/;
/** Any delimiter is quoted, not just the one in use, so that a reader cannot mistake which that is. */
const NEEDS_QUOTES = /[",;|\t\r\n]|^$|^[ \ufeff]/;

/** Text as a field of RFC 4180. The empty string is `""`, since an empty field is NULL. */
export function csvField(text: string): string {
  return NEEDS_QUOTES.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export function escapeFormula(text: string): string {
  return FORMULA.test(text) ? `'${text}` : text;
}
