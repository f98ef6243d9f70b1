/** Generates CREATE TABLE with its rules, and the statements that change a definition. */

import type { Random } from '../random.ts';
import { list, type Sql, spelled, sql } from '../sql-tree.ts';
import { quoted, SQL_TYPES, TYPES, type Type, VALUES } from '../tables.ts';
import type { Column, Key, Reference, Rule, Schema, Statement, Table } from './schema.ts';
import { columnOf, isComputed, isIn, plainKeysOf, refersTo } from './schema.ts';

/** Types that hold every value of another, and compare with it. */
const WIDER: Partial<Record<Type, Type>> = {
  smallint: 'int',
  int: 'bigint',
  decimal: 'numeric',
  real: 'double',
  varchar: 'text',
  date: 'timestamp',
};
/** Conversions that make different values equal, and so may break a key. */
const COARSER: Partial<Record<Type, Type>> = { numeric: 'decimal', decimal: 'int', timestamp: 'date', double: 'real' };
const KEY_EXPRESSIONS: Partial<Record<Type, readonly string[]>> = {
  int: ['(# % 7)', 'abs(#)', 'greatest(#, 0)'],
  numeric: ['round(#)', 'abs(#)'],
  double: ['abs(#)'],
  text: ['lower(#)', 'btrim(#)', "nullif(#, 'a')"],
  timestamp: ['(#::date)'],
  jsonb: ["(# ->> 's')", "(# -> 'n')"],
  bytea: ['length(#)'],
};
const ACTIONS = ['no action', 'restrict', 'cascade', 'cascade', 'cascade', 'set null', 'set default'];

interface Defined<R> {
  readonly rule: R;
  readonly sql: Sql;
}

export class Definitions {
  constructor(
    private readonly random: Random,
    private readonly schema: Schema,
  ) {}

  create(): Statement {
    const { random, schema } = this;
    const table: Table = {
      name: schema.newName('w'),
      columns: [{ name: 'id', type: 'int', isRequired: false }],
      keys: [],
      checks: [],
      references: [],
      checksAtEnd: random.chance(0.2),
      rows: [],
    };
    const items: Sql[] = ['id int'];
    const add = <R>(rules: R[], defined: Defined<R>): void => {
      rules.push(defined.rule);
      items.push(defined.sql);
    };
    if (random.chance(0.35)) add(table.columns, this.numberedColumn());
    random.several(2, 4, () => add(table.columns, this.column(random.pick(['int', 'text', ...TYPES, ...TYPES]))));
    const addReference = (parent: Table | undefined): void => {
      const key = parent && this.referableKey(parent);
      if (!parent || !key) return;
      const columns = key.columns.map((name) => {
        const { type } = columnOf(parent, name);
        return this.column(random.chance(0.2) ? (WIDER[type] ?? type) : type, parent === table ? 0 : 0.1);
      });
      for (const column of columns) add(table.columns, column);
      const names = columns.map(({ rule }) => rule.name);
      add(table.references, this.reference(table, names, parent, key));
    };
    // Two ways from one table to another would make the order of the actions matter.
    const [first, second] = random.shuffled(schema.tables);
    if (random.chance(0.8)) addReference(first);
    if (second && !schema.areRelated(first, second) && random.chance(0.5)) addReference(second);
    random.several(random.chance(0.9) ? 1 : 0, 2, () => {
      const key = this.key(table);
      if (!table.keys.some(({ columns }) => String(columns) === String(key.rule.columns))) add(table.keys, key);
      if (table.keys.includes(key.rule)) requireColumns(table, key.rule);
    });
    if (random.chance(0.25)) addReference(table);
    random.several(0, random.between(0, 2), () => add(table.checks, this.check(table)));
    return { sql: sql`create table ${table.name} (${list(items)})`, apply: () => schema.tables.push(table) };
  }

  index(table: Table): Statement {
    const { random } = this;
    const own = table.columns.filter((column) => !isIn(table.references, column));
    const computed: string[] = [];
    const columns = random.shuffled(table.columns).slice(0, random.between(1, 2));
    const parts = columns.map((column) => {
      const expressions = own.includes(column) && random.chance(0.7) && KEY_EXPRESSIONS[column.type];
      if (!expressions) return column.name;
      computed.push(column.name);
      return random.pick(expressions).replace('#', column.name);
    });
    const tested = random.chance(0.5) ? random.pick(own) : undefined;
    const where = tested && this.condition(tested, ['<>', '>', '<=']);
    if (tested) computed.push(tested.name);
    const nullsAreEqual = random.chance(0.2);
    const name = this.schema.newName('r');
    const read = [...columns.map((column) => column.name), ...computed];
    return {
      sql: `create unique index ${name} on ${table.name} (${parts.join(', ')})${nullsAreEqual ? ' nulls not distinct' : ''}${where ? ` where ${where}` : ''}`,
      apply: () => table.keys.push({ name, columns: read, parts, where, computed, isIndex: true, nullsAreEqual }),
    };
  }

