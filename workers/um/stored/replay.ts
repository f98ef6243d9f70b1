// Brings the tables of a checkpoint up to date with the log. Rows are only ever added at the end, so a table gets all
// its new rows in one write and loses all its removed ones in another, however many records it has.

import type { JsonOptions } from '../../../core/json/normalize.ts';
import { normalizeJsonVector } from '../../../core/json/vector.ts';
import type { MemoryBudget } from '../../../core/memory-budget.ts';
import { sequenceOf } from '../../../core/table-rules.ts';
import { JSONB } from '../../../core/types/sql-type.ts';
import type { VectorOf } from '../../../core/vectors/read.ts';
import type { Vector } from '../../../core/vectors/vector.ts';
import { RelationIndex } from '../../../planner/relation-index.ts';
import type { Recovered } from '../../../storage/folder/database-folder.ts';
import type { LogRecord } from '../../../storage/folder/log-records.ts';
import { Removal } from '../../../storage/removal.ts';
import { ShreddingWriter } from '../../../storage/shredding/shredding-writer.ts';
import type { TableVersion } from '../../../storage/table-version.ts';
import { uniformColumn, uniformVersion } from '../../../storage/uniform.ts';
import { factsOf, Snapshot } from '../catalog/snapshot.ts';
import type { VersionStore } from '../catalog/version-store.ts';

export interface TableMemory {
  readonly versions: VersionStore;
  readonly budget: MemoryBudget;
  readonly leastShreddedRows?: number;
}

export async function replay(memory: TableMemory, recovered: Recovered): Promise<Snapshot> {
  const { formatVersion, contents, records, damagedLog } = recovered;
  const { versions } = memory;
  const recordsOf = new Map(contents.tables.map(({ name }) => [name, [] as LogRecord[]]));
  for (const record of records) {
    if (!recordsOf.get(record.table)?.push(record)) throw damagedLog(`there is no table "${record.table}"`);
  }
  // All are adopted first, since tables may share slabs.
  const adopted = contents.tables.map(({ version }) =>
    uniformVersion({ ...version, versionId: versions.newId(), columns: version.columns.map(uniformColumn) }),
  );
  for (const version of adopted) versions.adopt(version);

  // Documents that are still text cannot be shredded.
  const replaying =
    formatVersion === 1 ? { versions, budget: memory.budget, leastShreddedRows: Number.POSITIVE_INFINITY } : memory;
  const tables = [];
  for (const [place, { name, rules }] of contents.tables.entries()) {
    const own = recordsOf.get(name) ?? [];
    for (const { column, next } of own.at(-1)?.sequences ?? []) {
      const sequence = sequenceOf(rules, column);
      if (!sequence) throw damagedLog(`the column "${column}" has no sequence`);
      sequence.next = next;
    }
    let version: TableVersion = adopted[place];
    const added = own.map((record) => record.added).filter(({ rowCount }) => rowCount > 0);
    if (added.length > 0) version = await rewrite(replaying, version, added);
    const removed = removedByAll(own);
    if (removed.length > 0) version = await rewrite(replaying, version, [], Removal.ofOrdinals(version, removed));
    if (formatVersion === 1) version = await withDocumentsAsTapes(memory, version);
    tables.push(factsOf({ name }, version, rules));
  }
  const snapshot = new Snapshot(versions, RelationIndex.of([...tables, ...contents.views]));
  for (const { versionId } of tables) versions.release(versionId);
  return snapshot;
}

function rewrite(
  memory: TableMemory,
  base: TableVersion,
  added: readonly LogRecord['added'][],
  removal?: Removal,
): Promise<TableVersion> {
  const appendAll = async (writer: ShreddingWriter): Promise<void> => {
    for (const batch of added) await writer.append(batch);
  };
  return succeed(memory, base, appendAll, removal);
}

/** Format 1 had no limit on the depth of a document that a query built. */
const FORMAT_1_JSON: JsonOptions = { extraDepth: 9000 };

/** Format 1 held JSONB as text. */
async function withDocumentsAsTapes(memory: TableMemory, base: TableVersion): Promise<TableVersion> {
  const places = [...base.columns.keys()].filter((place) => base.columns[place].type.kind === 'jsonb');
  if (places.length === 0) return base;
  const convert = (texts: Vector): Vector =>
    normalizeJsonVector(texts as VectorOf<'bytes' | 'dictionary'>, undefined, FORMAT_1_JSON);
  return succeed(memory, base, async (writer) => {
    for (const place of places) await writer.changeType(place, JSONB, convert);
    await writer.chooseShreds();
  });
}

/** Gives up `base` for its successor. */
async function succeed(
  { versions, budget, leastShreddedRows }: TableMemory,
  base: TableVersion,
  write: (writer: ShreddingWriter) => Promise<void>,
  removal?: Removal,
): Promise<TableVersion> {
  const writer = new ShreddingWriter({
    columns: base.columns,
    budget,
    base,
    removal,
    leastShreddedRows,
  });
  try {
    await write(writer);
    const version = await writer.finish(versions.newId());
    versions.adopt(version);
    versions.release(base.versionId);
    return version;
  } finally {
    writer.abort();
  }
}

/** The rows that the records remove, counted as if none had been removed before. */
function removedByAll(records: readonly LogRecord[]): readonly number[] {
  const combine = (start: number, end: number): readonly number[] => {
    if (end - start <= 1) return records[start]?.removed ?? [];
    const middle = (start + end) >>> 1;
    return removedByBoth(combine(start, middle), combine(middle, end));
  };
  return combine(0, records.length);
}

/** `later` counts only the rows that `earlier` left: after [0, 2], the ordinal 1 means what was row 3. */
function removedByBoth(earlier: readonly number[], later: readonly number[]): number[] {
  const both: number[] = [];
  let passed = 0;
  for (const ordinal of later) {
    while (passed < earlier.length && earlier[passed] <= ordinal + passed) both.push(earlier[passed++]);
    both.push(ordinal + passed);
  }
  while (passed < earlier.length) both.push(earlier[passed++]);
  return both;
}
