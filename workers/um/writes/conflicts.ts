// The lookups of ON CONFLICT.

import { required } from '../../../core/errors.ts';
import type { KeyRule } from '../../../core/table-rules.ts';
import { validityOf } from '../../../core/vectors/build.ts';
import { integersFromNumbers } from '../../../core/vectors/integers.ts';
import { takeRows } from '../../../core/vectors/slice.ts';
import type { StoredTable } from '../../../planner/catalog.ts';
import { tableIn } from '../../../planner/relations.ts';
import type { MatchStep } from '../../../planner/write-plan.ts';
import { emptyIndex, KeyFinder } from '../../../storage/keys/key-index.ts';
import { storedVector, takeColumns } from '../../../storage/read-rows.ts';
import { batchPlaceOf, NO_ROW, positionOf } from '../../../storage/row-ids.ts';
import type { TableVersion } from '../../../storage/table-version.ts';
import type { RowSink } from '../statements/sinks.ts';
import { repeatedChange } from './change-sink.ts';
import { checkNotNull, checkRows } from './checks.ts';
import { buildIndex, indexOf } from './keys.ts';
import type { Writing } from './writing.ts';

/** For each proposed row, by its number from 0, what has its key. */
interface Conflicts {
  /** The id of a row of the table, or `NO_ROW`. */
  readonly stored: Float64Array;
  /** The number of the last proposed row before it, or `NO_ROW`. */
  readonly earlier: Float64Array;
}

/** Writes the rows that a match step gives. */
export async function matchProposedRows(
  writing: Writing,
  step: MatchStep,
  proposed: TableVersion,
  sink: RowSink,
): Promise<void> {
  const { services, task } = writing.run;
  const table = required(tableIn(writing.draft.snapshot, step.table), 'the table of a write');
  const version = services.versions.get(table.versionId);
  checkNotNull(table, proposed);
  await checkRows(writing, { name: table.name, rules: { ...table.rules, references: [] } }, proposed, proposed.batches);

  const byKey: Conflicts[] = [];
  for (const key of step.keys) byKey.push(await conflictsOn(writing, table, key, proposed));
  // Whether a row that is inserted has the key, up to and with each row. A skipped row keeps nobody out.
  const isTaken = byKey.map(() => new Uint8Array(proposed.rowCount));
  const places = [...table.columns.keys()];
  let first = 0;
  for (const batch of proposed.batches) {
    const kept: number[] = [];
    const partners = new Float64Array(batch.rowCount).fill(NO_ROW);
    for (let position = 0; position < batch.rowCount; position++) {
      const row = first + position;
      for (const { stored } of byKey) partners[position] = Math.max(partners[position], stored[row]);
      const repeats = byKey.some(({ earlier }, key) => isTaken[key][earlier[row]] === 1);
      if (repeats && step.updates) throw repeatedChange('ON CONFLICT DO UPDATE');
      const isInserted = !repeats && partners[position] === NO_ROW;
      for (const [key, { earlier }] of byKey.entries())
        isTaken[key][row] = isInserted ? 1 : (isTaken[key][earlier[row]] ?? 0);
      if (isInserted) kept.push(position);
    }
    const own = places.map((place) => storedVector(proposed, batch, place));
    if (step.updates) {
      const rowIds = integersFromNumbers(
        partners.map((id) => Math.max(id, 0)),
        validityOf(Array.from(partners, (id) => (id === NO_ROW ? null : id))),
      );
      await sink.write({
        rowCount: batch.rowCount,
        columns: [...own, rowIds, ...takeColumns(version, partners, places)],
      });
    } else {
      const positions = Int32Array.from(kept);
      await sink.write({ rowCount: kept.length, columns: own.map((vector) => takeRows(vector, positions)) });
    }
    first += batch.rowCount;
    await task.checkpoint();
  }
}

export async function conflictsOn(
  writing: Writing,
  table: StoredTable,
  key: KeyRule,
  proposed: TableVersion,
): Promise<Conflicts> {
  const { services, task } = writing.run;
  const index = await indexOf(writing, table, key);
  const [stored, earlier] = [0, 1].map(() => new Float64Array(proposed.rowCount).fill(NO_ROW));
  const firsts = [0];
  for (const { rowCount } of proposed.batches) firsts.push(firsts[firsts.length - 1] + rowCount);
  const numberOf = (rowId: number): number => firsts[batchPlaceOf(rowId)] + positionOf(rowId);

  const ownIndex = await buildIndex(writing, table, key, {
    version: proposed,
    newRowCount: proposed.rowCount,
    base: emptyIndex(index.source),
    onRepeat: (before, later) => {
      earlier[numberOf(later)] = Math.max(earlier[numberOf(later)], numberOf(before));
    },
  });
  const [own, inTable] = [
    new KeyFinder(ownIndex, proposed),
    new KeyFinder(index, services.versions.get(table.versionId)),
  ];
  for (const [place, { rowCount }] of proposed.batches.entries()) {
    const find = inTable.finderOf(own.keysAt(place));
    for (let position = 0; position < rowCount; position++) stored[firsts[place] + position] = find(position);
    await task.checkpoint();
  }
  return { stored, earlier };
}
