// Makes what a load has read a part of the catalog, under its table's rules.

import { NO_RULES, type TableRules } from '../../../core/table-rules.ts';
import type { StoredTable } from '../../../planner/catalog.ts';
import { referencesTo, sameKey } from '../../../planner/relations.ts';
import type { TableVersion } from '../../../storage/table-version.ts';
import type { LoadedTable } from '../../load/load-table.ts';
import type { ConflictAction } from '../../load/protocol.ts';
import type { Draft } from '../catalog/draft.ts';
import { factsOf } from '../catalog/snapshot.ts';
import type { VersionStore } from '../catalog/version-store.ts';
import { putCheckedTable } from './checked-table.ts';
import { checkRows } from './checks.ts';
import type { Admit } from './load-defaults.ts';
import { upsert } from './load-upsert.ts';
import { checkWholeReference } from './references.ts';
import { RowWrites } from './row-writes.ts';
import type { TableEdit } from './table-edit.ts';
import type { Writing } from './writing.ts';

export interface LoadTarget {
  readonly versions: VersionStore;
  readonly draft: Draft;
  readonly admit: Admit;
  readonly name: string;
  readonly existing: StoredTable | undefined;
  readonly isAppend: boolean;
  readonly onConflict: ConflictAction | undefined;
}

/** Only a table with a key can be referred to, so one without these needs no query to check it. */
export function hasConstraints({ keys, checks, references }: TableRules): boolean {
  return keys.length + checks.length + references.length > 0;
}

/** Takes over the loaded version, and returns how many rows it has stored. */
export async function storeLoaded(target: LoadTarget, loaded: LoadedTable): Promise<number> {
  const { versions, draft, admit, name, existing, isAppend } = target;
  const { version } = loaded;
  versions.adopt(version);
  try {
    if (existing && isAppend) return await append(target, existing, loaded);
    const rules = withIndexesOf(version, existing?.rules ?? NO_RULES);
    if (existing && hasConstraints(rules)) await admit((run) => replace({ run, draft }, existing, version, rules));
    // An append of nothing to a table that does not exist has no columns to make it of.
    else if (version.columns.length > 0) draft.put(factsOf(existing ?? { name }, version, rules));
    return version.rowCount;
  } finally {
    versions.release(version.versionId);
  }
}

async function append(
  { versions, draft, admit, onConflict }: LoadTarget,
  table: StoredTable,
  loaded: LoadedTable,
): Promise<number> {
  const { version, notes } = loaded;
  const broughtRows = version.rowCount - (onConflict ? 0 : table.rowCount);
  if (!hasConstraints(table.rules)) {
    draft.changeRows(table, version, undefined, broughtRows);
    return broughtRows;
  }
  const addedRows = await admit((run) =>
    RowWrites.during({ run, draft }, async (writes) => {
      // `apply` takes over a version, so it gets another of the same rows.
      const edit: TableEdit | undefined = onConflict
        ? await upsert({ run, draft }, table, loaded, onConflict)
        : {
            version: { ...version, versionId: versions.newId() },
            addedRows: broughtRows,
            inserts: true,
            assigned: [],
            replaced: [],
          };
      if (edit) await writes.apply(table, edit);
      return edit?.addedRows ?? 0;
    }),
  );
  const skipped = broughtRows - addedRows;
  if (skipped > 0) {
    const winner = onConflict === 'update' ? 'a later row of the source' : 'an earlier row';
    notes.push(`${skipped === 1 ? '1 row was' : `${skipped} rows were`} skipped, since ${winner} has the same key.`);
  }
  return addedRows;
}

/** No foreign key acts: those that refer to the table must find their rows in the new version. */
async function replace(writing: Writing, table: StoredTable, version: TableVersion, rules: TableRules): Promise<void> {
  const { draft } = writing;
  await checkRows(writing, { name: table.name, rules }, version, version.batches);
  await putCheckedTable(writing, table, version, rules, { ...NO_RULES, keys: rules.keys });
  const own = rules.references.map((rule) => ({ child: table, rule }));
  const others = referencesTo(draft.snapshot, table).filter(({ child }) => !sameKey(child, table));
  for (const reference of [...own, ...others]) {
    if (reference.rule.isDeferred) draft.deferChecks();
    else await checkWholeReference(writing, reference);
  }
}

/** An index that is not unique goes with any of its columns. */
function withIndexesOf(version: TableVersion, rules: TableRules): TableRules {
  const isThere = (name: string): boolean => version.columns.some((column) => column.name === name);
  const indexes = rules.indexes.filter(({ columns }) => columns.every(isThere));
  return indexes.length === rules.indexes.length ? rules : { ...rules, indexes };
}
