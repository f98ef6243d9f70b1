import type { DropStmt, Node, ObjectType, RenameStmt } from 'libpg-query';
import { QuoinError } from '../../../core/errors.ts';
import { foldCase, readName } from '../../../core/names.ts';
import type { RelationFacts } from '../../catalog.ts';
import type { ParsedStatement } from '../../parse/parse.ts';
import { refuseRest, stringsOf, unsupported, unwrap } from '../../parse/tree.ts';
import {
  columnNamesOf,
  findRelation,
  holderOfName,
  inSchema,
  isView,
  lookUpRelation,
  type RelationName,
} from '../../relations.ts';
import type { BoundStatement } from '../../statement.ts';
import { withDependents } from '../../view-sources.ts';
import { readRelationName } from '../queries/relation.ts';
import type { Scope } from '../scope.ts';
import { findConstraint } from './alter-table.ts';
import { Alteration } from './design/alteration.ts';
import { bindDropIndexes } from './indexes.ts';
import { columnFinder, findTable, nameTaken } from './target.ts';

// Binds DROP and the renaming of tables, views, columns and constraints.

function objectWord(type: ObjectType | undefined): string {
  return String(type).replace('OBJECT_', '').replaceAll('_', ' ');
}

function findUnlessMissing(name: RelationName, mayBeMissing: boolean, { binder }: Scope): RelationFacts | undefined {
  return mayBeMissing ? lookUpRelation(binder.catalog, name) : findRelation(binder.catalog, name);
}

export function bindDrop(
  { objects = [], removeType, behavior, missing_ok = false, ...rest }: DropStmt,
  parsed: ParsedStatement,
  scope: Scope,
): BoundStatement {
  const cascades = behavior === 'DROP_CASCADE';
  if (removeType === 'OBJECT_INDEX') return bindDropIndexes(objects.map(droppedName), cascades, parsed, scope);
  if (removeType !== 'OBJECT_TABLE' && removeType !== 'OBJECT_VIEW')
    throw unsupported(`DROP ${objectWord(removeType)}`);
  refuseRest(rest);
  const named = new Set<RelationFacts>();
  for (const object of objects) {
    const relation = findUnlessMissing(droppedName(object), missing_ok, scope);
    if (!relation) continue;
    const kind = isView(relation) ? 'VIEW' : 'TABLE';
    if (kind !== objectWord(removeType)) {
      throw new QuoinError('wrong_relation_kind', `"${relation.name}" is a ${kind.toLowerCase()}. Use DROP ${kind}.`);
    }
    named.add(relation);
  }
  if (named.size === 0) return { kind: 'nothing' };
  const alteration = new Alteration(parsed, scope);
  for (const parent of named) {
    for (const { child, rule } of alteration.referencesTo(parent)) {
      if (!named.has(child)) alteration.dropDependent(child, rule, parent.name, cascades);
    }
  }
  const relations = cascades ? withDependents(scope.binder.catalog, named) : [...named];
  return { kind: 'alter', dropped: relations, changes: alteration.changes() };
}

function droppedName(object: Node): RelationName {
  const parts = stringsOf(unwrap(object, 'List').items).map(readName);
  const schema = parts.slice(0, -1).map(({ text }) => text);
  return inSchema(parts[parts.length - 1], schema.length > 0 ? foldCase(schema.join('.')) : undefined);
}

export function bindRename(statement: RenameStmt, parsed: ParsedStatement, scope: Scope): BoundStatement {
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
  if (!['OBJECT_TABLE', 'OBJECT_VIEW', 'OBJECT_COLUMN', 'OBJECT_TABCONSTRAINT'].includes(renameType ?? '')) {
    throw unsupported(`ALTER ${objectWord(renameType)} … RENAME`);
  }
  refuseRest(rest);
  const found = findUnlessMissing(readRelationName(relation), missing_ok, scope);
  if (!found) return { kind: 'nothing' };
  const to = readName(newname).text;
  if (renameType === 'OBJECT_TABCONSTRAINT') {
    const alteration = new Alteration(parsed, scope);
    const design = alteration.designOf(findTable(relation, scope));
    const rule = findConstraint(subname, design);
    design.replace(rule, { ...rule, name: design.constraintName(newname, [], 'parts' in rule ? 'key' : 'check') });
    return { kind: 'alter', changes: alteration.changes() };
  }
  if (renameType === 'OBJECT_COLUMN') return bindRenameColumn(found, subname, to);
  if (renameType === 'OBJECT_VIEW' && !isView(found))
    throw new QuoinError('wrong_relation_kind', `"${found.name}" is a table. Use ALTER TABLE.`);
  const holder = holderOfName(scope.binder.catalog, { name: to, temporary: found.temporary });
  if (holder && (holder !== found || to === found.name)) throw nameTaken(holder.name);
  return { kind: 'rename', relation: found, to };
}

function bindRenameColumn(relation: RelationFacts, from: string | undefined, to: string): BoundStatement {
  const columns = columnNamesOf(relation).map((name) => ({ name }));
  const index = columnFinder(relation.name, columns)(readName(from));
  const clash = columns.find(({ name }, place) => place !== index && foldCase(name) === foldCase(to));
  if (clash) throw new QuoinError('duplicate_column', `"${relation.name}" already has a column "${clash.name}".`);
  return { kind: 'renameColumn', relation, index, to };
}
