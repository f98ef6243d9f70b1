/**
 * Keeps views attached to what they read. A view's text never changes. Beside it, each source says what the names in
 * that text are called today, so after `alter table t rename a to b` the text still says `a`, and the source maps it to `b`.
 */

import { matchName } from '../core/names.ts';
import type { Catalog, RelationFacts, RelationKey, SourcePlace, ViewFacts, ViewSource } from './catalog.ts';
import { columnNamesOf, isInherited, isView, lookUpRelation, sameKey } from './relations.ts';

/** The relation that a source means today, and the place by which it was found. */
interface FoundSource {
  readonly relation: RelationFacts;
  readonly place: SourcePlace;
}

export function sourceOf(relation: RelationFacts): ViewSource {
  const { name, temporary = false } = relation;
  const columns = columnNamesOf(relation);
  return { writtenName: name, writtenColumns: columns, home: { name, temporary, columns } };
}

export function findSource(catalog: Catalog, view: ViewFacts, source: ViewSource): FoundSource | undefined {
  const { home, moved } = source;
  const isShared = (relation: RelationFacts): boolean => isInherited(catalog, relation);
  for (const place of moved ? [home, moved] : [home]) {
    // Whatever a scope creates hides a shared table even from shared views.
    const temporary = isShared(view) ? undefined : place.temporary;
    const relation = lookUpRelation(catalog, { text: place.name, quoted: false, temporary });
    if (!relation || relation === view) continue;
    // A scope cannot rename a shared table's columns, so any rename that its view followed was of a table that hid it.
    const keepsNames = isShared(relation) && !isShared(view);
    return { relation, place: keepsNames ? { ...place, columns: source.writtenColumns } : place };
  }
}

/** Where each of a source's columns is in its relation. Undefined for one that a replacement lacks. */
export function columnIndexesOf({ relation, place }: FoundSource): (number | undefined)[] {
  const present = columnNamesOf(relation).map((name, index) => ({ name, index }));
  const exact = new Map(present.map(({ name, index }) => [name, index]));
  const wanted = new Set(place.columns);
  const unclaimed = present.filter(({ name }) => !wanted.has(name));
  return place.columns.map((text) => {
    if (exact.has(text)) return exact.get(text);
    const [inOtherCase, rival] = matchName(unclaimed, { text, quoted: false });
    return rival ? undefined : inOtherCase?.index;
  });
}

/** The view as it must be once a column of `relation` has a new name. `catalog` is from before the change. */
export function followColumn(
  catalog: Catalog,
  view: ViewFacts,
  relation: RelationFacts,
  index: number,
  to: string,
): ViewFacts {
  return mapSources(view, (source) => {
    const found = findSource(catalog, view, source);
    if (found?.relation !== relation) return source;
    const indexes = columnIndexesOf(found);
    const columns = found.place.columns.map((name, at) => (indexes[at] === index ? to : name));
    return { ...source, [found.place === source.home ? 'home' : 'moved']: { ...found.place, columns } };
  });
}

/** The view as it must be once `relation` has a new name. `catalog` is from before the change. */
export function followRelation(catalog: Catalog, view: ViewFacts, relation: RelationFacts, to: string): ViewFacts {
  return mapSources(view, (source) => {
    const found = findSource(catalog, view, source);
    if (found?.relation !== relation) return source;
    const moved = { ...found.place, name: to };
    return sameKey(moved, source.home) ? { ...source, home: moved, moved: undefined } : { ...source, moved };
  });
}

/** The view as it must be once another relation has taken a name: it stops following the one that left that name. */
export function returnHome(view: ViewFacts, taken: RelationKey): ViewFacts {
  if (sameKey(view, taken)) return view;
  return mapSources(view, (source) =>
    source.moved && sameKey(source.home, taken) ? { ...source, moved: undefined } : source,
  );
}

function mapSources(view: ViewFacts, map: (source: ViewSource) => ViewSource): ViewFacts {
  const sources = view.sources.map(map);
  return sources.every((source, index) => source === view.sources[index]) ? view : { ...view, sources };
}

function relationsReadBy(catalog: Catalog, view: ViewFacts): RelationFacts[] {
  return view.sources.flatMap((source) => findSource(catalog, view, source)?.relation ?? []);
}

/** A scope leaves the shared views as they are. */
function ownViews({ own }: Catalog): ViewFacts[] {
  return own.all.filter(isView);
}

/** The relations, and the views that read them at any depth. */
export function withDependents(catalog: Catalog, relations: Iterable<RelationFacts>): RelationFacts[] {
  const readers = ownViews(catalog).map((view) => ({ view, reads: relationsReadBy(catalog, view) }));
  const reached = new Set(relations);
  for (const relation of reached) {
    for (const { view, reads } of readers) if (reads.includes(relation)) reached.add(view);
  }
  return [...reached];
}

/** Whether a view that is about to be defined would find itself, at any depth. */
export function wouldReadItself(catalog: Catalog, view: ViewFacts): boolean {
  const reached = new Set([view]);
  for (const reader of reached) {
    if (reader.sources.some(({ home, moved }) => sameKey(home, view) || (moved && sameKey(moved, view)))) return true;
    for (const relation of relationsReadBy(catalog, reader)) if (isView(relation)) reached.add(relation);
  }
  return false;
}