  alter(table: Table): Statement {
    const { random, schema } = this;
    const altering = (change: Sql, apply?: () => void): Statement => ({
      sql: sql`alter table ${table.name} ${change}`,
      targets: [table],
      apply,
    });
    const adding = <R>(rules: R[], { rule, sql: definition }: Defined<R>, then?: (rule: R) => void): Statement =>
      altering(sql`add ${definition}`, () => {
        rules.push(rule);
        then?.(rule);
      });
    const column = random.pick(table.columns.slice(1));
    const isLinked = schema.tables.some((other) => linksOf(other, column).length > 0);
    const type = random.pick([WIDER, COARSER])[column.type];
    const canRetype = !column.sequence && !isLinked && !isComputed(table, column) && !isIn(table.checks, column);
    const named = [...table.keys, ...table.checks, ...table.references].filter(({ name }) => name);
    const renaming = (from: string, prefix: string, what: string): Statement => {
      const to = schema.newName(prefix);
      return altering(`rename ${what}to ${to}`, () => schema.rename(from, to));
    };
    return random.weighted<Statement>(
      [2, () => adding(table.columns, this.column(random.pick(TYPES)))],
      [2, () => adding(table.keys, this.key(table), (key) => requireColumns(table, key))],
      [1, () => adding(table.checks, this.check(table))],
      [table.checksAtEnd ? 0 : 2, () => this.index(table)],
      [named.length > 0 ? 2 : 0, () => this.dropRule(table, random.pick(named))],
      [
        table.columns.length > 3 ? 2 : 0,
        () => altering(`drop ${column.name}${random.pick(['', ' cascade'])}`, () => this.forget(table, column)),
      ],
      [
        type && canRetype ? 6 : 0,
        () => altering(`alter ${column.name} type ${SQL_TYPES[type ?? 'text']}`, () => Object.assign(column, { type })),
      ],
      [1, () => altering(`alter ${column.name} set not null`, () => Object.assign(column, { isRequired: true }))],
      [1, () => altering(`alter ${column.name} drop not null`)],
      [column.sequence ? 0 : 1, () => altering(`alter ${column.name} set default ${this.literal(column.type)}`)],
      [column.sequence ? 0 : 0.5, () => altering(`alter ${column.name} drop default`)],
      [1, () => renaming(column.name, 'c', `${column.name} `)],
      [1, () => renaming(table.name, 'w', '')],
      [2, () => this.lateReference(table) ?? this.alter(table)],
    );
  }

  private lateReference(table: Table): Statement | undefined {
    const { random, schema } = this;
    const parent = random.pick(schema.tables);
    const key = schema.areRelated(table, parent) ? undefined : this.referableKey(parent);
    const { type } = columnOf(parent, key?.columns[0] ?? 'id');
    const column = table.columns.findLast(
      (own) => own.type === type && own.name !== 'id' && !own.sequence && !isComputed(table, own),
    );
    if (key?.columns.length !== 1 || !column || isIn(table.references, column) || refersTo(table, table)) return;
    const { rule, sql: definition } = this.reference(table, [column.name], parent, key);
    return { sql: sql`alter table ${table.name} add ${definition}`, apply: () => table.references.push(rule) };
  }

  private dropRule(table: Table, rule: Rule): Statement {
    const isIndex = table.keys.some((key) => key === rule && key.isIndex);
    return {
      sql: isIndex ? `drop index ${rule.name}` : `alter table ${table.name} drop constraint ${rule.name}`,
      apply: () => keepRules(table, (other) => other !== rule),
    };
  }

  private forget(table: Table, column: Column): void {
    table.columns = table.columns.filter((other) => other !== column);
    for (const other of this.schema.tables) {
      const links: Rule[] = linksOf(other, column);
      keepRules(other, (rule) => !isIn([rule], column) && !links.includes(rule));
    }
  }

  private literal(type: Type): string {
    return `${quoted(this.random.pick(VALUES[type]))}::${SQL_TYPES[type]}`;
  }

