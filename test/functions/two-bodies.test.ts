/** Many functions have generated code for the usual values, and a JS body for the rest. The two must never differ. */

import fc from 'fast-check';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { formatValue } from '../../core/types/format-value.ts';
import { parseValue } from '../../core/types/parse-value.ts';
import { type SqlType, type TypeKind, typeName } from '../../core/types/sql-type.ts';
import { rangeOfType, type Value } from '../../core/types/value.ts';
import { Database } from '../../dist/api/index.js';
import { castImplementation } from '../../engine/functions/casts.ts';
import type { Implementation } from '../../engine/functions/definition.ts';
import { SCALAR_FUNCTIONS } from '../../engine/functions/scalars.ts';
import { loadParser, parseTypeName } from '../../planner/parse/parse.ts';
import { canCast } from '../../planner/typing/casts.ts';

const ROWS = 60;
/** How many sets of constants each function is tried with, besides columns alone. */
const ROUNDS = Number(process.env.QUOIN_BODY_ROUNDS ?? 2);
const FAILS = '<error>';

const stringsOf = (units: Iterable<string>, maxLength: number) =>
  fc.string({ unit: fc.constantFrom(...units), maxLength, size: 'max' });
const ends = fc.constantFrom('infinity', '-infinity');
const instants = fc.oneof(
  ...[
    ['2023-01-01', '2026-01-01'],
    ['2023-01-01', '2026-01-01'],
    ['1890-01-01', '2110-01-01'],
    ['0001-01-01', '9999-12-31'],
  ].map(([min, max]) =>
    fc.date({ min: new Date(min), max: new Date(max), noInvalidDate: true }).map((date) => date.toISOString()),
  ),
  fc.constantFrom('infinity', '-infinity', '0044-03-15 BC', '20000-02-29', '2024-03-31 01:00', '2024-10-27 02:30'),
);
const integers = (bits: number) =>
  fc
    .oneof(fc.bigInt(-3n, 13n), fc.bigInt(1n, 31n), fc.bigInt(-(2n ** BigInt(bits - 1)), 2n ** BigInt(bits - 1) - 1n))
    .map(String);
const words = fc.oneof(stringsOf('ab ,%_\\', 4), stringsOf('abAB 1é日😀ßİ', 6), stringsOf('aab ,Z', 70));
const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 2 },
    fc.constantFrom(null, true, 0, 1, -2.5, 1e3, 'a', 'b', 'é', 'a"\n', ''),
    fc.array(tie('json'), { maxLength: 3 }),
    fc.dictionary(fc.constantFrom('a', 'b', 'é', '0', 'a"'), tie('json'), { maxKeys: 3 }),
  ),
}));

/** Values of each type, as text. */
const TEXTS: Partial<Record<TypeKind, fc.Arbitrary<string>>> = {
  boolean: fc.boolean().map(String),
  smallint: integers(16),
  integer: fc.oneof(integers(8), integers(8), fc.integer({ min: -5, max: 10_005 }).map(String)),
  bigint: integers(64),
  real: fc.float().map(String),
  double: fc
    .oneof(
      fc.double(),
      fc.integer({ min: -40, max: 40 }).map((count) => count / 4),
    )
    .map(String),
  text: fc.oneof(words, fc.constantFrom('a', 'b', '0', '{a}', '{a,0}', '%a%', 'a%', '%b_')),
  bytea: stringsOf(['00', '61', '62', 'ff'], 40).map((hex) => `\\x${hex}`),
  jsonb: json.map((value) => JSON.stringify(value)),
  date: instants,
  time: fc.constantFrom('00:00', '12:30:45.5', '24:00'),
  timestamp: instants,
  timestamptz: instants,
  interval: fc.oneof(
    ends,
    ...[40, 40, 2 ** 31 - 1].map((max) =>
      fc.tuple(...[0, 1, 2].map(() => fc.integer({ min: -max, max }))).map(([a, b, c]) => `${a} mons ${b} days ${c} s`),
    ),
  ),
};

const LIKE_TEXTS = stringsOf(['a', 'A', 'é', '%', '%', '_', '\\%', '\\a', '\\'], 3);

/** What a TEXT argument must be like for these functions to do any work. */
const MEANINGFUL_TEXTS: Readonly<Record<string, fc.Arbitrary<string>>> = {
  like: LIKE_TEXTS,
  ilike: LIKE_TEXTS,
  date_trunc: fc.constantFrom(...'ms second minute hour day week month quarter year decade century mil'.split(' ')),
  timezone: fc.constantFrom('Europe/Berlin', 'Australia/Lord_Howe', 'MSK', 'UTC+3', 'a5b,M3.2.0,J300'),
  to_char: stringsOf('YYYY YY IYYY MM Mon FMMonth RM DD DDth DDD Dy ID IW Q HH HH24 MI SS MS US am - é'.split(' '), 6),
};

/** Text for a cast: a value's own, or that with a small slip in it. */
function spellingsOf(kind: TypeKind): fc.Arbitrary<string> {
  const marks = fc.constantFrom('', ' ', '0', '6', '9', '-', '+', '.', ':', 'Z', 'e', '0017', '+02');
  const valid = fc.oneof(
    TEXTS[kind] ?? words,
    (TEXTS[kind] ?? words).map((text) => (kind === 'date' ? text.slice(0, 10) : text.replace('Z', ''))),
  );
  const slipped = fc.tuple(valid, fc.nat(), fc.nat(1), marks).map(([text, place, dropped, mark]) => {
    const at = place % (text.length + 1);
    return text.slice(0, at) + mark + text.slice(at + dropped);
  });
  return fc.oneof(valid, slipped);
}

