import type { TableRules } from '../../../core/table-rules.ts';
import type { RelationKey } from '../../../planner/catalog.ts';
import type { TableVersion } from '../../../storage/table-version.ts';
import { factsOf } from '../catalog/snapshot.ts';
import { checkRows } from './checks.ts';
import { buildIndex } from './keys.ts';
import { checkWholeReference } from './references.ts';
import type { Writing } from './writing.ts';

/**
 * Puts a table in the draft with rules that its rows are not known to keep, and checks all of them against `unproven`.
 * The store must hold the version. Keys that are not among those get their indexes later.
 */
export async function putCheckedTable(
  writing: Writing,
  key: RelationKey,
  version: TableVersion,
  rules: TableRules,
  unproven: TableRules = rules,
): Promise<void> {
  await checkRows(writing, { name: key.name, rules: unproven }, version, version.batches);
  for (const rule of unproven.keys) {
    const index = await buildIndex(writing, key, rule, { version, newRowCount: version.rowCount });
    writing.run.services.versions.attachIndex(version.versionId, rule, index);
  }
  // The planner trusts a table's keys, so they are checked before it can see them.
  writing.draft.put(factsOf(key, version, rules));
  for (const rule of unproven.references) await checkWholeReference(writing, { child: key, rule });
}
