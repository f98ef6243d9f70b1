// Seeded writes to a stored database on a simulated disk, each with what it must do to a model of plain arrays.

import type { ColumnDefinition } from '../../core/columns.ts';
import { MemoryBudget } from '../../core/memory-budget.ts';
import { NO_RULES, sequenceOf, type TableRules } from '../../core/table-rules.ts';
import { BIGINT, TEXT } from '../../core/types/sql-type.ts';
import { vectorOf } from '../../core/vectors/build.ts';
import { valueAt } from '../../core/vectors/read.ts';
import type { StoredTable } from '../../planner/catalog.ts';
import { tablesOf } from '../../planner/relations.ts';
import type { Disk } from '../../storage/folder/disk.ts';
import { takeColumns } from '../../storage/read-rows.ts';
import { Removal } from '../../storage/removal.ts';
import { idsOfLastRows } from '../../storage/row-ids.ts';
import { TableWriter } from '../../storage/table-writer.ts';
import type { Draft } from '../../workers/um/catalog/draft.ts';
import type { Session } from '../../workers/um/catalog/session.ts';
import { VersionStore } from '../../workers/um/catalog/version-store.ts';
import { FolderJournal } from '../../workers/um/stored/folder-journal.ts';
import type { TableMemory } from '../../workers/um/stored/replay.ts';
import type { Task } from '../../workers/um/task.ts';
import type { Random } from '../fuzz/random.ts';

export const PATH = '/var/db';

type Row = readonly [id: bigint, note: string | null];
/** Each table's rows, in order. */
export type Model = Readonly<Record<string, readonly Row[]>>;

export interface Write {
  run(draft: Draft, memory: TableMemory): Promise<void>;
  apply(model: Model): Model;
}

const COLUMNS: ColumnDefinition[] = [
  { name: 'id', type: BIGINT, notNull: true },
  { name: 'note', type: TEXT, notNull: false },
];
const TASK = { waitFor: (promise: Promise<unknown>) => promise } as Task;

export class Opened {
  private constructor(
    readonly memory: TableMemory,
    readonly journal: FolderJournal,
    readonly session: Session,
  ) {}

  static async on(disk: Disk, path = PATH): Promise<Opened> {
    const budget = MemoryBudget.withLimit(2 ** 30);
    const memory = { budget, versions: new VersionStore(budget, { retire() {} } as never) };
    const { journal, session } = await FolderJournal.open(memory, path, disk);
    return new Opened(memory, journal, session);
  }

  write(write: Write): Promise<void> {
    return this.session.write(TASK, (draft) => write.run(draft, this.memory));
  }

  /** What a reader sees. */
  get model(): Model {
    return Object.fromEntries(tablesOf(this.session.snapshot).map((table) => [table.name, rowsOf(table, this.memory)]));
  }

  /** The tables whose sequence would give an id again. */
  get staleSequences(): string[] {
    const { model } = this;
    return tablesOf(this.session.snapshot)
      .filter(({ name, rules }) => model[name].some(([id]) => id >= sequenceOf(rules, 'id').next))
      .map(({ name }) => name);
  }
}

export function textOf(model: Model): string {
  return Object.keys(model)
    .sort()
    .map((name) => `${name}: ${model[name].map(([id, note]) => `${id} ${note}`)}`)
    .join('\n');
}

function rowsOf({ versionId }: StoredTable, { versions }: TableMemory): Row[] {
  const version = versions.get(versionId);
  const [ids, notes] = takeColumns(version, idsOfLastRows(version, version.rowCount), [0, 1]);
  return Array.from({ length: version.rowCount }, (_, row) => {
    const note = valueAt(notes, TEXT, row);
    return [valueAt(ids, BIGINT, row), note] as Row;
  });
}

async function addRows(writer: TableWriter, rows: readonly Row[], rules: TableRules): Promise<void> {
  if (rows.length === 0) return;
  sequenceOf(rules, 'id').next = rows[rows.length - 1][0] + 1n;
  const columns = COLUMNS.map(({ type }, index) =>
    vectorOf(
      rows.map((row) => row[index]),
      type,
    ),
  );
  await writer.append({ rowCount: rows.length, columns });
}

