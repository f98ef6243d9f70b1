export const CORRELATED = [
  'create table runs (id int, laps int[], notes jsonb, pace numeric)',
  `insert into runs values (1, '{3,1,3}', '[1, 2]', 1.5), (1, '{3,1,3}', '[1.0, 2]', 1.50), (2, '{}', '[]', 2),
    (3, null, null, null), (4, '{2,null}', '[5]', 0)`,
  'select id, (select sum(x * pace)::text from unnest(laps) x), (select jsonb_agg(n)::text from jsonb_array_elements(notes) n) from runs',
  'select id, array(select distinct x from unnest(laps) x order by 1 desc limit 2) from runs',
  'select id, array(select unnest(laps) except select id order by 1) from runs',
  'select id, x, place from runs left join lateral unnest(laps) with ordinality u (x, place) on x > 1',
  'select s.* from runs, lateral (select x, count(*), laps from unnest(laps) x group by x having count(*) < cardinality(laps)) s',
  'select s.* from runs, lateral (select x, rank() over (order by x), notes from unnest(laps) x) s',
  'select id, (select sum((select count(*) from unnest(laps) y where y <= x)) from unnest(laps) x) from runs',
  'select id, (select count(*) from unnest(laps) x full join jsonb_array_elements(notes) n on x = n::int) from runs',
  'select id from runs where 2 not in (select unnest(laps))',
  'with recursive r (a) as (select array[1] union all select a || (select sum(x)::int from unnest(a) x) from r where cardinality(a) < 6) select * from r',
  // Time that grew with the square of the length would run into the test's limit.
  'create table long as select array_agg(i) a, jsonb_agg(i) j from generate_series(1, 150000) i',
  'select (select sum(x) from unnest(a) x), (select max(x::int) from jsonb_array_elements(j) x) from long',
  'select count(x) from long left join lateral unnest(a) x on true',
];
