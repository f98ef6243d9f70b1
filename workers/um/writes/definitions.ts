// Runs the statements that change the catalog.

import type { ColumnDefinition } from '../../../core/columns.ts';
import { NO_RULES } from '../../../core/table-rules.ts';
import { plainColumnsOf } from '../../../planner/logical/plain-columns.ts';
import type { Query } from '../../../planner/logical/plan.ts';
import { tableIn } from '../../../planner/relations.ts';
import type { Definition } from '../../../planner/statement.ts';
import { shareColumns } from '../../../storage/shared-columns.ts';
import type { TableVersion } from '../../../storage/table-version.ts';
import type { Observers } from '../statements/statement-run.ts';
import { alterTable } from './alter-table.ts';
import { CompletingSink } from './completing-sink.ts';
import { storingCheckpoint, TableSink } from './table-sink.ts';
import type { Writing } from './writing.ts';

/** Returns how many rows it has written or removed. */
export async function define(writing: Writing, statement: Definition, observers: Observers): Promise<number> {
  const { draft } = writing;
  switch (statement.kind) {
    case 'createTable': {
      const version = await newTableVersion(writing, statement.columns, statement.query, observers);
      draft.putTable(statement, version, statement.rules ?? NO_RULES);
      return version.rowCount;
    }
    case 'createView':
      draft.put(statement.view);
      return 0;
    case 'alter': {
      if (statement.dropped?.length) draft.drop(statement.dropped);
      let removedRows = 0;
      for (const change of statement.changes) removedRows += await alterTable(writing, change, observers);
      return removedRows;
    }
    case 'rename':
      draft.rename(statement.relation, statement.to);
      return 0;
    case 'renameColumn':
      draft.renameColumn(statement.relation, statement.index, statement.to);
      return 0;
    case 'nothing':
      return 0;
  }
}

/** The rows of a query, or none, for the caller to take over. */
async function newTableVersion(
  { run, draft }: Writing,
  columns: readonly ColumnDefinition[],
  query: Query | undefined,
  observers: Observers,
): Promise<TableVersion> {
  const { services, task } = run;
  const { versions, budget, disabled } = services;
  const plain = query && !disabled.has('shared-columns') ? plainColumnsOf(query) : undefined;
  const source = plain?.table.isStored && tableIn(draft.snapshot, plain.table.key);
  if (source) {
    return shareColumns({
      source: versions.get(source.versionId),
      definitions: columns,
      places: plain.places,
      versionId: versions.newId(),
      budget,
      checkpoint: storingCheckpoint(services, task),
    });
  }

  const sink = new TableSink(services, task, { columns });
  try {
    if (query) await run.execute(query, new CompletingSink(sink), observers);
    return await sink.finish();
  } finally {
    sink.abort();
  }
}
