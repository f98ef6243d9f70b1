// What a table's definition says besides its columns. Rules name columns, so that they outlast a change of their order.

import { QuoinError } from './errors.ts';
import { quoteName } from './names.ts';

/** SQL that is bound each time it is used. Its column names stand apart from the rest, so that they can follow a rename. */
export type StoredExpression = readonly (string | { readonly column: string })[];

/** No two rows have equal values in all its parts. */
export interface KeyRule {
  readonly name: string;
  /** An `index` comes from CREATE UNIQUE INDEX, and is no constraint. */
  readonly kind: 'primary' | 'unique' | 'index';
  /** Each is a column's name, or an expression. */
  readonly parts: readonly (string | StoredExpression)[];
  /** It holds only among the rows for which this is true. */
  readonly where?: StoredExpression;
  /** NULLS NOT DISTINCT. Otherwise a row with a NULL part clashes with no other. */
  readonly nullsAreEqual?: boolean;
}

export interface CheckRule {
  readonly name: string;
  readonly condition: StoredExpression;
}

export type ReferenceAction = 'no action' | 'restrict' | 'cascade' | 'set null' | 'set default';

/** A foreign key. Its table is the *child*, and the one that it refers to the *parent*. */
export interface ReferenceRule {
  readonly name: string;
  readonly columns: readonly string[];
  readonly parent: { readonly name: string; readonly temporary?: boolean };
  /** One for each of `columns`. Together they are a key of the parent. */
  readonly parentColumns: readonly string[];
  readonly onUpdate: ReferenceAction;
  readonly onDelete: ReferenceAction;
  /** The columns that ON DELETE sets, if not all. */
  readonly setOnDelete?: readonly string[];
  /** MATCH FULL: the columns are all NULL, or none is. */
  readonly matchesFully?: boolean;
  /** INITIALLY DEFERRED: it need hold only at the commit. */
  readonly isDeferred?: boolean;
}

/** Numbers a serial or identity column. */
export interface Sequence {
  readonly start: bigint;
  readonly step: bigint;
  readonly min: bigint;
  readonly max: bigint;
  readonly cycles: boolean;
  /** The one thing in a catalog that changes in place: as in PostgreSQL, a rollback gives no number back. */
  next: bigint;
}

export type DefaultRule =
  | { readonly column: string; readonly expression: StoredExpression }
  /** Without `identity`, the column is a serial. */
  | { readonly column: string; readonly sequence: Sequence; readonly identity?: 'always' | 'by default' };

export interface TableRules {
  readonly keys: readonly KeyRule[];
  readonly checks: readonly CheckRule[];
  readonly references: readonly ReferenceRule[];
  readonly defaults: readonly DefaultRule[];
  /** Indexes that are not unique. Quoin builds nothing for them, and keeps their names for DROP INDEX. */
  readonly indexes: readonly { readonly name: string; readonly columns: readonly string[] }[];
}

export const NO_RULES: TableRules = { keys: [], checks: [], references: [], defaults: [], indexes: [] };

export function sqlOf(expression: StoredExpression | string): string {
  if (typeof expression === 'string') return quoteName(expression);
  return expression.map((piece) => (typeof piece === 'string' ? piece : quoteName(piece.column))).join('');
}

export function columnsReadBy(expression: StoredExpression): string[] {
  return [...new Set(expression.flatMap((piece) => (typeof piece === 'string' ? [] : piece.column)))];
}

export function columnsOfKey({ parts, where = [] }: KeyRule): string[] {
  return [...parts, where].flatMap((part) => (typeof part === 'string' ? part : columnsReadBy(part)));
}

/** The key's columns, unless it has an expression or holds for only some rows. */
export function plainColumnsOfKey({ parts, where }: KeyRule): readonly string[] | undefined {
  return !where && parts.every((part) => typeof part === 'string') ? parts : undefined;
}

export type ConstraintRule = KeyRule | CheckRule | ReferenceRule;

export function constraintsOf({ keys, checks, references }: TableRules): ConstraintRule[] {
  return [...keys.filter(({ kind }) => kind !== 'index'), ...checks, ...references];
}

export function isKeyOn(key: KeyRule, columns: readonly string[]): boolean {
  const own = plainColumnsOfKey(key);
  return own?.length === columns.length && columns.every((column) => own.includes(column));
}

export function defaultRuleOf({ defaults }: TableRules, column: string): DefaultRule | undefined {
  return defaults.find((rule) => rule.column === column);
}

export function sequenceOf(rules: TableRules, column: string): Sequence | undefined {
  const rule = defaultRuleOf(rules, column);
  return rule && 'sequence' in rule ? rule.sequence : undefined;
}

/** Takes a sequence's next number. */
export function drawFrom(sequence: Sequence, column: string): bigint {
  const { step, min, max, cycles } = sequence;
  if (sequence.next < min || sequence.next > max) {
    if (!cycles) {
      const message = `The sequence of the column "${column}" has reached its end, ${step > 0n ? max : min}.`;
      throw new QuoinError('sequence_generator_limit_exceeded', message);
    }
    sequence.next = step > 0n ? min : max;
  }
  const drawn = sequence.next;
  sequence.next += step;
  return drawn;
}
