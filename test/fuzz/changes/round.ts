/** A round of writes: it makes a few tables with rules, and changes their rows and definitions on both engines. */

import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { hooksOf } from '../../../dist/api/hooks.js';
import { Database, QuoinError } from '../../../dist/api/index.js';
import { Random } from '../random.ts';
import { randomSettings, type Settings } from '../rounds.ts';
import { list } from '../sql-tree.ts';
import type { Outcome, Trial } from '../trial.ts';
import { Clauses } from './clauses.ts';
import { Definitions } from './definitions.ts';
import { Judge } from './judge.ts';
import { randomLookup } from './lookups.ts';
import { Schema, type Statement, type Table } from './schema.ts';
import { randomInsert, randomLoad, randomWrite } from './statements.ts';

const STEPS = 300;
const STEPS_PER_OPENING = 90;
/** Most statements take one of so few shapes, so that their prepared plans meet other values and other rows. */
const RECURRING_SHAPES = 14;

type Outcomes = AsyncGenerator<Outcome>;

/** The round ends at its first fault, whose detail is the script that led to it. */
export async function* playWrites(trial: Trial, seed: string, isStored: boolean): Outcomes {
  const random = new Random(seed);
  const drawn = randomSettings(random);
  const settings: Settings = isStored ? { ...drawn, workers: 0, joinMode: 'auto' } : drawn;
  await trial.postgres.run('drop schema public cascade; create schema public');
  const path = isStored ? await mkdtemp(join(tmpdir(), 'quoin-fuzz-')) : undefined;
  const judge = new Judge(await (path ? openStored(path, settings) : emptied(trial, settings)), trial.postgres);
  const reopen = async (folder: string): Promise<void> => {
    const checkpoints = random.chance(0.3);
    judge.history.push(`-- ${checkpoints ? 'checkpoint(), ' : ''}close() and open()`);
    if (checkpoints) await judge.database.checkpoint();
    await judge.database.close();
    judge.database = await openStored(folder, settings);
  };
  const report = ({ kind, detail }: Outcome): Outcome => ({
    kind,
    detail: [`-- ${JSON.stringify({ ...settings, isStored })}`, ...judge.history, `-- ${detail}`].join('\n'),
  });
  try {
    for await (const outcome of new Round(seed, random, judge).play(path ? () => reopen(path) : undefined)) {
      if (outcome.kind === 'agreed' || outcome.kind === 'skipped') yield outcome;
      else return yield report(outcome);
    }
  } catch (error) {
    if (!(error instanceof QuoinError)) throw error;
    yield report({ kind: 'failed', detail: error.message });
  } finally {
    await judge.close();
    if (path) await judge.database.close().finally(() => rm(path, { recursive: true }));
  }
}

async function openStored(path: string, { workers, joinMode, tuning }: Settings): Promise<Database> {
  const database = await Database.open({ path, workers });
  await hooksOf(database).retune(joinMode, tuning);
  return database;
}

async function emptied(trial: Trial, settings: Settings): Promise<Database> {
  await trial.prepare(settings, []);
  const database = await trial.database();
  const names = (await database.tables()).map(({ name }) => name);
  if (names.length > 0) await database.query(`drop table ${names.join(', ')}`);
  return database;
}

class Round {
  private readonly schema = new Schema();
  private readonly definitions: Definitions;
  private isAltering = false;

  constructor(
    private readonly seed: string,
    private readonly random: Random,
    private readonly judge: Judge,
  ) {
    this.definitions = new Definitions(random, this.schema);
  }

  async *play(reopen?: () => Promise<void>): Outcomes {
    const { random, schema, definitions } = this;
    for (let left = random.between(1, 4); left > 0 || schema.tables.length === 0; left--) {
      yield await this.run(definitions.create());
      const table = schema.tables.at(-1);
      if (table && !table.checksAtEnd && random.chance(0.4)) yield await this.run(definitions.index(table));
      for (let at = 0; table && at < 5; at++)
        yield await this.run(randomInsert(this.clauses(`${table.name} ${at % 2}`), table));
    }
    for (let step = 0; step < STEPS; step++) {
      this.isAltering = Math.abs(step - STEPS / 2) < 15;
      if (reopen && step % STEPS_PER_OPENING === STEPS_PER_OPENING - 1) {
        await reopen();
        yield await this.judge.compareContents(schema.tables);
      }
      if (random.chance(0.04)) yield* this.transaction(0);
      else yield await this.run(random.chance(0.02) ? this.script() : this.statement('alone'));
    }
  }

