import { QuoinError } from '../../../core/errors.ts';
import { NO_RULES } from '../../../core/table-rules.ts';
import { typeName } from '../../../core/types/sql-type.ts';
import type { StoredTable } from '../../../planner/catalog.ts';
import { loadParser } from '../../../planner/parse/parse.ts';
import { isInherited, isTable, relationAt, tableIn } from '../../../planner/relations.ts';
import { withSheddingAdvice } from '../../load/kept-columns.ts';
import type { LoadPart } from '../../load/protocol.ts';
import type { LoadHost } from '../../load-host.ts';
import type { CallInput, LoadMode, LoadResult, Request } from '../../protocol.ts';
import { Wakeup } from '../../wakeup.ts';
import type { CallContext } from '../call-context.ts';
import type { Snapshot } from '../catalog/snapshot.ts';
import { ErrandRunner } from '../scheduling/errand-runner.ts';
import type { Services } from '../services.ts';
import { StatementRun } from '../statements/statement-run.ts';
import type { Task } from '../task.ts';
import { writeIn } from './commit.ts';
import { type Admit, defaultComputer } from './load-defaults.ts';
import { hasConstraints, storeLoaded } from './load-store.ts';
import { keyForUpsert } from './load-upsert.ts';
import { leastShreddedRowsOf } from './table-sink.ts';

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
  const { versions } = services;
  return writeIn(context, async (draft) => {
    const existing = existingTable(draft.snapshot, table, mode);
    const { onConflict } = spec;
    if (onConflict) keyForUpsert(table, existing);
    const present = existing && versions.get(existing.versionId);
    const rules = existing?.rules ?? NO_RULES;
    const isAppend = mode === 'append';
    const [base, replaced] = isAppend ? [present, undefined] : [undefined, present];
    const parts = spec.paths ? undefined : partsOf(task, spec.isArray ? PARTS_AHEAD.ofArray : PARTS_AHEAD.ofStream);
    const { loadTable } = await import('../../load/load-table.ts');
    if (hasConstraints(rules) || rules.defaults.length > 0) await loadParser();
    const admit: Admit = (work) => StatementRun.admit(services, task, draft.snapshot, [], work);
    const bytesBefore = services.budget.used('tables');
    let peakBytes = bytesBefore;
    const beforeStep = (): void => {
      peakBytes = Math.max(peakBytes, services.budget.used('tables'));
      services.heaps.makeRoom();
    };
    try {
      beforeStep();
      const computeDefault = defaultComputer(rules, admit);
      const host = {
        ...hostFor(services, task, beforeStep),
        base,
        replaced,
        rules,
        isAppend,
        onConflict,
        computeDefault,
      };
      const loaded = await loadTable(spec, parts, host);
      const { version, notes } = loaded;
      const rowCount = await storeLoaded(
        { versions, draft, admit, name: table, existing, isAppend, onConflict },
        loaded,
      );
      loaded.moveSequences();
      if (loaded.readings !== undefined) task.emit({ kind: 'readings', readings: loaded.readings });
      const stored = tableIn(draft.snapshot, existing ?? { name: table });
      if (stored && rowCount >= PUBLISH_EARLY_ROWS) {
        for (const runner of services.team.startAll()) runner.publishTable(versions.get(stored.versionId));
      }
      return { rowCount, columns: version.columns.map(({ name, type }) => ({ name, type: typeName(type) })), notes };
    } catch (error) {
      throw replaced ? withSheddingAdvice(error, rules) : error;
    } finally {
      services.reclaimer.noteGarbage('table', Math.max(0, peakBytes - services.budget.used('tables')));
    }
  });
}

/** The table that the load appends to or replaces. Checks that it may use the name. */
export function existingTable(snapshot: Snapshot, name: string, mode: LoadMode): StoredTable | undefined {
  const existing = relationAt(snapshot, { name, temporary: true }) ?? relationAt(snapshot, { name });
  if (!existing) return undefined;
  const quoted = JSON.stringify(name);
  if (existing.name !== name) {
    throw new QuoinError(
      'duplicate_table',
      `${quoted} differs only in case from ${JSON.stringify(existing.name)}. Use that spelling, or another name.`,
    );
  }
  if (isInherited(snapshot, existing) && mode !== 'append') return undefined;
  snapshot.checkWritable(existing);
  if (!isTable(existing))
    throw new QuoinError('wrong_relation_kind', `${quoted} is a view. Drop it first, or use another name.`);
  if (mode === 'create') {
    throw new QuoinError('duplicate_table', `The table ${quoted} already exists. Use the mode 'replace' or 'append'.`);
  }
  return existing;
}

function hostFor(services: Services, task: Task, beforeStep: () => void): Omit<LoadHost, 'rules' | 'computeDefault'> {
  const { budget, versions, threads } = services;
  const errands = new ErrandRunner(services, task);
  return {
    budget,
    versionId: versions.newId(),
    threads,
    leastShreddedRows: leastShreddedRowsOf(services),
    async runOnPP(loadTask, transfer) {
      beforeStep();
      return errands.run('read', loadTask, transfer);
    },
    preparePPs: (loadTask) => errands.prepare('read', loadTask),
    checkpoint() {
      beforeStep();
      return task.checkpoint();
    },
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
