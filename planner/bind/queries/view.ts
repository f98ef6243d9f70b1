import type { ViewStmt } from 'libpg-query';
import { QuoinError, required, restate } from '../../../core/errors.ts';
import { matchName } from '../../../core/names.ts';
import { NULL } from '../../../core/types/sql-type.ts';
import type { ViewFacts } from '../../catalog.ts';
import { evaluatesSubquery } from '../../decorrelate/filter-outer-rows.ts';
import { literal } from '../../logical/expr.ts';
import { hasVolatileCall } from '../../logical/properties.ts';
import { withoutExcerpt } from '../../parse/excerpt.ts';
import { parseSql } from '../../parse/parse.ts';
import { unwrap } from '../../parse/tree.ts';
import type { RelationName } from '../../relations.ts';
import { columnIndexesOf, findSource } from '../../view-sources.ts';
import { Binder } from '../binder.ts';
import { projectAs, type Relation, share } from '../build-plan.ts';
import { rootScope, type Scope } from '../scope.ts';
import { bindQuery, queryOf } from './query.ts';
import { type NamedRelation, readRelation } from './relation.ts';

const IN_VIEW = 'In the view';

/**
 * A view that is read twice is computed once, like a WITH query, so that its sums of floats equal themselves. One that
 * answers a subquery for each row is not, because each reader's WHERE must keep that subquery from the other rows.
 */
export function readView(view: ViewFacts, { binder, level }: Scope): Relation {
  const { views, context } = binder;
  const known = views.get(view);
  if (known && !hasVolatileCall(known.plan) && !evaluatesSubquery(known.plan)) return share(context, known);
  if (!known && views.has(view)) {
    throw new QuoinError('invalid_object_definition', `The view "${view.name}" refers to itself.`);
  }
  views.set(view, undefined);
  const [{ tree, text }] = parseSql(view.sql);
  try {
    const { plan, outputs } = bindViewQuery(unwrap(tree, 'ViewStmt'), rootScope(binder, text, false, level + 1, view));
    const query = { plan, outputs: outputs.map(({ column }, place) => ({ name: view.columnNames[place], column })) };
    views.set(view, query);
    return share(context, query);
  } catch (error) {
    if (!(error instanceof QuoinError)) throw error;
    // The user did not send the view's text, so the error will point at the view's name instead.
    const message = withoutExcerpt(error.message);
    const placed = message.startsWith(IN_VIEW) ? message : `${IN_VIEW} "${view.name}": ${message}`;
    throw restate(error, placed, { position: undefined });
  }
}

/** `scope` is a root scope of the view's own, since its query sees nothing of the statement around it. */
export function bindViewQuery({ query }: ViewStmt, scope: Scope): Relation {
  return bindQuery(queryOf(query, 'a view'), scope);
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

/** The columns of a view. It has none if it no longer binds, as when its table was replaced by one that lacks a column. */
export function describeView(view: ViewFacts, { context, inputs }: Binder): Relation['outputs'] {
  const binder = new Binder(context, inputs);
  try {
    return readView(view, rootScope(binder, '', false)).outputs;
  } catch (error) {
    if (!(error instanceof QuoinError) || error.code === 'INTERNAL') throw error;
    return [];
  }
}
