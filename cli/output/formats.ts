import { type ColumnInfo, QuoinError } from '../../api/index.ts';
import { parseArray } from '../../core/types/parse-array.ts';
import { csvField, escapedCsvField } from '../../formats/csv/fields.ts';
import { printable } from '../terminal.ts';
import { isNumeric, isText, itemColumnOf, type TextRow } from './values.ts';

export const FORMAT_NAMES = ['table', 'csv', 'json', 'jsonl', 'markdown'] as const;
export type OutputFormatName = (typeof FORMAT_NAMES)[number];

export const EXPANDED_CHOICES = ['on', 'off', 'auto'] as const;
export type Expanded = (typeof EXPANDED_CHOICES)[number];

export interface FormatOptions {
  /** Whether a table shows each row vertically. By default it does if a terminal has no room for all the columns. */
  readonly expanded?: Expanded;
  readonly escapeFormulas: boolean;
  /** The most rows that a table shows. */
  readonly maxRows?: number;
  /** How the user changes that, if not with the flag. */
  readonly maxRowsSetting?: string;
}

/** Turns one result into text, a batch of rows at a time. */
export interface Formatter {
  readonly header: string;
  /** How many more rows it has a use for, if not all. */
  readonly rowsWanted?: number;
  rows(rows: readonly TextRow[]): string;
  footer(rowCount: number): string;
}

function csv(columns: readonly ColumnInfo[], { escapeFormulas }: FormatOptions): Formatter {
  const field = (value: string | null, isText: boolean): string => {
    if (value === null) return '';
    const shown = process.stdout.isTTY ? printable(value) : value;
    return isText && escapeFormulas ? escapedCsvField(shown) : csvField(shown);
  };
  const line = (row: TextRow): string => `${row.map((value, index) => field(value, isText(columns[index]))).join()}\n`;
  return {
    header: `${columns.map(({ name }) => field(name, true)).join()}\n`,
    rows: (rows) => rows.map(line).join(''),
    footer: () => '',
  };
}

/** Numbers keep all their digits, so JSON is written from their text. NaN and the infinities become strings. */
function jsonEncoderOf(column: ColumnInfo): (text: string) => string {
  const items = itemColumnOf(column);
  if (items) {
    const encode = jsonEncoderOf(items);
    return (text) => `[${parseArray(text).map((item) => (item === null ? 'null' : encode(item)))}]`;
  }
  if (isNumeric(column)) return (text) => (/\d$/.test(text) ? text : `"${text}"`);
  if (column.type.startsWith('TIMESTAMP')) return (text) => `"${text.replace(' ', 'T').replace(/\+00$/, 'Z')}"`;
  if (column.type === 'JSON') return (text) => String(text).replace(/[\r\n]/g, ' ');
  return column.type === 'BOOLEAN' || column.type === 'JSONB' ? String : JSON.stringify;
}

function jsonObjects(columns: readonly ColumnInfo[]): (row: TextRow) => string {
  const keys = columns.map(({ name }) => JSON.stringify(name));
  const repeated = keys.find((key, index) => keys.indexOf(key) < index);
  if (repeated)
    throw new QuoinError('NAME', `Two columns are named ${repeated}, which JSON cannot hold. Give one an alias.`);
  const encoders = columns.map(jsonEncoderOf);
  return (row) =>
    printable(`{${row.map((text, index) => `${keys[index]}:${text === null ? null : encoders[index](text)}`).join()}}`);
}

function json(columns: readonly ColumnInfo[]): Formatter {
  const objectOf = jsonObjects(columns);
  let written = 0;
  return {
    header: '[',
    rows: (rows) => rows.map((row) => `${written++ > 0 ? ',' : ''}\n${objectOf(row)}`).join(''),
    footer: (rowCount) => (rowCount > 0 ? '\n]\n' : ']\n'),
  };
}

function jsonl(columns: readonly ColumnInfo[]): Formatter {
  const objectOf = jsonObjects(columns);
  return { header: '', rows: (rows) => rows.map((row) => `${objectOf(row)}\n`).join(''), footer: () => '' };
}

function markdown(columns: readonly ColumnInfo[]): Formatter {
  // An underscore inside a word is never emphasis, and names are full of them.
  const cell = (text: string | null): string =>
    text === null ? '*NULL*' : printable(text).replace(/[\\|`*[\]<>&~]|(?<![a-z\d])_|_(?![a-z\d])/gi, '\\$&');
  const line = (cells: readonly string[]): string => `| ${cells.join(' | ')} |\n`;
  return {
    header:
      line(columns.map(({ name }) => cell(name))) + line(columns.map((column) => (isNumeric(column) ? '--:' : '---'))),
    rows: (rows) => rows.map((row) => line(row.map(cell))).join(''),
    footer: () => '',
  };
}

export async function formatterFor(
  name: OutputFormatName,
  columns: readonly ColumnInfo[],
  options: FormatOptions,
): Promise<Formatter> {
  // Measuring wide characters takes Unicode tables that the other formats need not load.
  if (name === 'table') return new (await import('./table.ts')).TableFormatter(columns, options);
  return { csv, json, jsonl, markdown }[name](columns, options);
}
