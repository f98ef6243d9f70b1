import type { RangeVar } from 'libpg-query';
import { foldCase, readName } from '../../../core/names.ts';
import type { Condition } from '../../../core/sql-states.ts';
import { withoutResolution } from '../../../core/types/time-resolution.ts';
import type { RelationFacts, TableSource } from '../../catalog.ts';
import type { PlanContext } from '../../context.ts';
import { refuseRest } from '../../parse/tree.ts';
import { findRelation, inSchema, isView, lookUpRelation, type RelationName } from '../../relations.ts';
import type { Relation } from '../build-plan.ts';
import type { Scope } from '../scope.ts';
import { systemTable } from './information-schema.ts';
import { readView, readViewSource } from './view.ts';
import { findWithQuery } from './with.ts';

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
