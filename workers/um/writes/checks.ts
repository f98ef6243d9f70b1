// Enforces what each row must satisfy by itself.

import { QuoinError } from '../../../core/errors.ts';
import { quoteName } from '../../../core/names.ts';
import type { ReferenceRule } from '../../../core/table-rules.ts';
import { columnsReadBy, sqlOf } from '../../../core/table-rules.ts';
import type { StoredTable } from '../../../planner/catalog.ts';
import { notNullViolation } from '../../../storage/allowed-values.ts';
import type { StoredBatch, TableVersion } from '../../../storage/table-version.ts';
import { mixesNulls } from './reference-sql.ts';
import type { Writing } from './writing.ts';
import { excerpt, firstRowOf } from './writing.ts';

/** Throws if a live row of these batches breaks a CHECK that `mayBreak`, or has half of a MATCH FULL reference. */
export async function checkRows(
  writing: Writing,
  { name, rules }: Pick<StoredTable, 'name' | 'rules'>,
  version: TableVersion,
  batches: readonly StoredBatch[],
  mayBreak: (columns: readonly string[]) => boolean = () => true,
): Promise<void> {
  const firstWhere = async (condition: string, columns: readonly string[]): Promise<string | undefined> => {
    if (batches.length === 0 || !mayBreak(columns)) return undefined;
    const sql = `select ${columns.map(quoteName).join(', ') || '1'} from pg_given.rows where ${condition}`;
    const row = await firstRowOf(writing, sql, excerpt(writing, version, batches));
    return row && `A row of "${name}"${columns.length > 0 ? ` with (${columns.join(', ')}) = ${row}` : ''}`;
  };

  // As in PostgreSQL, the first by name is the one to be reported.
  for (const check of rules.checks.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
    const row = await firstWhere(`not (${sqlOf(check.condition)})`, columnsReadBy(check.condition));
    if (row)
      throw new QuoinError('check_violation', `${row} violates the check constraint "${check.name}".`, {
        constraint: check.name,
      });
  }
  for (const rule of rules.references) {
    const isMixed = mixesNulls(rule);
    const row = isMixed && (await firstWhere(isMixed, rule.columns));
    if (row && rule.isDeferred) writing.draft.deferChecks();
    else if (row) throw mixedNulls(row, rule);
  }
}

export function mixedNulls(row: string, { name }: ReferenceRule): QuoinError {
  const message = `${row} violates the foreign key "${name}", whose columns must be all NULL or none.`;
  return new QuoinError('foreign_key_violation', message, { constraint: name });
}

/** For rows that are proposed, and may never reach the table's writer. They have no deleted row. */
export function checkNotNull({ columns }: StoredTable, { batches }: TableVersion): void {
  for (const [place, { name, notNull }] of columns.entries()) {
    if (notNull && batches.some(({ chunks }) => chunks[place].validity)) throw notNullViolation(name);
  }
}
