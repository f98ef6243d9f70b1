// Queries of one document and one random path, and their judge.

import { type Database, QuoinError } from '../../../dist/api/index.js';
import type { Postgres } from '../../support/postgres.ts';
import type { Random } from '../random.ts';
import { misspelled, PathMaker, randomDocument } from './paths.ts';

const quoted = (text: string): string => `'${text.replaceAll("'", "''")}'`;
const SCALAR_TYPES = ['text', 'text', 'int', 'numeric(8,1)', 'boolean', 'date', 'varchar(3)', 'jsonb', 'float8'];
const QUERY_TYPES = ['jsonb', 'jsonb', 'json', 'text', 'int', 'varchar(5)', 'text[]'];

/** Every column is TEXT. */
export function randomPathQuery(random: Random): string {
  const document = `${quoted(randomDocument(random))}::jsonb`;
  const plain = new PathMaker(random, []);
  const withVariables = new PathMaker(random, ['$x']);
  const maybe = (...choices: string[]): string => (random.chance(0.4) ? ` ${random.pick(choices)}` : '');
  const called = (name: string, isPredicate?: boolean): string => {
    const variables = quoted(`{"x": ${randomDocument(random, 1)}}`);
    const silence = random.pick(['true', 'false', 'silent => true']);
    return `jsonb_path_${name}${random.pick(['', '_tz'])}(${document}, ${quoted(withVariables.path(isPredicate))}, ${variables}, ${silence})`;
  };
  const passed = [
    '2',
    "'a'::text",
    'true',
    '1.50',
    "date '2024-02-29'",
    "timestamp '2024-02-29 12:00:00.5'",
    `'[1, "a"]'::jsonb`,
    'null::int',
  ];
  const asked = (): string => `${document}, ${quoted(withVariables.path())} passing ${random.pick(passed)} as x`;
  const events = (...defaults: string[]): string =>
    ['empty', 'error']
      .map((event) => maybe(...['error', 'null', ...defaults].map((word) => `${word} on ${event}`)))
      .join('');
  const onExists = (): string => maybe(...['true', 'false', 'unknown', 'error'].map((word) => `${word} on error`));
  const onValue = (type: string): string => events(type === 'date' ? "default '2000-01-01'" : "default '1'");
  const onQuery = (type: string): string =>
    maybe('with wrapper', 'with conditional wrapper', 'omit quotes') +
    (/^(json|text$)/.test(type) ? events('empty array', 'empty object') : events());
  const returning = (
    types: readonly string[],
    clauses: (type: string) => string,
    before: string,
    after = '',
  ): string => {
    const type = random.pick(types);
    return `${before} ${type}${after}${clauses(type)}`;
  };
  const names: string[] = [];
  const columns = (depth: number): string => {
    const name = (): string => `c${names.push(`c${names.length + 1}`)}`;
    const path = (): string => ` path ${quoted(random.chance(0.6) ? random.pick(['$', '$.a', '$[0]']) : plain.path())}`;
    const listed = random.several(1, 3, () =>
      random.weighted(
        [3, () => returning(SCALAR_TYPES, onValue, name(), path())],
        [1, () => returning(QUERY_TYPES, onQuery, name(), path())],
        [1, () => returning(['boolean', 'int', 'text'], onExists, name(), ` exists${path()}`)],
        [
          depth,
          () => `nested path ${quoted(random.pick(['$[*]', '$.*', 'strict $.a[*]']))} columns (${columns(depth - 1)})`,
        ],
      ),
    );
    return [...listed, ...(random.chance(0.5) ? [`${name()} for ordinality`] : [])].join(', ');
  };
  const table = (): string => {
    const from = `json_table(${document}, ${quoted(plain.path(false))} columns (${columns(2)})${maybe('error on error', 'empty on error')})`;
    return `${names.map((name) => `${name}::text`)} from ${from}`;
  };
  return `select ${random.weighted(
    [6, () => `item::text from ${called('query')} as item`],
    [2, () => `${called(random.pick(['exists', 'query_array', 'query_first']))}::text`],
    [1, () => `${called('match', true)}::text`],
    [1, () => `(${document} @? ${quoted(plain.path())})::text, (${document} @@ ${quoted(plain.path(true))})::text`],
    [1, () => `${quoted(withVariables.path())}::jsonpath::text`],
    [2, () => `(${quoted(misspelled(random, withVariables.path()))}::jsonpath is null)::text`],
    [1, () => `json_exists(${asked()}${onExists()})::text`],
    [2, () => `json_value(${asked()} ${returning(SCALAR_TYPES, onValue, 'returning')})::text`],
    [2, () => `json_query(${asked()} ${returning(QUERY_TYPES, onQuery, 'returning')})::text`],
    [2, table],
  )}`;
}

/** The rows, in order, or the state of the error. */
export type PathOutcome = string;

export async function outcomesOf(
  db: Database,
  postgres: Postgres,
  query: string,
): Promise<[quoin: PathOutcome, postgres: PathOutcome]> {
  const actual = await db.query(query).then(
    (result) => JSON.stringify(result.arrays()),
    (error: unknown) => `error ${error instanceof QuoinError ? error.sqlState : error}`,
  );
  const expected = await postgres.texts(query).then(
    ({ rows }) => JSON.stringify(rows),
    (error: { code: string }) => `error ${error.code}`,
  );
  return [actual, expected];
}
