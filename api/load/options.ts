import { type CsvOptions, dateOrderOf } from '../../formats/csv/options.ts';
import { FORMAT_NAMES, type FormatName } from '../../formats/registry.ts';
import { inputError } from '../../formats/source-batch.ts';
import type { LoadProgress } from '../../workers/load-host.ts';
import { BOOLEAN_RULE, checkOptions, oneOf, QUERY_RULES, type Rules } from '../options.ts';

export { type CsvOptions, FORMAT_NAMES };

/**
 * Options of `load`.
 *
 * @example
 * await db.load('orders', './orders.csv', { mode: 'append', schema: { total: 'decimal(12,2)' } });
 */
export interface LoadOptions {
  /** What to do if the table exists: replace it (the default), add to its rows, or fail. */
  readonly mode?: 'replace' | 'append' | 'create';
  /** With `mode: 'append'`, a row whose primary key is taken updates the row that has it, or is skipped. */
  readonly onConflict?: 'update' | 'ignore';
  /** By default, what the file's extension or first bytes say. */
  readonly format?: FormatName;
  /** SQL types for some columns, such as `{ price: 'decimal(12,2)' }`. A value is never rounded to fit. */
  readonly schema?: Readonly<Record<string, string>>;
  /** The columns to load, in this order. */
  readonly columns?: readonly string[];
  readonly csv?: CsvOptions;
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: LoadProgress) => void;
}

const isText = (value: unknown): value is string => typeof value === 'string';
const isTexts = (value: unknown): value is string[] => Array.isArray(value) && value.every(isText);
const isRecord = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && !(Symbol.iterator in value);
const isMark = (value: unknown): boolean => isText(value) && /^[^\r\n\u0080-\uffff]$/.test(value);

function isEncoding(label: unknown): boolean {
  try {
    return isText(label) && new TextDecoder(label).encoding !== '';
  } catch {
    return false;
  }
}

export const LOAD_RULES: Rules<LoadOptions> = {
  mode: oneOf(['replace', 'append', 'create']),
  onConflict: oneOf(['update', 'ignore']),
  format: oneOf(FORMAT_NAMES),
  schema: ['an object of column names and SQL types', (value) => isRecord(value) && isTexts(Object.values(value))],
  columns: [
    'an array of one or more different names',
    (value) => isTexts(value) && value.length > 0 && new Set(value).size === value.length,
  ],
  csv: ['an object', isRecord],
  signal: QUERY_RULES.signal,
  onProgress: QUERY_RULES.onProgress,
};

const CSV_RULES: Rules<CsvOptions> = {
  delimiter: ['one ASCII character', isMark],
  quote: ['one ASCII character, or "" for none', (value) => value === '' || isMark(value)],
  escape: ['one ASCII character', isMark],
  comment: ['one ASCII character, or "" for none', (value) => value === '' || isMark(value)],
  header: BOOLEAN_RULE,
  skip: ['a number of lines', (value) => Number.isSafeInteger(value) && (value as number) >= 0],
  encoding: ['an encoding that TextDecoder knows, such as "windows-1252"', isEncoding],
  nulls: ['a string or an array of strings', (value) => isText(value) || isTexts(value)],
  dateFormat: ['a pattern such as "DD/MM/YYYY"', (value) => isText(value) && dateOrderOf(value) !== undefined],
  decimal: oneOf(['.', ',']),
  thousands: oneOf([',', '.', ' ', "'", '']),
  padRows: BOOLEAN_RULE,
  unescapeFormulas: BOOLEAN_RULE,
  strict: BOOLEAN_RULE,
};

export function checkLoadOptions(options: unknown): void {
  const { mode, onConflict, csv: csvOptions } = checkOptions(options, LOAD_RULES);
  if (onConflict && mode !== 'append') throw inputError("onConflict needs mode: 'append'.");
  const csv = checkOptions(csvOptions, CSV_RULES, 'csv.');
  if (csv.delimiter === (csv.quote ?? '"')) throw inputError('csv.delimiter and csv.quote must differ.');
  if (csv.delimiter && [csv.escape, csv.comment].includes(csv.delimiter)) {
    throw inputError('csv.delimiter must differ from csv.escape and csv.comment.');
  }
  if (csv.decimal && csv.decimal === csv.thousands) throw inputError('csv.decimal and csv.thousands must differ.');
}
