import { isTimestamp, type SqlType, type TypeKind } from '../../core/types/sql-type.ts';

const NUMBERS: readonly TypeKind[] = ['smallint', 'integer', 'bigint', 'decimal', 'numeric', 'real', 'double'];

/** Besides these, every type casts to itself, and to and from TEXT. */
const TARGETS: Partial<Record<TypeKind, readonly TypeKind[]>> = {
  boolean: ['integer'],
  smallint: [...NUMBERS, 'bytea'],
  integer: [...NUMBERS, 'boolean', 'bytea'],
  bigint: [...NUMBERS, 'bytea'],
  decimal: NUMBERS,
  numeric: NUMBERS,
  real: NUMBERS,
  double: NUMBERS,
  bytea: ['smallint', 'integer', 'bigint', 'uuid'],
  uuid: ['bytea'],
  date: ['timestamp', 'timestamptz'],
  time: ['interval'],
  timestamp: ['date', 'time', 'timestamptz'],
  timestamptz: ['date', 'time', 'timestamp'],
  interval: ['time'],
  json: ['jsonb'],
  jsonb: [...NUMBERS, 'boolean', 'json'],
};

/** Whether an explicit cast exists. It may still fail for some values. */
export function canCast(from: SqlType, to: SqlType): boolean {
  if (from.kind === 'array' && to.kind === 'array') return canCast(from.item, to.item);
  if (from.kind === to.kind || from.kind === 'null' || from.kind === 'text' || to.kind === 'text') return true;
  return TARGETS[from.kind]?.includes(to.kind) ?? false;
}

/** Whether a value may become NULL, as JSON's null does, and an infinite timestamp's time of day. */
export function castMakesNulls(from: SqlType, to: SqlType): boolean {
  return from.kind === 'jsonb' || (isTimestamp(from) && to.kind === 'time');
}
