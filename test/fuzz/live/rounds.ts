/** Generates rounds in which the same texts run again and again, between writes that break what their plans assume. */

import { MAX_BATCH_ROWS } from '../../../dist/storage/table-version.js';
import { type GeneratedQuery, Queries, TABLES } from '../queries.ts';
import type { Random } from '../random.ts';
import { randomSettings, type Settings } from '../rounds.ts';
import { render, withNewParameters } from '../sql-tree.ts';
import { COLUMNS, randomLiteral, randomTables, SQL_TYPES, setupOf, TABLE_NAMES, type Table } from '../tables.ts';
import { fromTemplate } from './templates.ts';
import { THEMES, type Topic, Writer } from './themes.ts';

export interface Step {
  /** A scope that opens before the write, and whose queries run after it, at the same time as the database's. */
  readonly scope?: {
    /** Follows CREATE, for a table that hides a shared one. */
    readonly hiding?: { readonly definition: string; readonly isTemporary: boolean };
    readonly queries: readonly GeneratedQuery[];
  };
  readonly write?: string;
  readonly queries: readonly GeneratedQuery[];
}

export interface LiveRound {
  readonly settings: Settings;
  readonly setup: string;
  readonly steps: readonly Step[];
}

export const TOPICS = Object.keys(THEMES) as Topic[];

const ORDINARY_ROWS = 200;
const LARGE_SHARE = 0.025;
/** Longer texts take long to compile, and may join so many tables that PostgreSQL never ends. */
const LONGEST_GENERATED = 600;
const MOST_GENERATED_ROWS = 9;

export function randomLiveRound(random: Random): LiveRound {
  const isLarge = random.chance(LARGE_SHARE);
  const facts = random.shuffled(TOPICS).slice(0, 2);
  const writer = new Writer(random, isLarge ? random.pick([MAX_BATCH_ROWS - 1, MAX_BATCH_ROWS + 4000]) : ORDINARY_ROWS);
  const setup = writer.setup();
  const templates = [...facts, 'parameters' as const].flatMap((fact) =>
    random.shuffled(THEMES[fact].templates).slice(0, isLarge ? 2 : 4),
  );
  const themed = queriesOf(random, templates);
  const write = (): string => themedWrite(writer, random.chance(0.8) ? random.pick(facts) : random.pick(TOPICS));
  if (isLarge) {
    const settings: Settings = { workers: 2, joinMode: 'distributed', tuning: {} };
    return { settings, setup, steps: stepsOf(writer, 8, themed, write) };
  }
  const generated = random.several(4, 4, () => shortQuery(random));
  // The themed texts run twice, so that they also meet what their first run after the write has left.
  const texts = [...themed, ...generated, ...themed];
  return {
    settings: randomSettings(random),
    setup: `${setup};\n${setupOf(smallTables(random))}`,
    steps: stepsOf(writer, 14, texts, () => `${write()};\n${writeUnderGenerated(random)}`),
  };
}

/** A short round about one kind of fact alone. */
export function roundAbout(fact: Topic, random: Random, settings: Settings): LiveRound {
  const writer = new Writer(random, ORDINARY_ROWS);
  const setup = writer.setup();
  const queries = queriesOf(random, random.shuffled(THEMES[fact].templates).slice(0, 4));
  return { settings, setup, steps: stepsOf(writer, 4, queries, () => themedWrite(writer, fact)) };
}

function queriesOf(random: Random, templates: readonly string[]): GeneratedQuery[] {
  return templates.map((template) => ({
    sql: fromTemplate(random, template),
    isOrdered: template.includes(' limit '),
  }));
}

function stepsOf(writer: Writer, count: number, texts: readonly GeneratedQuery[], write: () => string): Step[] {
  const { random } = writer;
  const queries = (): GeneratedQuery[] =>
    texts.map((query) => ({ ...query, sql: withNewParameters(query.sql, random) }));
  const scope = (): Step['scope'] => ({
    hiding: random.chance(0.4) ? { definition: writer.hide(), isTemporary: random.chance(0.5) } : undefined,
    queries: queries(),
  });
  return Array.from({ length: count }, (_, at) =>
    at === 0
      ? { queries: queries() }
      : { scope: random.chance(0.3) ? scope() : undefined, write: write(), queries: queries() },
  );
}

/** Some writes break nothing, and some make the facts true again, so that older plans come back into use. */
function themedWrite(writer: Writer, fact: Topic): string {
  const { random } = writer;
  return random.weighted(
    [7, () => random.pick(THEMES[fact].writes)(writer)],
    [2, () => writer.append(random.pick(['big', 'big', 'dim']), 1)],
    [writer.bigRows === ORDINARY_ROWS ? 1 : 0, () => writer.setup()],
  );
}

function smallTables(random: Random): Table[] {
  return randomTables(random).map(({ name, rows }) => ({ name, rows: rows.slice(0, MOST_GENERATED_ROWS) }));
}

function shortQuery(random: Random): GeneratedQuery {
  for (;;) {
    const query = new Queries(random, { prefersParameters: true }).outermost(TABLES);
    if (render(query.sql, 'quoin').text.length <= LONGEST_GENERATED) return query;
  }
}

/** Changes a table of the generated queries, which count on a unique `id` and on the usual values. */
function writeUnderGenerated(random: Random): string {
  const [table, other] = random.shuffled(TABLE_NAMES);
  const changed = random.shuffled(COLUMNS.slice(1)).slice(0, random.between(1, 6));
  const newValue = ({ type }: (typeof COLUMNS)[number]): string =>
    random.chance(0.25) ? `null::${SQL_TYPES[type]}` : randomLiteral(random, type);
  const values = COLUMNS.slice(1).map((column) => (changed.includes(column) ? newValue(column) : column.name));
  return random.weighted(
    [
      6,
      () =>
        `insert into ${table} select id + 1, ${values.join(', ')} from ${table} where id = (select max(id) from ${table})`,
    ],
    [
      2,
      () => `update ${table} set ${changed[0].name} = ${newValue(changed[0])} where id % 3 = ${random.between(0, 2)}`,
    ],
    [1, () => `delete from ${table} where id > ${random.between(-1, 4)}`],
    [
      1,
      () =>
        `alter table ${table} rename to spare; alter table ${other} rename to ${table}; alter table spare rename to ${other}`,
    ],
    [0.5, () => setupOf(smallTables(random).filter(({ name }) => name === table))],
  );
}
