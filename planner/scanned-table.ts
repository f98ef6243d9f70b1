import type { ColumnDefinition, ColumnFacts } from '../core/columns.ts';
import { placesOf } from '../core/columns.ts';
import { columnAt, type ShredFacts, samePlace } from '../core/shreds.ts';
import { plainColumnsOfKey } from '../core/table-rules.ts';
import type { Alignment } from '../core/types/alignment.ts';
import { digitsIn } from '../core/types/numeric.ts';
import { MAX_DECIMAL_DIGITS, type ScaleBounds } from '../core/types/sql-type.ts';
import { typeKey } from '../core/types/text-type.ts';
import type { TableKey, TableSource } from './catalog.ts';
import { ROW_ID } from './catalog.ts';

/** The kinds of exact fact that a plan or its code may rely on. */
export type Fact =
  | 'definition'
  | 'one-row'
  | 'row-bound'
  | 'deleted'
  | 'unique'
  | 'no-nulls'
  | 'sorted'
  | 'range'
  | 'scales'
  | 'encoding'
  | 'dictionary'
  | 'shreds'
  | 'names'
  | 'parameters';

/** Whether a kind of fact is checked before each run. A test leaves one out, to prove that the fuzzer would notice. */
export function isChecked(fact: Fact, disabled: ReadonlySet<string>): boolean {
  return disabled.size === 0 || !disabled.has(`check-${fact}`);
}

/** A plan's join order stands until a table has this many times more rows, or fewer. */
const TOLERATED_GROWTH = 2;
/** Tables of up to this many rows are all alike to it. */
const FEW_ROWS = 256;

/** Tells a table from all others of its catalog, and stays the same through its writes. */
export function tableIdOf({ name, temporary, isSystem, isGiven }: TableKey): string {
  return `${isGiven ? 'pg_given' : isSystem ? 'information_schema' : temporary ? 'pg_temp' : 'public'}.${name}`;
}

/** Given rows have their types in their name, so that plans over other types are kept apart. */
export function givenTable(label: string, columns: readonly ColumnFacts[], rowCount: number): TableSource {
  return { name: `${label}(${columns.map(({ type }) => typeKey(type))})`, isGiven: true, rowCount, columns };
}

/** Whether two tables' columns have the same names, types and constraints. */
export function sameDefinition(a: TableSource, b: TableSource): boolean {
  const isSame = (column: ColumnFacts, index: number): boolean => {
    const { name, type, notNull } = b.columns[index];
    return (
      column.name === name &&
      column.notNull === notNull &&
      (column.type === type || JSON.stringify(column.type) === JSON.stringify(type))
    );
  };
  if (a.rules !== b.rules) return false;
  return a.columns === b.columns || (a.columns.length === b.columns.length && a.columns.every(isSame));
}

/**
 * A table as a plan sees it. The plan outlives the rows that it was made for, so exact facts are read only
 * through this: each answer is recorded as an *assumption*, which `holdsFor` checks against the table of a later run.
 */
export class ScannedTable {
  readonly id: string;
  readonly key: TableKey;
  readonly columns: readonly ColumnDefinition[];
  private readonly assumptions = new Map<string, (source: TableSource) => boolean>();

  constructor(
    private readonly source: TableSource,
    private readonly disabled: ReadonlySet<string> = new Set(),
  ) {
    const { name, temporary, isSystem, isGiven } = source;
    this.key = { name, temporary, isSystem, isGiven };
    this.id = tableIdOf(source);
    this.columns = source.columns;
    if (isChecked('definition', disabled)) this.assumptions.set('definition', (later) => sameDefinition(source, later));
  }

  /** True of the rows that the plan was made for, and so fit to steer its speed, but never its result. */
  get estimates(): Pick<TableSource, 'rowCount' | 'columns' | 'shreds' | 'sharding'> {
    return this.source;
  }

  hasAtMostOneRow(): boolean {
    return this.assume('one-row', 0, ({ rowCount }) => rowCount <= 1);
  }

  /** Whether it is an ordinary table, whose facts are known and which has a sample. */
  get isStored(): boolean {
    return !this.key.isSystem && !this.key.isGiven;
  }

  isUnique(column: number): boolean {
    return column === ROW_ID || this.assume('unique', column, (source) => columnAt(source, column).unique);
  }

  hasNoNulls(column: number): boolean {
    return column === ROW_ID || this.assume('no-nulls', column, (source) => columnAt(source, column).nullCount === 0);
  }

  /** The places of the columns of each declared key that holds for all rows. They are part of the definition. */
  get declaredKeys(): { readonly isPrimary: boolean; readonly places: readonly number[] }[] {
    return (this.source.rules?.keys ?? []).flatMap((key) => {
      const names = plainColumnsOfKey(key);
      return names ? { isPrimary: key.kind === 'primary', places: placesOf(this.columns, names) } : [];
    });
  }

  /** Of a NUMERIC column, unless all its rows are NULL. */
  scalesOf(column: number): ScaleBounds | undefined {
    this.assume('scales', column, (source) => JSON.stringify(scaleBoundsOf(columnAt(source, column).alignment)));
    return scaleBoundsOf(columnAt(this.source, column).alignment);
  }

  /** Asking comes before any question about one of them, and so is checked first. */
  shreds(): readonly ShredFacts[] {
    const { shreds = [] } = this.source;
    const isSame = (later: ShredFacts, place: number): boolean =>
      later.type.kind === shreds[place].type.kind && samePlace(later, shreds[place]);
    this.assume('shreds', 0, ({ shreds: later = [] }) => later.length === shreds.length && later.every(isSame));
    return shreds;
  }

  holdsFor(source: TableSource | undefined): boolean {
    if (source === this.source) return true;
    if (!source) return false;
    const growth = Math.max(source.rowCount, FEW_ROWS) / Math.max(this.source.rowCount, FEW_ROWS);
    if (growth > TOLERATED_GROWTH || growth < 1 / TOLERATED_GROWTH) return false;
    for (const holds of this.assumptions.values()) if (!holds(source)) return false;
    return true;
  }

  private assume<Answer>(fact: Fact, column: number, ask: (source: TableSource) => Answer): Answer {
    const answer = ask(this.source);
    if (isChecked(fact, this.disabled)) this.assumptions.set(`${fact} ${column}`, (later) => ask(later) === answer);
    return answer;
  }
}

function scaleBoundsOf(alignment: Alignment | undefined): ScaleBounds | undefined {
  if (!alignment) return undefined;
  const { minScale, maxScale, range } = alignment;
  return { minScale, maxScale, isTooWide: Math.max(digitsIn(range.min), digitsIn(range.max)) > MAX_DECIMAL_DIGITS };
}
