// Reads a list of scalars as arrays, straight from its levels.

import type { SchemaTree } from 'hyparquet';
import { allValid, nullVector, setNull } from '../../core/vectors/build.ts';
import { spreadRows } from '../../core/vectors/null-rows.ts';
import { rowCountOf } from '../../core/vectors/slice.ts';
import type { TypedLists } from '../arrays.ts';
import { inputError } from '../source-batch.ts';
import { joinLevels } from './levels.ts';
import type { Leaf } from './pages.ts';

/** Whether a list's repeated group only wraps its element. In older files the group is the element. */
export function isWrapper({ element, children }: SchemaTree, list: SchemaTree): boolean {
  const isOldStyle = element.name === 'array' || element.name === `${list.element.name}_tuple`;
  return children.length === 1 && children[0].element.repetition_type !== 'REPEATED' && !isOldStyle;
}

export function wrongRowCount(): Error {
  return inputError('it has more or fewer values than its row group has rows');
}

/** Undefined unless the column is a list of scalars in today's form of three levels. */
export function readLists(column: SchemaTree, [leaf]: readonly Leaf[], rowCount: number): TypedLists | undefined {
  const { element, children } = column;
  const isList = (element.logical_type?.type ?? element.converted_type) === 'LIST' && children.length === 1;
  if (!isList || element.repetition_type === 'REPEATED') return undefined;
  const [repeated] = children;
  if (repeated.element.repetition_type !== 'REPEATED' || !isWrapper(repeated, column)) return undefined;
  const [item] = repeated.children;
  if (item.children.length > 0) return undefined;

  const hasList = element.repetition_type === 'OPTIONAL' ? 1 : 0;
  const hasValue = hasList + (item.element.repetition_type === 'OPTIONAL' ? 2 : 1);
  const [definitions, repetitions] = [leaf.definitions, leaf.repetitions].map(joinLevels);
  const offsets = new Int32Array(rowCount + 1);
  const [validity, present] = [allValid(rowCount), allValid(definitions.length)];
  let [rows, items, values] = [0, 0, 0];
  for (let level = 0; level < definitions.length; level++) {
    if (repetitions[level] === 0) rows++;
    if (definitions[level] < hasList) setNull(validity, rows - 1);
    else if (definitions[level] > hasList) {
      if (definitions[level] === hasValue) values++;
      else setNull(present, items);
      items++;
    }
    offsets[rows] = items;
  }
  const { type, vector } = leaf.values;
  if (rows !== rowCount || offsets[0] !== 0 || values !== rowCountOf(vector)) throw wrongRowCount();
  const spread =
    values === items ? vector : values === 0 ? nullVector(items, type) : spreadRows(vector, present, items);
  return { offsets, validity, items: { ...leaf.values, vector: spread } };
}
