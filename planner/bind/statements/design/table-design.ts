import type { ColumnDefinition } from '../../../../core/columns.ts';
import { QuoinError } from '../../../../core/errors.ts';
import { foldCase, matchName, type Name, readName } from '../../../../core/names.ts';
import type { ConstraintRule, DefaultRule, KeyRule, TableRules } from '../../../../core/table-rules.ts';
import { constraintsOf, NO_RULES } from '../../../../core/table-rules.ts';
import type { SqlType } from '../../../../core/types/sql-type.ts';
import { holdsRows, holdsType, typeName } from '../../../../core/types/sql-type.ts';
import { withoutResolution } from '../../../../core/types/time-resolution.ts';
import type { RelationKey, StoredTable } from '../../../catalog.ts';
import type { ParsedStatement } from '../../../parse/parse.ts';
import { unsupported } from '../../../parse/tree.ts';
import { isTable, relationAt, sameKey } from '../../../relations.ts';
import { aliasNames } from '../../queries/aliases.ts';
import type { Names, Scope } from '../../scope.ts';
import { columnFinder } from '../target.ts';

/** As in PostgreSQL, every key counts as an index. */
export function indexesOf({ keys, indexes }: TableRules): { readonly name: string }[] {
  return [...keys, ...indexes];
}

export function withoutRule(rules: TableRules, dropped: object): TableRules {
  return mapRules(rules, (rule) => (rule === dropped ? [] : [rule]));
}

function mapRules(rules: TableRules, map: <Rule extends object>(rule: Rule) => Rule[]): TableRules {
  const { keys, checks, references, defaults, indexes } = rules;
  return {
    keys: keys.flatMap(map),
    checks: checks.flatMap(map),
    references: references.flatMap(map),
    defaults: defaults.flatMap(map),
    indexes: indexes.flatMap(map),
  };
}

export function requireKeyType(type: SqlType, part: string): void {
  if (holdsRows(type)) throw unsupported('A row in a key', 'List its fields.');
  if (!holdsType(type, ({ kind }) => kind === 'json' || kind === 'jsonpath')) return;
  const other = type.kind === 'jsonpath' ? 'TEXT' : 'JSONB';
  throw new QuoinError('undefined_object', `${part} is ${typeName(type)}, which cannot be in a key. Use ${other}.`);
}

/** A table's columns and rules, while a statement that creates or alters it is bound. */
export class TableDesign {
  readonly key: Required<RelationKey>;
  readonly columns: ColumnDefinition[];
  rules: TableRules;
  /** The rules that the table's rows are not known to keep. */
  readonly unproven = new Set<ConstraintRule>();

  constructor(
    table: RelationKey & Partial<Pick<StoredTable, 'rules'>> & { readonly columns?: readonly ColumnDefinition[] },
    readonly statement: ParsedStatement,
    readonly scope: Scope,
  ) {
    this.key = { name: table.name, temporary: table.temporary ?? false };
    this.columns = (table.columns ?? []).map(({ name, type, notNull, isInferred }) => ({
      name,
      type,
      notNull,
      isInferred,
    }));
    this.rules = table.rules ?? NO_RULES;
  }

  placeOf(name: Name): number {
    return columnFinder(this.key.name, this.columns)(name);
  }

  /** Gives the column's own spelling. Now that a rule involves it, no load may change its type. */
  declare(name: Name, changes: Partial<ColumnDefinition> = {}): string {
    const place = this.placeOf(name);
    if (this.columns[place].type.kind === 'null') {
      const message = `The column "${name.text}" has held only NULL, so it has no type yet. Give it one with ALTER COLUMN … TYPE.`;
      throw new QuoinError('TYPE', message);
    }
    this.columns[place] = { ...this.columns[place], ...changes, isInferred: false };
    return this.columns[place].name;
  }

  /** What an expression of the table's rules can see. */
  names(): Names {
    const { context } = this.scope.binder;
    const fields = this.columns.map(({ name, type }) => ({
      name,
      expr: context.newColumn(name, withoutResolution(type)),
    }));
    return aliasNames(fields, this.key.name);
  }

  add<List extends keyof TableRules>(list: List, rule: TableRules[List][number]): void {
    this.rules = { ...this.rules, [list]: [...this.rules[list], rule] };
  }

  addKey(key: KeyRule): void {
    this.checkTypesOf(key);
    this.add('keys', key);
    this.unproven.add(key);
  }

  checkTypesOf({ parts }: KeyRule): void {
    for (const { name, type } of this.columns) if (parts.includes(name)) requireKeyType(type, `The column "${name}"`);
  }

  replace(old: ConstraintRule, changed: ConstraintRule): void {
    this.rules = mapRules(this.rules, (rule) => [rule === old ? (changed as typeof rule) : rule]);
    if (this.unproven.has(old)) this.unproven.add(changed);
  }

  setDefault(column: string, rule: DefaultRule | undefined): void {
    const others = this.rules.defaults.filter((other) => other.column !== column);
    this.rules = { ...this.rules, defaults: rule ? [...others, rule] : others };
  }

  /** The rules of this table, and of the others in its schema that have a rule of this name. */
  rulesThatMayHold(name: string): TableRules[] {
    const holders = this.scope.binder.catalog.own.mentioning('rule', { name, temporary: this.key.temporary });
    const others = holders.filter(isTable).filter((table) => !sameKey(table, this.key));
    return [this.rules, ...others.map(({ rules }) => rules)];
  }

  /** The name that was written, or else one such as `orders_customer_fkey`. */
  constraintName(written: string | undefined, columns: readonly string[], label: string): string {
    if (written === undefined) return this.newName(columns, label);
    const name = readName(written);
    const isKey = label === 'key' || label === 'pkey';
    const message = `"${this.key.name}" already has a constraint or an index "${name.text}".`;
    if (isKey && matchName(indexesOf(this.rules), name).length > 0) throw new QuoinError('duplicate_table', message);
    if (matchName(constraintsOf(this.rules), name).length > 0) throw new QuoinError('duplicate_object', message);
    return name.text;
  }

  newName(columns: readonly string[], label: string): string {
    const isTaken = (name: string): boolean =>
      relationAt(this.scope.binder.catalog, { name, temporary: this.key.temporary }) !== undefined ||
      this.rulesThatMayHold(name)
        .flatMap((rules) => [...constraintsOf(rules), ...indexesOf(rules)])
        .some((rule) => foldCase(rule.name) === foldCase(name));
    const stem = [this.key.name, ...columns, label].join('_');
    let name = stem;
    for (let number = 1; isTaken(name); number++) name = `${stem}${number}`;
    return name;
  }
}