interface Subject {
  readonly name: string;
  readonly implementation: Implementation;
  readonly types: readonly SqlType[];
  readonly texts: readonly fc.Arbitrary<string>[];
  sql(args: readonly string[]): string;
}

const KINDS = Object.keys(TEXTS) as TypeKind[];
const typeOf = (kind: TypeKind): SqlType => ({ kind }) as SqlType;

// Regular expressions and exact fractions are held equal by their own tests.
const FUNCTIONS = SCALAR_FUNCTIONS.filter(
  ({ traits, host }) =>
    host && traits.strict && !traits.volatile && !/regexp|similar|^!?~\*?$|^substring$/.test(traits.name),
).flatMap((implementation): Subject[] => {
  const { name, id } = implementation.traits;
  const { parameters } = implementation;
  return (parameters.includes('any') ? KINDS : ['text' as const]).flatMap((anyKind) => {
    const kinds = parameters.map((kind) => (kind === 'any' ? anyKind : kind));
    if (kinds.length === 0 || !kinds.every((kind) => TEXTS[kind])) return [];
    const texts = kinds.map((kind) => (kind === 'text' && MEANINGFUL_TEXTS[name]) || TEXTS[kind]);
    const sql = (args) =>
      /^\w/.test(name) ? `pg_catalog.${name}(${args})` : `${args.at(-2) ?? ''} ${name} ${args.at(-1)}`;
    return [{ name: id.replace('any', anyKind), implementation, types: kinds.map(typeOf), texts, sql }];
  });
});

// The JS body of the cast from TEXT to JSONB only words its errors.
const CASTS = KINDS.flatMap((from) =>
  KINDS.filter((to) => canCast(typeOf(from), typeOf(to)) && !(from === 'text' && to === 'jsonb')).map(
    (to): Subject => ({
      name: `${from}::${to}`,
      implementation: castImplementation(typeOf(from), typeOf(to)),
      types: [typeOf(from)],
      texts: [from === 'text' ? spellingsOf(to) : TEXTS[from]],
      sql: ([arg]) => `${arg}::${typeName(typeOf(to))}`,
    }),
  ),
).filter(({ implementation }) => implementation.host);

/** Whether there is generated code when just the first or just the last argument is a column, or all are. */
function hasTwoBodies({ implementation, types, texts }: Subject): boolean {
  return [0, types.length - 1, undefined].some((column) => {
    const domains = types.map((type, index) => {
      if (column === undefined || index === column) return { type, range: rangeOfType(type) };
      const constant = parseValue(fc.sample(texts[index], { seed: 3, numRuns: 1 })[0], type);
      return {
        type,
        range: rangeOfType(type),
        constant,
        varying: { value: () => constant, decide: (ask) => ask(constant) },
      };
    });
    return implementation.specialize(domains, types[types.length - 1]).kind === 'inline';
  });
}

let db: Database;
beforeAll(async () => {
  [db] = await Promise.all([Database.open({ workers: 0 }), loadParser()]);
});
afterAll(() => db.close());

const literalOf = (text: string, type: SqlType): string => `('${text.replaceAll("'", "''")}'::${typeName(type)})`;

function failure(error): string {
  if (error.code === 'DATA') return FAILS;
  throw error;
}

async function compare({ implementation, types, sql }: Subject, rows: readonly string[][], args: readonly string[]) {
  const expression = sql(args);
  const result = parseTypeName((await db.query(`select ${expression} from args where false`)).columns[0].type);
  const expected = rows.map((row) => {
    try {
      const values = row.map((text, index): Value => parseValue(text, types[index]));
      const value = implementation.host(values, types, result);
      return value === null ? null : formatValue(value, result);
    } catch (error) {
      return failure(error);
    }
  });
  const ids = [...rows.keys()];
  const failing = ids.filter((id) => expected[id] === FAILS);
  for (const group of [ids.filter((id) => expected[id] !== FAILS), ...failing.slice(0, 4 * ROUNDS).map((id) => [id])]) {
    const actual = await db
      .query(`select (${expression})::text from args where id = any($1) order by id`, [group])
      .then(
        (answer) => answer.arrays().flat(),
        (error) => [failure(error)],
      );
    const shown = (values) => group.map((id, place) => [...rows[id], values[place]]);
    expect(shown(actual), expression).toEqual(shown(group.map((id) => expected[id])));
  }
}

it.each([...FUNCTIONS, ...CASTS].filter(hasTwoBodies))('$name', async (subject) => {
  const { types, texts } = subject;
  const rows = fc.sample(fc.tuple(...texts), { seed: 1, numRuns: ROWS });
  const names = types.map((_, index) => `a${index}`);
  const tuples = rows.map((row, id) => `(${id}, ${row.map((text, index) => literalOf(text, types[index]))})`);
  await db.query(`drop table if exists args; create table args as select * from (values ${tuples}) v(id, ${names})`);
  await compare(subject, rows, names);
  for (const column of types.length > 1 ? [0, types.length - 1] : []) {
    for (const constants of rows.slice(0, ROUNDS)) {
      const args = constants.map((text, index) => (index === column ? names[index] : literalOf(text, types[index])));
      await compare(
        subject,
        rows.map((row) => constants.with(column, row[column])),
        args,
      );
    }
  }
});
