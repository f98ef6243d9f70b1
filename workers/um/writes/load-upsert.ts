// The `onConflict` of a load. Its rows come as a version of their own, so the table gets only those that win.

import { QuoinError } from '../../../core/errors.ts';
import type { KeyRule } from '../../../core/table-rules.ts';
import { columnsOfKey } from '../../../core/table-rules.ts';
import { typeKey } from '../../../core/types/text-type.ts';
import { unpackNumerics } from '../../../core/vectors/numerics.ts';
import { overlay } from '../../../core/vectors/overlay.ts';
import { takeRows } from '../../../core/vectors/slice.ts';
import type { StoredTable } from '../../../planner/catalog.ts';
import { storedVector, takeColumns } from '../../../storage/read-rows.ts';
import { Removal } from '../../../storage/removal.ts';
import { NO_ROW } from '../../../storage/row-ids.ts';
import { widenRows } from '../../load/column-fit.ts';
import type { LoadedTable } from '../../load/load-table.ts';
import type { ConflictAction } from '../../load/protocol.ts';
import { conflictsOn } from './conflicts.ts';
import { SPELLED_MANY_WAYS } from './reference-sql.ts';
import type { TableEdit } from './table-edit.ts';
import { newTableWriter, storingCheckpoint } from './table-sink.ts';
import type { Writing } from './writing.ts';

export function keyForUpsert(name: string, table: StoredTable | undefined): KeyRule {
  const key = table?.rules.keys.find(({ kind }) => kind === 'primary');
  if (key) return key;
  const remedy = table ? 'has none. Add one with ALTER TABLE' : 'does not exist. Create it with one first';
  throw new QuoinError('invalid_column_reference', `onConflict needs a primary key, but "${name}" ${remedy}.`);
}

/** The store must hold the loaded version. Undefined if nothing changes. */
export async function upsert(
  writing: Writing,
  table: StoredTable,
  { version: proposed, givenColumns }: LoadedTable,
  action: ConflictAction,
): Promise<TableEdit | undefined> {
  const { services, task } = writing.run;
  const key = keyForUpsert(table.name, table);
  const base = services.versions.get(table.versionId);
  const { stored, earlier } = await conflictsOn(writing, table, key, proposed);
  const loses = new Uint8Array(proposed.rowCount);
  for (let row = 0; row < loses.length; row++) {
    if (action === 'ignore') loses[row] = stored[row] !== NO_ROW || earlier[row] !== NO_ROW ? 1 : 0;
    else if (earlier[row] !== NO_ROW) loses[earlier[row]] = 1;
  }
  if (!loses.includes(0)) return undefined;

  const removal = new Removal(base);
  const replaced: Float64Array[] = [];
  const checkpoint = storingCheckpoint(services, task);
  const writer = newTableWriter(services, task, { columns: base.columns, base, removal });
  try {
    for (const [place, { name, type }] of base.columns.entries()) {
      const wider = proposed.columns[place].type;
      if (typeKey(type) !== typeKey(wider))
        await writer.changeType(place, wider, (rows) => widenRows(name, type, wider, rows));
    }
    let first = 0;
    for (const batch of proposed.batches) {
      const winners: number[] = [];
      for (let position = 0; position < batch.rowCount; position++)
        if (!loses[first + position]) winners.push(position);
      const positions = Int32Array.from(winners);
      const oldIds = Float64Array.from(winners.map((position) => stored[first + position]));
      const updated = [...winners.keys()].filter((row) => oldIds[row] !== NO_ROW);
      const updatedIds = oldIds.filter((id) => id !== NO_ROW);
      for (const id of updatedIds) removal.add(id);
      const columns = base.columns.map(({ name }, place) => {
        const taken = takeRows(storedVector(proposed, batch, place), positions);
        const own = taken.layout === 'numeric' ? unpackNumerics(taken) : taken;
        return givenColumns.has(name) ? own : overlay(own, updated, takeColumns(base, updatedIds, [place])[0]);
      });
      await writer.append({ rowCount: winners.length, columns });
      replaced.push(oldIds);
      first += batch.rowCount;
      await checkpoint();
    }
    const version = await writer.finish(services.versions.newId());
    const addedRows = version.rowCount + removal.count - base.rowCount;
    const columns = version.columns.map((column, place) => ({
      ...column,
      isInferred: proposed.columns[place].isInferred,
    }));
    const unchanged = columns.flatMap(({ name, type }) =>
      columnsOfKey(key).includes(name) && !SPELLED_MANY_WAYS.has(type.kind) ? name : [],
    );
    return {
      version: { ...version, columns },
      removal,
      addedRows,
      inserts: addedRows > removal.count,
      assigned: [...givenColumns].filter((name) => !unchanged.includes(name)),
      deletion: new Removal(base),
      replaced,
    };
  } finally {
    writer.abort();
  }
}
