import type { RangeVar } from 'libpg-query';
import { QuoinError, required } from '../../../core/errors.ts';
import { foldCase, matchName, readName } from '../../../core/names.ts';
import type { Condition } from '../../../core/sql-states.ts';
import { NULL } from '../../../core/types/sql-type.ts';
import { withoutResolution } from '../../../core/types/time-resolution.ts';
import type { RelationFacts, TableSource, ViewFacts } from '../../catalog.ts';
import type { PlanContext } from '../../context.ts';
import { literal } from '../../logical/expr.ts';
import { refuseRest } from '../../parse/tree.ts';
import { findRelation, inSchema, isView, lookUpRelation, type RelationName } from '../../relations.ts';
import { columnIndexesOf, findSource } from '../../view-sources.ts';
import type { Relation } from '../build-plan.ts';
import { projectAs } from '../build-plan.ts';
import type { Scope } from '../scope.ts';
import { systemTable } from './information-schema.ts';
import { readView } from './view.ts';
import { findWithQuery } from './with.ts';

// Binds a name in FROM, which may mean a WITH query, a table or a view.

export interface NamedRelation {
  readonly name: string;
  readonly relation: Relation;
}

/** The name of a table or a view. ONLY changes nothing, since no table inherits. Only CREATE has a persistence. */
export function readRelationName(
  { schemaname, relname, inh: _notOnly, relpersistence: _forCreate, ...rest }: RangeVar = {},
  ifUnknownSchema: Condition = 'undefined_table',
): RelationName {
  refuseRest(rest);
  return inSchema(readName(relname), schemaname, ifUnknownSchema);
}

/** Binds a name in FROM: a WITH query, a table or a view. */
export function bindNamedRelation(reference: RangeVar, scope: Scope): NamedRelation {
  const { binder, source } = scope;
  if (reference.schemaname === 'information_schema') {
    const name = foldCase(readRelationName({ ...reference, schemaname: undefined }).text);
    return { name, relation: scan(systemTable(name), binder.context) };
  }
  const { given } = binder.catalog;
  if (given && reference.schemaname === 'pg_given') return { name: 'rows', relation: scan(given, binder.context) };
  const name = readRelationName(reference);
  const withQuery = reference.schemaname === undefined ? findWithQuery(name, scope) : undefined;
  if (withQuery) return { name: withQuery.name, relation: withQuery.read(scope.level, reference.location) };
  if (source.view) return readViewSource(source.view, name, scope);
  const found = lookUpRelation(binder.catalog, name) ?? findRelation(binder.catalog, name, withQueryNames(scope));
  source.relationsRead.add(found);
  return { name: found.name, relation: readRelation(found, scope) };
}

function withQueryNames(scope: Scope | undefined): string[] {
  if (!scope) return [];
  const visible = scope.withQueries?.items.slice(0, scope.visibleWithQueries) ?? [];
  return [...visible.map(({ name }) => name), ...withQueryNames(scope.outer)];
}

export function readRelation(relation: RelationFacts, scope: Scope): Relation {
  return isView(relation) ? readView(relation, scope) : scan(relation, scope.binder.context);
}

export function scan(table: TableSource, context: PlanContext): Relation {
  const columns = table.columns.map(({ name, type }, index) => ({
    column: context.newColumn(name, withoutResolution(type)),
    index,
  }));
  return {
    plan: { kind: 'scan', table: context.scanned(table), columns },
    outputs: columns.map(({ column }) => ({ name: column.name, column })),
  };
}

/**
 * What a table's name means in a view's text: exactly the columns that the table had when the view was created, under
 * the names and in the order of that time. So every `*`, join and name in the text resolves as it did then.
 */
export function readViewSource(view: ViewFacts, written: RelationName, scope: Scope): NamedRelation {
  const { catalog, context, lostColumns } = scope.binder;
  const source = required(
    view.sources.find(
      ({ writtenName: name, home }) =>
        matchName([{ name }], written).length > 0 && home.temporary === (written.temporary ?? home.temporary),
    ),
    "a view's source",
  );
  const found = findSource(catalog, view, source);
  if (!found) throw new QuoinError('undefined_table', `There is no table "${(source.moved ?? source.home).name}".`);
  const { plan, outputs } = readRelation(found.relation, scope);
  const indexes = columnIndexesOf(found);
  const items = indexes.map((index, place) => ({
    name: source.writtenColumns[place],
    expr: index === undefined ? literal(null, NULL) : outputs[index].column,
  }));
  const relation = projectAs(context, plan, items);
  for (const [place, { column }] of relation.outputs.entries()) {
    if (indexes[place] === undefined)
      lostColumns.set(column.id, { table: found.relation.name, column: found.place.columns[place] });
  }
  return { name: source.writtenName, relation };
}
