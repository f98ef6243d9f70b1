import type { Constraint, Node, RangeVar } from 'libpg-query';
import { type ColumnDefinition, placesOf } from '../../../../core/columns.ts';
import { QuoinError } from '../../../../core/errors.ts';
import { matchName, readName } from '../../../../core/names.ts';
import type { ReferenceAction, ReferenceRule, TableRules } from '../../../../core/table-rules.ts';
import { isKeyOn, plainColumnsOfKey } from '../../../../core/table-rules.ts';
import { type TypeKind, typeName } from '../../../../core/types/sql-type.ts';
import type { RelationKey } from '../../../catalog.ts';
import { stringsOf, unsupported } from '../../../parse/tree.ts';
import { findRelation, isView, lookUpRelation } from '../../../relations.ts';
import { castsImplicitly } from '../../../typing/coercion.ts';
import { readRelationName } from '../../queries/relation.ts';
import { at } from '../../scope.ts';
import { columnFinder } from '../target.ts';
import type { TableDesign } from './table-design.ts';

// Binds REFERENCES and FOREIGN KEY.

interface Parent extends RelationKey {
  readonly columns: readonly ColumnDefinition[];
  readonly rules: TableRules;
}

/** By the parser's letters. */
const ACTIONS: Readonly<Record<string, ReferenceAction>> = {
  a: 'no action',
  r: 'restrict',
  c: 'cascade',
  n: 'set null',
  d: 'set default',
};

export function addReference(constraint: Constraint, design: TableDesign): void {
  const {
    conname,
    pktable,
    fk_attrs,
    pk_attrs,
    fk_del_set_cols,
    fk_upd_action = 'a',
    fk_del_action = 'a',
  } = constraint;
  if (constraint.fk_with_period || constraint.pk_with_period) throw unsupported('PERIOD in a foreign key');
  const parent = at(design.scope, pktable?.location, () => findParent(pktable, design));
  const declared = (names: readonly Node[] | undefined): string[] =>
    stringsOf(names).map((name) => design.declare(readName(name)));
  const columns = declared(fk_attrs);
  const setOnDelete = fk_del_set_cols && [...new Set(declared(fk_del_set_cols))];
  const stray = setOnDelete?.find((column) => !columns.includes(column));
  if (stray !== undefined) {
    throw new QuoinError(
      'invalid_column_reference',
      `ON DELETE cannot set "${stray}", which is not in the foreign key.`,
    );
  }
  const rule: ReferenceRule = {
    name: design.constraintName(conname, columns, 'fkey'),
    columns,
    parent: { name: parent.name, temporary: parent.temporary },
    parentColumns: referencedColumns(pk_attrs, parent),
    onUpdate: ACTIONS[fk_upd_action],
    onDelete: ACTIONS[fk_del_action],
    setOnDelete,
    matchesFully: constraint.fk_matchtype === 'f',
    isDeferred: constraint.initdeferred,
  };
  requireComparable(rule, design.columns, parent.columns);
  design.add('references', rule);
  if (!constraint.skip_validation) design.unproven.add(rule);
}

function findParent(reference: RangeVar | undefined, { key, columns, rules, scope }: TableDesign): Parent {
  const { catalog } = scope.binder;
  const name = readRelationName(reference);
  const meansTemporary = name.temporary ?? (key.temporary || lookUpRelation(catalog, name)?.temporary === true);
  if (matchName([key], name).length > 0 && meansTemporary === key.temporary) return { ...key, columns, rules };
  const parent = findRelation(catalog, name);
  if (isView(parent))
    throw new QuoinError('wrong_relation_kind', `A foreign key cannot refer to the view "${parent.name}".`);
  if (!parent.temporary === !key.temporary) return parent;
  const message = `A foreign key cannot join a temporary table and a lasting one, as "${key.name}" and "${parent.name}" are.`;
  throw new QuoinError('invalid_table_definition', message);
}

function referencedColumns(written: readonly Node[] | undefined, parent: Parent): readonly string[] {
  const { name, columns, rules } = parent;
  if (!written) {
    const primary = rules.keys.find(({ kind }) => kind === 'primary');
    const names = primary && plainColumnsOfKey(primary);
    if (names) return names;
    throw new QuoinError('undefined_object', `"${name}" has no primary key to refer to. Add one with ALTER TABLE.`);
  }
  const placeOf = columnFinder(name, columns);
  const names = stringsOf(written).map((column) => columns[placeOf(readName(column))].name);
  if (new Set(names).size === names.length && rules.keys.some((key) => isKeyOn(key, names))) return names;
  const message = `"${name}" has no primary key or unique constraint on (${names.join(', ')}). Add one with ALTER TABLE.`;
  throw new QuoinError('invalid_foreign_key', message);
}

/** Within each of these, PostgreSQL lets a wider type refer to a narrower one. */
const FAMILIES: readonly (readonly TypeKind[])[] = [
  ['smallint', 'integer', 'bigint'],
  ['decimal', 'numeric'],
  ['real', 'double'],
  ['date', 'timestamp', 'timestamptz'],
];

export function requireComparable(
  { name, columns, parentColumns }: ReferenceRule,
  ofChild: readonly ColumnDefinition[],
  ofParent: readonly ColumnDefinition[],
): void {
  if (columns.length !== parentColumns.length) {
    const message = `The foreign key "${name}" has ${columns.length} columns, but refers to ${parentColumns.length}.`;
    throw new QuoinError('invalid_foreign_key', message);
  }
  const parentPlaces = placesOf(ofParent, parentColumns);
  for (const [part, place] of placesOf(ofChild, columns).entries()) {
    const [from, to] = [ofChild[place].type, ofParent[parentPlaces[part]].type];
    if (castsImplicitly(from.kind, to.kind)) continue;
    if (FAMILIES.some((family) => family.includes(from.kind) && family.includes(to.kind))) continue;
    const pair = `"${columns[part]}" is ${typeName(from)}, and "${parentColumns[part]}" is ${typeName(to)}`;
    throw new QuoinError('TYPE', `The foreign key "${name}" cannot compare its columns: ${pair}.`);
  }
}
