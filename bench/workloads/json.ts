// Product events whose properties are one JSON document, two million at scale 1.

import { madeUpTables, random } from './made-up.ts';
import type { BenchQuery, Workload } from './workload.ts';

const PAGES = 2000;
const KINDS = [...Array<string>(14).fill('view'), 'click', 'click', 'click', 'cart', 'cart', 'purchase'];
const SYSTEMS = ['android', 'ios', 'windows', 'macos', 'linux'];
const COUNTRIES = ['US', 'US', 'US', 'DE', 'GB', 'IN', 'BR', 'FR', 'JP', 'CA', 'NL', 'AU'];
const TAGS = ['news', 'sport', 'sale', 'video', 'howto', 'review', 'local', 'opinion'];

const oneOf = (stream: number, values: readonly string[]): string =>
  `[${values.map((value) => `'${value}'`)}][1 + ${random(stream, values.length)}]`;

/**
 * The properties drift. `ref` gives way to `campaign` after the first 60%, an `experiment` runs for a while, one release
 * sends `status` as a string, and there is a long tail of rare keys. `page` and `ms` are also columns, to compare with.
 */
function eventsOf(rows: number): string {
  const between = (from: number, to: number): string =>
    `i between ${Math.round(from * rows)} and ${Math.round(to * rows)}`;
  const member = (condition: string, text: string): string => `if(${condition}, ',' || ${text}, '')`;
  const item = (stream: number): string =>
    `'{"sku":"S' || ${random(stream, 900)} || '","quantity":' || (1 + ${random(stream + 1, 4)}) || '}'`;
  const optional = [
    member(
      `${between(0, 0.6)} and ${random(10, 3)} = 0`,
      `'"ref":"' || ${oneOf(11, ['search', 'social', 'mail'])} || '"'`,
    ),
    member(
      `${between(0.6, 1)} and ${random(10, 3)} = 0`,
      `'"campaign":{"id":' || ${random(12, 300)} || ',"source":"' || ${oneOf(11, ['search', 'social', 'mail'])} || '"}'`,
    ),
    member(between(0.3, 0.5), `'"experiment":"' || ${oneOf(13, ['control', 'blue', 'green'])} || '"'`),
    member(
      `${random(14, 2)} = 0`,
      `'"tags":["' || ${oneOf(15, TAGS)} || if(${random(16, 2)} = 0, '","' || ${oneOf(17, TAGS)}, '') || '"]'`,
    ),
    member(
      "kind in ('cart', 'purchase')",
      `'"total":' || (${random(18, 50_000)} * 0.01) || ',"items":[' || ${item(19)} || if(${random(21, 2)} = 0, ',' || ${item(22)}, '') || ']'`,
    ),
    member(`${random(24, 10)} = 0`, `'"custom_' || ${random(25, 40)} || '":' || ${random(26, 100)}`),
  ];
  return `
    select i::bigint as id, kind, page, ms, (
      '{"page":"' || page || '","ms":' || ms || ',"user":' || ${random(4, Math.ceil(rows / 15))}
      || ',"status":' || if(${between(0.8, 0.85)}, '"' || status || '"', status::varchar)
      || ',"device":{"os":"' || ${oneOf(5, SYSTEMS)} || '","mobile":' || (${random(5, SYSTEMS.length)} < 2)
      || '},"geo":{"country":"' || ${oneOf(6, COUNTRIES)} || '","city":' || if(${random(7, 10)} = 0, 'null', '"City ' || ${random(8, 500)} || '"') || '}'
      || ${optional.join(' || ')} || '}')::json as props
    from (
      select i, ${oneOf(1, KINDS)} as kind, ${random(2, 3000)} as ms, [200, 200, 200, 200, 200, 200, 304, 304, 404, 500][1 + ${random(9, 10)}] as status,
        '/articles/' || floor(pow(${PAGES}, ${random(3, 2 ** 30)} / pow(2, 30)))::integer as page
      from range(${rows}) as t(i)
    )
    order by i`;
}

type Sql = (seed: number) => string;

const slow = (seed: number): number => 1000 + ((seed * 37) % 500);
const system = (seed: number): string => SYSTEMS[seed % SYSTEMS.length];

/** Each is given the expressions for a page and for a duration. */
const ON_PAGE_AND_MS: Record<string, (page: string, ms: string, seed: number) => string> = {
  filter: (page, ms, seed) =>
    `select count(*) from events where ${page} = '/articles/${1 + (seed % 9)}' and ${ms} > ${slow(seed)}`,
  group: (page, ms, seed) =>
    `select ${page} as path, count(*) as views, max(${ms}) as longest from events where id >= ${seed} group by 1 order by views desc, path limit 10`,
  sum: (_, ms, seed) => `select sum(${ms}) from events where ${ms} > ${slow(seed)}`,
};

