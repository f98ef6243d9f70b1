// The tidying that writes leave for later: merging batches, and building the indexes that are missing.

import { search } from '../../../core/name-tree.ts';
import type { StoredTable } from '../../../planner/catalog.ts';
import { isTable } from '../../../planner/relations.ts';
import { FULL_BATCH_BYTES, mergesFor } from '../../../storage/batch-merges.ts';
import type { CallContext } from '../call-context.ts';
import type { Snapshot } from '../catalog/snapshot.ts';
import type { Services } from '../services.ts';
import { StatementRun } from '../statements/statement-run.ts';
import { writeIn } from './commit.ts';
import { indexOf } from './keys.ts';
import { RowWrites } from './row-writes.ts';
import { newTableWriter } from './table-sink.ts';
import type { Writing } from './writing.ts';

/** Writers wait for one slice, which copies about this many batches. */
const MERGES_PER_SLICE = 2;

/** The parts of catalogs that need nothing. Only a new version of a table can come to need something. */
const tidy = new WeakSet<object>();

export function tablesInNeed({ versions }: Services, { own }: Snapshot, most: number): StoredTable[] {
  const isInNeed = ({ sharding, rules, versionId }: StoredTable): boolean =>
    !sharding &&
    (rules.keys.some((key) => !versions.indexesOf(versionId).has(key)) ||
      mergesFor(versions.get(versionId), 1).length > 0);
  const found = search(own.tree, ({ relation }) => isTable(relation) && isInNeed(relation), most, tidy);
  return found.map(({ relation }) => relation).filter(isTable);
}

/** Does one slice of upkeep, as a write that changes no row. Each failure so far moves it on to another table. */
export function tidyUp(context: CallContext, failures: number): Promise<void> {
  const { services, task } = context;
  return writeIn(context, async (draft) => {
    const tables = tablesInNeed(services, draft.snapshot, failures + 1);
    const table = tables.at(failures % tables.length);
    if (table) await StatementRun.admit(services, task, draft.snapshot, [], (run) => tidyTable({ run, draft }, table));
  });
}

async function tidyTable(writing: Writing, table: StoredTable): Promise<void> {
  const { services, task } = writing.run;
  const { versions, budget } = services;
  const base = versions.get(table.versionId);
  // A merge frees nothing until it commits, so where room is short each commits by itself.
  const merges = mergesFor(base, budget.available < 2 * MERGES_PER_SLICE * FULL_BATCH_BYTES ? 1 : MERGES_PER_SLICE);
  if (merges.length === 0) {
    for (const key of table.rules.keys) await indexOf(writing, table, key);
    return;
  }

  const writer = newTableWriter(services, task, { columns: base.columns, base });
  try {
    for (const { first, count } of merges.reverse()) await writer.merge(first, count);
    const edit = {
      version: await writer.finish(versions.newId()),
      addedRows: 0,
      inserts: false,
      assigned: [],
      replaced: [],
    };
    await RowWrites.during(writing, (writes) => writes.apply(table, edit));
  } finally {
    writer.abort();
  }
}
