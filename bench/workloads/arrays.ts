// Two million posts at scale 1, each with some tags and ratings, and five million visits to gather into arrays.

import { madeUpTables, random } from './made-up.ts';
import type { Workload } from './workload.ts';

const TAGS = 2000;
const VISITORS = 1_000_000;

function tablesOf(scale: number): Record<string, string> {
  const itemOf = (stream: number, range: number): string =>
    `(hash(hash(i, k) + ${stream}::hugeint) % ${range})::integer`;
  return {
    posts: `
      select i::integer as id, ${random(1, 100)} as author,
        ['tag-' || floor(pow(${TAGS}, ${itemOf(2, 2 ** 30)} / pow(2, 30)))::integer for k in range(${random(3, 8)})] as tags,
        [${itemOf(4, 1000)} for k in range(${random(5, 12)})] as ratings
      from range(${Math.round(2_000_000 * scale)}) as t(i)`,
    visits: `
      select i::integer as id, ${random(6, Math.ceil(VISITORS * scale))} as visitor, ${random(7, 5000)} as page
      from range(${Math.round(5_000_000 * scale)}) as t(i)`,
  };
}

const tag = (seed: number, place = 0): string => `'tag-${1 + ((seed * 7 + place * 13) % 40)}'`;
const rating = (seed: number, place = 0): number => (seed * 131 + place * 17) % 1000;

const QUERIES: Record<string, (seed: number) => string> = {
  'unnest texts and group': (seed) => `
    select tag, count(*) as uses from (select unnest(tags) as tag from posts where author <> ${seed % 100}) as tagged
    group by tag order by uses desc, tag limit 20`,
  'unnest integers and sum': (seed) => `
    select author, sum(rating) as total from (select author, unnest(ratings) as rating from posts) as rated
    where rating <> ${rating(seed)} group by author order by author`,
  'contains texts': (seed) => `select count(*) as found from posts where tags @> array[${tag(seed)}, ${tag(seed, 1)}]`,
  'contains an integer': (seed) => `select count(*) as found from posts where ratings @> array[${rating(seed)}]`,
  overlaps: (seed) =>
    `select count(*) as found from posts where ratings && array[${[0, 1, 2, 3].map((place) => rating(seed, place))}]`,
  subscripts: (seed) => `
    select array_length(ratings, 1) as size, sum(ratings[${1 + (seed % 3)}]) as total, count(tags[2]) as tagged
    from posts where array_length(ratings, 1) > 0 group by 1 order by 1`,
  'a million arrays': (seed) => `
    select count(*) as visitors, sum(array_length(pages, 1)) as visits
    from (select array_agg(page) as pages from visits where page <> ${seed} group by visitor) as gathered`,
  'ordered arrays': (seed) => `
    select sum(pages[1]) as firsts, sum(pages[3]) as thirds
    from (select array_agg(page order by id) as pages from visits where page < ${250 + (seed % 10)} group by visitor) as gathered`,
};

export function arraysWorkload(scale: number): Workload {
  return {
    ...madeUpTables(`arrays-${scale}`, tablesOf(scale)),
    columnTypes: { tags: 'text[]', ratings: 'integer[]' },
    queries: Object.entries(QUERIES).map(([name, sql]) => ({ name, sql })),
  };
}
