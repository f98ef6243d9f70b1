import { checkRoomForText } from '../js-heap.ts';
import { formatValue } from './format-value.ts';
import type { RecordType, SqlType } from './sql-type.ts';
import type { Value } from './value.ts';
import { invalidText } from './value-errors.ts';

// A row value is held as the text that PostgreSQL prints for it, such as `(1,"a b",)`. A *cell* is one field's text.

type Cell = string | null;

const NEEDS_QUOTES = /^$|["\\(), \t\n\r\v\f]/;

function recordText(cells: readonly Cell[]): string {
  // Quotes double at each level of rows inside rows.
  checkRoomForText(cells.reduce((length, cell) => length + 2 * (cell?.length ?? 0) + 3, 0));
  const written = cells.map((cell) =>
    cell !== null && NEEDS_QUOTES.test(cell) ? `"${cell.replace(/["\\]/g, '$&$&')}"` : (cell ?? ''),
  );
  return `(${written.join()})`;
}

export function cellsOfRecord(text: string, type: RecordType): Cell[] {
  let position = text.search(/[^ \t\n\r\v\f]/);
  const expect = (mark: string): void => {
    if (text[position++] !== mark) throw invalidText(text, type, `"${mark}" is missing at character ${position || 1}`);
  };
  const readCell = (): Cell => {
    let cell: Cell = null;
    for (let isQuoted = false; position < text.length; position++) {
      const character = text[position];
      if (!isQuoted && (character === ',' || character === ')')) break;
      cell ??= '';
      if (character === '\\' || (isQuoted && character === '"' && text[position + 1] === '"'))
        cell += text[++position] ?? '';
      else if (character === '"') isQuoted = !isQuoted;
      else cell += character;
    }
    return cell;
  };
  expect('(');
  const cells = type.fields.map((_, place) => {
    if (place > 0) expect(',');
    return readCell();
  });
  expect(')');
  if (text.slice(position).trim() !== '') throw invalidText(text, type, `it goes on at character ${position + 1}`);
  return cells;
}

function cellOf(value: Value, type: SqlType): Cell {
  if (value === null) return null;
  return typeof value === 'boolean' ? (value ? 't' : 'f') : formatValue(value, type);
}

export function packRecord(values: readonly Value[], { fields }: RecordType): string {
  return recordText(fields.map(({ type }, place) => cellOf(values[place], type)));
}
