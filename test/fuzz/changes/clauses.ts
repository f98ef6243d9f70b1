/** The values, conditions and assignments that statements are made of. */

import type { Random } from '../random.ts';
import { list, parameter, type Sql, sql } from '../sql-tree.ts';
import { quoted, SQL_TYPES, type Type, VALUES } from '../tables.ts';
import type { Column, Row, Schema, Table } from './schema.ts';
import { columnOf, isComputed, isIn } from './schema.ts';

/**
 * What a SET may do to the columns of keys, without the order of the rows deciding whether one clashes.
 * `uniform` gives every row the same value, or moves them all to values that no row has.
 */
export type KeyFreedom = 'any' | 'uniform' | 'none';

const INTEGERS: readonly Type[] = ['smallint', 'int', 'bigint'];

/** The types of a family compare with one another. */
const FAMILIES: readonly (readonly Type[])[] = [
  [...INTEGERS, 'decimal', 'numeric', 'real', 'double'],
  ['text', 'char', 'varchar'],
  ['date', 'timestamp', 'timestamptz'],
];

function familyOf(type: Type): Type {
  return FAMILIES.find((family) => family.includes(type))?.[0] ?? type;
}

/** More values than `VALUES` has, so that a key leaves room for rows. */
const NUMBERED: Partial<Record<Type, (n: number) => string>> = {
  smallint: String,
  int: String,
  bigint: String,
  decimal: (n) => `${n}.25`,
  numeric: (n) => `${n >> 1}${n % 2 ? '.0' : ''}`,
  real: (n) => `${n}.5`,
  double: (n) => `${n}.5`,
  text: (n) => `${n % 2 ? 'v' : 'V'}${n >> 1}`,
  char: (n) => `${n >> 1}${n % 2 ? ' ' : ''}`,
  varchar: (n) => `v${n}`,
  date: (n) => `${2000 + n}-01-01`,
  time: (n) => `01:${n}:00`,
  timestamp: (n) => `${2000 + (n >> 1)}-01-01 0${n % 2}:00:00`,
  timestamptz: (n) => `${2000 + (n >> 1)}-01-01 0${n % 2}:00:00+0${n % 2}`,
  interval: (n) => (n % 2 ? `${(n >> 1) * 24} hours` : `${n >> 1} days`),
  uuid: (n) => `00000000-0000-0000-0000-${String(n).padStart(12, '0')}`,
  bytea: (n) => `b${n}`,
  jsonb: (n) => `{"n": ${n >> 1}${n % 2 ? '.0' : ''}, "s": "v${n >> 1}"}`,
};

/** An equal value, written another way. */
const RESPELLED: Partial<Record<Type, (text: string) => string>> = {
  numeric: (text) => (text.includes('.') ? text.replace(/\.?0*$/, '') : `${text}.00`),
  real: (text) => (text === '0' ? '-0' : text),
  double: (text) => (text === '0' ? '-0' : text),
  interval: (text) => text.replace(/^P(\d+)D$/, (_, days) => `${days * 24} hours`),
  jsonb: (text) => text.replace(/("n": \d+)(?=,)/, '$1.0'),
};

export class Clauses {
  private readonly takesParameters: boolean;

  /** `shape` alone decides the text of a statement with parameters, so that one seed gives it again with other `data`. */
  constructor(
    readonly shape: Random,
    readonly data: Random,
    readonly schema: Schema,
  ) {
    this.takesParameters = shape.chance(0.6);
  }

  bare(text: string | null): Sql {
    return this.takesParameters ? parameter(text, quoted(text)) : quoted(text);
  }

  typed(text: string | null, { type }: Pick<Column, 'type'>): Sql {
    return sql`${this.bare(text)}::${SQL_TYPES[type]}`;
  }

  private anyValue({ type, isRequired, sequence }: Column): string | null {
    const { data } = this;
    if (!sequence && data.chance(isRequired ? 0.01 : 0.12)) return null;
    const numbered = NUMBERED[type];
    return numbered && data.chance(0.6) ? numbered(data.between(0, 59)) : data.pick(VALUES[type]);
  }

  private copied(row: Row, { name, type }: Column): string | null {
    const text = row[name] ?? null;
    return text !== null && this.data.chance(0.4) ? (RESPELLED[type]?.(text) ?? text) : text;
  }

  /** A row that mostly has its parents, and has by `keptShare` some key of a stored row. Its `id` is left to the caller. */
  row(table: Table, keptShare: number): Row {
    const { data } = this;
    const row = Object.fromEntries(table.columns.map((column) => [column.name, this.anyValue(column)]));
    for (const { columns, parent: name, parentColumns } of table.references) {
      if (data.chance(0.03)) continue;
      const parent = this.schema.table(name);
      const chosen = data.chance(0.9) ? data.pick(parent.rows) : undefined;
      for (const [part, column] of columns.entries())
        row[column] = chosen ? this.copied(chosen, columnOf(parent, parentColumns[part])) : null;
    }
    row.id = null;
    const stored = data.chance(keptShare) ? data.pick(table.rows) : undefined;
    const names = (data.chance(0.5) ? data.pick(table.keys)?.columns : undefined) ?? Object.keys(row);
    if (stored) for (const name of names) row[name] = this.copied(stored, columnOf(table, name));
    return row;
  }

