// What a node does with its share of a table, besides loading and scanning it.

import { NO_RULES } from '../../../core/table-rules.ts';
import { packBatches } from '../../../core/vectors/packed-batches.ts';
import { Sketch } from '../../../core/vectors/sketch.ts';
import { tablesOf } from '../../../planner/relations.ts';
import { excerptOf, standingAlone, storedVector } from '../../../storage/read-rows.ts';
import type { ClusterRequest, ShareFacts } from '../../cluster-protocol.ts';
import { shareName } from '../../cluster-protocol.ts';
import type { CallContext } from '../call-context.ts';
import { query } from '../statements/sql-calls.ts';
import { StatementRun } from '../statements/statement-run.ts';
import { writeIn } from '../writes/commit.ts';
import { ExchangeSink } from './exchange-sink.ts';
import { shareIn, tableOfParcels, withOwnCatalog } from './run-stage.ts';

export function describeShare({ services, session, task }: CallContext, id: number): Promise<ShareFacts> {
  return session.read(async (draft) => {
    const version = services.versions.get(shareIn(draft, id).versionId);
    const sketches: (Uint8Array | undefined)[] = [];
    for (const column of version.columns.keys()) {
      const sketch = new Sketch();
      for (const batch of version.batches) {
        const vector = storedVector(version, batch, column);
        // The batches of a column share one dictionary, all of whose entries are used.
        sketch.add(vector.layout === 'dictionary' ? { layout: 'bytes', ...vector.dictionary } : standingAlone(vector));
        if (vector.layout === 'dictionary') break;
        await task.checkpoint();
      }
      sketches.push(sketch.state);
    }
    const sample = version.sample.map((batch) => ({
      rowCount: batch.rowCount,
      columns: version.columns.map((_, column) => standingAlone(storedVector(version, batch, column))),
    }));
    return {
      rowCount: version.rowCount,
      bytes: version.slabs.reduce((sum, slab) => sum + slab.byteLength, 0),
      columns: version.columns.map(({ encoding: _ofThisNode, ...facts }) => facts),
      sketches,
      sample: packBatches(sample),
    };
  });
}

export function dealShare(
  context: CallContext,
  { id, keyPlaces, nodeCount, slice, sliceCount }: Extract<ClusterRequest, { kind: 'dealShare' }>,
): Promise<void> {
  const { services, session, task } = context;
  return session.read(async (shares) => {
    const version = services.versions.get(shareIn(shares, id).versionId);
    const edgeOf = (place: number): number => Math.floor((version.batches.length * place) / sliceCount);
    const batches = version.batches.slice(edgeOf(slice), edgeOf(slice + 1));
    const excerpt = excerptOf(version, batches, [...version.columns.keys()], services.versions.newId());
    await withOwnCatalog(context, [], (draft) => {
      draft.putTable({ name: 'slice' }, excerpt, NO_RULES);
      return ExchangeSink.send(
        context,
        { sentCount: version.columns.length, keyPlaces, keepsOrder: true },
        nodeCount,
        (sink) =>
          StatementRun.admit(services, task, draft.snapshot, [], (run) => {
            const table = run.planner.context.scanned(tablesOf(draft.snapshot)[0]);
            const columns = table.columns.map(({ name, type }, index) => ({
              column: run.planner.context.newColumn(name, type),
              index,
            }));
            const outputs = columns.map(({ column }) => ({ name: column.name, column }));
            return run.execute({ plan: { kind: 'scan', table, columns }, outputs }, sink, {});
          }),
      );
    });
  });
}

export function storeShare(
  context: CallContext,
  { id, columns, parcels }: Extract<ClusterRequest, { kind: 'storeShare' }>,
): Promise<void> {
  return writeIn(context, async (draft) => {
    draft.putTable({ name: shareName(id) }, await tableOfParcels(context, columns, parcels[0]), NO_RULES);
  });
}

export async function dropShares(context: CallContext, ids: readonly number[]): Promise<void> {
  const text = `drop table if exists ${ids.map(shareName).join(', ')}`;
  await query(context, { text, parameters: [], readOnly: false, wantsProgress: false }, false);
}
