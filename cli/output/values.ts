import type { ColumnInfo } from '../../api/index.ts';
import { formatArray } from '../../core/types/parse-array.ts';

/** A row of values as text, in which only NULL is not a string. */
export type TextRow = readonly (string | null)[];

export function isNumeric({ type }: ColumnInfo): boolean {
  return /^(SMALLINT|INTEGER|BIGINT|DECIMAL|REAL|DOUBLE)(?!.*\[)/.test(type);
}

/** A REAL arrives widened to a double, whose shortest text has digits that the REAL never had. */
function realText(value: number): string {
  for (let digits = 1; digits < 9; digits++) {
    const shorter = Number(value.toPrecision(digits));
    if (Math.fround(shorter) === value) return String(shorter);
  }
  return String(Number(value.toPrecision(9)));
}

/** The items of a column of arrays, as a column. */
export function itemColumnOf(column: ColumnInfo): ColumnInfo | undefined {
  return column.type.endsWith('[]') ? { ...column, type: column.type.slice(0, -'[]'.length) } : undefined;
}

/** The text of a value from `arrays({ exact: true })`. */
export function textOf(value: unknown, column: ColumnInfo): string | null {
  if (value === null) return null;
  const { type } = column;
  const items = Array.isArray(value) && itemColumnOf(column);
  if (items) return formatArray({ items: value.map((item) => textOf(item, items)), lower: 1 });
  if (value instanceof Uint8Array) return `\\x${Buffer.from(value).toString('hex')}`;
  if (Object.is(value, -0)) return '-0';
  if (type === 'TIMESTAMPTZ') return String(value).replace(/(?<=\d)( BC)?$/, '+00$1');
  return type === 'REAL' ? realText(Number(value)) : String(value);
}

export const isText = ({ type }: ColumnInfo): boolean => /^(?:TEXT|VARCHAR|CHAR|BPCHAR)\b(?!.*\[)/.test(type);
