import type { RangeVar, ViewStmt } from 'libpg-query';
import { QuoinError } from '../../../core/errors.ts';
import { foldCase, matchName, type Name, readName, suggestName } from '../../../core/names.ts';
import type { Catalog, TableFacts, ViewFacts } from '../../catalog.ts';
import type { PlanContext } from '../../context.ts';
import { hasVolatileCall } from '../../logical/properties.ts';
import { parseSql } from '../../parse/parse.ts';
import { refuseRest, unsupported, unwrap } from '../../parse/tree.ts';
import { Binder } from '../binder.ts';
import { type Relation, share } from '../build-plan.ts';
import { rootScope, type Scope } from '../scope.ts';
import { renameColumns } from './from.ts';
import { bindInformationSchema } from './information-schema.ts';
import { bindQuery, queryOf } from './query.ts';
import { findWithQuery } from './with.ts';

const IN_VIEW = 'In the view';

export interface NamedRelation {
  readonly name: string;
  readonly relation: Relation;
}

export function isView(relation: TableFacts | ViewFacts): relation is ViewFacts {
  return 'sql' in relation;
}

/** Every table is in the schema `public`. */
export function requirePublic(schema: string | undefined): void {
  if (schema !== undefined && schema !== 'public') {
    throw new QuoinError('NAME', `There is no schema "${schema}" with tables in it. They are all in "public".`);
  }
}

/** The name of a table or a view. ONLY, TEMP and UNLOGGED hold of every table: none inherits or outlives its database. */
export function readRelationName({
  schemaname,
  relname,
  inh: _notOnly,
  relpersistence: _temp,
  ...rest
}: RangeVar = {}): Name {
  refuseRest(rest);
  requirePublic(schemaname);
  return readName(relname);
}

export function lookUpRelation({ tables, views }: Catalog, name: Name): TableFacts | ViewFacts | undefined {
  const [relation, other] = matchName([...tables, ...views], name);
  if (other) throw new QuoinError('NAME', `"${name.text}" could be "${relation.name}" or "${other.name}". Quote it.`);
  return relation;
}

export function findRelation(catalog: Catalog, name: Name, others: readonly string[] = []): TableFacts | ViewFacts {
  const relation = lookUpRelation(catalog, name);
  if (relation) return relation;
  if (/^pg_/i.test(name.text)) throw unsupported(`The system table ${name.text}`, 'Use information_schema.');
  const known = [...others, ...[...catalog.tables, ...catalog.views].map((candidate) => candidate.name)];
  const advice = known.length === 0 ? ' No table has been loaded or created.' : suggestName(name.text, known);
  throw new QuoinError('NAME', `There is no table "${name.text}".${advice}`);
}

/** Binds a name in FROM: a WITH query, a table or a view. */
export function bindNamedRelation(reference: RangeVar, scope: Scope): NamedRelation {
  const { binder } = scope;
  if (reference.schemaname === 'information_schema') {
    const name = foldCase(readRelationName({ ...reference, schemaname: undefined }).text);
    return { name, relation: bindInformationSchema(name, binder) };
  }
  const name = readRelationName(reference);
  const withQuery = reference.schemaname === undefined ? findWithQuery(name, scope) : undefined;
  if (withQuery) return { name: withQuery.name, relation: withQuery.read(scope.level, reference.location) };
  const found = lookUpRelation(binder.catalog, name) ?? findRelation(binder.catalog, name, withQueryNames(scope));
  binder.relationsRead.add(found.name);
  return { name: found.name, relation: isView(found) ? readView(found, scope) : scan(found, binder.context) };
}

function withQueryNames(scope: Scope | undefined): string[] {
  if (!scope) return [];
  const visible = scope.withQueries?.items.slice(0, scope.visibleWithQueries) ?? [];
  return [...visible.map(({ name }) => name), ...withQueryNames(scope.outer)];
}

export function scan(table: TableFacts, context: PlanContext): Relation {
  const columns = table.columns.map(({ name, type }, index) => ({ column: context.newColumn(name, type), index }));
  return {
    plan: { kind: 'scan', table, columns },
    outputs: columns.map(({ column }) => ({ name: column.name, column })),
  };
}

/** A view that is read twice is computed once, like a WITH query, so that its sums of floats equal themselves. */
function readView(view: ViewFacts, scope: Scope): Relation {
  const { views, context } = scope.binder;
  const known = views.get(view);
  if (known && !hasVolatileCall(known.plan)) return share(context, known);
  if (!known && views.has(view)) throw new QuoinError('NAME', `The view "${view.name}" refers to itself.`);
  views.set(view, undefined);
  const [{ tree, text }] = parseSql(view.sql);
  try {
    const query = bindViewQuery(unwrap(tree, 'ViewStmt'), view.name, text, scope);
    views.set(view, query);
    return share(context, query);
  } catch (error) {
    // The excerpt is of the innermost view's text, which the user did not send.
    if (error instanceof QuoinError && !error.message.startsWith(IN_VIEW))
      error.message = `${IN_VIEW} "${view.name}": ${error.message}`;
    throw error;
  }
}

/** Binds the query of a CREATE VIEW, which sees nothing of the statement around it. */
export function bindViewQuery(
  { query, aliases }: ViewStmt,
  name: string,
  text: string,
  { binder, level }: Scope,
): Relation {
  const scope = rootScope(binder, text, undefined, level + 1);
  return renameColumns(bindQuery(queryOf(query, 'a view'), scope), aliases, name);
}

/** Binds a view for what it tells of itself. Undefined if it is broken, as when one of its tables was dropped. */
export function describeView(
  view: ViewFacts,
  { context, catalog }: Binder,
): { outputs: Relation['outputs']; reads: ReadonlySet<string> } | undefined {
  const binder = new Binder(context, catalog);
  binder.describesOnly = true;
  try {
    const { outputs } = readView(view, rootScope(binder, '', undefined));
    return { outputs, reads: binder.relationsRead };
  } catch (error) {
    if (!(error instanceof QuoinError) || error.code === 'INTERNAL') throw error;
  }
}
