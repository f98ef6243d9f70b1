import stringWidth from 'string-width';
import type { ColumnInfo } from '../../api/index.ts';
import { counted, printable, remark, styled } from '../terminal.ts';
import type { Expanded, FormatOptions, Formatter } from './formats.ts';
import { isNumeric, isText, type TextRow } from './values.ts';
import { verticalRows } from './vertical.ts';

const ROWS_ON_TERMINAL = 40;
const NARROWEST_TEXT = 12;
const isCuttable = (column: ColumnInfo): boolean =>
  isText(column) || column.type.endsWith('[]') || ['JSON', 'JSONB', 'BYTEA'].includes(column.type);
const SEPARATOR = ' │ ';

function widthOf(text: string): number {
  return /^[ -~]*$/.test(text) ? text.length : stringWidth(text);
}

function cut(text: string, width: number): string {
  if (widthOf(text) <= width) return text;
  let kept = '';
  for (const { segment } of new Intl.Segmenter().segment(text)) {
    if (widthOf(kept + segment) >= width) break;
    kept += segment;
  }
  return `${kept}…`;
}

/** Text that could be taken for NULL is quoted, since there may be no colour to tell them apart. */
function cellOf(text: string | null): string | null {
  return text === 'NULL' ? '"NULL"' : text && printable(text);
}

/** Narrows the widest text columns until the table fits, then leaves out columns at the right. Numbers are never cut. */
function fitted(columns: readonly ColumnInfo[], natural: readonly number[], available: number): number[] {
  const widthsAt = (cap: number, count: number): number[] =>
    natural.slice(0, count).map((width, index) => (isCuttable(columns[index]) ? Math.min(width, cap) : width));
  const fits = (widths: readonly number[]): boolean =>
    widths.reduce((sum, width) => sum + width + SEPARATOR.length, -SEPARATOR.length) <= available;
  let count = columns.length;
  while (count > 1 && !fits(widthsAt(NARROWEST_TEXT, count))) count--;
  let cap = available;
  while (cap > NARROWEST_TEXT && !fits(widthsAt(cap, count))) cap--;
  return widthsAt(cap, count);
}

/** An aligned table. It must see its rows before it can print any, and on a terminal it is cut to fit. */
export class TableFormatter implements Formatter {
  readonly header = '';
  private readonly columns: readonly ColumnInfo[];
  private readonly maxRows: number;
  private readonly maxRowsSetting: string;
  private readonly expanded: Expanded;
  private readonly kept: TextRow[] = [];

  constructor(
    columns: readonly ColumnInfo[],
    { maxRows, maxRowsSetting = '--max-rows', expanded = 'auto' }: FormatOptions,
  ) {
    this.expanded = expanded;
    this.maxRowsSetting = maxRowsSetting;
    this.columns = columns;
    this.maxRows = maxRows ?? (process.stdout.isTTY ? ROWS_ON_TERMINAL : Number.POSITIVE_INFINITY);
  }

  get rowsWanted(): number {
    return this.maxRows - this.kept.length;
  }

  rows(rows: readonly TextRow[]): string {
    for (const row of rows) this.kept.push(row.map(cellOf));
    return '';
  }

  footer(rowCount: number): string {
    const { columns, kept } = this;
    const { stdout } = process;
    const names = columns.map(({ name }) => printable(name));
    const natural = names.map((name, index) =>
      kept.reduce((widest, row) => Math.max(widest, widthOf(row[index] ?? 'NULL')), widthOf(name)),
    );
    // A lone column, such as a plan's text, wraps without harm.
    const widths =
      stdout.isTTY && stdout.columns > 0 && columns.length > 1 ? fitted(columns, natural, stdout.columns) : natural;
    const fits = widths.length === columns.length;
    const isVertical = kept.length > 0 && (this.expanded === 'auto' ? !fits : this.expanded === 'on');
    const body = isVertical ? verticalRows(names, kept, widthOf) : this.grid(names, widths);

    const omissions = [
      kept.length < rowCount && `the first ${kept.length} shown; ${this.maxRowsSetting} shows more`,
      !fits && !isVertical && `${counted(columns.length - widths.length, 'more column')} did not fit`,
    ].filter(Boolean);
    const count = [counted(rowCount, 'row'), ...omissions].join(', ');
    if (stdout.isTTY) return `${body}${styled(stdout, 'dim', count)}\n`;
    if (omissions.length > 0) remark(count);
    return body;
  }

  private grid(names: readonly string[], widths: readonly number[]): string {
    const { stdout } = process;
    const numeric = this.columns.map(isNumeric);
    const line = (row: TextRow, style?: 'bold'): string => {
      const cells = widths.map((width, index) => {
        const text = cut(row[index] ?? 'NULL', width);
        const padding = ' '.repeat(width - widthOf(text));
        const look = row[index] === null ? 'dim' : style;
        const shown = look ? styled(stdout, look, text) : text;
        return numeric[index] ? padding + shown : index === widths.length - 1 ? shown : shown + padding;
      });
      return `${cells.join(SEPARATOR)}\n`;
    };
    const rule = `${widths.map((width) => '─'.repeat(Math.min(width, stdout.columns || width))).join('─┼─')}\n`;
    return line(names, 'bold') + rule + this.kept.map((row) => line(row)).join('');
  }
}