  private condition({ name, type }: Column, operators: readonly string[]): string {
    return this.random.chance(0.15)
      ? `${name} is not null`
      : `${name} ${this.random.pick(operators)} ${this.literal(type)}`;
  }

  private column(type: Type, requiredShare = 0.15): Defined<Column> {
    const { random } = this;
    const rule = { name: this.schema.newName('c'), type, isRequired: random.chance(requiredShare) };
    const byDefault = random.chance(0.35) ? ` default ${this.literal(type)}` : '';
    return { rule, sql: `${rule.name} ${SQL_TYPES[type]}${rule.isRequired ? ' not null' : ''}${byDefault}` };
  }

  private numberedColumn(): Defined<Column> {
    const { random, schema } = this;
    const [name, type] = [schema.newName('c'), random.pick(['smallint', 'int', 'bigint'] as const)];
    const kind = random.pick(['serial', 'always', 'by default']);
    const options = random.pick(['', '', ' (start 30 increment 3)', ' (increment -1)', ' (maxvalue 12 cycle)']);
    return {
      rule: { name, type, isRequired: true, sequence: schema.newName('s'), isAlways: kind === 'always' },
      sql: `${name} ${kind === 'serial' ? `${type.replace('int', '')}serial` : `${type} generated ${kind} as identity${options}`}`,
    };
  }

  private named(body: Sql): { name?: string; sql: Sql } {
    const name = this.random.chance(0.6) ? this.schema.newName('r') : undefined;
    return { name, sql: name ? sql`constraint ${name} ${body}` : body };
  }

  private key(table: Table): Defined<Key> {
    const { random } = this;
    const chosen = random.shuffled(table.columns).slice(0, random.pick([1, 1, 1, 2, 2, 3]));
    const columns = chosen.map(({ name }) => name);
    const isPrimary = !table.keys.some((key) => key.isPrimary) && random.chance(0.5);
    const nullsAreEqual = !isPrimary && random.chance(0.3);
    const body = `${isPrimary ? 'primary key' : 'unique'}${nullsAreEqual ? ' nulls not distinct' : ''} (${columns.join(', ')})`;
    const { name, sql } = this.named(table.checksAtEnd ? spelled(body, `${body} deferrable`) : body);
    return { rule: { name, columns, parts: columns, computed: [], isIndex: false, isPrimary, nullsAreEqual }, sql };
  }

  private check(table: Table): Defined<Rule> {
    const columns = this.random.shuffled(table.columns.slice(1)).slice(0, this.random.between(1, 2));
    const conditions = columns.map((column) => this.condition(column, columns.length > 1 ? ['<>', '>='] : ['<>']));
    const { name, sql } = this.named(`check (${conditions.join(' or ')})`);
    return { rule: { name, columns: columns.map((column) => column.name) }, sql };
  }

  private referableKey(parent: Table): Key | undefined {
    return parent.checksAtEnd ? undefined : this.random.pick(plainKeysOf(parent));
  }

  private reference(table: Table, columns: readonly string[], parent: Table, key: Key): Defined<Reference> {
    const { random } = this;
    // With two, either might be the one that fails a commit.
    const mayDefer = !this.schema.hasDeferred && !table.references.some(({ isDeferred }) => isDeferred);
    const isDeferred = mayDefer && random.chance(0.25);
    const onDelete = random.pick(ACTIONS);
    const { name, sql } = this.named(
      [
        `foreign key (${columns.join(', ')}) references ${parent.name}`,
        key.isPrimary && random.chance(0.5) ? '' : ` (${key.columns.join(', ')})`,
        random.chance(0.2) ? ' match full' : '',
        ` on update ${random.pick(ACTIONS)} on delete ${onDelete}`,
        onDelete.startsWith('set') && random.chance(0.3) ? ` (${random.pick(columns)})` : '',
        isDeferred ? ' deferrable initially deferred' : '',
      ].join(''),
    );
    return { rule: { name, columns, parent: parent.name, parentColumns: key.columns, isDeferred }, sql };
  }
}

function requireColumns(table: Table, { isPrimary, columns }: Key): void {
  if (isPrimary) for (const name of columns) columnOf(table, name).isRequired = true;
}

/** The foreign keys of a table that have the column at either end. */
function linksOf({ references }: Table, { name }: Column): Reference[] {
  return references.filter(({ columns, parentColumns }) => [...columns, ...parentColumns].includes(name));
}

function keepRules(table: Table, isKept: (rule: Rule) => boolean): void {
  table.keys = table.keys.filter(isKept);
  table.checks = table.checks.filter(isKept);
  table.references = table.references.filter(isKept);
}
