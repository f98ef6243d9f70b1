import type { TextRow } from '../output/values.ts';
import { quoteName } from '../statements.ts';

/** SQL text cannot hold a NUL, although a value can. */
function quoteText(text: string | null): string {
  return text === null ? 'null' : `'${text.replaceAll("'", "''").replaceAll('\0', '\\u0000')}'`;
}

/** A query that gives these rows, so that they are printed and saved like any result. `types` are by heading. */
export function queryOfRows(types: Readonly<Record<string, string>>, rows: readonly TextRow[]): string {
  const columns = Object.entries(types).map(
    ([name, type], index) => `column${index + 2}::${type} as ${quoteName(name)}`,
  );
  const listed = rows.length > 0 ? rows : [columns.map(() => null)];
  const tuples = listed.map((row, index) => `(${index}, ${row.map(quoteText)})`);
  return `select ${columns} from (values ${tuples}) as listed order by column1 limit ${rows.length}`;
}
