import { styled } from '../terminal.ts';
import type { TextRow } from './values.ts';

/**
 * Rows as blocks with a line for each column. Nothing is cut: a long value wraps. The names and cells are printable
 * already, and `widthOf` measures them.
 */
export function verticalRows(
  names: readonly string[],
  rows: readonly TextRow[],
  widthOf: (text: string) => number,
): string {
  const { stdout } = process;
  const width = names.reduce((widest, name) => Math.max(widest, widthOf(name)), 0);
  const labels = names.map((name) => styled(stdout, 'bold', name) + ' '.repeat(width - widthOf(name)));
  const block = (row: TextRow, index: number): string => {
    const lines = row.map((text, column) => `${labels[column]} │ ${text ?? styled(stdout, 'dim', 'NULL')}\n`);
    return `${`─ row ${index + 1} `.padEnd(width + 3, '─')}──\n${lines.join('')}`;
  };
  return rows.map(block).join('');
}
