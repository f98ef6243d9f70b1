import { QuoinError } from '../../core/errors.ts';
import { matchName, type Name, NameIndex, suggestName } from '../../core/names.ts';
import type { ViewFacts } from '../catalog.ts';
import type { Expr } from '../logical/expr.ts';
import type { Assignment } from '../logical/plan.ts';
import { pointAt } from '../parse/excerpt.ts';
import type { Binder, SqlSource } from './binder.ts';
import type { Grouping } from './queries/grouping.ts';
import type { SelectListSet } from './queries/select-list-set.ts';
import type { Windows } from './queries/windows.ts';
import type { WithQuery } from './queries/with.ts';
import { wholeRowTest } from './rows/presence.ts';

// What names mean at one place in a query, and how a column is found there.

/** A column as a query can name it. Only one that USING merges is more than a plain column. */
export interface Field {
  readonly name: string;
  readonly expr: Expr;
}

/** What may stand before a dot: a table or its alias. */
export interface Qualifier {
  readonly name: string;
  readonly fields: NameIndex<Field>;
  /** A column that is NULL only where an outer join has padded the table. Made only if the query may read such a row whole. */
  readonly presence?: Field;
  /** What the name means alone, if it is that of a function that gives one value. */
  readonly value?: Field;
}

/** The names that a part of FROM brings into view. */
export interface Names {
  readonly qualifiers: readonly Qualifier[];
  /** The fields that need no qualifier, in the order of `*`. */
  readonly fields: NameIndex<Field>;
}

export const NO_NAMES: Names = { qualifiers: [], fields: new NameIndex([]) };

export function mergeNames(parts: readonly Names[]): Names {
  if (parts.length <= 1) return parts[0] ?? NO_NAMES;
  return {
    qualifiers: ([] as Qualifier[]).concat(...parts.map(({ qualifiers }) => qualifiers)),
    fields: new NameIndex(([] as Field[]).concat(...parts.map(({ fields }) => fields.items))),
  };
}

/** What a clause may hold besides plain expressions. Each collects the calls that are found in the clause. */
export interface Collectors {
  readonly grouping?: Grouping;
  readonly windows?: Windows;
  readonly setFunction?: SelectListSet;
  /** The volatile calls in operands that are used twice, which must be computed once. */
  readonly computedOnce?: Assignment[];
}

/** One clause of one query: what names mean there, and what is allowed. */
export interface Scope {
  readonly binder: Binder;
  readonly source: SqlSource;
  /** The clause of the enclosing query in which this query stands. */
  readonly outer: Scope | undefined;
  /** How many queries enclose this one. */
  readonly level: number;
  readonly withQueries: NameIndex<WithQuery> | undefined;
  /** Without RECURSIVE, a WITH query sees only those before it. */
  readonly visibleWithQueries: number;
  readonly names: Names;
  /** For messages. */
  readonly clause: string;
  readonly collectors: Collectors;
  /** In the RETURNING of a MERGE, what `merge_action()` gives. */
  readonly mergeAction?: Expr;
}

export function rootScope(binder: Binder, text: string, takesParameters: boolean, level = 0, view?: ViewFacts): Scope {
  binder.admit(text);
  const source: SqlSource = {
    text,
    takesParameters,
    view,
    relationsRead: new Set(),
    mayPadWholeRow: wholeRowTest(text),
  };
  return {
    binder,
    source,
    outer: undefined,
    level,
    withQueries: undefined,
    visibleWithQueries: Infinity,
    names: NO_NAMES,
    clause: 'FROM',
    collectors: {},
  };
}

/** The scope of a query that stands in another, before its FROM is known. */
export function innerScope(outer: Scope): Scope {
  return {
    ...outer,
    outer,
    level: outer.level + 1,
    withQueries: undefined,
    visibleWithQueries: Infinity,
    names: NO_NAMES,
    clause: 'FROM',
    collectors: {},
  };
}

