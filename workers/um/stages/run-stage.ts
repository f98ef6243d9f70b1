// A stage on a node. It is an ordinary query over a catalog of its own: the shares that it names, and its inputs.

import { required } from '../../../core/errors.ts';
import type { Explanation } from '../../../core/explanation.ts';
import { NO_RULES } from '../../../core/table-rules.ts';
import { freeBuffers } from '../../../core/vectors/free-buffers.ts';
import { unpackBatches } from '../../../core/vectors/packed-batches.ts';
import type { NamedType } from '../../../formats/source-batch.ts';
import type { StoredTable } from '../../../planner/catalog.ts';
import { explainPlan } from '../../../planner/explain/explain.ts';
import { RelationIndex } from '../../../planner/relation-index.ts';
import { tableIn } from '../../../planner/relations.ts';
import type { TableVersion } from '../../../storage/table-version.ts';
import { TableWriter } from '../../../storage/table-writer.ts';
import type { ClusterRequest, StageOutcome } from '../../cluster-protocol.ts';
import { buffersOfParcels, shareName } from '../../cluster-protocol.ts';
import type { CallContext } from '../call-context.ts';
import { Draft } from '../catalog/draft.ts';
import { Snapshot } from '../catalog/snapshot.ts';
import type { RowSink } from '../statements/sinks.ts';
import { DISCARD, StreamSink } from '../statements/sinks.ts';
import { StatementRun } from '../statements/statement-run.ts';
import { Stopwatch } from '../statements/stopwatch.ts';
import { storingCheckpoint } from '../writes/table-sink.ts';
import { ExchangeSink } from './exchange-sink.ts';
import { queryOfStage } from './stage-bytes.ts';

export function shareIn({ snapshot }: Draft, id: number): StoredTable {
  return required(tableIn(snapshot, { name: shareName(id) }), 'a share of a table');
}

/** The rows of some parcels, with all the facts that a table has, so that the code which scans them fits them. */
export async function tableOfParcels(
  { services, task }: CallContext,
  columns: readonly NamedType[],
  parcels: readonly Uint8Array[],
  isShortLived = false,
): Promise<TableVersion> {
  const writer = new TableWriter({
    columns: columns.map(({ name, type }) => ({ name, type, notNull: false })),
    budget: services.budget,
    isShortLived,
    checkpoint: storingCheckpoint(services, task),
  });
  try {
    services.heaps.makeRoom();
    for (const parcel of parcels) for (const batch of unpackBatches(parcel)) await writer.append(batch);
    return await writer.finish(services.versions.newId());
  } finally {
    writer.abort();
    freeBuffers(buffersOfParcels([parcels]));
  }
}

/** Runs work on a catalog that has only these tables, and whatever it adds. */
export async function withOwnCatalog<T>(
  { services }: CallContext,
  tables: readonly StoredTable[],
  work: (draft: Draft) => Promise<T>,
): Promise<T> {
  const snapshot = new Snapshot(services.versions, RelationIndex.of(tables));
  const draft = Draft.of(services.versions, snapshot, false);
  snapshot.release();
  try {
    return await work(draft);
  } finally {
    draft.release();
  }
}

export function runStage(
  context: CallContext,
  request: Extract<ClusterRequest, { kind: 'runStage' }>,
): Promise<StageOutcome> {
  const { stage, parcels } = request;
  return context.session.read((shares) => {
    const tables = stage.tables.map(({ name, id }) => ({ ...shareIn(shares, id), name }));
    return withOwnCatalog(context, tables, async (draft) => {
      for (const [place, { name, columns }] of stage.inputs.entries()) {
        draft.putTable(
          { name, temporary: true },
          await tableOfParcels(context, columns, parcels[place], true),
          NO_RULES,
        );
      }
      return runOver(context, draft.snapshot, request);
    });
  });
}

async function runOver(
  context: CallContext,
  snapshot: Snapshot,
  { stage, nodeCount, analyze }: Extract<ClusterRequest, { kind: 'runStage' }>,
): Promise<StageOutcome> {
  const { services, task } = context;
  let explanation: Explanation | undefined;
  const fill = (sink: RowSink): Promise<void> =>
    StatementRun.admit(services, task, snapshot, [], async (run) => {
      const query = queryOfStage(stage, snapshot, run.planner.context);
      const [{ plan, execution }] = await run.execute(query, sink, analyze ? { stopwatch: new Stopwatch(0) } : {});
      if (analyze) explanation = explainPlan(plan, execution.profile);
    });
  let rowCount = 0;
  if (stage.exchange) {
    const { sentCount, keyPlaces } = stage;
    rowCount = await ExchangeSink.send(context, { sentCount, keyPlaces, keepsOrder: false }, nodeCount, fill);
  } else {
    await fill(analyze ? DISCARD : new StreamSink(services, task));
    rowCount = explanation?.root.actualRows ?? 0;
  }
  return { rowCount, elapsedMs: performance.now() - task.startedAt, explanation };
}
