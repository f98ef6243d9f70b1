type Row = readonly unknown[];

export interface Answer {
  readonly columns: readonly string[];
  readonly rows: readonly Row[];
}

/** Sums of doubles depend on the order of their terms. This still tells a cent in a hundred million. */
const RELATIVE_TOLERANCE = 1e-11;

function sameValue(a: unknown, b: unknown): boolean {
  if (a instanceof Date && b instanceof Date) return a.getTime() === b.getTime();
  if (a === b || Object.is(a, b)) return true;
  if (typeof a !== 'number' || typeof b !== 'number' || (Number.isSafeInteger(a) && Number.isSafeInteger(b)))
    return false;
  return Math.abs(a - b) <= RELATIVE_TOLERANCE * Math.max(1, Math.abs(a));
}

function sameRow(a: Row, b: Row): boolean {
  return a.length === b.length && a.every((value, column) => sameValue(value, b[column]));
}

function compareRows(a: Row, b: Row): number {
  for (let column = 0; column < a.length; column++) {
    const [x, y] = [a[column], b[column]] as (string | number | null)[];
    if (sameValue(x, y)) continue;
    return x === null || (y !== null && x > y) ? 1 : -1;
  }
  return 0;
}

/** The result columns that a query's final ORDER BY names, and the LIMIT after it, or NaN. */
function orderingOf(sql: string, columns: readonly string[]): { keys: number[]; limit: number } {
  const [, list, limit] = /order by ([^()]*?)(?:\slimit (\d+))?\s*$/i.exec(sql) ?? [];
  const keys = (list?.split(',') ?? []).map((item) => {
    const key = columns.indexOf(item.trim().split(/\s/)[0]);
    if (key < 0) throw new Error(`Cannot check the order by ${item}: it is not a result column.`);
    return key;
  });
  return { keys, limit: Number(limit) };
}

/**
 * Says how an answer to `sql` differs from the expected rows, if it does. Rows that the query's order leaves tied may
 * come in any order, and a LIMIT may keep any of those tied for last.
 */
export function differenceFrom(expected: readonly Row[], actual: Answer, sql: string): string | undefined {
  const { rows } = actual;
  if (rows.length !== expected.length) return `${rows.length} rows instead of ${expected.length}`;
  if (expected.every((row, index) => sameRow(row, rows[index]))) return undefined;
  const { keys, limit } = orderingOf(sql, actual.columns);
  const tied = (a: Row, b: Row): boolean => keys.every((key) => sameValue(a[key], b[key]));
  const describe = (wanted: Row, found: Row): string => `${JSON.stringify(found)} instead of ${JSON.stringify(wanted)}`;

  for (let start = 0, end = 0; start < rows.length; start = end) {
    for (; end < rows.length && tied(expected[start], expected[end]); end++) {
      if (!tied(expected[end], rows[end])) return `row ${end + 1} is ${describe(expected[end], rows[end])}`;
    }
    if (end === limit) break;
    const wanted = expected.slice(start, end).sort(compareRows);
    const found = rows.slice(start, end).sort(compareRows);
    const wrong = wanted.findIndex((row, index) => !sameRow(row, found[index]));
    if (wrong >= 0) return describe(wanted[wrong], found[wrong]);
  }
  return undefined;
}