export function inClause(scope: Scope, clause: string, collectors: Collectors = {}): Scope {
  return { ...scope, clause, collectors };
}

/** Runs a step, and points any error that it raises at a place in the SQL. */
export function at<T>(scope: Scope, location: number | undefined, step: () => T): T {
  try {
    return step();
  } catch (error) {
    throw pointAt(error, scope.source.text, location);
  }
}

/** Finds a column in the innermost query that has it. `owner` is that query's scope. */
export function findField(scope: Scope, qualifier: Name | undefined, name: Name): { field: Field; owner: Scope } {
  if (qualifier) {
    const { table, owner } = findQualifier(scope, qualifier);
    const field = onlyField(table.fields, name);
    if (field) return { field, owner };
    const suggestion = suggestName(name.text, namesOf(table.fields.items));
    throw new QuoinError('undefined_column', `"${table.name}" has no column "${name.text}".${suggestion}`);
  }
  for (let owner: Scope | undefined = scope; owner; owner = owner.outer) {
    const field = onlyField(owner.names.fields, name);
    if (field) return { field, owner };
  }
  for (let owner: Scope | undefined = scope; owner; owner = owner.outer) {
    const [table] = matchName(owner.names.qualifiers, name);
    if (table?.value) return { field: table.value, owner };
  }
  throw unknownColumn(scope, name);
}

export function findQualifier(scope: Scope, name: Name): { table: Qualifier; owner: Scope } {
  for (let owner: Scope | undefined = scope; owner; owner = owner.outer) {
    const [table, other] = matchName(owner.names.qualifiers, name);
    if (other)
      throw new QuoinError('ambiguous_alias', `The table name "${name.text}" is ambiguous. Give each table an alias.`);
    if (table) return { table, owner };
  }
  const suggestion = suggestName(name.text, namesOf(visibleNames(scope).qualifiers));
  throw new QuoinError('undefined_table', `No table or alias "${name.text}" can be seen from here.${suggestion}`);
}

/** The table whose whole row a lone name means: no column has the name, nor is it that of a function's one value. */
export function findWholeRow(scope: Scope, name: Name): { table: Qualifier; owner: Scope } | undefined {
  let isTable = false;
  for (let owner: Scope | undefined = scope; owner; owner = owner.outer) {
    if (owner.names.fields.match(name).length > 0) return;
    isTable ||= matchName(owner.names.qualifiers, name).length > 0;
  }
  const found = isTable ? findQualifier(scope, name) : undefined;
  return found?.table.value ? undefined : found;
}

/** The expression for a field that `scope` has found in `owner`, which may belong to an enclosing query. */
export function readField(scope: Scope, field: Field, owner: Scope, location: number | undefined): Expr {
  scope.binder.requirePresent(field.expr);
  scope.binder.noteRead(owner.level);
  const { grouping } = owner.collectors;
  grouping?.noteRead(field.expr, location);
  return grouping && owner !== scope ? grouping.readFromSubquery(field, location) : field.expr;
}

function onlyField(fields: NameIndex<Field>, name: Name): Field | undefined {
  const matches = fields.match(name);
  if (matches.length <= 1) return matches[0];
  throw new QuoinError(
    'ambiguous_column',
    `The column name "${name.text}" is ambiguous. Qualify it, or rename one with an alias.`,
  );
}

function visibleNames(scope: Scope): Names {
  return scope.outer ? mergeNames([scope.names, visibleNames(scope.outer)]) : scope.names;
}

function namesOf(items: readonly { readonly name: string }[]): string[] {
  return items.map(({ name }) => name);
}

function unknownColumn(scope: Scope, name: Name): QuoinError {
  const { fields } = visibleNames(scope);
  const advice = suggestName(name.text, namesOf(fields.items)) || (name.quoted ? ' Text goes in single quotes.' : '');
  return new QuoinError('undefined_column', `There is no column "${name.text}".${advice}`);
}
