import { Bench } from 'tinybench';
import type { Answer } from '../test/support/answers.ts';
import type { Engine, Scalar } from './engines.ts';
import type { BenchQuery } from './workloads/workload.ts';

export type Outcome = { readonly ms: number; readonly answer: Answer } | { readonly error: string };

/** One text, run once on each engine. */
export interface Trial {
  readonly query: string;
  readonly sql: string;
  /** A warm-up's answers are checked, but its times do not count. */
  readonly warmUp: boolean;
  readonly tolerance?: number;
  readonly outcomes: Record<string, Outcome>;
}

export interface Schedule {
  readonly warmUps: number;
  readonly rounds: number;
  readonly firstSeed: number;
  /** Writes to the tables before a trial, off the clock. */
  write?(query: BenchQuery, seed: number): Promise<void>;
}

/**
 * Runs every query in each round, with the round's own parameters. The engines take turns, and each goes first equally
 * often, so that noise and warm caches favour none.
 */
export async function* runTrials(
  engines: Readonly<Record<string, Engine>>,
  queries: readonly BenchQuery[],
  { warmUps, rounds, firstSeed, write }: Schedule,
): AsyncGenerator<Trial> {
  const names = Object.keys(engines);
  for (let round = 0; round < warmUps + rounds; round++) {
    for (const query of queries) {
      const seed = firstSeed + round;
      const sql = query.sql(seed);
      await write?.(query, seed);
      const outcomes: Record<string, Outcome> = {};
      for (let turn = 0; turn < names.length; turn++) {
        const name = names[(round + turn) % names.length];
        const own = (name.startsWith('duckdb') && query.duckdbSql?.(seed)) || sql;
        outcomes[name] = await timeOnce(engines[name], own, query.parameters?.(seed));
      }
      for (const name of query.cutsTies ? names : []) {
        outcomes[name] = await withTiesBroken(
          outcomes[name],
          round === warmUps + rounds - 1 ? engines[name] : undefined,
          sql,
        );
      }
      yield { query: query.name, sql, warmUp: round < warmUps, tolerance: query.tolerance, outcomes };
    }
  }
}

async function timeOnce(engine: Engine, sql: string, parameters: Scalar[] | undefined): Promise<Outcome> {
  let answer: (() => Answer) | undefined;
  const run = async (): Promise<void> => {
    answer = await engine.run(sql, parameters);
  };
  const [{ result }] = await new Bench({ iterations: 1, time: 0, warmup: false })
    .add('query', run, { async: true })
    .run();
  if (result.state === 'completed' && answer) return { ms: result.latency.mean, answer: answer() };
  if (result.state !== 'errored') return { error: result.state };
  const { code = 'Error', message } = result.error as Error & { code?: string };
  return { error: `${code}: ${message.split('\n')[0]}` };
}

/** The same time, with the answer of a run that also orders by every column. Without an engine, there is nothing to check. */
async function withTiesBroken(outcome: Outcome, engine: Engine | undefined, sql: string): Promise<Outcome> {
  if ('error' in outcome) return outcome;
  const { columns } = outcome.answer;
  const keys = `${/ order by /i.test(sql) ? ',' : ' order by'} ${columns.map((_, index) => index + 1)}`;
  const checked = engine && (await timeOnce(engine, sql.replace(/ limit /i, `${keys}$&`), undefined));
  return checked && 'error' in checked ? checked : { ms: outcome.ms, answer: checked?.answer ?? { columns, rows: [] } };
}
