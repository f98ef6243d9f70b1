import { Random } from './random.ts';

type Cell = string | number | null;
type Row = Record<string, Cell>;

/** Roughly the rows of the IMDB snapshot that the Join Order Benchmark was written for. */
const IMDB_ROWS: Record<string, number> = {
  aka_name: 900_000,
  aka_title: 360_000,
  cast_info: 36_000_000,
  char_name: 3_100_000,
  company_name: 235_000,
  complete_cast: 135_000,
  keyword: 134_000,
  movie_companies: 2_600_000,
  movie_info: 14_800_000,
  movie_info_idx: 1_400_000,
  movie_keyword: 4_500_000,
  movie_link: 30_000,
  name: 4_200_000,
  person_info: 3_000_000,
  title: 2_500_000,
};

/** These lists of kinds have the same size at any scale. */
const KIND_ROWS: Record<string, number> = {
  comp_cast_type: 4,
  company_type: 4,
  info_type: 113,
  kind_type: 7,
  link_type: 18,
  role_type: 12,
};

const REFERENCES: Record<string, string> = {
  company_id: 'company_name',
  company_type_id: 'company_type',
  episode_of_id: 'title',
  info_type_id: 'info_type',
  keyword_id: 'keyword',
  kind_id: 'kind_type',
  link_type_id: 'link_type',
  linked_movie_id: 'title',
  movie_id: 'title',
  person_id: 'name',
  person_role_id: 'char_name',
  role_id: 'role_type',
  status_id: 'comp_cast_type',
  subject_id: 'comp_cast_type',
};

interface ColumnDefinition {
  readonly name: string;
  readonly isText: boolean;
  readonly maxLength?: number;
  readonly nullable: boolean;
}

/** What one query asks of the row behind one alias. */
interface Wish {
  readonly table: string;
  readonly values: Row;
}

/**
 * Seeded tables for the Join Order Benchmark, with `scale` times IMDB's rows. References are skewed, and values are
 * drawn from those that the queries look for. Random rows seldom satisfy a 17-way join, so each query also gets a
 * set of rows made to match it.
 */
export function generateImdb(schema: string, queries: readonly string[], scale: number): Map<string, Row[]> {
  const random = new Random(1);
  const definitions = readSchema(schema);
  const wishes = queries.map(readWishes);
  const sought = new Map<string, Cell[]>();
  for (const { table, values } of wishes.flatMap((byAlias) => [...byAlias.values()])) {
    for (const [column, value] of Object.entries(values)) {
      const key = `${table}.${column}`;
      if (value !== null) sought.set(key, [...new Set([...(sought.get(key) ?? []), value])]);
    }
  }

  const sizeOf = (table: string): number => KIND_ROWS[table] ?? Math.ceil(IMDB_ROWS[table] * scale);
  const cellOf = (table: string, { name, isText, maxLength, nullable }: ColumnDefinition, id: number): Cell => {
    const values = sought.get(`${table}.${name}`);
    if (name === 'id') return id;
    if (table in KIND_ROWS) return values?.[id - 1] ?? `kind ${id}`;
    if (nullable && random.fraction() < 0.2) return null;
    if (name in REFERENCES) return 1 + Math.floor(random.fraction() ** 1.5 * sizeOf(REFERENCES[name]));
    if (values && random.fraction() < 0.4) return random.pick(values);
    if (!isText) return name === 'production_year' ? 1940 + random.below(80) : random.below(200);
    return `${random.pick([...'ABCDMXZ'])}${random.below(5000)}`.slice(0, maxLength);
  };
  const tables = new Map([...definitions.keys()].map((table): [string, Row[]] => [table, []]));
  const addRow = (table: string, values: Row): Row => {
    const rows = tables.get(table) ?? [];
    const cells = (definitions.get(table) ?? []).map((column) => [column.name, cellOf(table, column, rows.length + 1)]);
    rows.push({ ...Object.fromEntries(cells), ...values });
    return rows[rows.length - 1];
  };
  for (const table of definitions.keys()) for (let row = 0; row < sizeOf(table); row++) addRow(table, {});

  queries.forEach((sql, index) => {
    const planted = new Map<string, Row>();
    for (const [alias, { table, values }] of wishes[index]) {
      const fits = (row: Row): boolean => Object.entries(values).every(([column, value]) => row[column] === value);
      planted.set(alias, (table in KIND_ROWS && tables.get(table)?.find(fits)) || addRow(table, values));
    }
    linkRows(sql, planted);
  });
  return tables;
}

