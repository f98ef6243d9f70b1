import { type ColumnInfo, type Database, type QueryOptions, QuoinError, type RelationInfo } from '../../api/index.ts';
import { isNumeric, isText, type TextRow } from '../output/values.ts';
import { quoteName } from '../statements.ts';
import { queryOfRows } from './rows.ts';

const HEADINGS = {
  column_name: 'text',
  column_type: 'text',
  min: 'text',
  max: 'text',
  distinct: 'bigint',
  avg: 'float8',
  std: 'float8',
  q25: 'text',
  q50: 'text',
  q75: 'text',
  count: 'bigint',
  null_percentage: 'decimal(5,2)',
};

/** A text may be as long as a book. */
const LONGEST_SHOWN = 200;

/** A column at a time, so that a wide table needs no more memory than a narrow one. */
export async function summarize(db: Database, relation: RelationInfo, options: QueryOptions): Promise<string> {
  const table = quoteName(relation.name);
  const { columns } = await db.query(`select * from ${table} limit 0`, [], options);
  const rows: TextRow[] = [];
  for (const column of columns) {
    const read = async (withMoments: boolean): Promise<TextRow> => {
      const figures = figuresOf(column, withMoments).map((figure) => `(${figure})::text`);
      return (await db.query(`select ${figures} from ${table}`, [], options)).arrays<(string | null)[]>()[0];
    };
    const figures = await read(true).catch((error: unknown) => {
      // The squares of huge doubles overflow, which need not cost the other figures.
      if (error instanceof QuoinError && error.sqlState === '22003') return read(false);
      throw error;
    });
    rows.push([column.name, column.type, ...figures]);
  }
  return queryOfRows(HEADINGS, rows);
}

function figuresOf(column: ColumnInfo, withMoments: boolean): string[] {
  const name = quoteName(column.name);
  const isNumber = isNumeric(column) || column.type === 'NUMERIC';
  const isMeasure = isNumber || /^(DATE|TIME|TIMESTAMP|TIMESTAMPTZ|INTERVAL)$/.test(column.type);
  const isOrdered = isMeasure || (isText(column) && !column.type.endsWith(']'));
  const value = isOrdered || column.type === 'JSONB' ? name : `${name}::text`;
  const hasBounds = isOrdered || /^(BOOLEAN|UUID)$/.test(column.type);
  const hasMoments = withMoments && isNumber;
  return [
    ...['min', 'max'].map((end) => (hasBounds ? `left(${end}(${value})::text, ${LONGEST_SHOWN})` : 'null')),
    `count(distinct ${value})`,
    ...['avg', 'stddev_samp'].map((moment) => (hasMoments ? `${moment}(${name}::float8)` : 'null')),
    ...[0.25, 0.5, 0.75].map((share) =>
      isMeasure ? `percentile_disc(${share}) within group (order by ${name})` : 'null',
    ),
    'count(*)',
    `100.0 * (count(*) - count(${name})) / nullif(count(*), 0)`,
  ];
}
