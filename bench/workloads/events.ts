// A month of a web service's events, three million at scale 1, and the queries of a dashboard over them.

import type { Row, Scalar } from '../engines.ts';
import { madeUpTables, random } from './made-up.ts';
import type { BenchQuery, Workload } from './workload.ts';

const HOUR_MS = 3_600_000;
const START_MS = Date.UTC(2025, 0, 1);
const SPAN_MS = 30 * 24 * HOUR_MS;
const TENANTS = 50;
const PAGES = 5000;
const EVENTS_PER_VISITOR = 15;
const LARGEST_CENTS = 50_000;
const ARRIVALS = 200;
/** Each as often as it happens. */
const KINDS = [...Array<string>(14).fill('view'), 'click', 'click', 'click', 'cart', 'cart', 'purchase'];

const rowsAt = (scale: number): number => Math.round(3_000_000 * scale);
const visitorsAmong = (rows: number): number => Math.ceil(rows / EVENTS_PER_VISITOR);
const timeText = (ms: number): string => new Date(ms).toISOString().slice(0, -1).replace('T', ' ');

function tablesOf(rows: number): Record<string, string> {
  return {
    events: `
      select i::bigint as id, 1 + visitor % ${TENANTS} as tenant, visitor,
        epoch_ms(${START_MS} + i * ${SPAN_MS} // ${rows}) as happened, kind,
        '/articles/' || floor(pow(${PAGES}, ${random(3, 2 ** 30)} / pow(2, 30)))::integer as page,
        if(kind = 'purchase', ${random(4, LARGEST_CENTS)} * 0.01, null)::decimal(12, 2) as amount
      from (
        select i, ${random(1, visitorsAmong(rows))} as visitor,
          [${KINDS.map((kind) => `'${kind}'`)}][1 + ${random(2, KINDS.length)}] as kind
        from range(${rows}) as t(i)
      )
      order by i`,
    tenants: `
      select (1 + i)::integer as id, 'Tenant ' || (1 + i) as name, ['free', 'team', 'business'][1 + i % 3] as tier
      from range(${TENANTS}) as t(i)`,
  };
}

/** The events that arrive before a round, counted from 1. They are later than all others, and bring new pages, visitors and larger amounts. */
export function arrivalsBefore(round: number, scale: number): Row[] {
  const rows = rowsAt(scale);
  return Array.from({ length: ARRIVALS }, (_, index) => {
    const arrived = (round - 1) * ARRIVALS + index;
    const visitor = index % 10 === 0 ? visitorsAmong(rows) + arrived / 10 : (arrived * 7919) % visitorsAmong(rows);
    const kind = KINDS[(index * 7) % KINDS.length];
    return {
      id: rows + arrived,
      tenant: 1 + (visitor % TENANTS),
      visitor,
      happened: timeText(START_MS + SPAN_MS + arrived * 1000),
      kind,
      page: index % 25 === 0 ? `/articles/${PAGES + arrived}` : `/articles/${1 + ((arrived * 31) % 100)}`,
      amount: kind === 'purchase' ? (LARGEST_CENTS + 10 * arrived) / 100 : null,
    };
  });
}

const tenant = (seed: number): number => 1 + ((seed * 37) % TENANTS);
/** One to three weeks ago. */
const since = (seed: number): string => timeText(START_MS + SPAN_MS - (168 + ((seed * 131) % 337)) * HOUR_MS);

const QUERIES: Record<string, readonly [text: string, parameters: (seed: number) => Scalar[]]> = {
  'by-hour': [
    `select date_trunc('hour', happened) as period, count(*) as events, sum(amount) as revenue
     from events where tenant = $1 and happened >= $2 group by 1 order by period`,
    (seed) => [tenant(seed), since(seed)],
  ],
  'top-pages': [
    `select page, count(*) as views from events where kind = $1 and happened >= $2
     group by page order by views desc, page limit 10`,
    (seed) => ['view', since(seed)],
  ],
  visitors: [
    'select count(distinct visitor) as visitors from events where tenant = $1 and happened >= $2',
    (seed) => [tenant(seed), since(seed)],
  ],
  join: [
    `select name, tier, count(*) as purchases, sum(amount) as revenue
     from events join tenants on tenant = tenants.id where happened >= $1 and amount > $2
     group by name, tier order by revenue desc, name limit 10`,
    (seed) => [since(seed), (seed * 13) % 100],
  ],
  funnel: [
    `select count(viewed) as viewed, count(*) filter (where carted > viewed) as carted,
       count(*) filter (where carted > viewed and bought > carted) as bought
     from (
       select min(happened) filter (where kind = 'view') as viewed, min(happened) filter (where kind = 'cart') as carted,
         max(happened) filter (where kind = 'purchase') as bought
       from events where tenant = $1 and happened >= $2 group by visitor
     ) as visits`,
    (seed) => [tenant(seed), since(seed)],
  ],
  latest: [
    'select id, visitor, happened, kind, page, amount from events where tenant = $1 order by happened desc, id desc limit 20',
    (seed) => [tenant(seed)],
  ],
};

const COLUMNS = ['id', 'tenant', 'visitor', 'happened', 'kind', 'page', 'amount'];

function insertOf(rowCount: number): string {
  const rows = Array.from(
    { length: rowCount },
    (_, row) => `(${COLUMNS.map((_, column) => `$${row * COLUMNS.length + column + 1}`)})`,
  );
  return `insert into events (${COLUMNS}) values ${rows}`;
}

/** What a service does to the events once they have a primary key. Each round brings two lots of arrivals. */
export function eventWrites(scale: number): BenchQuery[] {
  const rows = rowsAt(scale);
  const scattered = (count: number): number => (count * 1_000_003) % rows;
  const upserted = (seed: number): Row[] =>
    arrivalsBefore(2 * seed, scale)
      .slice(0, 100)
      .map((row, index) => (index % 2 === 0 ? row : { ...row, id: scattered(100 * seed + index) }));
  const upsert = `${insertOf(100)} on conflict (id) do update set kind = excluded.kind, amount = excluded.amount`;
  const insert = insertOf(ARRIVALS);
  return [
    {
      name: 'insert 200',
      sql: () => insert,
      parameters: (seed) => arrivalsBefore(2 * seed - 1, scale).flatMap(Object.values),
    },
    {
      name: 'update by key',
      sql: () => 'update events set amount = $2 where id = $1',
      parameters: (seed) => [scattered(100 * seed), seed + 0.25],
    },
    {
      name: 'delete a visitor',
      sql: () => 'delete from events where visitor = $1',
      parameters: (seed) => [(seed * 104_729) % visitorsAmong(rows)],
    },
    { name: 'upsert 100', sql: () => upsert, parameters: (seed) => upserted(seed).flatMap(Object.values) },
  ];
}

export function eventsWorkload(scale: number): Workload {
  return {
    ...madeUpTables(`events-${scale}`, tablesOf(rowsAt(scale))),
    queries: Object.entries(QUERIES).map(([name, [text, parameters]]) => ({ name, sql: () => text, parameters })),
  };
}
