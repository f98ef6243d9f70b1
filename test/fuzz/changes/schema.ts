/** What the generator knows of its tables. No two columns but `id` have one name, so a rename is a replacement of text. */

import type { Sql } from '../sql-tree.ts';
import type { Type } from '../tables.ts';

export interface Column {
  readonly name: string;
  type: Type;
  isRequired: boolean;
  /** Names its sequence, if it has one. */
  readonly sequence?: string;
  readonly isAlways?: boolean;
}

export interface Rule {
  /** Undefined if the engines choose it. */
  readonly name?: string;
  readonly columns: readonly string[];
}

export interface Key extends Rule {
  readonly parts: readonly string[];
  readonly where?: string;
  /** The columns that it reads in an expression or a condition. */
  readonly computed: readonly string[];
  readonly isIndex: boolean;
  readonly isPrimary?: boolean;
  readonly nullsAreEqual: boolean;
}

export interface Reference extends Rule {
  readonly parent: string;
  readonly parentColumns: readonly string[];
  readonly isDeferred: boolean;
}

/** PostgreSQL's text for each column. */
export type Row = Readonly<Record<string, string | null>>;

export interface Table {
  readonly name: string;
  /** The first is `id`, which no two rows share and no statement changes. */
  columns: Column[];
  keys: Key[];
  checks: Rule[];
  references: Reference[];
  /** PostgreSQL gets its keys as DEFERRABLE, and so checks them at the end of a statement, as Quoin does. */
  readonly checksAtEnd: boolean;
  rows: readonly Row[];
}

export interface Statement {
  readonly sql: Sql;
  /** The tables that it writes to. */
  readonly targets?: readonly Table[];
  /** Sequences from which it draws an unknown count of numbers if it fails. */
  readonly draws?: readonly string[];
  /** Whether it has one row, so that a failure draws as much as a success. */
  readonly isSingle?: boolean;
  /** The same with each row of its source alone, which shows what other faults it has. */
  readonly rowByRow?: readonly Sql[];
  /** What Quoin does in its place. */
  readonly load?: { readonly table: string; readonly rows: Row[]; readonly onConflict?: 'update' | 'ignore' };
  /** Makes it the body of a transaction in one text. */
  readonly ending?: 'commit' | 'rollback';
  /** Brings the schema up to date, if it has succeeded. */
  readonly apply?: () => void;
}

export class Schema {
  tables: Table[] = [];
  /** Sequences whose place the engines no longer agree on. No rollback changes that. */
  readonly lostSequences = new Set<string>();
  private readonly counts = new Map<string, number>();

  next(series: string): number {
    const count = (this.counts.get(series) ?? 0) + 1;
    this.counts.set(series, count);
    return count;
  }

  /** The first of some ids that no row has had. */
  newIds(count: number): number {
    const first = this.next('id');
    this.counts.set('id', first + count - 1);
    return first;
  }

  newName(prefix: string): string {
    return `${prefix}${this.next(prefix)}`;
  }

  table(name: string): Table {
    return this.tables.filter((table) => table.name === name)[0];
  }

  rename(from: string, to: string): void {
    this.tables = JSON.parse(JSON.stringify(this.tables).replaceAll(new RegExp(`\\b${from}\\b`, 'g'), to));
  }

  /** The table, and all that its foreign keys' actions can reach. */
  descendantsOf(table: Table): Table[] {
    const children = this.tables.filter(
      (child) => child !== table && child.references.some(({ parent }) => parent === table.name),
    );
    return [table, ...children.flatMap((child) => this.descendantsOf(child))];
  }

  /** Whether foreign keys join the two, however indirectly. */
  areRelated(a: Table, b: Table): boolean {
    const family = new Set([a]);
    for (const member of family) {
      for (const other of this.tables) if (refersTo(member, other) || refersTo(other, member)) family.add(other);
    }
    return family.has(b);
  }

  get hasDeferred(): boolean {
    return this.tables.some(({ references }) => references.some(({ isDeferred }) => isDeferred));
  }
}

export function refersTo(child: Table, parent: Table): boolean {
  return child.references.some((reference) => reference.parent === parent.name);
}

export function columnOf(table: Table, name: string): Column {
  return table.columns.filter((column) => column.name === name)[0];
}

export function isIn(rules: readonly Rule[], { name }: Column): boolean {
  return rules.some(({ columns }) => columns.includes(name));
}

export function isComputed({ keys }: Table, { name }: Column): boolean {
  return keys.some(({ computed }) => computed.includes(name));
}

export function plainKeysOf({ keys }: Table): Key[] {
  return keys.filter(({ computed }) => computed.length === 0);
}

const SPELLINGS: Partial<Record<Type, (value: string) => string>> = {
  numeric: (value) => `${value}::text`,
  real: (value) => `${value}::text`,
  double: (value) => `${value}::text`,
  jsonb: (value) => `${value}::text`,
  interval: (value) => `case when isfinite(${value}) then date_part('day', ${value}) end`,
};

/** All its columns, and then how those are spelled whose equal values can differ. */
export function contentsOf({ name, columns }: Table): string {
  return `select ${['*', ...columns.flatMap((column) => SPELLINGS[column.type]?.(column.name) ?? [])].join(', ')} from ${name}`;
}
