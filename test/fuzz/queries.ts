/** Generates queries that have one right answer: every LIMIT follows an order on all columns. */

import { Expressions } from './expressions.ts';
import type { Random } from './random.ts';
import { type Relation, type Scope, type Value, within } from './scope.ts';
import { list, ofSort, optional, type Sql, sql } from './sql-tree.ts';
import { COLUMNS, ITEM_TYPES, randomLiteral, SQL_TYPES, TABLE_NAMES, type Type } from './tables.ts';
import { direction, windowCall } from './windows.ts';

export interface GeneratedQuery {
  readonly sql: Sql;
  /** Whether the order of its rows is part of the answer. */
  readonly isOrdered: boolean;
}

export interface From {
  readonly sql: Sql;
  readonly columns: readonly Value[];
}

/** Makes the items of a select list in the scope that FROM and GROUP BY give. */
type SelectList = (scope: Scope) => Sql[];

export const TABLES: readonly Relation[] = TABLE_NAMES.map((name) => ({ name, columns: COLUMNS }));

export function randomQuery(random: Random): GeneratedQuery {
  return new Queries(random).outermost(TABLES);
}

export class Queries {
  readonly expressions: Expressions;
  private aliasCount = 0;

  constructor(
    private readonly random: Random,
    { prefersParameters = false } = {},
  ) {
    this.expressions = new Expressions(random, this, prefersParameters);
  }

  outermost(relations: readonly Relation[]): GeneratedQuery {
    const { random, expressions } = this;
    // Each level about triples the time that a query takes to compile.
    const nesting = random.weighted([10, () => 0], [8, () => 1], [1.5, () => 2], [0.5, () => 3]);
    const scope: Scope = { local: [], outer: [], relations, nesting, takesParameters: true };
    const types = this.types(4);
    if (random.chance(0.2)) {
      const items: SelectList = (inner) => [...this.itemsOf(types)(inner), expressions.finalValue(inner)];
      return { sql: random.chance(0.3) ? this.grouped(scope, items) : this.plain(scope, items), isOrdered: false };
    }
    const body = this.query(scope, types);
    if (random.chance(0.75)) return { sql: body, isOrdered: false };
    const limit = random.chance(0.5) ? optional(this.limit()) : '';
    return { sql: sql`select * from (${body}) q ${this.orderByAll(types)}${limit}`, isOrdered: true };
  }

  /** A query whose columns are named c0, c1 and so on. */
  query(scope: Scope, types: readonly Type[]): Sql {
    const { random } = this;
    const items = this.itemsOf(types);
    const nests = scope.nesting > 0 ? 1 : 0.2;
    const flatter = { ...scope, nesting: Math.max(scope.nesting - 1, 0) };
    const body = random.weighted<Sql>(
      [10, () => this.plain(scope, items)],
      [1, () => this.plain(scope, items, 'distinct ')],
      [5, () => this.grouped(scope, items)],
      [1, () => this.aggregated(scope, items)],
      [1.5, () => sql`${this.plain(scope, items)} ${this.orderByAll(types)}${this.limit()}`],
      [1.5 * nests, () => this.windowed(flatter, types)],
      [0.4 * nests, () => this.distinctOn(flatter, types)],
      [2 * nests, () => this.setOperation(flatter, types)],
      [1.2 * nests, () => this.withQuery(flatter, types)],
    );
    return ofSort(`query of ${types}`, body);
  }

  scalar(scope: Scope, type: Type): Sql {
    const items = this.itemsOf([type]);
    return this.random.weighted<Sql>(
      [6, () => this.aggregated(scope, items)],
      [
        2,
        () =>
          sql`${this.plain(scope, items)} ${this.orderByAll([type])} limit 1${this.random.pick(['', '', ' offset 1'])}`,
      ],
      [0.5, () => sql`select * from (${this.query(scope, [type])}) ${this.alias()} order by 1 limit 1`],
      [0.3, () => sql`select ${items(scope)[0]}`],
      [1, () => this.byUniqueId(scope, items)],
    );
  }

  private byUniqueId(scope: Scope, items: SelectList): Sql {
    const from = this.named({ name: this.random.pick(TABLE_NAMES), columns: COLUMNS });
    const wanted = this.expressions.value({ ...scope, local: scope.outer, nesting: 0 }, 'int', 0);
    return sql`select ${items({ ...scope, local: from.columns })[0]} from ${from.sql} where ${from.columns[0].sql} = ${wanted}`;
  }

