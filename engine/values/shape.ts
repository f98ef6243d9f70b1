import { type Alignment, alignmentUnion } from '../../core/types/alignment.ts';
import type { SqlType } from '../../core/types/sql-type.ts';
import { type Range, rangeOfType, rangeUnion } from '../../core/types/value.ts';
import type { ScannedTable } from '../../planner/scanned-table.ts';
import type { I32 } from '../../wasm/scalars.ts';
import { type Datum, type Domain, type Form, formOf, ifAlignable } from './datum.ts';

// A shape is what is certain of a value before any row is read: its type, its range, and whether it can be NULL.

/** A stored column's distinct strings, whichever they are in a run. Codes compare only within one such object. */
export interface Dictionary {
  readonly id: string;
  readonly table: ScannedTable;
  readonly column: number;
  /** It has no more entries than this. */
  readonly capacity: number;
}

/** All that is certain of a column or an expression, and so decides how kernels hold it. */
export interface Shape extends Domain {
  readonly nullable: boolean;
  /** Values travel as `int` codes into this, and are looked up only when their bytes are needed. */
  readonly dictionary?: Dictionary;
  /** It is always NULL, and so fits any dictionary. */
  readonly onlyNull?: boolean;
}

/** A value that may be NULL. Under a NULL a number holds anything, but a string or a code is still safe to read. */
export interface Cell {
  readonly datum: Datum;
  readonly isNull?: I32;
}

export const ONLY_ZERO: Range = { min: 0n, max: 0n };

export const ALIGNED_ZERO: Alignment = { minScale: 0, maxScale: 0, range: ONLY_ZERO };

/** Admits every value of the type. */
export function widestShape(type: SqlType): Shape {
  return { type, range: rangeOfType(type), nullable: true };
}

/** Of a value that is always NULL. */
export function nullShape(type: SqlType): Shape {
  const alignment = type.kind === 'numeric' ? ALIGNED_ZERO : undefined;
  return { type, range: rangeOfType(type) && ONLY_ZERO, alignment, nullable: true, onlyNull: true };
}

export function decoded(shape: Shape): Shape {
  return shape.dictionary ? { type: shape.type, nullable: shape.nullable } : shape;
}

export function storedForm(shape: Shape): Form {
  return shape.dictionary ? 'int' : formOf(shape);
}

/** Bounds on the integer that holds a value, be it a code, a truth value or the value itself. */
export function storedRange(shape: Shape): Range | undefined {
  if (shape.dictionary) return { min: 0n, max: BigInt(shape.dictionary.capacity - 1) };
  const form = formOf(shape);
  return form === 'bool' ? { min: 0n, max: 1n } : form === 'int' ? shape.range : undefined;
}

/** An alignment that holds the values of all these, if they are aligned and there is one. */
export function commonAlignment(domains: readonly Domain[]): Alignment | undefined {
  const alignments = domains.flatMap(({ alignment }) => alignment ?? []);
  return alignments.length === domains.length ? ifAlignable(alignments.reduce(alignmentUnion)) : undefined;
}

/** The narrowest shape that admits the values of all these. */
export function unifyShapes(shapes: readonly Shape[]): Shape {
  return shapes.reduce((a, b) => ({
    type: a.type,
    range: a.range && b.range ? rangeUnion(a.range, b.range) : (a.range ?? b.range),
    alignment: a.onlyNull ? b.alignment : b.onlyNull ? a.alignment : commonAlignment([a, b]),
    nullable: a.nullable || b.nullable,
    dictionary: a.onlyNull ? b.dictionary : b.onlyNull || a.dictionary === b.dictionary ? a.dictionary : undefined,
    onlyNull: a.onlyNull && b.onlyNull,
  }));
}

/** Text that is equal for equal shapes of one type. */
export function shapeKey({ range, alignment, nullable, onlyNull, dictionary }: Shape): string {
  const bounds = range ?? alignment?.range;
  const scales = alignment && `${alignment.minScale}-${alignment.maxScale}`;
  return `${bounds?.min} ${bounds?.max} ${scales} ${nullable} ${onlyNull} ${dictionary?.id}`;
}

export function anyNull(cells: readonly Pick<Cell, 'isNull'>[]): I32 | undefined {
  let any: I32 | undefined;
  for (const { isNull } of cells) if (isNull) any = any ? any.or(isNull) : isNull;
  return any;
}

/** The condition, but false where `isNull` holds. */
export function unlessNull(isNull: I32 | undefined, condition: I32): I32 {
  return isNull ? condition.and(isNull.isZero()) : condition;
}
