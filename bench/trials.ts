import { Bench } from 'tinybench';
import type { Answer } from '../test/support/answers.ts';
import type { Engine } from './engines.ts';
import type { BenchQuery } from './workloads/workload.ts';

export type Outcome = { readonly ms: number; readonly answer: Answer } | { readonly error: string };

/** One text, run once on each engine. */
export interface Trial {
  readonly query: string;
  readonly sql: string;
  /** A warm-up's answers are checked, but its times do not count. */
  readonly warmUp: boolean;
  readonly outcomes: Record<string, Outcome>;
}

export interface Schedule {
  readonly warmUps: number;
  readonly rounds: number;
  readonly firstSeed: number;
}

/**
 * Runs every query in each round, with the round's own parameters. The engines take turns, and each goes first equally
 * often, so that noise and warm caches favour none.
 */
export async function* runTrials(
  engines: Readonly<Record<string, Engine>>,
  queries: readonly BenchQuery[],
  { warmUps, rounds, firstSeed }: Schedule,
): AsyncGenerator<Trial> {
  const names = Object.keys(engines);
  for (let round = 0; round < warmUps + rounds; round++) {
    for (const query of queries) {
      const sql = query.sql(firstSeed + round);
      const outcomes: Record<string, Outcome> = {};
      for (let turn = 0; turn < names.length; turn++) {
        const name = names[(round + turn) % names.length];
        outcomes[name] = await timeOnce(engines[name], sql);
      }
      yield { query: query.name, sql, warmUp: round < warmUps, outcomes };
    }
  }
}

async function timeOnce(engine: Engine, sql: string): Promise<Outcome> {
  let answer: (() => Answer) | undefined;
  const run = async (): Promise<void> => {
    answer = await engine.run(sql);
  };
  const [{ result }] = await new Bench({ iterations: 1, time: 0, warmup: false })
    .add('query', run, { async: true })
    .run();
  if (result.state === 'completed' && answer) return { ms: result.latency.mean, answer: answer() };
  if (result.state !== 'errored') return { error: result.state };
  const { code = 'Error', message } = result.error as Error & { code?: string };
  return { error: `${code}: ${message.split('\n')[0]}` };
}
