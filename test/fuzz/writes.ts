/** Generates scripts that define or change a table or a view, and then read it. */

import { type GeneratedQuery, Queries, TABLES } from './queries.ts';
import type { Random } from './random.ts';
import type { Relation, Scope } from './scope.ts';
import { list, optional, type Sql, script, sql } from './sql-tree.ts';
import { COLUMNS, TABLE_NAMES, type Type } from './tables.ts';

/** The other types that a column is given, and converts. */
const ASSIGNABLE: Partial<Record<Type, readonly Type[]>> = {
  int: ['decimal'],
  bigint: ['int', 'smallint'],
  decimal: ['int', 'numeric'],
  numeric: ['int', 'decimal'],
  double: ['int', 'real'],
  text: ['int', 'date', 'uuid', 'boolean'],
  date: ['timestamp'],
  timestamp: ['date', 'timestamptz'],
  timestamptz: ['timestamp'],
};

/** The copy that writes go to, so that the other queries' tables stay as they are. */
const COPY: Relation = { name: 'x', columns: COLUMNS };

export function randomWrites(random: Random): GeneratedQuery {
  return new Writes(random).script();
}

class Writes {
  private readonly queries: Queries;
  private readonly scope: Scope;

  constructor(private readonly random: Random) {
    this.queries = new Queries(random);
    this.scope = {
      local: [],
      outer: [],
      relations: [...TABLES, COPY],
      nesting: random.between(0, 1),
      takesParameters: true,
    };
  }

  script(): GeneratedQuery {
    const { random } = this;
    const copying = `create table x as select * from ${random.pick(TABLE_NAMES)}`;
    const statements = random.weighted<Sql[]>(
      [3, () => [...random.several(1, 2, () => this.change()), ...this.reading(COPY)]],
      [1, () => this.definition('table')],
      [1, () => this.definition('view')],
    );
    return { sql: script([copying, ...statements]), isOrdered: false };
  }

  /** A table keeps the rows that it was made from, and a view follows the change. */
  private definition(kind: 'table' | 'view'): Sql[] {
    const { random } = this;
    const types = this.queries.types(4);
    const scope = {
      ...this.scope,
      relations: [...TABLES, ...TABLES.map(() => COPY)],
      takesParameters: kind === 'table',
    };
    const create =
      kind === 'view' ? random.pick(['view', 'or replace view']) : random.pick(['table', 'table if not exists']);
    const name = random.pick(['made', 'made', 'renamed']);
    return [
      sql`create ${create} made as ${this.queries.query(scope, types)}`,
      ...(name === 'made' ? [] : [`alter ${kind} made rename to ${name}`]),
      ...random.several(0, 1, () => this.change()),
      ...random.several(0, 1, () => this.swapOfNames()).flat(),
      ...this.reading({ name, columns: types.map((type, at) => ({ name: `c${at}`, type })) }),
      ...random.several(0, 1, () => `drop ${kind} if exists ${name}`),
      ...random.several(0, random.between(0, 1), () => CATALOG_QUERY),
    ];
  }

  private swapOfNames(): string[] {
    const { random } = this;
    const a = random.pick(COPY.columns).name;
    const b = random.pick(COPY.columns.filter(({ name }) => name !== a)).name;
    return [`${a} to spare`, `${b} to ${a}`, `spare to ${b}`].map((change) => `alter table x rename ${change}`);
  }

  private reading(relation: Relation): Sql[] {
    const relations = [...TABLES, ...TABLES.map(() => relation)];
    return [
      `select * from ${relation.name}`,
      ...this.random.several(0, 1, () => this.queries.outermost(relations).sql),
    ];
  }

  private change(): Sql {
    return this.random.weighted<Sql>(
      [4, () => this.insert()],
      [4, () => this.update()],
      [3, () => this.delete()],
      [0.2, () => 'truncate x'],
    );
  }

  private assignments(): { name: string; type: Type }[] {
    const { random } = this;
    return random
      .shuffled(COLUMNS)
      .slice(0, random.between(1, 4))
      .map(({ name, type }) => ({ name, type: random.chance(0.3) ? random.pick(ASSIGNABLE[type] ?? [type]) : type }));
  }

  private insert(): Sql {
    const { random, queries, scope } = this;
    const columns = this.assignments();
    const types = columns.map(({ type }) => type);
    const row = (): Sql => sql`(${list(types.map((type) => queries.expressions.value(scope, type, 1)))})`;
    const rows = random.chance(0.8) ? queries.query(scope, types) : sql`values ${list(random.several(1, 3, row))}`;
    return sql`insert into x (${columns.map(({ name }) => name).join(', ')}) ${rows}`;
  }

  /** The other table is joined by its unique `id`, since of several matches an engine may take any. */
  private update(): Sql {
    const { random, queries } = this;
    const target = queries.named(COPY);
    const other = random.chance(0.3) ? queries.named(random.pick(TABLES)) : undefined;
    const scope = { ...this.scope, local: [...target.columns, ...(other?.columns ?? [])] };
    const sets = this.assignments().map(
      ({ name, type }) => sql`${name} = ${queries.expressions.value(scope, type, 2)}`,
    );
    if (random.chance(0.15)) sets.splice(0, sets.length, ...random.several(1, 2, () => this.partOfArray(scope)));
    const join = other ? sql`from ${other.sql} where ${other.columns[0].sql} = ${target.columns[1].sql}` : 'where true';
    return sql`update ${target.sql} set ${list(sets)} ${join}${this.condition(scope)}`;
  }

  private partOfArray(scope: Scope): Sql {
    const { random, queries } = this;
    const [name, type] = random.pick([
      ['ia', 'int'],
      ['sa', 'text'],
    ] as const);
    const item = (): Sql => queries.expressions.value(scope, type, 1);
    const first = random.between(-1, 4);
    return random.chance(0.7)
      ? sql`${name}[${String(first)}] = ${item()}`
      : sql`${name}[${`${first}:${first + 1}`}] = array[${item()}, ${item()}]`;
  }

  private delete(): Sql {
    const { random, queries } = this;
    const target = queries.named(COPY);
    const other = random.chance(0.3) ? queries.named(random.pick(this.scope.relations)) : undefined;
    const scope = { ...this.scope, local: [...target.columns, ...(other?.columns ?? [])] };
    const link = other && queries.expressions.link(target.columns, other.columns);
    const join = other ? sql`using ${other.sql} where ${link ?? 'true'}` : 'where true';
    return sql`delete from ${target.sql} ${join}${this.condition(scope)}`;
  }

  private condition(scope: Scope): Sql {
    return this.random.chance(0.85) ? optional(sql` and ${this.queries.expressions.value(scope, 'boolean', 2)}`) : '';
  }
}

const CATALOG_QUERY = `select table_name::text, table_type::text, column_name::text, ordinal_position::int, data_type::text
  from information_schema.tables join information_schema.columns using (table_name) where table_name in ('made', 'renamed')`;