/** Quoin's SQL, and DuckDB's where that has other functions. */
const QUERIES: Record<string, readonly [Sql, Sql?]> = {
  nested: [
    (seed) => `select props->'geo'->>'country' as country, count(*), sum((props->>'ms')::integer) from events
      where (props->'device'->>'os') = '${system(seed)}' group by 1 order by country`,
  ],
  optional: [
    (seed) =>
      `select kind, count(props->>'total'), sum((props->>'total')::decimal(12, 2)) from events where id >= ${seed} group by 1 order by kind`,
  ],
  'drifted-key': [
    (
      seed,
    ) => `select coalesce(props->'campaign'->>'source', props->>'ref') as source, props->>'experiment' as experiment, count(*)
      from events where id >= ${seed} group by 1, 2 order by source, experiment`,
  ],
  'drifted-type': [
    (seed) =>
      `select (props->>'status')::integer as status, count(*) from events where id >= ${seed} group by 1 order by status`,
  ],
  'rare-key': [
    (seed) => `select count(props->>'custom_${seed % 40}'), sum((props->>'custom_${seed % 40}')::integer) from events`,
  ],
  users: [
    (seed) =>
      `select count(distinct (props->>'user')::bigint) from events where (props->>'ms')::integer > ${slow(seed)}`,
  ],
  contains: [
    (seed) => `select count(*) from events where props @> '{"device": {"os": "${system(seed)}"}}'`,
    (seed) => `select count(*) from events where (props->>'$.device.os') = '${system(seed)}'`,
  ],
  'contains-tag': [
    (seed) => `select count(*) from events where props @> '{"tags": ["${TAGS[seed % TAGS.length]}"]}'`,
    (seed) => `select count(*) from events where list_contains(props->>'$.tags[*]', '${TAGS[seed % TAGS.length]}')`,
  ],
  'has-key': [
    (seed) => `select count(*) from events where props ? 'items' and id >= ${seed}`,
    (seed) => `select count(*) from events where json_exists(props, 'items') and id >= ${seed}`,
  ],
  keys: [
    (seed) =>
      `select key, count(*) from events, jsonb_object_keys(props) as key where id >= ${seed} group by 1 order by key`,
    (seed) =>
      `select key, count(*) from (select unnest(json_keys(props)) as key from events where id >= ${seed}) group by 1 order by key`,
  ],
  tags: [
    (seed) =>
      `select tag, count(*) from events, jsonb_array_elements_text(props->'tags') as tag where id >= ${seed} group by 1 order by tag`,
    (seed) =>
      `select tag, count(*) from (select unnest(props->>'$.tags[*]') as tag from events where id >= ${seed}) group by 1 order by tag`,
  ],
  items: [
    (seed) => `select item->>'sku' as sku, sum((item->>'quantity')::integer) as sold
      from events, jsonb_array_elements(props->'items') as item where id >= ${seed} group by 1 order by sold desc, sku limit 10`,
    (seed) => `select item->>'sku' as sku, sum((item->>'quantity')::integer) as sold
      from (select unnest(props->'$.items[*]') as item from events where id >= ${seed}) group by 1 order by sold desc, sku limit 10`,
  ],
  build: [
    (seed) =>
      `select count(distinct jsonb_build_object('kind', kind, 'device', props->'device', 'slow', ms > ${slow(seed)})) from events`,
    (seed) =>
      `select count(distinct json_object('kind', kind, 'device', props->'device', 'slow', ms > ${slow(seed)})) from events`,
  ],
  collect: [
    (seed) =>
      `select max(jsonb_array_length(places)) from (select jsonb_agg(props->'geo') as places from events where id >= ${seed} group by ms) as t`,
    (seed) =>
      `select max(json_array_length(places)) from (select json_group_array(props->'geo') as places from events where id >= ${seed} group by ms) as t`,
  ],
  patch: [
    (seed) =>
      `select sum((((props - 'geo') || '{"seen": ${seed}}') ->> 'seen')::integer) from events where kind <> 'view'`,
    (seed) =>
      `select sum((json_merge_patch(props, '{"geo": null, "seen": ${seed}}') ->> 'seen')::integer) from events where kind <> 'view'`,
  ],
};

/** The queries that are also put to real columns, with `-columns` after their names. */
export const COLUMN_TWINS: readonly BenchQuery[] = Object.entries(ON_PAGE_AND_MS).map(([name, text]) => ({
  name: `${name}-columns`,
  sql: (seed) => text('page', 'ms', seed),
}));

export function jsonWorkload(scale: number): Workload {
  const onPaths = Object.entries(ON_PAGE_AND_MS).map(
    ([name, text]): BenchQuery => ({ name, sql: (seed) => text("(props->>'page')", "(props->>'ms')::integer", seed) }),
  );
  const others = Object.entries(QUERIES).map(([name, [sql, duckdbSql]]): BenchQuery => ({ name, sql, duckdbSql }));
  return {
    ...madeUpTables(`json-${scale}`, { events: eventsOf(Math.round(2_000_000 * scale)) }),
    queries: [...onPaths, ...others],
  };
}
