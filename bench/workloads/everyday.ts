// An analyst's everyday questions about a shop, with three million orders at scale 1.

import { madeUpTables, random } from './made-up.ts';
import type { Workload } from './workload.ts';

const ZONES = ['Pacific/Auckland', 'Europe/Berlin', 'America/New_York', 'Asia/Kolkata'];

function tablesOf(rows: number): Record<string, string> {
  const customers = Math.ceil(rows / 15);
  const oneOf = (stream: number, words: readonly string[]): string =>
    `[${words.map((word) => `'${word}'`)}][1 + ${random(stream, words.length)}]`;
  return {
    orders: `
      select i::integer as id, ${random(1, customers)} as customer, ${random(2, 2000)} as product, ${random(3, 200)} as store,
        to_timestamp(1704067200 + i * 31536000 // ${rows}) as placed, 1 + ${random(4, 6)} as quantity,
        (1 + ${random(5, 40_000)} * 0.01)::decimal(12, 2) as total,
        ${oneOf(6, ['paid', 'paid', 'paid', 'shipped', 'shipped', 'refunded', 'open'])} as status,
        if(${random(7, 4)} = 0, ${oneOf(8, [' SPRING', 'spring ', 'Vip', 'vip-'])} || ${random(9, 500)}, null) as coupon
      from range(${rows}) as t(i)`,
    customers: `
      select i::integer as id, ${oneOf(10, ['Ana', 'bo', ' Cy', 'DEE '])} || '.' || i || '@Mail' || ${random(11, 300)} || '.example' as email,
        ${oneOf(12, ZONES)} as zone, date '2020-01-01' + ${random(13, 1800)} as joined,
        ${random(14, 120_000)} / 1000::double - 60 as latitude, ${random(15, 360_000)} / 1000::double - 180 as longitude
      from range(${customers}) as t(i)`,
    stores: `
      select i::integer as id, ${random(16, 120_000)} / 1000::double - 60 as latitude, ${random(17, 360_000)} / 1000::double - 180 as longitude
      from range(200) as t(i)`,
  };
}

/** Each takes a number from 1 to 89, which changes its constants but hardly its work. */
const QUERIES: Record<string, (p: number) => string> = {
  overview: () => 'select count(*), min(placed), max(placed), avg(total) from orders',
  'running-total': (p) => `
    select day, sum(revenue) over (order by day) as so_far, avg(revenue) over (order by day rows 6 preceding) as weekly
    from (select date_trunc('day', placed at time zone 'UTC') as day, sum(total) as revenue from orders where store <> ${p} group by 1) as days
    order by day`,
  'time-between-orders': (p) => `
    select count(gap), max(extract(epoch from gap))::double precision from (
      select placed - lag(placed) over (partition by customer order by placed) as gap from orders where store <> ${p}
    ) as gaps`,
  'best-of-each-store': (p) => `
    select count(*), sum(total) from (
      select total, rank() over (partition by store order by total desc) as place from orders where product <> ${p}
    ) as ranked where place <= 3`,
  'latest-order': (p) => `
    select status, count(*) from (
      select distinct on (customer) customer, status from orders where store <> ${p} order by customer, placed desc
    ) as latest group by status order by status`,
  percentiles: (p) => `
    select status, percentile_cont(0.5) within group (order by total::double precision),
      percentile_disc(0.95) within group (order by total)
    from orders where store <> ${p} group by status order by status`,
  'local-weeks': (p) => `
    select date_trunc('week', placed at time zone '${ZONES[p % ZONES.length]}') as week, count(*), sum(total)
    from orders group by 1 order by week`,
  'local-hours': (p) => `
    select extract(hour from placed at time zone zone) as hour, count(*)
    from orders join customers on customer = customers.id where store <> ${p} group by 1 order by hour`,
  'size-bands': (p) => `
    select case when total < ${p} then 'small' when total < 200 then 'usual' else 'large' end as band,
      count(*) filter (where status = 'refunded'), sum(case when coupon is null then total else 0 end)
    from orders group by 1 order by band`,
  histogram: (p) =>
    `select floor(total / ${10 + (p % 4) * 5}) as bucket, count(*) from orders group by 1 order by bucket`,
  'clean-coupons': (p) => `
    select regexp_replace(lower(trim(coupon)), '[^a-z]+', '', 'g') as campaign, count(*), count(distinct customer)
    from orders where coupon is not null and store <> ${p} group by 1 order by campaign`,
  'mail-domains': (p) => `
    select lower(split_part(trim(email), '@', 2)) as domain, sum(total) as revenue
    from orders join customers on customer = customers.id where store <> ${p} group by 1 order by revenue desc, domain limit 10`,
  distances: (p) => `
    select avg(6371 * acos(least(1, sin(radians(c.latitude)) * sin(radians(s.latitude))
      + cos(radians(c.latitude)) * cos(radians(s.latitude)) * cos(radians(c.longitude - s.longitude)))))
    from orders join customers as c on customer = c.id join stores as s on store = s.id where product <> ${p}`,
  'log-spread': (p) =>
    `select quantity, stddev(ln(total::double precision + ${p})) from orders group by quantity order by quantity`,
  cohorts: (p) => `
    select extract(year from joined) as cohort, extract(month from placed at time zone 'UTC') as month, count(distinct customer)
    from orders join customers on customer = customers.id where store <> ${p} group by 1, 2 order by cohort, month`,
  'bought-again': (p) => `
    select count(*) from orders as earlier join orders as later
      on later.customer = earlier.customer and later.placed > earlier.placed and later.placed < earlier.placed + interval '7 days'
    where earlier.status = 'refunded' and earlier.store <> ${p}`,
  'never-refunded': (p) => `
    select count(*) from customers where not exists (
      select 1 from orders where customer = customers.id and status = 'refunded' and total > ${p}
    )`,
  'listed-pairs': (p) => {
    const pairs = Array.from({ length: 2000 }, (_, index) => `(${(index * 7 + p) % 200}, ${(index * 13) % 2000})`);
    return `select count(*), sum(total) from orders where (store, product) in (${pairs})`;
  },
};

export function everydayWorkload(scale: number): Workload {
  return {
    ...madeUpTables(`everyday-${scale}`, tablesOf(Math.round(3_000_000 * scale))),
    queries: Object.entries(QUERIES).map(([name, sql]) => ({
      name,
      sql: (seed) => sql(1 + ((seed * 37) % 89)),
      tolerance: 1e-9,
    })),
  };
}