  private clauses(shape: string | number): Clauses {
    return new Clauses(new Random(`${this.seed} ${shape}`), this.random, this.schema);
  }

  private statement(place: 'alone' | 'transaction' | 'text'): Statement {
    const { random, schema } = this;
    // PostgreSQL changes no table's definition while checks are pending on it.
    const mayDefine = place === 'alone' || (place === 'transaction' && !schema.hasDeferred);
    const table = random.pick(schema.tables);
    // Each change of a definition has every text compiled anew, so they come in a bunch.
    if (mayDefine && random.chance(this.isAltering ? 0.3 : 0.002)) return this.definitions.alter(table);
    if (mayDefine && random.chance(0.004)) {
      const options = `${random.pick(['', ' restart identity'])}${random.pick(['', ' cascade'])}`;
      return { sql: `truncate ${table.name}${options}`, targets: [table] };
    }
    // Unlike an INSERT, a load moves a sequence past the numbers that it brings.
    if (place !== 'text' && random.chance(0.05) && !table.columns.some(({ sequence }) => sequence))
      return randomLoad(this.clauses(schema.newName('once')), table);
    const clauses = this.clauses(random.chance(0.88) ? random.between(1, RECURRING_SHAPES) : schema.newName('once'));
    const own = clauses.shape.pick(schema.tables);
    if (own.rows.length < 3 && random.chance(0.5)) return randomInsert(this.clauses(`${own.name} 0`), own);
    return clauses.shape.chance(0.2) ? { sql: randomLookup(clauses, own) } : randomWrite(clauses, own);
  }

  /** A transaction in one text. */
  private script(): Statement {
    const { random } = this;
    const statements = random.several(3, 3, () => this.statement('text'));
    const [first, second, third] = statements.map(({ sql }) => sql);
    return {
      sql: list([first, 'savepoint a', second, random.pick(['rollback to a', 'release a']), third], '; '),
      targets: statements.flatMap(({ targets = [] }) => targets),
      draws: statements.flatMap(({ draws = [] }) => draws),
      ending: random.pick(['commit', 'commit', 'rollback']),
    };
  }

  private async *transaction(depth: number): Outcomes {
    const { random, schema, judge } = this;
    const before = structuredClone(schema.tables);
    let saved: Table[] | undefined;
    await judge.begin();
    for (let left = random.between(1, 7); left > 0; left--) {
      if (depth < 2 && random.chance(0.1)) yield* this.transaction(depth + 1);
      if (random.chance(0.2)) {
        await judge.control('savepoint a');
        saved = structuredClone(schema.tables);
      }
      yield await this.run(this.statement('transaction'));
      if (saved && random.chance(0.4)) {
        await judge.control('rollback to a');
        schema.tables = structuredClone(saved);
        yield await judge.compareContents(schema.tables);
      }
    }
    const ending = random.pick(['commit', 'commit', 'rollback'] as const);
    const verdict = await judge.end(ending);
    if (ending === 'rollback' || !verdict.succeeded) schema.tables = before;
    yield verdict.kind === 'agreed' ? await judge.compareContents(schema.tables) : verdict;
  }

  private async run(statement: Statement): Promise<Outcome> {
    const { schema, judge } = this;
    const { targets = [], draws = [], isSingle, apply } = statement;
    const verdict = await judge.run(statement);
    if (verdict.kind === 'differed' || verdict.kind === 'failed') return verdict;
    if (verdict.succeeded) apply?.();
    else if (!isSingle || verdict.wasRetried) for (const sequence of draws) schema.lostSequences.add(sequence);
    const reached = apply ? schema.tables : targets.flatMap((table) => schema.descendantsOf(table));
    const contents = await judge.compareContents(new Set(reached));
    return contents.kind === 'agreed' ? verdict : contents;
  }
}
