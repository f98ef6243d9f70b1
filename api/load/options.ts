import { type CsvOptions, dateOrderOf } from '../../engine/formats/csv/options.ts';
import { FORMAT_NAMES, type FormatName } from '../../engine/formats/registry.ts';
import { inputError } from '../../engine/formats/source-batch.ts';
import type { LoadProgress } from '../../workers/load-host.ts';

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

/** A test for an option's value, and what passes it. */
type Rule = readonly [accepts: (value: unknown) => boolean, expected: string];

const isText = (value: unknown): value is string => typeof value === 'string';
const isTexts = (value: unknown): value is string[] => Array.isArray(value) && value.every(isText);
const isRecord = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && !(Symbol.iterator in value);
const isMark = (value: unknown): boolean => isText(value) && /^[^\r\n\u0080-\uffff]$/.test(value);
const FLAG: Rule = [(value) => typeof value === 'boolean', 'true or false'];

function oneOf(choices: readonly string[]): Rule {
  return [(value) => choices.includes(value as string), `one of ${choices.map((choice) => `"${choice}"`).join(', ')}`];
}

function isEncoding(label: unknown): boolean {
  try {
    return isText(label) && new TextDecoder(label).encoding !== '';
  } catch {
    return false;
  }
}

const LOAD_RULES: Readonly<Record<keyof LoadOptions, Rule>> = {
  mode: oneOf(['replace', 'append', 'create']),
  format: oneOf(FORMAT_NAMES),
  schema: [(value) => isRecord(value) && isTexts(Object.values(value)), 'an object of column names and SQL types'],
  columns: [
    (value) => isTexts(value) && value.length > 0 && new Set(value).size === value.length,
    'an array of one or more different names',
  ],
  csv: [isRecord, 'an object'],
  signal: [(value) => isRecord(value) && 'aborted' in value && 'addEventListener' in value, 'an AbortSignal'],
  onProgress: [(value) => typeof value === 'function', 'a function'],
};

const CSV_RULES: Readonly<Record<keyof CsvOptions, Rule>> = {
  delimiter: [isMark, 'one ASCII character'],
  quote: [(value) => value === '' || isMark(value), 'one ASCII character, or "" for none'],
  header: FLAG,
  skip: [(value) => Number.isSafeInteger(value) && (value as number) >= 0, 'a number of lines'],
  encoding: [isEncoding, 'an encoding that TextDecoder knows, such as "windows-1252"'],
  nulls: [(value) => isText(value) || isTexts(value), 'a string or an array of strings'],
  dateFormat: [(value) => isText(value) && dateOrderOf(value) !== undefined, 'a pattern such as "DD/MM/YYYY"'],
  decimal: oneOf(['.', ',']),
  thousands: oneOf([',', '.', ' ', "'", '']),
  padRows: FLAG,
  strict: FLAG,
};

function checkAgainst(rules: Readonly<Record<string, Rule>>, options: object, prefix: string): void {
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(rules, name)) {
      throw inputError(`There is no load option "${prefix}${name}". There are: ${Object.keys(rules).join(', ')}.`);
    }
    const [accepts, expected] = rules[name];
    if (value !== undefined && !accepts(value)) throw inputError(`The option ${prefix}${name} must be ${expected}.`);
  }
}

export function checkLoadOptions(options: LoadOptions): void {
  if (!isRecord(options)) throw inputError('The options of a load must be an object.');
  checkAgainst(LOAD_RULES, options, '');
  const { csv = {} } = options as LoadOptions;
  checkAgainst(CSV_RULES, csv, 'csv.');
  if (csv.delimiter === (csv.quote ?? '"')) throw inputError('csv.delimiter and csv.quote must differ.');
  if (csv.decimal && csv.decimal === csv.thousands) throw inputError('csv.decimal and csv.thousands must differ.');
}
