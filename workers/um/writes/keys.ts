// Keeps each key's index in step with its table, which is also what enforces the key.

import { placesOf } from '../../../core/columns.ts';
import { QuoinError } from '../../../core/errors.ts';
import type { KeyRule } from '../../../core/table-rules.ts';
import { plainColumnsOfKey, sqlOf } from '../../../core/table-rules.ts';
import type { SqlType } from '../../../core/types/sql-type.ts';
import { sameType } from '../../../core/types/sql-type.ts';
import { nullVector } from '../../../core/vectors/build.ts';
import { concatVectors, sliceVector } from '../../../core/vectors/slice.ts';
import type { Vector } from '../../../core/vectors/vector.ts';
import type { RelationKey, StoredTable } from '../../../planner/catalog.ts';
import type { Extension } from '../../../storage/keys/extend-index.ts';
import { extendIndex } from '../../../storage/keys/extend-index.ts';
import type { KeyIndex, KeySource } from '../../../storage/keys/key-index.ts';
import { emptyIndex } from '../../../storage/keys/key-index.ts';
import { standingAlone } from '../../../storage/read-rows.ts';
import type { StoredBatch, TableVersion } from '../../../storage/table-version.ts';
import { BufferSink } from '../statements/sinks.ts';
import { storingCheckpoint } from './table-sink.ts';
import type { Writing } from './writing.ts';
import { excerpt, queryOwn, rowText } from './writing.ts';

/** A version whose last `newRowCount` rows may break a key. */
export interface KeyedRows extends Pick<Extension, 'version' | 'newRowCount'> {
  /** An index of any earlier version with the same types. */
  readonly base?: KeyIndex;
  /** Without it, a repeated key is an error. */
  readonly onRepeat?: Extension['onRepeat'];
}

/** The index of a version that the store holds. */
export async function buildIndex(
  writing: Writing,
  table: RelationKey,
  key: KeyRule,
  rows: KeyedRows,
): Promise<KeyIndex> {
  const { services, task } = writing.run;
  const { version, newRowCount } = rows;
  const base = rows.base ?? emptyIndex(await keySourceOf(writing, key, version));
  const refuse: Extension['onRepeat'] = (_earlier, _later, values) => {
    const repeated = `(${key.parts.map((part) => (typeof part === 'string' ? part : sqlOf(part))).join(', ')}) = ${rowText(values(), base.source.types)}`;
    const kind = { primary: 'primary key', unique: 'unique constraint', index: 'unique index' }[key.kind];
    const message = `Two rows of "${table.name}" would have ${repeated}, which violates the ${kind} "${key.name}".`;
    throw new QuoinError('unique_violation', message, { constraint: key.name });
  };
  return extendIndex(base, {
    version,
    newRowCount,
    budget: services.budget,
    checkpoint: storingCheckpoint(services, task),
    compute: async (batch) => (await computeKeys(writing, key, version, [batch])).vectors,
    onRepeat: rows.onRepeat ?? refuse,
  });
}

/** The index of one of a table's keys, which is built now if it has not been. */
export async function indexOf(writing: Writing, table: StoredTable, key: KeyRule): Promise<KeyIndex> {
  const { versions } = writing.run.services;
  const known = versions.indexesOf(table.versionId).get(key);
  if (known) return known;
  const index = await buildIndex(writing, table, key, { version: versions.get(table.versionId), newRowCount: 0 });
  versions.attachIndex(table.versionId, key, index);
  return index;
}

/**
 * Gives a table's next version its indexes, and checks the keys that `mayBreak` in its last `addedRows` rows.
 * An index that has not been built yet is left for later, unless it is needed for that.
 */
export async function carryIndexes(
  writing: Writing,
  table: StoredTable,
  version: TableVersion,
  addedRows: number,
  mayBreak: (key: KeyRule) => boolean,
): Promise<void> {
  const { versions } = writing.run.services;
  const keepsTypes = table.columns.every(({ type }, place) => sameType(type, version.columns[place].type));
  for (const key of table.rules.keys) {
    const base = keepsTypes ? versions.indexesOf(table.versionId).get(key) : undefined;
    const newRowCount = mayBreak(key) ? addedRows : 0;
    if (!base && newRowCount === 0) continue;
    versions.attachIndex(version.versionId, key, await buildIndex(writing, table, key, { version, newRowCount, base }));
  }
}

async function keySourceOf(writing: Writing, key: KeyRule, version: TableVersion): Promise<KeySource> {
  const { nullsAreEqual = false } = key;
  const names = plainColumnsOfKey(key);
  if (!names)
    return { nullsAreEqual, types: (await computeKeys(writing, key, version, [])).types.slice(0, key.parts.length) };
  const columns = placesOf(version.columns, names);
  return { nullsAreEqual, columns, types: columns.map((column) => version.columns[column].type) };
}

async function computeKeys(
  writing: Writing,
  { parts, where }: KeyRule,
  version: TableVersion,
  batches: readonly StoredBatch[],
): Promise<{ types: SqlType[]; vectors: Vector[] }> {
  const condition = where && `(${sqlOf(where)})`;
  const items = parts.map((part) =>
    condition ? `case when ${condition} then (${sqlOf(part)}) end` : `(${sqlOf(part)})`,
  );
  const sql = `select ${[...items, ...(condition ? [condition] : [])].join(', ')} from pg_given.rows`;
  const sink = new BufferSink();
  await queryOwn(writing, sql, excerpt(writing, version, batches), sink);
  const types = sink.columns.map(({ type }) => type);
  const slicesOf = (part: number): Vector[] =>
    sink.batches.map(({ columns, rowCount }) => standingAlone(sliceVector(columns[part], 0, rowCount)));
  return {
    types,
    vectors: types.map((type, part) => (sink.batches.length > 0 ? concatVectors(slicesOf(part)) : nullVector(0, type))),
  };
}
