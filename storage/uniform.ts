// V8 gives an object that was spread, cloned or unpacked a hidden class of its own, and throws optimized code away when
// that meets a new one. Every query reads these descriptions, so they are all built here, field by field.

import { uniformType } from '../core/types/sql-type.ts';
import type { Chunk, LiveRows, StoredBatch, StoredColumn, TableVersion } from './table-version.ts';

export function uniformVersion(version: TableVersion): TableVersion {
  const { versionId, rowCount, deadRows, churn, columns, shreds, slabs, batches, sample } = version;
  return { versionId, rowCount, deadRows, churn, columns, shreds, slabs, batches, sample };
}

export function uniformColumn(column: StoredColumn): StoredColumn {
  return {
    name: column.name,
    type: uniformType(column.type),
    notNull: column.notNull,
    isInferred: column.isInferred,
    encoding: column.encoding,
    nullCount: column.nullCount,
    longestBytes: column.longestBytes,
    range: column.range,
    alignment: column.alignment,
    floatRange: column.floatRange,
    sorted: column.sorted,
    unique: column.unique,
    distinct: column.distinct,
    averageBytes: column.averageBytes,
  };
}

export function uniformBatch(id: number, rowCount: number, chunks: readonly Chunk[], live?: LiveRows): StoredBatch {
  return { id, rowCount, chunks, live };
}

export function withChunks({ id, rowCount, live }: StoredBatch, chunks: readonly Chunk[]): StoredBatch {
  return uniformBatch(id, rowCount, chunks, live);
}

export function withLiveRows({ id, rowCount, chunks }: StoredBatch, live: LiveRows): StoredBatch {
  return uniformBatch(id, rowCount, chunks, live);
}
