import { formatValue } from '../../core/types/format-value.ts';
import type { SqlType } from '../../core/types/sql-type.ts';
import type { Value } from '../../core/types/value.ts';
import type { Encoder, EncoderOptions } from '../format.ts';
import type { NamedType } from '../source-batch.ts';
import { linesOf } from '../text/lines.ts';
import { csvField, escapedCsvField } from './fields.ts';

const DELIMITERS: Readonly<Record<string, string>> = { '.tsv': '\t', '.tbl': '|' };

/** RFC 4180 with LF line ends. NULL is an empty field, and the empty string is `""`. */
export function csvEncoder(columns: readonly NamedType[], { extension, escapeFormulas }: EncoderOptions): Encoder {
  const delimiter = DELIMITERS[extension] ?? ',';
  const inert = escapeFormulas ? escapedCsvField : csvField;
  const fieldOf = (value: Value, type: SqlType): string => {
    if (value === null) return '';
    return type.kind === 'text' ? inert(value as string) : csvField(formatValue(value, type));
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
