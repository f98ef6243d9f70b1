import { JSON_AGGREGATES, JSON_SCALARS } from './json-operations.ts';
import {
  AGGREGATES,
  FINAL_AGGREGATES,
  FINAL_SCALARS,
  type Operation,
  ORDERED_AGGREGATES,
  SCALARS,
} from './operations.ts';
import type { Random } from './random.ts';
import { type Scope, type Value, within } from './scope.ts';
import { list, ofSort, optional, type Sql, spelled, sql } from './sql-tree.ts';
import {
  ITEM_TYPES,
  plainestLiteral,
  randomArray,
  randomLiteral,
  randomParameter,
  SQL_TYPES,
  TYPES,
  type Type,
} from './tables.ts';

export interface Subqueries {
  query(scope: Scope, types: readonly Type[]): Sql;
  /** A query of one column and at most one row. */
  scalar(scope: Scope, type: Type): Sql;
}

const COMPARATORS = ['=', '=', '=', '<>', '<', '<=', '>', '>='];

/** Generates typed expressions. `size` bounds their depth. */
export class Expressions {
  constructor(
    private readonly random: Random,
    private readonly subqueries: Subqueries,
    private readonly prefersParameters: boolean,
  ) {}

  /** Integers most often, since they match each other most. */
  type(): Type {
    return this.random.chance(0.4) ? 'int' : this.random.pick(TYPES);
  }

  value(scope: Scope, type: Type, size: number): Sql {
    return ofSort(type, this.unsorted(scope, type, size), plainestLiteral(type));
  }

  private unsorted(scope: Scope, type: Type, size: number): Sql {
    const { random } = this;
    const { grouped } = scope;
    if (grouped && type !== 'boolean' && random.chance(0.5)) return this.aggregate(grouped, type);
    if (size <= 0) return this.leaf(scope, type);
    if (type === 'boolean' && random.chance(0.8)) return this.condition(scope, size);
    const operand = (): Sql => this.value(scope, type, size - 1);
    const branch = (): Sql => sql`when ${this.value(scope, 'boolean', size - 1)} then ${operand()}`;
    return random.weighted<Sql>(
      [8, () => this.leaf(scope, type)],
      [5, () => this.apply(random.pick(SCALARS[type]), scope, size - 1)],
      [JSON_SCALARS[type] ? 1 : 0, () => this.apply(random.pick(JSON_SCALARS[type]), scope, size - 1)],
      [1.5, () => sql`case ${list(random.several(1, 2, branch), ' ')} ${optional(sql`else ${operand()}`)} end`],
      [0.3, () => this.simpleCase(scope, operand)],
      [
        1.5,
        () => sql`${random.pick(['coalesce', 'coalesce', 'nullif', 'greatest', 'least'])}(${operand()}, ${operand()})`,
      ],
      [scope.nesting > 0 ? 2 : 0, () => sql`(${this.subqueries.scalar(within(scope), type)})`],
    );
  }

  private simpleCase(scope: Scope, result: () => Sql): Sql {
    const type = this.type();
    const branch = (): Sql => sql`when ${this.value(scope, type, 0)} then ${result()}`;
    return sql`case ${this.value(scope, type, 0)} ${list(this.random.several(1, 3, branch), ' ')} end`;
  }

  private leaf(scope: Scope, type: Type): Sql {
    const { random } = this;
    const local = scope.local.filter((column) => column.type === type);
    const outer = scope.outer.filter((column) => column.type === type);
    return random.weighted<Sql>(
      [local.length > 0 ? 16 : 0, () => random.pick(local).sql],
      [outer.length > 0 ? 2 : 0, () => random.pick(outer).sql],
      [3, () => this.constant(scope, type)],
      [scope.takesParameters ? 0.5 : 0, () => randomParameter(random, type)],
      [0.3, () => `null::${SQL_TYPES[type]}`],
    );
  }

  private constant({ takesParameters }: Scope, type: Type): Sql {
    const isParameter = this.prefersParameters && takesParameters && this.random.chance(0.7);
    return (isParameter ? randomParameter : randomLiteral)(this.random, type);
  }

  private condition(scope: Scope, size: number): Sql {
    const { random } = this;
    const type = scope.local.length > 0 && random.chance(0.6) ? random.pick(scope.local).type : this.type();
    const operand = (): Sql => this.value(scope, type, size - 1);
    const constant = (): Sql => (random.chance(0.05) ? 'null' : this.constant(scope, type));
    const part = (): Sql => this.value(scope, 'boolean', Math.max(size - 1, random.between(0, 1)));
    const not = random.pick(['', 'not ']);
    return random.weighted<Sql>(
      [5, () => sql`(${operand()} ${random.pick(COMPARATORS)} ${operand()})`],
      [4, () => sql`(${operand()} ${random.pick(COMPARATORS)} ${constant()})`],
      [2, () => sql`(${operand()} is ${not}null)`],
      [1, () => sql`(${operand()} is ${not}distinct from ${operand()})`],
      [1, () => sql`(${operand()} ${not}between ${random.pick(['', '', 'symmetric '])}${constant()} and ${operand()})`],
      [1.5, () => sql`(${operand()} ${not}in (${list(random.several(1, 4, constant))}))`],
      [
        scope.takesParameters && !ITEM_TYPES[type] ? 0.7 : 0,
        () => sql`(${operand()} ${not ? '<> all' : '= any'} (${randomArray(random, type)}))`,
      ],
      [3, () => sql`(${list(random.several(2, 3, part), ' or ')})`],
      [1, () => sql`(${part()} and ${part()})`],
      [1, () => sql`(not ${part()})`],
      [0.7, () => this.overlappingAlternatives(scope)],
      [scope.nesting > 0 ? 7 : 0, () => this.subqueryTest(scope, size)],
    );
  }