/** Makes the planted rows satisfy the query's equalities. An `id` keeps its value, and references follow it. */
function linkRows(sql: string, planted: ReadonlyMap<string, Row>): void {
  const equalities = [...sql.matchAll(/(\w+\.\w+) = ([a-z]\w*\.\w+)/g)].map(([, a, b]) => [a, b]);
  const settled = new Set(equalities.flat().filter((name) => name.endsWith('.id')));
  for (const name of settled) {
    const [alias, column] = name.split('.');
    for (const other of equalities.filter((pair) => pair.includes(name)).flat()) {
      if (settled.has(other)) continue;
      const [otherAlias, otherColumn] = other.split('.');
      Object.assign(planted.get(otherAlias) ?? {}, { [otherColumn]: planted.get(alias)?.[column] });
      settled.add(other);
    }
  }
}

function readSchema(schema: string): Map<string, ColumnDefinition[]> {
  const tables = [...schema.matchAll(/CREATE TABLE (\w+) \(([^;]*)\);/g)];
  return new Map(
    tables.map(([, table, body]) => [
      table,
      body.split(',').map((line) => {
        const [name, type] = line.trim().split(' ');
        const maxLength = Number(line.match(/\((\d+)\)/)?.[1] ?? Infinity);
        return { name, isText: type !== 'integer', maxLength, nullable: !line.includes('NOT NULL') };
      }),
    ]),
  );
}

const CONDITION = /(\w+)\.(\w+)\s*(=|>=|>|<|IN|LIKE|BETWEEN|IS NULL|IS NOT NULL|!=|NOT LIKE)\s*\(?('[^']*'|\d+)?/g;

/** Values that satisfy a query's filters: of an OR or an IN list, the first choice. */
function readWishes(sql: string): Map<string, Wish> {
  const [from, where] = sql.slice(sql.indexOf('FROM')).split('WHERE');
  const wishes = new Map<string, Wish>();
  for (const [, table, alias] of from.matchAll(/(\w+) AS (\w+)/g)) wishes.set(alias, { table, values: {} });
  for (const { 0: text, 1: alias, 2: column, 3: op, 4: constant, index } of where.matchAll(CONDITION)) {
    const values = wishes.get(alias)?.values;
    const isLaterChoice = /OR \(?$/.test(where.slice(0, index));
    if (!values || isLaterChoice || (!constant && !text.includes('NULL'))) continue;
    values[column] = satisfying(
      op,
      constant?.startsWith("'") ? constant.slice(1, -1) : Number(constant),
      values[column],
    );
  }
  return wishes;
}

const ANY_TEXT = 'Other';

function satisfying(op: string, constant: string | number, earlier: Cell | undefined): Cell {
  const soFar = earlier === ANY_TEXT ? undefined : earlier;
  switch (op) {
    case 'IS NULL':
      return null;
    case 'IS NOT NULL':
    case '!=':
    case 'NOT LIKE':
      return earlier ?? ANY_TEXT;
    case 'LIKE':
      return `${soFar ?? ''}${String(constant).replaceAll('%', '')}`;
    case '>':
      return typeof constant === 'number' ? constant + 1 : `${constant}1`;
    case '<':
      return soFar ?? (typeof constant === 'number' ? constant - 1 : '1.0');
    default:
      return constant;
  }
}
