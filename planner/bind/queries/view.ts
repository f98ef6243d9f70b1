import type { ViewStmt } from 'libpg-query';
import { QuoinError, restate } from '../../../core/errors.ts';
import type { Catalog, ViewFacts } from '../../catalog.ts';
import { evaluatesSubquery } from '../../decorrelate/filter-outer-rows.ts';
import { hasVolatileCall } from '../../logical/properties.ts';
import { withoutExcerpt } from '../../parse/excerpt.ts';
import { parseSql } from '../../parse/parse.ts';
import { unwrap } from '../../parse/tree.ts';
import { Binder } from '../binder.ts';
import { type Relation, share } from '../build-plan.ts';
import { rootScope, type Scope } from '../scope.ts';
import { bindQuery, queryOf } from './query.ts';

// Binds the text of a view, in the statement that reads it.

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

/** The columns of a view. It has none if it no longer binds, as when its table was replaced by one that lacks a column. */
export function describeView(
  view: ViewFacts,
  { context, inputs, byKind }: Binder,
  catalog: Catalog = inputs.catalog,
): Relation['outputs'] {
  const binder = new Binder(context, inputs, byKind, catalog);
  try {
    return readView(view, rootScope(binder, '', false)).outputs;
  } catch (error) {
    if (!(error instanceof QuoinError) || error.code === 'INTERNAL') throw error;
    return [];
  }
}