  types(most: number): Type[] {
    return this.random.several(1, most, () => this.expressions.type());
  }

  private alias(): string {
    return `a${this.aliasCount++}`;
  }

  private itemsOf(types: readonly Type[]): SelectList {
    return (scope) => types.map((type) => this.expressions.value(scope, type, this.random.pick([0, 0, 1, 2])));
  }

  private selectList(items: readonly Sql[]): Sql {
    return list(items.map((item, at) => sql`${item} as c${at}`));
  }

  private orderByAll(types: readonly Type[]): string {
    const keys = this.random.shuffled([...types.keys()]).map((at) => `${at + 1}${direction(this.random)}`);
    return `order by ${keys.join(', ')}`;
  }

  private limit(): string {
    if (this.random.chance(0.15))
      return ` offset ${this.random.between(0, 2)} rows fetch first 2 rows ${this.random.pick(['only', 'with ties'])}`;
    return ` limit ${this.random.pick(['0', '1', '1', '2', '3', '5', 'all'])}${this.random.pick(['', '', ' offset 1', ' offset 3'])}`;
  }

  private plain(scope: Scope, items: SelectList, quantifier = ''): Sql {
    const source = this.fromWhere(scope);
    return sql`select ${quantifier}${this.selectList(items({ ...scope, local: source.columns }))} ${source.sql}`;
  }

  /** One row, or none after HAVING. The empty grouping set keeps it so even if no aggregate is called. */
  private aggregated(scope: Scope, items: SelectList): Sql {
    const source = this.fromWhere(scope);
    const above: Scope = { ...scope, local: [], grouped: { ...scope, local: source.columns } };
    const having = this.random.chance(0.15) ? this.expressions.value(above, 'boolean', 1) : 'true';
    return sql`select ${this.selectList(items(above))} ${source.sql} having ${having}`;
  }

  private grouped(scope: Scope, items: SelectList): Sql {
    const { random, expressions } = this;
    const source = this.fromWhere(scope);
    const columns = random.shuffled(source.columns).slice(0, random.between(1, 3));
    if (random.chance(0.3)) columns.push(source.columns[0]);
    const keys = [...new Set(columns)].map((column): Value => {
      return column.type === 'int' && random.chance(0.15) ? { type: 'int', sql: sql`(${column.sql} % 2)` } : column;
    });
    const all = list(keys.map((key) => key.sql));
    const grouping = random.weighted<Sql>(
      [12, () => all],
      [1, () => sql`${random.pick(['rollup', 'cube'])} (${all})`],
      [0.5, () => sql`grouping sets ((${all}), (${keys[0].sql}), ())`],
    );
    const level: Value[] = grouping === all ? [] : [{ type: 'int', sql: sql`grouping(${all})` }];
    const above: Scope = { ...scope, local: [...keys, ...level], grouped: { ...scope, local: source.columns } };
    const having = random.chance(0.3) ? optional(sql` having ${expressions.value(above, 'boolean', 2)}`) : '';
    return sql`select ${this.selectList(items(above))} ${source.sql} group by ${grouping}${having}`;
  }

  private windowed(scope: Scope, types: readonly Type[]): Sql {
    const from = this.derived(scope, [...types, 'int']);
    const inner = { ...scope, local: from.columns };
    const items = types.map((type, at) =>
      at === 0 || this.random.chance(0.3)
        ? windowCall(this.random, this.expressions, inner, type, at === 0)
        : from.columns[at].sql,
    );
    return sql`select ${this.selectList(items)} from ${from.sql}`;
  }

  private distinctOn(scope: Scope, types: readonly Type[]): Sql {
    const from = this.derived(scope, [...types, 'int']);
    const keys = this.random.shuffled(from.columns).map((column) => column.sql);
    const order = keys.map((key) => `${key}${direction(this.random)}`).join(', ');
    const items = types.map((_, at) => from.columns[at].sql);
    return sql`select distinct on (${keys[0]}) ${this.selectList(items)} from ${from.sql} order by ${order}`;
  }

  private setOperation(scope: Scope, types: readonly Type[]): Sql {
    const operator = this.random.pick([
      'union',
      'union all',
      'union all',
      'intersect',
      'intersect all',
      'except',
      'except all',
    ]);
    return sql`(${this.query(scope, types)}) ${operator} (${this.query(scope, types)})`;
  }