  private overlappingAlternatives(scope: Scope): Sql {
    const part = (): Sql => this.value({ ...scope, nesting: 0 }, 'boolean', 1);
    const common = part();
    return sql`((${common} and ${part()} and ${part()}) or (${part()} and ${common} and ${part()}))`;
  }

  private subqueryTest(scope: Scope, size: number): Sql {
    const { random } = this;
    const [type, second] = [this.type(), this.type()];
    const operand = (of: Type): Sql => this.value(scope, of, Math.min(size - 1, 1));
    const rows = (...types: Type[]): Sql => this.subqueries.query(within(scope), types);
    const not = random.pick(['', 'not ']);
    const op = random.pick(COMPARATORS);
    return random.weighted<Sql>(
      [3, () => sql`(${not}exists (${rows(type)}))`],
      [3, () => sql`(${operand(type)} ${not}in (${rows(type)}))`],
      [1, () => sql`((${operand(type)}, ${operand(second)}) ${not}in (${rows(type, second)}))`],
      [2, () => sql`(${operand(type)} ${op} ${random.pick(['any', 'all'])} (${rows(type)}))`],
      [3, () => sql`(${operand(type)} ${op} (${this.subqueries.scalar(within(scope), type)}))`],
    );
  }

  /** A comparison of a column from each list, if they have a type in common. */
  link(left: readonly Value[], right: readonly Value[], mustHash = false): Sql | undefined {
    const { random } = this;
    const shared = left.filter(({ type }) => right.some((column) => column.type === type));
    if (shared.length === 0) return;
    const integers = shared.filter(({ type }) => type === 'int');
    const a = random.pick(integers.length > 0 && random.chance(0.7) ? integers : shared);
    const b = random.pick(right.filter(({ type }) => type === a.type));
    const op = mustHash || random.chance(0.8) ? '=' : random.pick(['<', '>=', '<>', 'is not distinct from']);
    const offset = a.type === 'int' && random.chance(0.1) ? ' + 1' : '';
    return ofSort('boolean', sql`(${a.sql}${offset} ${op} ${b.sql})`, 'true');
  }

  aggregate(scope: Scope, type: Type): Sql {
    const ordered =
      (this.random.chance(0.1) && ORDERED_AGGREGATES[type]) || (this.random.chance(0.2) && JSON_AGGREGATES[type]);
    return this.aggregateCall(this.random.pick(ordered || AGGREGATES[type]), scope, '');
  }

  windowAggregate(scope: Scope, type: Type, window: Sql): Sql {
    return this.aggregateCall(this.random.pick(AGGREGATES[type]), scope, sql` over (${window})`);
  }

  private aggregateCall(operation: Operation, scope: Scope, over: Sql): Sql {
    const { random } = this;
    // An aggregate over outer columns alone would belong to the outer query.
    const own: Scope = { ...scope, outer: [], nesting: random.chance(0.1) ? scope.nesting : 0 };
    const distinct = over === '' && random.chance(0.2) ? 'distinct ' : '';
    const correlation = random.chance(0.3) && this.link(scope.local, scope.outer);
    const filter = random.chance(0.15)
      ? optional(sql` filter (where ${correlation || this.value(own, 'boolean', 1)})`)
      : '';
    const spell = (template: string): string => template.replace('@', distinct);
    const spellings: Operation =
      typeof operation === 'string' ? spell(operation) : [spell(operation[0]), spell(operation[1])];
    return this.apply(
      spellings,
      distinct ? { ...own, nesting: 0 } : own,
      random.pick([0, 0, 1]),
      sql`${filter}${over}`,
    );
  }

  /** An expression for the outermost select list: it may fail, round, or have a type that nothing else takes. */
  finalValue(scope: Scope): Sql {
    const { random } = this;
    const { grouped } = scope;
    const risky = (): Sql =>
      random.weighted<Sql>(
        [2, () => this.apply(random.pick(FINAL_SCALARS), scope, 1)],
        [scope.nesting > 0 ? 1 : 0, () => sql`(${this.subqueries.query(within(scope), [this.type()])})`],
      );
    return random.weighted<Sql>(
      [grouped ? 4 : 0, () => this.aggregateCall(random.pick(FINAL_AGGREGATES), grouped ?? scope, '')],
      [1, risky],
      [2, () => sql`case when ${this.value(scope, 'boolean', 1)} then ${risky()} end`],
    );
  }

  private apply(operation: Operation, scope: Scope, size: number, suffix: Sql = ''): Sql {
    const [quoin, postgres] = typeof operation === 'string' ? [operation] : operation;
    const operands: Sql[] = [];
    const numbered = quoin.replace(
      /\{(\w+)\}/g,
      (_, type: Type) => `$${operands.push(sql`(${this.value(scope, type, size)})`) - 1}`,
    );
    const withSuffix = (template: string): string => template.replaceAll(/(?<=\))#/g, () => `$${operands.length}`);
    return spelled(withSuffix(numbered), withSuffix(postgres ?? numbered), ...operands, suffix);
  }
}