  /** Only a key of its own keeps a stored `id` from coming twice. */
  newRow(table: Table, keptShare: number): Row {
    const row = this.row(table, keptShare);
    const keepsId = row.id !== null && table.keys.some(({ parts, where }) => String(parts) === 'id' && !where);
    return keepsId ? row : { ...row, id: String(this.schema.newIds(1)) };
  }

  oneRow(table: Table, alias: string): Sql {
    return sql`${alias}.id = ${this.bare(this.data.pick(table.rows)?.id ?? '0')}`;
  }

  condition(table: Table, alias: string): Sql {
    const { shape } = this;
    const names = (shape.chance(0.8) ? shape.pick(table.keys)?.columns : undefined) ?? [shape.pick(table.columns).name];
    const columns = names.map((name) => columnOf(table, name));
    const [first] = columns;
    const value = (column: Column, row = this.row(table, 0.9)): Sql => this.typed(row[column.name], column);
    const byKey = (): Sql => {
      const row = this.row(table, 0.9);
      return list(
        columns.map((column) => sql`${alias}.${column.name} = ${value(column, row)}`),
        ' and ',
      );
    };
    return shape.weighted<Sql>(
      [4, byKey],
      [1, () => sql`(${byKey()} or ${byKey()})`],
      [2, () => sql`${alias}.${first.name} in (${list(shape.several(2, 4, () => value(first)))})`],
      [2, () => sql`${alias}.${first.name} ${shape.pick(['<', '>=', 'is not distinct from'])} ${value(first)}`],
      [2, () => sql`${alias}.id % 3 = ${this.bare(String(this.data.between(0, 2)))}`],
      [0.5, () => `${alias}.${first.name} is null`],
      [0.5, () => 'true'],
    );
  }

  /** Joins by a foreign key if there is one, and otherwise by any columns that compare. */
  link(a: Table, aliasOfA: string, b: Table, aliasOfB: string): string {
    const pairsIn = (child: Table, parent: Table): string[][] | undefined => {
      const found = child.references.find((reference) => reference.parent === parent.name);
      return found?.columns.map((name, part) => [name, found.parentColumns[part]]);
    };
    const alike = a.columns.flatMap((own) =>
      b.columns.filter(({ type }) => familyOf(type) === familyOf(own.type)).map(({ name }) => [own.name, name]),
    );
    const declared = pairsIn(a, b) ?? pairsIn(b, a)?.map((pair) => pair.toReversed());
    const pairs = declared && this.shape.chance(0.85) ? declared : [this.shape.pick(alike)];
    return pairs.map(([left, right]) => `${aliasOfA}.${left} = ${aliasOfB}.${right}`).join(' and ');
  }

  /** The table is `t`. `source` names another row with the same columns. */
  assignments(table: Table, freedom: KeyFreedom, source?: string): Sql | undefined {
    const { shape } = this;
    const row = this.row(table, 0.1);
    const chosen = shape
      .shuffled(table.columns.slice(1))
      .filter((column) => !column.isAlways && (freedom !== 'none' || !isIn(table.keys, column)))
      .slice(0, shape.between(1, 3));
    const values = chosen.map((column) => {
      const { name, type, sequence } = column;
      const isFree = freedom === 'any' || !isIn(table.keys, column);
      const canMove = INTEGERS.includes(type) && !isComputed(table, column) && !isIn(table.references, column);
      const unused = (): Sql => this.typed(String(5000 + 100 * this.schema.next('range')), { type: 'int' });
      return shape.weighted<Sql>(
        [3, () => this.bare(row[name])],
        [sequence ? 0 : 0.5, () => 'default'],
        [0.3, () => `t.${name}`],
        [canMove ? 4 : 0, () => sql`abs(t.${name} % 100) + ${unused()}`],
        [isFree && source ? 6 : 0, () => `${source}.${name}`],
        [isFree && canMove ? 2 : 0, () => `t.${name} % 100 + 1`],
        [isFree ? 1 : 0, () => sql`case when t.id % 2 = 0 then t.${name} else ${this.typed(row[name], column)} end`],
        [
          isFree ? 1 : 0,
          () => `(select o.${name} from ${table.name} as o where o.id <> t.id order by o.id < t.id, o.id limit 1)`,
        ],
      );
    });
    if (chosen.length === 0) return undefined;
    const names = chosen.map(({ name }) => name).join(', ');
    if (freedom === 'any' && shape.chance(0.05))
      return `(${names}) = (select ${names} from ${table.name} as o where o.id = t.id - 1)`;
    return shape.chance(0.15)
      ? sql`(${names}) = row(${list(values)})`
      : list(chosen.map(({ name }, at) => sql`${name} = ${values[at]}`));
  }

  returning(table: Table, ...extras: string[]): string {
    const { shape } = this;
    if (shape.chance(0.5)) return '';
    const { name } = shape.pick(table.columns);
    const items = ['t.*', 'old.*', 'new.*', `t.${name}`, `old.${name} is distinct from new.${name}`, ...extras];
    return ` returning ${shape.shuffled(items).slice(0, shape.between(1, 3)).join(', ')}`;
  }
}
