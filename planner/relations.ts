/** How a name finds a table or a view. */

import { QuoinError } from '../core/errors.ts';
import { foldCase, matchName, type Name, suggestName } from '../core/names.ts';
import type { Condition } from '../core/sql-states.ts';
import type { ReferenceRule, TableRules } from '../core/table-rules.ts';
import type { Catalog, RelationFacts, RelationKey, StoredTable, ViewFacts } from './catalog.ts';
import { unsupported } from './parse/tree.ts';

export interface RelationName extends Name {
  /** True for `pg_temp.name`, false for `public.name`. Without a schema, a temporary relation hides a lasting one. */
  readonly temporary?: boolean;
}

export function isView(relation: RelationFacts): relation is ViewFacts {
  return 'sql' in relation;
}

export function relationsOf({ tables, views }: Catalog): RelationFacts[] {
  return [...tables, ...views];
}

export function columnNamesOf(relation: RelationFacts): readonly string[] {
  return isView(relation) ? relation.columnNames : relation.columns.map(({ name }) => name);
}

/** No two relations of a catalog have the same key. */
export function sameKey(a: RelationKey, b: RelationKey): boolean {
  return !a.temporary === !b.temporary && foldCase(a.name) === foldCase(b.name);
}

export function inSchema(
  name: Name,
  schema: string | undefined,
  ifUnknown: Condition = 'invalid_schema_name',
): RelationName {
  if (schema === undefined) return name;
  if (schema === 'public' || schema === 'pg_temp') return { ...name, temporary: schema === 'pg_temp' };
  throw new QuoinError(ifUnknown, `There is no schema "${schema}" with tables in it. They are in "public".`);
}

export function lookUpRelation(catalog: Catalog, name: RelationName): RelationFacts | undefined {
  const matches = relationsOf(catalog).filter((relation) => matchName([relation], name).length > 0);
  const temporary = name.temporary ?? matches.some((relation) => relation.temporary);
  const found = matches.find((relation) => !relation.temporary === !temporary);
  catalog.onLookUp?.(name, found);
  return found;
}

export function tableIn({ tables }: Catalog, { name, temporary }: RelationKey): StoredTable | undefined {
  return tables.find((table) => table.name === name && !table.temporary === !temporary);
}

/** `others` are further names that the user may have meant. */
export function findRelation(catalog: Catalog, name: RelationName, others: readonly string[] = []): RelationFacts {
  const relation = lookUpRelation(catalog, name);
  if (relation) return relation;
  if (/^pg_/i.test(name.text)) throw unsupported(`The system table ${name.text}`, 'Use information_schema.');
  const known = [...others, ...relationsOf(catalog).map((candidate) => candidate.name)];
  const advice = known.length === 0 ? ' No table has been loaded or created.' : suggestName(name.text, known);
  throw new QuoinError('undefined_table', `There is no table "${name.text}".${advice}`);
}

/** The table or view that keeps a new one from having this key. A scope may hide those that it inherits. */
export function holderOfName(catalog: Catalog, key: RelationKey): RelationFacts | undefined {
  return relationsOf(catalog).find((relation) => sameKey(relation, key) && !catalog.inherited?.has(relation));
}

/** The foreign keys that refer to a table. Those of a scope's shared tables are not its concern. */
export function referencesTo(
  { tables, inherited }: Catalog,
  parent: RelationKey,
  rulesOf: (table: StoredTable) => TableRules = ({ rules }) => rules,
): { child: StoredTable; rule: ReferenceRule }[] {
  return tables
    .filter((child) => !inherited?.has(child))
    .flatMap((child) =>
      rulesOf(child).references.flatMap((rule) => (sameKey(rule.parent, parent) ? { child, rule } : [])),
    );
}
