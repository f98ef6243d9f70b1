// Made-up tables and the commonest kinds of query, which between them take most paths of the planner and the compiler.

const TABLES = `
  create table visits as
  select n as id, n / 3 as trip, n * 7919 % 9000 as person, n * 31 % 50 * 1000000007::bigint as place,
    (n % 9700 * 0.25)::decimal(12, 2) as paid, date '2020-01-01' + n * 13 % 900 as day, 'kind ' || n % 7 as kind,
    timestamp '2020-01-01' + n * interval '1 minute' as moment, sqrt(n) as weight, nullif(n % 5, 0) as stars
  from generate_series(1, 12000) as numbers(n);
  create table people as
  select n as id, 'person ' || n * 7919 as name, n * 13 % 200 as town, 'a short note on the person numbered ' || n as note
  from generate_series(0, 8999) as numbers(n);
  create table towns as select n as id, 'town ' || n as name from generate_series(0, 199) as numbers(n);
  create table clicks as
  select n / 25 as visit, n * 7::bigint % 9000 as person, n % 99 as page, n * 31 % 70001 as bytes, n * 9000000007::bigint as token
  from generate_series(1, 280000) as numbers(n);`;

/** Each takes a digit and a number, to vary its constants. Only those of `clicks` are work enough for the PPs. */
const QUERIES: readonly ((digit: number, n: number) => string)[] = [
  (digit, n) => `select kind, count(*), sum(paid * (1 + ${digit})), avg(paid) from visits
    where day >= date '2020-02-0${digit}' and day < date '2020-02-0${digit}' + interval '${300 + n}' day
    group by kind order by kind`,
  (digit, n) => `select towns.name, extract(year from day) as year,
      sum(case when kind like '%${digit}' then paid else 0 end) as total
    from visits, people, towns where person = people.id and town = towns.id and towns.name in ('town ${n}', 'town 199')
    group by 1, 2 order by total desc limit 10`,
  (digit, n) => `select name from people where note like '%12${digit}%' and town between ${digit} and 150
    and exists (select 1 from visits where person = people.id and paid > ${n}.5)
    and id not in (select id from towns where id < ${n}) order by name`,
  (_, n) => `select sum(paid) / 2 from visits as outside join people on people.id = person
    where town = ${n} and paid < (select avg(paid) from visits where person = outside.person and place = outside.place)`,
  (digit, n) => `with trips as (
      select trip, count(distinct place) as places, max(paid) as most from visits where day < date '2020-03-01' + ${n} group by trip
    )
    select places, count(name) from trips left join people on trip = id and substring(name, 8, 1) <> '${digit}'
    where most > (select max(most) - ${digit} from trips) or places = ${digit} group by places having count(*) > 1`,
  (digit, n) => `select date_trunc('hour', moment), sum(place), count(*) filter (where kind = 'kind ${digit}') from (
      select *, row_number() over (partition by person order by moment desc) as recency from visits where paid < ${n} + 50
    ) as ranked where recency <= ${digit} and upper(kind) not like '%D 1%' group by 1 order by 1 limit 5`,
  (digit, n) => `select note, place, min(moment), avg(weight), sum(bytes), max(token), count(*) as clicks
    from clicks join visits on visits.id = visit join people on people.id = clicks.person
    where note <> '' and page > ${digit} and (town = 199 and stars = 1 or town = ${n} and kind <> 'kind 1')
    group by note, place order by clicks desc, note limit 10`,
  (digit, n) => `select page, count(distinct person), sum(bytes) from clicks
    where bytes between ${n} and 9000 and token > ${digit} group by page order by 2 desc limit 5`,
  (digit, n) => `select a.name, b.name, paid, sum(token * 0.5) / sum(paid + 1) as rate
    from clicks, visits, people as payer, people as host, towns as a, towns as b
    where visit = visits.id and visits.person = payer.id and clicks.person = host.id and payer.town = a.id and host.town = b.id
      and (a.name = 'town ${n}' and b.id < 90 or a.name = 'town 3' and b.id > ${digit}) and visit < 9000 + ${n}
      and bytes < ${n} * 9 + 400 and page <> ${digit} and bytes + page > 0
    group by 1, 2, 3 order by rate desc, 1, 2`,
  (digit, n) => `select kind, stars, place, sum(paid) from visits join people on people.id = person
    where town < 1${digit} and not exists (
      select from visits as other where other.trip = visits.trip and other.stars = visits.stars and other.id <> visits.id)
    and paid = (
      select min(paid) from visits as other join people as friend on friend.id = other.person
      where other.place = visits.place and friend.town < 1${digit}) and paid not in (${n}, 1${digit}.5)
    group by 1, 2, 3 order by 4 desc`,
  (digit, n) => `with totals as (
      select visit, sum(token * 0.5 * bytes) as total, max(page) as page from clicks
      where (bytes between ${n} and ${n} + 12${digit} or visit < 9) and person + bytes > ${digit} group by visit
    )
    select kind, total, page from visits, totals where id = visit and total = (select max(total) from totals)`,
  (digit, n) => `select sum(bytes) / 7.0, max(page) from clicks as outside, people
    where people.id = person and town = ${n} and name like '%${digit}'
      and bytes < (select 0.5 * avg(bytes) from clicks where person = people.id)`,
];

/** The first rounds are all planned afresh, and then one in so many. */
const PLANNED = { first: 4, oneIn: 5 };

/** There is no end to them. */
export function* rehearsedTexts(): Iterable<string> {
  yield TABLES;
  for (let round = 0, ending = 'offset 0'; ; round++) {
    // Another ending needs another plan, and other constants then reuse that.
    if (round < PLANNED.first || round % PLANNED.oneIn === 0) ending += ' + 1';
    for (const query of QUERIES) yield `(${query(1 + (round % 9), round % 150)}) ${ending}`;
  }
}
