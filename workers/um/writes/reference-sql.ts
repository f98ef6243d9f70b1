// The SQL that enforces a foreign key. Keys that have come or gone are `pg_given.rows`, in the columns `k0`, `k1` and so
// on. Where they were changed, the columns `n0`, `n1` and so on have what they became.

import { quoteName } from '../../../core/names.ts';
import type { ReferenceRule } from '../../../core/table-rules.ts';
import type { SqlType } from '../../../core/types/sql-type.ts';
import type { RelationKey } from '../../../planner/catalog.ts';
import type { TableVersion } from '../../../storage/table-version.ts';
import { tableSql } from './writing.ts';

/** A foreign key with its child table. */
export interface Reference {
  readonly child: RelationKey;
  readonly rule: ReferenceRule;
}

export interface GivenKeys extends Reference {
  readonly keys: TableVersion;
}

/** The types in which equal values can differ. */
export const SPELLED_MANY_WAYS: ReadonlySet<SqlType['kind']> = new Set([
  'numeric',
  'real',
  'double',
  'interval',
  'jsonb',
  'array',
]);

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

/** As in PostgreSQL, a key has also changed if it is only spelled another way, as 1.50 for 1.5. */
function refersToGiven({ rule, keys }: GivenKeys, ifChanged: boolean): string {
  const [before, after] = [givenKeyNames(rule), givenKeyNames(rule, 'n')].map((names) => qualified('g', names));
  const isChanged = before
    .map((key, part) => {
      const cast = SPELLED_MANY_WAYS.has(keys.columns[part].type.kind) ? '::text' : '';
      return `${key}${cast} is distinct from ${after[part]}${cast}`;
    })
    .join(' or ');
  return `${allEqual(qualified('c', rule.columns), before)}${ifChanged ? ` and (${isChanged})` : ''}`;
}

/** The given keys that the parent lacks. They are to be given again, so a CHAR must not be padded as in a result. */
export function keysWithoutParent({ rule, keys: { columns } }: GivenKeys): string {
  const keys = qualified('g', givenKeyNames(rule));
  const items = keys.map((key, part) => (columns[part].type.kind === 'text' ? `${key}::text` : key));
  return `select ${items.join(', ')} from ${GIVEN} where ${lacksParent(rule, keys)}`;
}

/** The condition under which a row breaks MATCH FULL. Empty if none can. */
export function mixesNulls({ columns, matchesFully }: ReferenceRule): string {
  const [first, ...others] = columns.map((column) => `(${quoteName(column)} is null)`);
  return matchesFully ? others.map((other) => `${other} <> ${first}`).join(' or ') : '';
}

/** The keys of the whole child table that the parent lacks. */
export function orphans({ child, rule }: Reference): string {
  const keys = qualified('c', rule.columns);
  return `select ${keys.join(', ')} from ${tableSql(child)} as c where ${lacksParent(rule, keys)}`;
}

/** The child's keys that are among the given ones. */
export function childrenOfGiven(given: GivenKeys, ifChanged: boolean): string {
  const { child, rule } = given;
  const keys = qualified('c', rule.columns).join(', ');
  return `select ${keys} from ${tableSql(child)} as c where exists (select 1 from ${GIVEN} where ${refersToGiven(given, ifChanged)})`;
}

/** The write that CASCADE, SET NULL or SET DEFAULT makes of the given keys' having changed or gone. */
export function actionOn(given: GivenKeys, areChanged: boolean): string {
  const { child, rule } = given;
  const action = areChanged ? rule.onUpdate : rule.onDelete;
  const [target, condition] = [`${tableSql(child)} as c`, refersToGiven(given, areChanged)];
  if (action === 'cascade' && !areChanged) return `delete from ${target} using ${GIVEN} where ${condition}`;
  const columns = areChanged ? rule.columns : (rule.setOnDelete ?? rule.columns);
  const valueAt = (part: number): string =>
    action === 'cascade' ? `g.n${part}` : action === 'set null' ? 'null' : 'default';
  const assignments = columns.map((column, part) => `${quoteName(column)} = ${valueAt(part)}`);
  return `update ${target} set ${assignments.join(', ')} from ${GIVEN} where ${condition}`;
}