const tableIn = (draft: Draft, name: string): StoredTable | undefined =>
  tablesOf(draft.snapshot).find((table) => table.name === name);

export function replace(name: string, rows: readonly Row[]): Write {
  return {
    apply: (model) => ({ ...model, [name]: rows }),
    async run(draft, { budget, versions }) {
      const sequence = { start: 1n, step: 1n, min: 1n, max: 2n ** 62n, cycles: false, next: 1n };
      const rules = { ...NO_RULES, defaults: [{ column: 'id', sequence }] };
      const writer = new TableWriter({ columns: COLUMNS, budget });
      await addRows(writer, rows, rules);
      draft.putTable({ name }, await writer.finish(versions.newId()), rules);
    },
  };
}

export function drop(name: string): Write {
  return {
    apply: ({ [name]: _, ...others }) => others,
    run: async (draft) => draft.drop(tablesOf(draft.snapshot).filter((table) => table.name === name)),
  };
}

export function change(name: string, rows: readonly Row[], removes = (_id: bigint): boolean => false): Write {
  return {
    apply: (model) =>
      model[name] ? { ...model, [name]: [...model[name].filter(([id]) => !removes(id)), ...rows] } : model,
    async run(draft, memory) {
      const { budget, versions } = memory;
      const table = tableIn(draft, name);
      if (!table) return;
      const base = versions.get(table.versionId);
      const removal = new Removal(base);
      const rowIds = idsOfLastRows(base, base.rowCount);
      for (const [row, [id]] of rowsOf(table, memory).entries()) if (removes(id)) removal.add(rowIds[row]);
      const writer = new TableWriter({ columns: COLUMNS, budget, base, removal });
      await addRows(writer, rows, table.rules);
      const version = await writer.finish(versions.newId());
      versions.adopt(version);
      draft.changeRows(table, version, removal, rows.length);
      versions.release(version.versionId);
    },
  };
}

/** As upkeep does: the batches change, the rows do not, and the log hears nothing. */
function merge(name: string): Write {
  return {
    apply: (model) => model,
    async run(draft, { budget, versions }) {
      const table = tableIn(draft, name);
      if (!table?.rowCount) return;
      const base = versions.get(table.versionId);
      const writer = new TableWriter({ columns: COLUMNS, budget, base });
      await writer.merge(0, base.batches.length);
      const version = await writer.finish(versions.newId());
      versions.adopt(version);
      draft.changeRows(table, version, undefined, 0);
      versions.release(version.versionId);
    },
  };
}

function together(...writes: Write[]): Write {
  return {
    apply: (model) => writes.reduce((before, write) => write.apply(before), model),
    async run(draft, memory) {
      for (const write of writes) await write.run(draft, memory);
    },
  };
}

/** Writes that are made at the same time, or one of two other steps. */
export type Step = readonly Write[] | 'checkpoint' | 'reopen';

export function workload(random: Random, length: number): Step[] {
  let lastId = 0n;
  const name = (): string => random.pick(['a', 'b', 'c']);
  const note = (): string | null => (random.chance(0.1) ? null : `note ${random.between(0, Number(lastId))}`);
  const rows = (most: number): Row[] => random.several(0, most, () => [++lastId, note()]);
  const edit = (): Write => {
    const [divisor, remainder] = [BigInt(random.between(2, 12)), BigInt(random.between(0, 3))];
    return change(name(), rows(6), random.chance(0.6) ? (id) => id % divisor === remainder : undefined);
  };
  const write = (): Write =>
    random.weighted(
      [16, edit],
      [4, () => together(edit(), edit(), edit())],
      [2, () => merge(name())],
      [1, () => together(edit(), replace(name(), rows(50)))],
      [0.3, () => drop(name())],
    );
  const first = [replace('a', rows(120)), replace('b', rows(40)), replace('c', [])];
  const step = (): Step =>
    random.weighted<Step>([10, () => random.several(1, 4, write)], [1, () => 'checkpoint'], [1, () => 'reopen']);
  return [first, ...Array.from({ length }, step)];
}
