import type { DropStmt, Node, ObjectType, RenameStmt } from 'libpg-query';
import { QuoinError } from '../../../core/errors.ts';
import { foldCase, type Name, readName } from '../../../core/names.ts';
import type { TableFacts, ViewFacts } from '../../catalog.ts';
import { refuseRest, stringsOf, unsupported, unwrap } from '../../parse/tree.ts';
import type { BoundStatement } from '../../statement.ts';
import {
  describeView,
  findRelation,
  isView,
  lookUpRelation,
  readRelationName,
  requirePublic,
} from '../queries/relation.ts';
import type { Scope } from '../scope.ts';
import { columnFinder, findTable, holderOfName, nameTaken } from './target.ts';

function objectWord(type: ObjectType | undefined): string {
  return String(type).replace('OBJECT_', '').replaceAll('_', ' ');
}

function findUnlessMissing(name: Name, mayBeMissing: boolean, { binder }: Scope): TableFacts | ViewFacts | undefined {
  return mayBeMissing ? lookUpRelation(binder.catalog, name) : findRelation(binder.catalog, name);
}

export function bindDrop(
  { objects = [], removeType, behavior, missing_ok = false, ...rest }: DropStmt,
  scope: Scope,
): BoundStatement {
  // CREATE INDEX made nothing.
  if (removeType === 'OBJECT_INDEX') return { kind: 'nothing' };
  if (removeType !== 'OBJECT_TABLE' && removeType !== 'OBJECT_VIEW')
    throw unsupported(`DROP ${objectWord(removeType)}`);
  refuseRest(rest);
  const names = new Set<string>();
  for (const object of objects) {
    const relation = findUnlessMissing(droppedName(object), missing_ok, scope);
    if (!relation) continue;
    const kind = isView(relation) ? 'VIEW' : 'TABLE';
    if (kind !== objectWord(removeType)) {
      throw new QuoinError('NAME', `"${relation.name}" is a ${kind.toLowerCase()}. Use DROP ${kind}.`);
    }
    names.add(relation.name);
  }
  if (names.size === 0) return { kind: 'nothing' };
  const dependents = behavior === 'DROP_CASCADE' ? viewsReading(names, scope) : [];
  return { kind: 'drop', names: [...new Set([...names, ...dependents])] };
}

function droppedName(object: Node): Name {
  const parts = stringsOf(unwrap(object, 'List').items).map(readName);
  const schema = parts.slice(0, -1).map(({ text }) => text);
  if (schema.length > 0) requirePublic(foldCase(schema.join('.')));
  return parts[parts.length - 1];
}

function viewsReading(names: ReadonlySet<string>, { binder }: Scope): string[] {
  const { views, inherited } = binder.catalog;
  const readsOne = (view: ViewFacts): boolean =>
    [...(describeView(view, binder)?.reads ?? [])].some((name) => names.has(name));
  return views.filter((view) => !inherited?.has(view.name) && readsOne(view)).map(({ name }) => name);
}

export function bindRename(statement: RenameStmt, scope: Scope): BoundStatement {
  const {
    renameType,
    relation,
    subname,
    newname,
    missing_ok = false,
    relationType: _ofColumn,
    behavior: _neverCascades,
    ...rest
  } = statement;
  if (renameType !== 'OBJECT_TABLE' && renameType !== 'OBJECT_VIEW' && renameType !== 'OBJECT_COLUMN') {
    throw unsupported(`Renaming a ${objectWord(renameType)}`);
  }
  refuseRest(rest);
  const found = findUnlessMissing(readRelationName(relation), missing_ok, scope);
  if (!found) return { kind: 'nothing' };
  const to = readName(newname).text;
  if (renameType === 'OBJECT_COLUMN') {
    const table = findTable(relation, scope);
    const index = columnFinder(table.name, table.columns)(readName(subname));
    const clash = table.columns.find(({ name }, place) => place !== index && foldCase(name) === foldCase(to));
    if (clash) throw new QuoinError('NAME', `"${table.name}" already has a column "${clash.name}".`);
    return { kind: 'renameColumn', table, index, to };
  }
  if (renameType === 'OBJECT_VIEW' && !isView(found))
    throw new QuoinError('NAME', `"${found.name}" is a table. Use ALTER TABLE.`);
  const holder = holderOfName(scope.binder.catalog, to);
  if (holder && (holder !== found || to === found.name)) throw nameTaken(holder.name);
  return { kind: 'rename', from: found.name, to };
}
