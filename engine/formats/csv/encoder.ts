import { formatValue } from '../../../planner/types/format-value.ts';
import type { SqlType } from '../../../planner/types/sql-type.ts';
import type { Value } from '../../../planner/types/value.ts';
import type { Encoder, EncoderOptions } from '../format.ts';
import type { NamedType } from '../source-batch.ts';
import { linesOf } from '../text/lines.ts';

const DELIMITERS: Readonly<Record<string, string>> = { '.tsv': '\t', '.tbl': '|' };
/** What a spreadsheet would run, even after leading blanks. */
const FORMULA = /^(?:\s*[=+@-]|[\t\r])/;
/** Any delimiter is quoted, not just the one in use, so that a reader cannot mistake which that is. */
const NEEDS_QUOTES = /[",;|\t\r\n]|^$|^[ \ufeff]/;

/** RFC 4180 with LF line ends. NULL is an empty field, and the empty string is `""`. */
export function csvEncoder(columns: readonly NamedType[], { extension, escapeFormulas }: EncoderOptions): Encoder {
  const delimiter = DELIMITERS[extension] ?? ',';
  const quoted = (text: string): string => (NEEDS_QUOTES.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
  const inert = (text: string): string => quoted(escapeFormulas && FORMULA.test(text) ? `'${text}` : text);
  const fieldOf = (value: Value, type: SqlType): string => {
    if (value === null) return '';
    return type.kind === 'text' ? inert(value as string) : quoted(formatValue(value, type));
  };
  const lineOf = (fields: string[]): string => `${fields.join(delimiter)}\n`;
  const unwritten = [Buffer.from(lineOf(columns.map(({ name }) => inert(name))))];
  return {
    *write(batch) {
      yield* unwritten.splice(0);
      yield* linesOf(batch, columns, fieldOf, lineOf);
    },
    end: () => unwritten,
  };
}
