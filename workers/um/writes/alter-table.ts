// Gives a table other columns or rules.

import type { ColumnDefinition } from '../../../core/columns.ts';
import type { TableChange } from '../../../planner/statement.ts';
import type { TableVersion } from '../../../storage/table-version.ts';
import { putCheckedTable } from './checked-table.ts';
import type { Writing } from './writing.ts';

export async function alterTable(writing: Writing, change: TableChange): Promise<void> {
  const { table, columns, rules, unproven } = change;
  const { versions } = writing.run.services;
  writing.draft.snapshot.checkWritable(table);
  const old = versions.get(table.versionId);
  const version: TableVersion = {
    ...old,
    versionId: versions.newId(),
    columns: columns.map((column: ColumnDefinition, place) => ({ ...old.columns[place], ...column })),
  };
  versions.adopt(version);
  try {
    await putCheckedTable(writing, table, version, rules, unproven);
  } finally {
    versions.release(version.versionId);
  }
}
