import type { Alias, Node } from 'libpg-query';
import { type ErrorCode, QuoinError } from '../../../core/errors.ts';
import { NameIndex, readName } from '../../../core/names.ts';
import type { Condition } from '../../../core/sql-states.ts';
import { refuseRest, stringsOf } from '../../parse/tree.ts';
import type { Relation } from '../build-plan.ts';
import type { Field, Names } from '../scope.ts';

// The names that an alias gives to a table and its columns, as in `from t as a (x, y)`.

export function requireDistinctQualifiers(names: Names): Names {
  const seen = new Set<string>();
  for (const { name } of names.qualifiers) {
    if (seen.has(name))
      throw new QuoinError('duplicate_alias', `The table name "${name}" is used twice. Give one an alias.`);
    seen.add(name);
  }
  return names;
}

export function aliasNames(original: readonly Field[], ownName: string | undefined, alias: Alias = {}): Names {
  const { aliasname, colnames, ...rest } = alias;
  refuseRest(rest);
  const name = aliasname === undefined ? ownName : readName(aliasname).text;
  const fields = new NameIndex(renamed(original, colnames, name));
  return { qualifiers: name === undefined ? [] : [{ name, fields }], fields };
}

/** Applies a list of column names, which may be shorter than the relation. */
export function renameColumns(
  { plan, outputs }: Relation,
  names: readonly Node[] | undefined,
  owner: string,
  ifTooMany?: ErrorCode,
): Relation {
  return { plan, outputs: renamed(outputs, names, owner, ifTooMany) };
}

function renamed<T extends { readonly name: string }>(
  columns: readonly T[],
  written: readonly Node[] | undefined,
  owner = '',
  ifTooMany: ErrorCode | Condition = 'invalid_column_reference',
): readonly T[] {
  if (!written) return columns;
  if (written.length > columns.length) {
    throw new QuoinError(ifTooMany, `"${owner}" has ${columns.length} columns, but ${written.length} names are given.`);
  }
  const names = stringsOf(written);
  return columns.map((column, place) =>
    place < names.length ? { ...column, name: readName(names[place]).text } : column,
  );
}
