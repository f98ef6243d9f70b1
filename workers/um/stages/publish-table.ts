// A table in the catalog of a cluster's planner: the facts of all its shares, over a version that holds a sample.

import type { ColumnFacts } from '../../../core/columns.ts';
import { NO_RULES } from '../../../core/table-rules.ts';
import { alignmentUnion } from '../../../core/types/alignment.ts';
import type { Range } from '../../../core/types/value.ts';
import { rangeUnion } from '../../../core/types/value.ts';
import { floatRangeUnion } from '../../../core/vectors/float-range.ts';
import { packBatches, unpackBatches } from '../../../core/vectors/packed-batches.ts';
import { Sketch } from '../../../core/vectors/sketch.ts';
import { takeRows } from '../../../core/vectors/slice.ts';
import { SAMPLE_ROWS } from '../../../storage/sample.ts';
import type { ClusterRequest, ShareFacts } from '../../cluster-protocol.ts';
import type { CallContext } from '../call-context.ts';
import { writeIn } from '../writes/commit.ts';
import { existingTable } from '../writes/load-call.ts';
import { tableOfParcels } from './run-stage.ts';

export function publishTable(
  context: CallContext,
  { name, mode, sharding, shares }: Extract<ClusterRequest, { kind: 'publishTable' }>,
): Promise<number | undefined> {
  const { versions } = context.services;
  return writeIn(context, async (draft) => {
    const replaced = existingTable(draft.snapshot, name, mode);
    const rowCount = total(shares.map((share) => share.rowCount));
    const columns = shares[0].columns.map((_, place) => mergedColumn(shares, place, rowCount));
    const samples = shares.map((share) => thinned(share.sample, Math.floor((SAMPLE_ROWS * share.rowCount) / rowCount)));
    const sample = await tableOfParcels(context, columns, samples);
    versions.adopt(sample);
    draft.put({ name, versionId: sample.versionId, rowCount, columns, rules: NO_RULES, sharding });
    versions.release(sample.versionId);
    return replaced?.sharding?.id;
  });
}

function total(numbers: readonly number[]): number {
  return numbers.reduce((sum, number) => sum + number, 0);
}

/** About so many rows of a parcel, evenly spaced. */
function thinned(parcel: Uint8Array, wanted: number): Uint8Array {
  const batches = unpackBatches(new Uint8Array(parcel));
  const step = Math.max(1, total(batches.map(({ rowCount }) => rowCount)) / wanted);
  return packBatches(
    batches.map(({ rowCount, columns }) => {
      const places = Int32Array.from({ length: Math.floor(rowCount / step) }, (_, index) => index * step);
      return { rowCount: places.length, columns: columns.map((vector) => takeRows(vector, places)) };
    }),
  );
}

function unionOf<T>(parts: readonly (T | undefined)[], union: (a: T, b: T) => T): T | undefined {
  return parts.reduce((a, b) => (a && b ? union(a, b) : (a ?? b)));
}

function mergedColumn(shares: readonly ShareFacts[], place: number, rowCount: number): ColumnFacts {
  const parts = shares.map(({ columns }) => columns[place]);
  const all = <Key extends keyof ColumnFacts>(key: Key): ColumnFacts[Key][] => parts.map((part) => part[key]);
  const filled = parts.filter(({ nullCount }, share) => nullCount < shares[share].rowCount);
  const areApart = filled.every((a) => filled.every((b) => a === b || liesApart(a.range, b.range)));
  const sketch = new Sketch();
  for (const { sketches } of shares) if (sketches[place]) sketch.merge(sketches[place]);
  const most = total(all('distinct'));
  return {
    name: parts[0].name,
    type: parts[0].type,
    notNull: parts.every(({ notNull }) => notNull),
    nullCount: total(all('nullCount')),
    range: unionOf(all('range'), rangeUnion),
    longestBytes: Math.max(...all('longestBytes')),
    alignment: unionOf(all('alignment'), alignmentUnion),
    unique: areApart && filled.every(({ unique }) => unique),
    sorted: false,
    distinct: areApart ? most : Math.min(most, Math.max(sketch.estimate, ...all('distinct'))),
    floatRange: unionOf(all('floatRange'), floatRangeUnion),
    averageBytes:
      total(parts.map(({ averageBytes }, share) => averageBytes * shares[share].rowCount)) / (rowCount || 1),
  };
}

function liesApart(a: Range | undefined, b: Range | undefined): boolean {
  return a !== undefined && b !== undefined && (a.max < b.min || b.max < a.min);
}
