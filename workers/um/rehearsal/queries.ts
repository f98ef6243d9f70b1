// Made-up tables and the commonest kinds of query, which between them take most paths of the planner and the compiler.

const TABLES = `
  create table visits as
  select n as id, n / 3 as trip, n * 7919 % 2000 as person, n * 31 % 50 * 1000000007::bigint as place,
    (n % 9700 * 0.25)::decimal(12, 2) as paid, date '2020-01-01' + n * 13 % 900 as day, 'kind ' || n % 7 as kind,
    timestamp '2020-01-01' + n * interval '1 minute' as moment, sqrt(n) as weight, 'a note on visit ' || n as note
  from generate_series(1, 24000) as numbers(n);
  create table people as
  select n as id, 'person ' || n * 7919 as name, n % 20 as town from generate_series(0, 1999) as numbers(n);
  create table towns as select n as id, 'town ' || n as name from generate_series(0, 19) as numbers(n);`;

/** Each takes a digit, to vary its constants. */
const QUERIES: readonly ((n: number) => string)[] = [
  (n) => `select kind, count(*), sum(paid * (1 + ${n})), avg(paid) from visits
    where day >= date '2020-02-0${n}' and day < date '2020-02-0${n}' + interval '${n}' year group by kind order by kind`,
  (
    n,
  ) => `select towns.name, extract(year from day) as year, sum(case when kind like '%${n}' then paid else 0 end) as total
    from visits, people, towns where person = people.id and town = towns.id and towns.name in ('town ${n}', 'town 9')
    group by 1, 2 order by total desc limit 10`,
  (n) => `select name from people where name like '%12${n}%' and town between ${n} and 15
    and exists (select 1 from visits where person = people.id and paid > ${n})
    and id not in (select id from towns where id < ${n}) order by name`,
  (n) => `select sum(paid) / 2 from visits as outside join people on people.id = person
    where town = ${n} and paid < (select avg(paid) from visits where person = outside.person and place = outside.place)`,
  (n) => `with trips as (select trip, count(distinct place) as places, max(paid) as most from visits group by trip)
    select places, count(name) from trips left join people on trip = id and substring(name, 8, 1) <> '${n}'
    where most > (select max(most) - ${n} from trips) or places = ${n} group by places having count(*) > 1`,
  (n) => `select note, place, min(moment), avg(weight), count(*) as visits from visits where note <> '' and trip > ${n}
    group by note, place order by visits desc, note limit 10`,
  (n) => `select date_trunc('hour', moment), sum(place), count(*) filter (where kind = 'kind ${n}') from (
      select *, row_number() over (partition by person order by moment desc) as recency from visits
    ) as ranked where recency <= ${n} and lower(note) not like '%visit 1%' group by 1 order by 1 limit 5`,
];

const ROUNDS = 3;

export function* rehearsedTexts(): Iterable<string> {
  yield TABLES;
  for (let round = 1; round <= ROUNDS; round++) {
    // Another limit needs another plan, and other constants then reuse that.
    for (const query of QUERIES) {
      for (const digit of [round, round + 1]) yield `(${query(digit)}) offset ${round - 1}`;
    }
  }
}