  private withQuery(scope: Scope, types: readonly Type[]): Sql {
    const isRecursive = this.random.chance(0.25);
    const own: Type[] = isRecursive ? ['int', 'int'] : this.types(3);
    const relation = { name: `w${this.aliasCount++}`, columns: own.map((type, at) => ({ name: `c${at}`, type })) };
    const definition = isRecursive ? this.recursion(scope, relation) : this.query(scope, own);
    const relations = [...scope.relations, ...scope.relations.map(() => relation), relation];
    const body = this.plain({ ...scope, relations, nesting: Math.max(scope.nesting, 1) }, this.itemsOf(types));
    return sql`with ${isRecursive ? 'recursive ' : ''}${relation.name} as (${definition}) ${body}`;
  }

  /** `c0` counts the steps, so that it ends. */
  private recursion(scope: Scope, relation: Relation): Sql {
    const { random, expressions } = this;
    const [anchor, joined] = [0, 1].map(() => this.named({ name: random.pick(TABLE_NAMES), columns: COLUMNS }));
    const working = this.named(relation);
    const [steps, carried] = working.columns.map((column) => column.sql);
    const inner = { ...scope, local: [...working.columns, ...joined.columns] };
    const first = sql`select 0 as c0, ${expressions.value({ ...scope, local: anchor.columns }, 'int', 1)} as c1 from ${anchor.sql}`;
    const next = sql`select ${steps} + 1, ${expressions.value(inner, 'int', 1)} from ${working.sql} join ${joined.sql} on ${carried} = ${joined.columns[0].sql}`;
    const condition = optional(sql` and ${expressions.value(inner, 'boolean', 1)}`);
    return sql`${first} ${random.pick(['union', 'union all'])} ${next} where ${steps} < 3${condition}`;
  }

  private fromWhere(scope: Scope): From {
    const { random, expressions } = this;
    const isSubquery = scope.outer.length > 0;
    const from = this.joined(scope, random.pick(isSubquery ? [1, 1, 1, 1, 2, 2] : [1, 1, 2, 2, 2, 3, 3, 4]));
    const inner = { ...scope, local: from.columns };
    const correlations = random.several(random.chance(0.8) ? 1 : 0, random.pick([1, 1, 2]), () =>
      expressions.link(from.columns, scope.outer),
    );
    const others = random.several(0, random.pick([0, 1, 1, 1, 2]), () =>
      expressions.value(inner, 'boolean', random.between(1, 2)),
    );
    const conditions = [...correlations, ...others].filter((condition) => condition !== undefined);
    const where = conditions.length > 0 ? optional(sql` where ${list(conditions, ' and ')}`) : '';
    return { sql: sql`from ${from.sql}${where}`, columns: from.columns };
  }

  private joined(scope: Scope, count: number): From {
    const { random, expressions } = this;
    if (count === 1) return this.source(scope);
    const rightCount = count > 2 && random.chance(0.3) ? 2 : 1;
    const left = this.joined(scope, count - rightCount);
    const isLateral = rightCount === 1 && scope.nesting > 0 && random.chance(0.15);
    const right = isLateral ? this.lateral({ ...scope, local: left.columns }) : this.joined(scope, rightCount);
    const type = random.pick(
      isLateral ? ['inner', 'left'] : ['inner', 'inner', 'inner', 'inner', 'left', 'left', 'right', 'full'],
    );
    const columns = [...left.columns, ...right.columns];

    const needsLink = type === 'full' || random.chance(isLateral ? 0.2 : 0.93);
    const link = needsLink ? expressions.link(left.columns, right.columns, type === 'full') : undefined;
    const extra = random.chance(0.3)
      ? optional(sql` and ${expressions.value({ ...scope, local: columns }, 'boolean', 1)}`)
      : '';
    const [leftSql, rightSql] = [ofSort('from', left.sql), ofSort('from', right.sql)];
    return { sql: ofSort('from', sql`(${leftSql} ${type} join ${rightSql} on ${link ?? 'true'}${extra})`), columns };
  }

