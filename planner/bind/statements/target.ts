import type { RangeVar } from 'libpg-query';
import type { ColumnDefinition } from '../../../core/columns.ts';
import { QuoinError } from '../../../core/errors.ts';
import { type Name, NameIndex, suggestName } from '../../../core/names.ts';
import type { StoredTable } from '../../catalog.ts';
import type { Expr } from '../../logical/expr.ts';
import { unsupported } from '../../parse/tree.ts';
import { findRelation, isView } from '../../relations.ts';
import { castOnAssignment } from '../expressions/cast.ts';
import { convertAtResolution } from '../expressions/time-resolution.ts';
import { readRelationName } from '../queries/relation.ts';
import { at, type Scope } from '../scope.ts';

/** The table that a statement changes. */
export function findTable(reference: RangeVar | undefined, scope: Scope): StoredTable {
  return at(scope, reference?.location, () => {
    const relation = findRelation(scope.binder.catalog, readRelationName(reference));
    if (isView(relation)) throw unsupported(`Changing the view "${relation.name}"`, 'Change its tables instead.');
    return relation;
  });
}

/** Makes a function that gives the place of a column in the table. */
export function columnFinder(table: string, columns: readonly { readonly name: string }[]): (name: Name) => number {
  const index = new NameIndex(columns.map(({ name }, place) => ({ name, place })));
  return (name) => {
    const [column, other] = index.match(name);
    if (other)
      throw new QuoinError(
        'ambiguous_column',
        `"${name.text}" could be "${column.name}" or "${other.name}". Quote it.`,
      );
    if (column) return column.place;
    const suggestion = suggestName(
      name.text,
      columns.map((candidate) => candidate.name),
    );
    throw new QuoinError('undefined_column', `"${table}" has no column "${name.text}".${suggestion}`);
  };
}

export function storeIn({ name, type }: ColumnDefinition, value: Expr, { binder }: Scope): Expr {
  return convertAtResolution(value, type, binder.context, (plain) =>
    castOnAssignment(value, plain, `The column "${name}"`),
  );
}

export function nameTaken(name: string): QuoinError {
  return new QuoinError(
    'duplicate_table',
    `There is already a table or view "${name}". Drop it, or choose another name.`,
  );
}

/** Columns may differ only in case, as those of a loaded file can, since quotes tell them apart. */
export function requireDistinctColumns(names: readonly string[]): void {
  const seen = new Set<string>();
  for (const name of names) {
    if (seen.has(name)) throw new QuoinError('duplicate_column', `The column "${name}" is named twice.`);
    seen.add(name);
  }
}
