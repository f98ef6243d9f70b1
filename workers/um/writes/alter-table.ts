// Gives a table other columns or rules, or empties it.

import type { ColumnDefinition } from '../../../core/columns.ts';
import type { TableChange } from '../../../planner/statement.ts';
import { shareColumns } from '../../../storage/shared-columns.ts';
import type { TableVersion } from '../../../storage/table-version.ts';
import type { Observers } from '../statements/statement-run.ts';
import { putCheckedTable } from './checked-table.ts';
import { CompletingSink } from './completing-sink.ts';
import { newTableWriter, storingCheckpoint, TableSink } from './table-sink.ts';
import type { Writing } from './writing.ts';

/** Returns how many rows it has removed. */
export async function alterTable(writing: Writing, change: TableChange, observers: Observers): Promise<number> {
  const { table, rules, unproven } = change;
  const { versions } = writing.run.services;
  writing.draft.snapshot.checkWritable(table);
  const old = versions.get(table.versionId);
  const version = await alteredVersion(writing, change, observers);
  try {
    for (const [key, index] of version.batches === old.batches ? versions.indexesOf(old.versionId) : []) {
      if (rules.keys.includes(key)) versions.attachIndex(version.versionId, key, index);
    }
    await putCheckedTable(writing, table, version, rules, unproven);
  } finally {
    versions.release(version.versionId);
  }
  return old.rowCount - version.rowCount;
}

/** The store holds it for the caller. */
async function alteredVersion(
  writing: Writing,
  { table, columns, rows }: TableChange,
  observers: Observers,
): Promise<TableVersion> {
  const { run } = writing;
  if (rows.kind === 'kept')
    return withColumns(writing, run.services.versions.get(table.versionId), columns, rows.places);
  const sink = new TableSink(run.services, run.task, { columns });
  try {
    if (rows.kind === 'computed') await run.execute(rows.query, new CompletingSink(sink, rows.draws), observers);
    return adopted(writing, await sink.finish());
  } finally {
    sink.abort();
  }
}

/** A version that shares the chunks of the columns that it keeps. One without a place is all NULL. */
async function withColumns(
  writing: Writing,
  source: TableVersion,
  definitions: readonly ColumnDefinition[],
  places: readonly (number | undefined)[],
): Promise<TableVersion> {
  const { services, task } = writing.run;
  const { versions, budget } = services;
  const checkpoint = storingCheckpoint(services, task);
  if (places.every((place) => place !== undefined)) {
    const versionId = versions.newId();
    if (places.length !== source.columns.length || places.some((place, index) => place !== index)) {
      return adopted(writing, await shareColumns({ source, definitions, places, versionId, budget, checkpoint }));
    }
    const columns = source.columns.map((column, place) => ({ ...column, ...definitions[place] }));
    return adopted(writing, { ...source, versionId, columns });
  }

  const writer = newTableWriter(services, task, { columns: source.columns, base: source });
  let wider: TableVersion;
  try {
    for (const [index, place] of places.entries()) if (place === undefined) await writer.addColumn(definitions[index]);
    wider = adopted(writing, await writer.finish(versions.newId()));
  } finally {
    writer.abort();
  }
  try {
    let added = source.columns.length;
    return await withColumns(
      writing,
      wider,
      definitions,
      places.map((place) => place ?? added++),
    );
  } finally {
    versions.release(wider.versionId);
  }
}

function adopted({ run }: Writing, version: TableVersion): TableVersion {
  run.services.versions.adopt(version);
  return version;
}
