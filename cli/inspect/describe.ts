import { hooksOf } from '../../api/hooks.ts';
import { type ColumnInfo, type Database, QuoinError, type RelationInfo } from '../../api/index.ts';
import { quoteName } from '../statements.ts';
import { queryOfRows } from './rows.ts';

/** A name that matches exactly wins over one that differs in case. */
export function findRelation(relations: readonly RelationInfo[], wanted: string): RelationInfo | undefined {
  return (
    relations.find(({ name }) => name === wanted) ??
    relations.find(({ name }) => name.toLowerCase() === wanted.toLowerCase())
  );
}

export function relationNamed(relations: readonly RelationInfo[], wanted: string): RelationInfo {
  const found = findRelation(relations, wanted);
  if (found) return found;
  throw new QuoinError('undefined_table', `There is no table ${wanted}. The shell's .tables lists them.`);
}

const HEADINGS = { column_name: 'text', column_type: 'text', null: 'text', key: 'text', default: 'text' };

export async function describeRelation(db: Database, { name, kind, columns }: RelationInfo): Promise<string> {
  // A view that no longer binds lists no columns, and this says why.
  if (kind === 'view' && columns.length === 0) await db.explain(`table ${quoteName(name)}`);
  const { defaults, keyColumns } = await hooksOf(db).rulesOf(name);
  const keyOf = (column: string): string | null => {
    const kinds = keyColumns.filter(([keyed]) => keyed === column).map(([, kind]) => kind);
    return kinds.includes('primary') ? 'PRI' : kinds.length > 0 ? 'UNI' : null;
  };
  const fillers = new Map(defaults);
  return queryOfRows(
    HEADINGS,
    columns.map(({ name, type, notNull }) => [
      name,
      type,
      notNull ? 'NO' : 'YES',
      keyOf(name),
      fillers.get(name)?.replace(/^DEFAULT /, '') ?? null,
    ]),
  );
}

export function describeColumns(columns: readonly ColumnInfo[]): string {
  return queryOfRows(
    HEADINGS,
    columns.map(({ name, type }) => [name, type, 'YES', null, null]),
  );
}
