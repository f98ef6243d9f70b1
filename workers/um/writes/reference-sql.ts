// The SQL that enforces a foreign key. Keys that have come or gone are `pg_given.rows`, in the columns `k0`, `k1` and so
// on. Where they were changed, the columns `n0`, `n1` and so on have what they became.

import { quoteName } from '../../../core/names.ts';
import type { ReferenceRule } from '../../../core/table-rules.ts';
import type { SqlType } from '../../../core/types/sql-type.ts';
import type { RelationKey } from '../../../planner/catalog.ts';
import { tableSql } from './writing.ts';

/** A foreign key with its child table. */
export interface Reference {
  readonly child: RelationKey;
  readonly rule: ReferenceRule;
}

const GIVEN = 'pg_given.rows as g';

export function givenKeyNames({ columns }: ReferenceRule, prefix: 'k' | 'n' = 'k'): string[] {
  return columns.map((_, part) => `${prefix}${part}`);
}

function qualified(alias: string, names: readonly string[]): string[] {
  return names.map((name) => `${alias}.${quoteName(name)}`);
}

function allEqual(left: readonly string[], right: readonly string[]): string {
  return left.map((column, part) => `${column} = ${right[part]}`).join(' and ');
}

function lacksParent({ parent, parentColumns }: ReferenceRule, keys: readonly string[]): string {
  const matches = allEqual(qualified('p', parentColumns), keys);
  return `${keys.map((key) => `${key} is not null`).join(' and ')} and not exists (select 1 from ${tableSql(parent)} as p where ${matches})`;
}

function refersToGiven(rule: ReferenceRule, ifChanged: boolean): string {
  const [before, after] = [givenKeyNames(rule), givenKeyNames(rule, 'n')].map((names) => qualified('g', names));
  const isChanged = before.map((key, part) => `${key} is distinct from ${after[part]}`).join(' or ');
  return `${allEqual(qualified('c', rule.columns), before)}${ifChanged ? ` and (${isChanged})` : ''}`;
}

/** The given keys that the parent lacks. A CHAR(n) comes as it is held, without the padding of a result. */
export function keysWithoutParent({ rule }: Reference, given: readonly { readonly type: SqlType }[]): string {
  const keys = qualified('g', givenKeyNames(rule));
  const held = keys.map((key, part) => (given[part].type.kind === 'text' ? `${key}::text` : key));
  return `select ${held.join(', ')} from ${GIVEN} where ${lacksParent(rule, keys)}`;
}

/** The keys of the whole child table that the parent lacks. */
export function orphans({ child, rule }: Reference): string {
  const keys = qualified('c', rule.columns);
  return `select ${keys.join(', ')} from ${tableSql(child)} as c where ${lacksParent(rule, keys)}`;
}

/** The child's keys that are among the given ones. */
export function childrenOfGiven({ child, rule }: Reference, ifChanged: boolean): string {
  const keys = qualified('c', rule.columns).join(', ');
  return `select ${keys} from ${tableSql(child)} as c where exists (select 1 from ${GIVEN} where ${refersToGiven(rule, ifChanged)})`;
}

/** The write that CASCADE, SET NULL or SET DEFAULT makes of the given keys' having changed or gone. */
export function actionOn({ child, rule }: Reference, areChanged: boolean): string {
  const action = areChanged ? rule.onUpdate : rule.onDelete;
  const [target, condition] = [`${tableSql(child)} as c`, refersToGiven(rule, areChanged)];
  if (action === 'cascade' && !areChanged) return `delete from ${target} using ${GIVEN} where ${condition}`;
  const columns = areChanged ? rule.columns : (rule.setOnDelete ?? rule.columns);
  const valueAt = (part: number): string =>
    action === 'cascade' ? `g.n${part}` : action === 'set null' ? 'null' : 'default';
  const assignments = columns.map((column, part) => `${quoteName(column)} = ${valueAt(part)}`);
  return `update ${target} set ${assignments.join(', ')} from ${GIVEN} where ${condition}`;
}
