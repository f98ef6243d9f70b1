// What of the catalog reaches the disk.

import { required } from '../../../core/errors.ts';
import { tableIn, tablesOf, viewsOf } from '../../../planner/relations.ts';
import type { Contents } from '../../../storage/folder/contents.ts';
import type { LogRecord } from '../../../storage/folder/log-records.ts';
import type { RowChange } from '../catalog/draft.ts';
import type { Snapshot } from '../catalog/snapshot.ts';
import type { VersionStore } from '../catalog/version-store.ts';

export function contentsOf(snapshot: Snapshot, versions: VersionStore): Contents {
  return {
    tables: tablesOf(snapshot)
      .filter(({ temporary }) => !temporary)
      .map(({ name, rules, versionId }) => ({ name, rules, version: versions.get(versionId) })),
    views: viewsOf(snapshot).filter(({ temporary }) => !temporary),
  };
}

export function recordOf(change: RowChange, snapshot: Snapshot): LogRecord {
  const table = tableIn(snapshot, { name: change.table });
  const sequences = required(table, 'the table of a change').rules.defaults.flatMap((rule) =>
    'sequence' in rule ? { column: rule.column, next: rule.sequence.next } : [],
  );
  return { ...change, sequences };
}
