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

export function isTable(relation: RelationFacts): relation is StoredTable {
  return !isView(relation);
}

/** Lists them all, so it is not for work that each statement does. */
export function relationsOf(catalog: Catalog): RelationFacts[] {
  const inherited = catalog.shared?.all.filter((relation) => relationAt(catalog, relation) === relation) ?? [];
  const listed = [...inherited, ...catalog.own.all];
  return [...listed.filter(isTable), ...listed.filter(isView)];
}

export function tablesOf(catalog: Catalog): StoredTable[] {
  return relationsOf(catalog).filter(isTable);
}

export function viewsOf(catalog: Catalog): ViewFacts[] {
  return relationsOf(catalog).filter(isView);
}

/** Whatever the case of its name. A scope's lasting relation hides a shared temporary one too. */
export function relationAt({ own, shared }: Catalog, key: RelationKey): RelationFacts | undefined {
  const found = own.at(key);
  if (found || !shared || (key.temporary && own.at({ name: key.name }))) return found;
  return shared.at(key);
}

/** Whether a scope has it from the shared database. */
export function isInherited({ shared }: Catalog, relation: RelationFacts): boolean {
  return shared?.at(relation) === relation;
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
  const matchIn = (temporary: boolean): RelationFacts | undefined => {
    const relation = relationAt(catalog, { name: name.text, temporary });
    return relation && matchName([relation], name)[0];
  };
  const found = name.temporary === undefined ? (matchIn(true) ?? matchIn(false)) : matchIn(name.temporary);
  catalog.onLookUp?.(name, found);
  return found;
}

export function tableIn(catalog: Catalog, key: RelationKey): StoredTable | undefined {
  const relation = relationAt(catalog, key);
  return relation?.name === key.name && isTable(relation) ? relation : undefined;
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
  return catalog.own.at(key);
}

/**
 * The foreign keys that refer to a table. Those of a scope's shared tables are not its concern. `altered` has the rules
 * that some tables are about to get.
 */
export function referencesTo(
  catalog: Catalog,
  parent: RelationKey,
  altered: ReadonlyMap<StoredTable, { readonly rules: TableRules }> = new Map(),
): { child: StoredTable; rule: ReferenceRule }[] {
  return [...new Set([...catalog.own.mentioning('parent', parent).filter(isTable), ...altered.keys()])]
    .filter((child) => !isInherited(catalog, child))
    .flatMap((child) =>
      (altered.get(child) ?? child).rules.references.flatMap((rule) =>
        sameKey(rule.parent, parent) ? { child, rule } : [],
      ),
    );
}
