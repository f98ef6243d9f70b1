import { QuoinError } from '../../../core/errors.ts';
import { NO_RULES } from '../../../core/table-rules.ts';
import { typeName } from '../../../core/types/sql-type.ts';
import type { StoredTable } from '../../../planner/catalog.ts';
import type { LoadPart } from '../../load/protocol.ts';
import type { LoadHost } from '../../load-host.ts';
import type { CallInput, LoadMode, LoadResult, Request } from '../../protocol.ts';
import { Wakeup } from '../../wakeup.ts';
import type { CallContext } from '../call-context.ts';
import { isTable, type Snapshot } from '../catalog/snapshot.ts';
import { ErrandRunner } from '../scheduling/errand-runner.ts';
import type { Services } from '../services.ts';
import { StatementRun } from '../statements/statement-run.ts';
import type { Task } from '../task.ts';
import { writeIn } from './commit.ts';
import { RowWrites } from './row-writes.ts';

// A call of `load`, at the UM.

/** How many parts, of about a megabyte, the calling thread prepares ahead. A stream is not hurried. */
const PARTS_AHEAD = { ofStream: 4, ofArray: 32 } as const;
/** A table this large is published to the PPs at once, so that its first query need not wait for that. */
const PUBLISH_EARLY_ROWS = 100_000;

export function load(
  context: CallContext,
  { table, mode, spec }: Extract<Request, { kind: 'load' }>,
): Promise<LoadResult> {
  const { services, task } = context;
  return writeIn(context, async (draft) => {
    const existing = existingTable(draft.snapshot, table, mode);
    const present = existing && services.versions.get(existing.versionId);
    const isAppend = mode === 'append';
    const [base, replaced] = isAppend ? [present, undefined] : [undefined, present];
    const parts = spec.paths ? undefined : partsOf(task, spec.isArray ? PARTS_AHEAD.ofArray : PARTS_AHEAD.ofStream);
    const { loadTable } = await import('../../load/load-table.ts');
    const bytesBefore = services.budget.used('tables');
    let peakBytes = bytesBefore;
    const beforeStep = (): void => {
      peakBytes = Math.max(peakBytes, services.budget.used('tables'));
      services.heaps.makeRoom();
    };
    try {
      beforeStep();
      const host = { ...hostFor(services, task, beforeStep), base, replaced, isAppend };
      const { version, notes } = await loadTable(spec, parts, host);
      const rowCount = version.rowCount - (base?.rowCount ?? 0);
      if (existing && isAppend) {
        const edit = { version, addedRows: rowCount, inserts: true, assigned: [], replaced: [] };
        await StatementRun.admit(services, task, draft.snapshot, [], (run) =>
          RowWrites.during({ run, draft }, (writes) => writes.apply(existing, edit)),
        );
      } else if (version.columns.length > 0) {
        // An append of nothing to a table that does not exist has no columns to make it of.
        draft.putTable(existing ?? { name: table }, version, NO_RULES);
      }
      if (rowCount >= PUBLISH_EARLY_ROWS) for (const runner of services.team.startAll()) runner.publishTable(version);
      return { rowCount, columns: version.columns.map(({ name, type }) => ({ name, type: typeName(type) })), notes };
    } finally {
      services.reclaimer.noteGarbage(Math.max(0, peakBytes - services.budget.used('tables')));
    }
  });
}

/** The table that the load appends to or replaces. Checks that it may use the name. */
function existingTable(snapshot: Snapshot, name: string, mode: LoadMode): StoredTable | undefined {
  const { relations } = snapshot;
  const existing = relations.find((relation) => relation.name === name);
  const quoted = JSON.stringify(name);
  if (!existing) {
    const twin = relations.find((relation) => relation.name.toLowerCase() === name.toLowerCase());
    if (!twin) return undefined;
    throw new QuoinError(
      'duplicate_table',
      `${quoted} differs only in case from ${JSON.stringify(twin.name)}. Use that spelling, or another name.`,
    );
  }
  if (snapshot.inherited.has(existing) && mode !== 'append') return undefined;
  snapshot.checkWritable(existing);
  if (!isTable(existing))
    throw new QuoinError('wrong_relation_kind', `${quoted} is a view. Drop it first, or use another name.`);
  if (mode === 'create') {
    throw new QuoinError('duplicate_table', `The table ${quoted} already exists. Use the mode 'replace' or 'append'.`);
  }
  return existing;
}

function hostFor(services: Services, task: Task, beforeStep: () => void): LoadHost {
  const { budget, versions, threads } = services;
  const errands = new ErrandRunner(services, task);
  return {
    budget,
    versionId: versions.newId(),
    threads,
    async runOnPP(loadTask, transfer) {
      beforeStep();
      return errands.run('read', loadTask, transfer);
    },
    preparePPs: (loadTask) => errands.prepare('read', loadTask),
    checkpoint() {
      beforeStep();
      return task.checkpoint();
    },
    noteGarbage: (bytes) => services.reclaimer.noteGarbage(bytes),
    progress: (progress) => task.emit({ kind: 'loadProgress', progress }),
  };
}

/**
 * The parts of a source that lives on the calling thread, the first of which are asked for at once. If that source
 * fails, the caller cancels the load.
 */
function partsOf(task: Task, ahead: number): AsyncIterable<LoadPart> {
  const inputs: CallInput[] = [];
  const arrivals = new Wakeup();
  task.onInput = (input) => {
    inputs.push(input);
    arrivals.notify();
  };
  for (let asked = 0; asked < ahead; asked++) task.emit({ kind: 'pull' });
  return {
    async *[Symbol.asyncIterator]() {
      for (;;) {
        while (inputs.length === 0) await task.waitForCaller(arrivals.next());
        const input = inputs.shift();
        if (input?.kind !== 'part') return;
        task.emit({ kind: 'pull' });
        yield input.part;
      }
    },
  };
}
