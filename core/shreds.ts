import type { ColumnFacts } from './columns.ts';

/**
 * A *shred* is a hidden column with the values that a JSONB column has at one path. A typed shred is a TEXT, INTEGER,
 * BIGINT, NUMERIC or BOOLEAN, and has each value that this type holds and spells alike. A path's other values are in its
 * *rest*, a shred of type JSONB, which exists only if there are some. JSON's null is in neither.
 */
export interface ShredPlace {
  /** The place of the JSONB column in its table. */
  readonly source: number;
  /** Keys of objects. None could be taken for an index of an array. */
  readonly path: readonly string[];
}

export interface ShredFacts extends ColumnFacts, ShredPlace {}

export const isRest = ({ type }: Pick<ShredFacts, 'type'>): boolean => type.kind === 'jsonb';

export function samePlace(a: ShredPlace, b: ShredPlace): boolean {
  return a.source === b.source && a.path.length === b.path.length && a.path.every((key, step) => key === b.path[step]);
}

interface Shredded<Column> {
  readonly columns: readonly Column[];
  readonly shreds?: readonly Column[];
}

/** A table's shreds have the places after those of its columns. */
export function columnAt<Column>({ columns, shreds = [] }: Shredded<Column>, place: number): Column {
  return place < columns.length ? columns[place] : shreds[place - columns.length];
}

export function columnsAndShredsOf<Column>({ columns, shreds }: Shredded<Column>): readonly Column[] {
  return shreds ? [...columns, ...shreds] : columns;
}
