import { afterAll, beforeAll, expect } from 'vitest';
import { Database } from '../../dist/api/index.js';
import { Postgres } from '../support/postgres.ts';

/** Values of one type, as text. A NULL is always tried too. */
export interface Sample {
  readonly type: string;
  readonly values: readonly string[];
}

/** An expression over `$a`, `$b`…, with another for PostgreSQL where Quoin differs on purpose. */
export type Case = string | readonly [quoin: string, postgres: string];

export const sample = (type: string, values: readonly unknown[]): Sample => ({ type, values: values.map(String) });

const FAILS = '<error>';
/** How many rows of each case are also tried one at a time: those that fail, and others with literals. */
const SINGLE_ROWS = Number(process.env.QUOIN_SINGLE_ROWS ?? 1);

const literal = (value, type) => `${value === null ? 'null' : `'${value.replaceAll("'", "''")}'`}::${type}`;
const fill = (expression, operandOf) => expression.replace(/\$([a-d])\b/g, (_, name) => `(${operandOf(name)})`);

/** Spread over the list, and different from case to case. */
const pick = (items, seed) =>
  items.length <= SINGLE_ROWS
    ? items
    : Array.from(
        { length: SINGLE_ROWS },
        (_, index) => items[(seed * 7 + Math.floor((index * items.length) / SINGLE_ROWS)) % items.length],
      );

/**
 * Compares expressions with PostgreSQL on every combination of the samples, by their text. Each runs on columns, with
 * its last operand as a literal, and on literals alone, since the three compile to different code.
 */
export function judgeByPostgres() {
  let db: Database;
  let postgres: Postgres;
  beforeAll(async () => {
    [db, postgres] = await Promise.all([Database.open({ workers: 0 }), Postgres.open()]);
    await postgres.run("set intervalstyle = 'postgres'");
  });
  afterAll(() => Promise.all([db.close(), postgres.close()]));

  async function expectedOf(expression: string, samples: Record<string, Sample>) {
    const parameters = Object.entries(samples).map(([name, { type }]) => `${name} ${type}`);
    await postgres.run(`drop function if exists tried; create function tried(${parameters}) returns text as $body$
      begin return (${fill(expression, (name) => name)})::text;
      exception when data_exception or feature_not_supported then return '${FAILS}'; end $body$ language plpgsql`);
    return (await postgres.arrays(`select tried(${Object.keys(samples)}) from samples order by id`)).flat();
  }

  async function actualOf(expression: string, ids: readonly number[]) {
    try {
      return (await db.query(`select (${expression})::text from samples where id in (${ids}) order by id`))
        .arrays()
        .flat();
    } catch (error) {
      if (ids.length === 1) return [error.code === 'DATA' ? FAILS : String(error)];
      if (error.code !== 'DATA') throw new Error(`${expression}: ${error}`, { cause: error });
      const rows = [];
      for (const id of ids) rows.push(...(await actualOf(expression, [id])));
      return rows;
    }
  }

  /** Makes the table `samples`, with a row for every combination. */
  async function createSamples(samples: Record<string, Sample>) {
    const names = Object.keys(samples);
    const rows = names.reduce(
      (partial, name) =>
        partial.flatMap((row) => [...samples[name].values, null].map((value) => ({ ...row, [name]: value }))),
      [{}],
    );
    const literalAt = (id, name) => literal(rows[id][name], samples[name].type);
    const tuples = rows.map((_, id) => `(${[id, ...names.map((name) => literalAt(id, name))]})`);
    const create = `drop table if exists samples; create table samples as select * from (values ${tuples}) v(${['id', ...names]})`;
    await Promise.all([db.query(create), postgres.run(create)]);
    return { names, rows, literalAt };
  }

  /** Compares the rows of whole queries over `samples`, in order. */
  async function agreeOn(samples: Record<string, Sample>, queries: readonly string[]) {
    await createSamples(samples);
    for (const sql of queries) expect((await db.query(sql)).arrays(), sql).toEqual(await postgres.arrays(sql));
  }

  async function agree(samples: Record<string, Sample>, cases: readonly Case[], tolerance = 0) {
    const { names, rows, literalAt } = await createSamples(samples);
    const differences = [];
    for (const [seed, given] of cases.entries()) {
      const [expression, reference] = typeof given === 'string' ? [given, given] : given;
      const expected = await expectedOf(reference, samples);
      const check = async (ids, operandOf) => {
        const text = fill(expression, operandOf);
        for (const [index, actual] of (ids.length > 0 ? await actualOf(text, ids) : []).entries()) {
          const wanted = expected[ids[index]];
          const isClose = tolerance > 0 && Math.abs(Number(actual ?? 'NaN') / Number(wanted) - 1) < tolerance;
          if (actual === wanted || isClose) continue;
          differences.push(
            `${text} on ${JSON.stringify(rows[ids[index]])}: ${JSON.stringify(actual)}, not ${JSON.stringify(wanted)}`,
          );
        }
      };
      const ids = [...rows.keys()];
      const valid = ids.filter((id) => expected[id] !== FAILS);
      const invalid = ids.filter((id) => expected[id] === FAILS);
      const last = names.findLast((name) => expression.includes(`$${name}`));
      await check(valid, (name) => name);
      for (const id of pick(invalid, seed)) await check([id], (name) => name);
      for (const id of pick(ids, seed)) {
        await check([id], (name) => literalAt(id, name));
        if (names.length < 2) continue;
        const alike = valid.filter((other) => rows[other][last] === rows[id][last]);
        await check(alike, (name) => (name === last ? literalAt(id, name) : name));
      }
    }
    expect(differences).toEqual([]);
  }

  /** The first value of a query's result, which only Quoin runs. */
  const scalarOf = async (sql: string, parameters?: unknown[]) => (await db.query(sql, parameters)).arrays()[0][0];

  const run = (script: string) => Promise.all([db.query(script), postgres.run(script)]);

  return { agree, agreeOn, run, scalarOf };
}
