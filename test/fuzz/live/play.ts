/** Plays a live round on both engines, and compares every run. */

import { type Database, QuoinError } from '../../../dist/api/index.js';
import type { Postgres } from '../../support/postgres.ts';
import { type Answer, differenceOf, postgresAnswer, quoinAnswer } from '../answers.ts';
import type { GeneratedQuery } from '../queries.ts';
import { render } from '../sql-tree.ts';
import type { Outcome, Trial } from '../trial.ts';
import type { LiveRound, Step } from './rounds.ts';

/** Code that rests on a stale fact may never end. */
const TIMEOUT_MS = 20_000;

/** Where PostgreSQL finds no such table or column, an answer can only come from a stale plan. */
const MISSING_NAME = /^(relation|column) .* does not exist/;

type Reader = Pick<Database, 'query'>;

interface Run extends GeneratedQuery {
  readonly reader: Reader;
  readonly expected: Answer | Error;
}

/** The round ends at its first fault, whose detail is the script that led to it. */
export async function* playRound(trial: Trial, round: LiveRound, timeoutMs = TIMEOUT_MS): AsyncGenerator<Outcome> {
  const { postgres } = trial;
  await trial.prepare(round.settings, []);
  const database = await trial.database();
  await Promise.all([database.query(round.setup), postgres.run(round.setup)]);
  for (const [at, step] of round.steps.entries()) {
    const scope = step.scope && (await database.scope());
    try {
      const runs = scope && step.scope ? await runsInScope(postgres, scope, step.scope) : [];
      // A write that PostgreSQL refuses, as for a table that is gone, is left out.
      if (step.write && (await succeeds(postgres.run(step.write)))) await database.query(step.write, [], { timeoutMs });
      const older = runs.splice(0);
      for (const [index, run] of (await runsOf(postgres, database, step.queries)).entries()) {
        runs.push(run, ...older.slice(index, index + 1));
      }
      const outcomes = await Promise.all(runs.map((run) => outcomeOf(run, timeoutMs)));
      for (const [index, outcome] of outcomes.entries()) {
        if (outcome.kind === 'agreed' || outcome.kind === 'skipped') yield outcome;
        else
          return yield { ...outcome, detail: scriptOf(round, at, runs[index], runs[index].reader === scope, outcome) };
      }
    } catch (error) {
      if (!(error instanceof QuoinError)) throw error;
      return yield { kind: 'failed', detail: `-- ${error.code}: ${error.message}\n${step.write}` };
    } finally {
      await scope?.close();
    }
  }
}

function succeeds(work: Promise<unknown>): Promise<boolean> {
  return work.then(
    () => true,
    () => false,
  );
}

async function runsOf(postgres: Postgres, reader: Reader, queries: readonly GeneratedQuery[]): Promise<Run[]> {
  const runs: Run[] = [];
  for (const query of queries) {
    const expected = await postgresAnswer(postgres, render(query.sql, 'postgres').text).catch((error: Error) => error);
    runs.push({ ...query, reader, expected });
  }
  return runs;
}

/** PostgreSQL answers now, from the rows that the scope will go on seeing. */
async function runsInScope(
  postgres: Postgres,
  scope: Reader,
  { hiding, queries }: NonNullable<Step['scope']>,
): Promise<Run[]> {
  if (!hiding) return runsOf(postgres, scope, queries);
  await postgres.run(`create temp ${hiding.definition}`);
  await scope.query(`create ${hiding.isTemporary ? 'temp ' : ''}${hiding.definition}`);
  // Only a TEMP table leaves the hidden one within reach.
  const asked = hiding.isTemporary
    ? queries
    : queries.filter(({ sql }) => !render(sql, 'quoin').text.includes('public.'));
  const runs = await runsOf(postgres, scope, asked);
  await postgres.run('discard temp');
  return runs;
}

async function outcomeOf({ reader, sql, isOrdered, expected }: Run, timeoutMs: number): Promise<Outcome> {
  const { text, parameters } = render(sql, 'quoin');
  const actual = await reader
    .query(text, parameters, { timeoutMs })
    .then(quoinAnswer)
    .catch((error: Error) => error);
  if (actual instanceof Error) {
    const code = actual instanceof QuoinError ? actual.code : 'INTERNAL';
    if (expected instanceof Error && code !== 'INTERNAL') return { kind: 'skipped', detail: expected.message };
    return { kind: 'failed', detail: `${code}: ${actual.message.split('\n')[0]}` };
  }
  if (expected instanceof Error)
    return { kind: MISSING_NAME.test(expected.message) ? 'differed' : 'skipped', detail: expected.message };
  const difference = differenceOf(expected, actual, isOrdered);
  return difference ? { kind: 'differed', detail: difference } : { kind: 'agreed', detail: '' };
}

/** The writes so far, each followed by the parameters with which the text then ran. */
function scriptOf(
  { settings, setup, steps }: LiveRound,
  last: number,
  run: Run,
  isInScope: boolean,
  { detail }: Outcome,
): string {
  const { text } = render(run.sql, 'quoin');
  const shown = (_: string, value: unknown): unknown => (typeof value === 'bigint' ? `${value}n` : value);
  const noteOf = (where: string, queries: readonly GeneratedQuery[] = []): string[] =>
    queries
      .map(({ sql }) => render(sql, 'quoin'))
      .filter((rendered) => rendered.text === text)
      .map(({ parameters }) => `-- ran ${where} with ${JSON.stringify(parameters, shown)}`);
  const history = steps
    .slice(0, last + 1)
    .flatMap(({ scope, write, queries }) => [
      ...(write ? [`${write};`] : []),
      ...noteOf(
        `in a scope from before that write${scope?.hiding ? `, which has ${JSON.stringify(scope.hiding)},` : ''}`,
        scope?.queries,
      ),
      ...noteOf('in the database', queries),
    ]);
  return [
    `-- ${isInScope ? 'In the scope: ' : ''}${detail}`,
    `-- ${JSON.stringify(settings)}`,
    `${setup};`,
    ...history,
    `${text};`,
  ].join('\n');
}
