import { required } from '../../../core/errors.ts';
import { columnsOfKey } from '../../../core/table-rules.ts';
import { vectorOf } from '../../../core/vectors/build.ts';
import type { StoredTable, TableSource } from '../../../planner/catalog.ts';
import { referencesTo, sameKey, tableIn } from '../../../planner/relations.ts';
import { tableIdOf } from '../../../planner/scanned-table.ts';
import type { ChangeStep, RowSource } from '../../../planner/write-plan.ts';
import { lastRowsOf } from '../../../storage/read-rows.ts';
import type { RowSink } from '../statements/sinks.ts';
import type { RunnableWrite, StatementRun } from '../statements/statement-run.ts';
import { ChangeSink } from './change-sink.ts';
import { checkRows } from './checks.ts';
import { CompletingSink } from './completing-sink.ts';
import { matchProposedRows } from './conflicts.ts';
import { carryIndexes } from './keys.ts';
import { ReferenceKeeper } from './references.ts';
import type { TableEdit } from './table-edit.ts';
import { mayChange } from './table-edit.ts';
import type { Writing } from './writing.ts';
import { GivenSink } from './writing.ts';

/** Makes one statement's changes to the rows of tables, and enforces the tables' rules on them. */
export class RowWrites {
  private readonly references: ReferenceKeeper;

  private constructor(private readonly writing: Writing) {
    this.references = new ReferenceKeeper(writing);
  }

  /** Once `work` has made its changes, foreign keys act and are checked. */
  static async during<T>(writing: Writing, work: (writes: RowWrites) => Promise<T>): Promise<T> {
    const writes = new RowWrites(writing);
    const { run, draft } = writing;
    try {
      const answer = await work(writes);
      await writes.references.settle((sql, rows) =>
        run.nested(draft.snapshot, rows, (own) =>
          writes.runSteps(
            own,
            own.prepareWrite(sql, () => run.services.prepared.parse(sql)[0], {}),
          ),
        ),
      );
      return answer;
    } finally {
      writes.references.release();
    }
  }

  /** Takes over the edit's version, and puts it in the draft if it keeps the table's checks and keys. */
  async apply(table: StoredTable, edit: TableEdit): Promise<void> {
    const { writing } = this;
    const { versions } = writing.run.services;
    const { version, removal, addedRows } = edit;
    versions.adopt(version);
    try {
      await checkRows(writing, table, version, lastRowsOf(version, addedRows), (columns) => mayChange(edit, columns));
      await carryIndexes(writing, table, version, addedRows, (key) => mayChange(edit, columnsOfKey(key)));
      await this.references.note(table, edit);
      writing.draft.changeRows(table, version, removal, addedRows);
    } finally {
      versions.release(version.versionId);
    }
  }

  /** Returns how many rows the counted step has changed. */
  async runSteps(run: StatementRun, write: RunnableWrite): Promise<number | undefined> {
    const { steps, counted } = write.plan;
    const { snapshot } = this.writing.draft;
    for (const step of steps) if (step.kind === 'change') snapshot.checkWritable(this.tableOf(step));

    let affectedRows: number | undefined;
    const give = async (into: TableSource, fill: (sink: RowSink) => Promise<unknown>): Promise<void> =>
      run.tables.give(into, await GivenSink.collect(run.services, into.columns, fill));
    for (const [place, step] of steps.entries()) {
      if (step.kind === 'stage') {
        await give(step.into, (sink) => feed(run, write, step.source, sink, false));
      } else if (step.kind === 'match') {
        const proposed = run.tables.rowsOf({ id: tableIdOf(step.proposed), key: step.proposed });
        await give(step.into, (sink) => matchProposedRows(this.writing, step, proposed, sink));
      } else {
        // The row ids that later steps bring are those of the statement's snapshot.
        const keepsRowIds = steps.some(
          (later, at) => at > place && later.kind === 'change' && sameKey(later.table, step.table),
        );
        const change = async (returned?: RowSink): Promise<void> => {
          const rows = await this.change(run, write, step, { keepsRowIds, returned });
          if (step === counted) affectedRows = rows;
        };
        await (step.returned ? give(step.returned.into, change) : change());
      }
    }
    return affectedRows;
  }

  private tableOf({ table }: ChangeStep): StoredTable {
    return required(tableIn(this.writing.draft.snapshot, table), 'the table of a write');
  }

  private async change(
    run: StatementRun,
    write: RunnableWrite,
    step: ChangeStep,
    options: { readonly keepsRowIds: boolean; readonly returned?: RowSink },
  ): Promise<number> {
    const table = this.tableOf(step);
    const isReferred = referencesTo(this.writing.draft.snapshot, table).length > 0;
    const sink = new ChangeSink(run, step, run.services.versions.get(table.versionId), { ...options, isReferred });
    try {
      await feed(run, write, step.source, sink, step.hasValues);
      const edit = await sink.finish();
      if (edit) await this.apply(table, edit);
      return sink.affectedRows;
    } finally {
      sink.abort();
    }
  }
}

/** Runs a whole write, whose own rows go to `sink`. Returns how many rows it has changed, unless it is a query. */
export async function runWrite(writing: Writing, write: RunnableWrite, sink: RowSink): Promise<number | undefined> {
  const affectedRows = await RowWrites.during(writing, (writes) => writes.runSteps(writing.run, write));
  if (write.plan.result !== undefined) await write.execute(write.plan.result, sink);
  return affectedRows;
}

async function feed(
  run: StatementRun,
  write: RunnableWrite,
  { rows, draws }: RowSource,
  target: Pick<RowSink, 'write' | 'rewind'>,
  storesRows: boolean,
): Promise<void> {
  const sink = new CompletingSink(target, draws, storesRows);
  if (typeof rows === 'number') {
    await write.execute(rows, sink);
    return;
  }
  const columns = rows[0].map(({ type }, index) =>
    vectorOf(
      rows.map((row) => run.planner.valueOf(row[index])),
      type,
    ),
  );
  await sink.write({ rowCount: rows.length, columns });
}
