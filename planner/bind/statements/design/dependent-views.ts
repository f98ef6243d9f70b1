import type { Catalog, RelationFacts, StoredTable, ViewFacts } from '../../../catalog.ts';
import { isView } from '../../../relations.ts';
import { withDependents } from '../../../view-sources.ts';
import { describeView } from '../../queries/view.ts';
import type { Scope } from '../../scope.ts';

/** The views that work today and would fail without these columns, and those that read them. */
export function viewsUsing(table: StoredTable, columns: ReadonlySet<string>, { binder }: Scope): RelationFacts[] {
  if (columns.size === 0) return [];
  const { own, shared } = binder.catalog;
  const narrowed = { ...table, columns: table.columns.filter(({ name }) => !columns.has(name)) };
  const later: Catalog = { own: own.with(narrowed), shared };
  const binds = (view: ViewFacts, catalog: Catalog): boolean => describeView(view, binder, catalog).length > 0;
  const readers = withDependents(binder.catalog, [table]).filter(isView);
  return withDependents(
    binder.catalog,
    readers.filter((view) => !binds(view, later) && binds(view, binder.catalog)),
  );
}