  private source(scope: Scope): From {
    const { random } = this;
    return random.weighted<From>(
      [12, () => this.named(random.pick(scope.relations))],
      [
        scope.nesting > 0 ? 3 : 0,
        () => this.derived({ ...scope, nesting: scope.nesting - 1 }, ['int', ...this.types(2)]),
      ],
      [0.4, () => this.values(['int', ...this.types(2)])],
      [scope.nesting > 0 ? 0.7 : 0, () => this.joinedByName({ ...scope, nesting: 0 })],
      [0.15, () => this.timeSeries()],
      [0.4, () => this.unnested({ ...scope, local: [] })],
    );
  }

  /** Either kind of join puts the columns that its sides share first. */
  private joinedByName(scope: Scope): From {
    const { random } = this;
    const isNatural = random.chance(0.4);
    const [shared, own] = [this.types(isNatural ? 2 : 1), this.types(2)];
    const leftOwn = isNatural ? [] : this.types(1);
    const [left, right] = [leftOwn, own].map((types) => this.derived(scope, [...shared, ...types]).sql);
    const type = random.pick(['inner', 'left', 'right', 'full']);
    const join = isNatural ? sql`${left} natural ${type} join ${right}` : sql`${left} ${type} join ${right} using (c0)`;
    return this.renamed(sql`(select * from ${join})`, [...shared, ...leftOwn, ...own]);
  }

  private timeSeries(): From {
    const step = this.random.pick(['1 month', '11 days', '300 hours']);
    const series = `generate_series(timestamp '2024-01-31', '2024-03-31', '${step}') with ordinality`;
    return this.renamed(series, ['timestamp', 'bigint']);
  }

  private renamed(source: Sql, types: readonly Type[]): From {
    const alias = this.alias();
    return {
      sql: sql`${source} ${alias} (${types.map((_, at) => `c${at}`).join(', ')})`,
      columns: numbered(alias, types),
    };
  }

  private unnested(scope: Scope): From {
    const types = this.random.several(1, 2, () => this.random.pick(['ints', 'ints', 'texts', 'numerics'] as const));
    const arrays = types.map((type) => this.expressions.value({ ...scope, grouped: undefined, nesting: 0 }, type, 1));
    const items = types.map((type) => ITEM_TYPES[type] ?? type);
    return this.renamed(sql`unnest(${list(arrays)}) with ordinality`, [...items, 'bigint']);
  }

  private lateral(scope: Scope): From {
    if (this.random.chance(0.3)) return this.unnested(scope);
    if (this.random.chance(0.7)) {
      const from = this.derived(within(scope), ['int', ...this.types(2)]);
      return { ...from, sql: sql`lateral ${from.sql}` };
    }
    const operand = (type: Type): Sql => this.expressions.value({ ...scope, nesting: 0 }, type, 0);
    return this.random.weighted<From>(
      [3, () => this.renamed(sql`generate_series(1, ${operand('int')} % 4)`, ['int'])],
      [1, () => this.renamed(sql`string_to_table(${operand('text')}, ' ') with ordinality`, ['text', 'bigint'])],
      [1, () => this.renamed(sql`jsonb_array_elements('[]' || ${operand('jsonb')})`, ['jsonb'])],
      [1, () => this.renamed(sql`jsonb_path_query(${operand('jsonb')}, '$.**')`, ['jsonb'])],
      [
        1,
        () =>
          this.renamed(sql`json_table(${operand('jsonb')}, '$[*]' columns (i for ordinality, s text))`, [
            'int',
            'text',
          ]),
      ],
    );
  }

  named({ name, columns }: Relation): From {
    const alias = this.alias();
    return {
      sql: `${name} ${alias}`,
      columns: columns.map((column) => ({ sql: `${alias}.${column.name}`, type: column.type })),
    };
  }

  private derived(scope: Scope, types: readonly Type[]): From {
    const alias = this.alias();
    return { sql: sql`(${this.query({ ...scope, local: [] }, types)}) ${alias}`, columns: numbered(alias, types) };
  }

  private values(types: readonly Type[]): From {
    const { random } = this;
    const cell = (type: Type): string =>
      random.chance(0.15) ? `null::${SQL_TYPES[type]}` : randomLiteral(random, type);
    const rows = list(random.several(1, 4, () => `(${types.map(cell).join(', ')})`));
    return this.renamed(sql`(values ${rows})`, types);
  }
}

function numbered(alias: string, types: readonly Type[]): Value[] {
  return types.map((type, at) => ({ sql: `${alias}.c${at}`, type }));
}
