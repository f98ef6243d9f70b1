const lines = (text: string): string[] => text.trim().split(/\n\s*/);

export const SETUP = lines(String.raw`
  create table person (id integer primary key, name text, code char(3), props jsonb, raw json)
  insert into person values (1, 'Ada "A"', 'a', '{"list": [1, 2], "o": {"n": 1.50}}', ' {"b" : 1e2, "a":[1, "é\n"], "b": null} '), (2, E'tab\t', null, '[1, null, "x"]', '[ ]'), (3, null, 'xyz', null, null)
  create table pet (owner integer, name varchar(4), weight numeric, born timestamptz(0), tags text[])
  insert into pet values (1, 'Rex', 1.50, '2020-01-02 03:04:05+00', '{a,"b c",NULL}'), (1, '', 1.5, null, '{}'), (2, 'a,b', 10, 'infinity', null), (null, null, null, null, null)
  create table keyed (id jsonb primary key)
  create view owners as select p.id, to_json(q) as pet from person p left join pet q on q.owner = p.id`);

export const ANSWERED = lines(String.raw`
  select raw, raw::jsonb, props::json, raw -> 'b', raw ->> 'b', raw #> '{a,-1}', raw #>> '{a,1}', raw #> '{}' from person
  select '"\u0000"'::json, '"\ud800"'::json, '1e999999'::json, json_array_length('["\u0000"]'), '"\\u0000"'::json #>> '{}'
  select '{"a":{"b":1},"a":{"c":2}}'::json #> '{a,b}', '{"a":1,"a":2}'::json -> 'a', '[1]'::json -> -2, '{"\u0061":1}'::json -> 'a'
  select json_extract_path(raw, variadic array['a', '0']), jsonb_extract_path_text(props, variadic '{o,n}') from person
  select json_object_field(raw, 'a'), json_array_element_text(raw -> 'a', 1), json_typeof(raw) from person
  select json_strip_nulls(raw), json_strip_nulls('[null, {"a":"\/"}]', true), jsonb_strip_nulls(props, strip_in_arrays => true) from person
  select key, value from person, json_each(raw) where id = 1
  select json_each_text(raw) from person where id = 1
  select (jsonb_each(props)).* from person where id = 1
  select e, to_json(e) from jsonb_each('{"a": [1]}') e
  select * from json_array_elements(' [ 1 , {"a" : 2} ] ') with ordinality
  select to_json(name), to_json(code), to_json(id > 1), to_json(props), to_jsonb(raw), to_json(id / 3::float8) from person
  select to_json(date '0044-03-15 BC'), to_json(timestamptz '0044-03-15 BC'), to_json(interval '1 day'), to_json('\x00'::bytea), to_json('-0'::float8), to_json(1e30::float4)
  select to_json(tags), to_jsonb(tags), array_to_json(tags, true), to_json(array[born]), jsonb_build_object('t', tags, 'p', pet) from pet
  select p, row_to_json(p), row_to_json(p, true), to_jsonb(p), to_json(p.*), p::text from person p
  select p.id, q, to_json(q), q is null, q is not null, (q).name from person p left join pet q on q.owner = p.id
  select q, to_json(q) from person p full join pet q on q.owner = p.id
  select to_json(g), to_json(e) from person left join generate_series(1, 2) g on g = id left join json_each('{"2":1}') e on e.key = id::text
  select * from owners
  select p.id, count(q), json_agg(q order by q.name), jsonb_agg(q order by q.name), json_agg_strict(q order by q.name) from person p left join pet q on q.owner = p.id group by 1
  select row_to_json(p), count(*) from person p join pet on owner = id group by p.id
  select to_json(q), count(*) from person left join pet q on owner = id where id > 1 group by q
  select (array_agg(person order by id))[2].* from person
  select jsonb_populate_record(row(1, null), '{"f2": 1}'), '"\u0000"' is json with unique
  select concat(variadic tags), concat_ws(name, variadic array[true, null, false]), format('%s.%L', variadic array[owner, 2]), num_nulls(variadic tags), num_nonnulls(variadic tags) from pet
  select json_agg(s) from (select id, name from person order by id desc) s
  select json_agg(raw order by id), json_agg(code order by id), json_agg(id) filter (where false), json_agg_strict(null::int), jsonb_agg_strict(name order by id) from person
  select json_agg(distinct name), json_array_length(json_agg(distinct weight)), json_agg(tags order by name), json_array_length(json_agg(distinct pet)) from pet
  select json_agg(name) over (order by id), json_object_agg(id, name) over (order by id rows 1 preceding) from person
  select json_object_agg(id, raw order by id), json_object_agg_strict(id, name order by id), json_object_agg_unique(id, code order by id), jsonb_object_agg_unique_strict(id, name), jsonb_object_agg(id, person) from person
  select json_object_agg(distinct owner, name), json_object_agg_strict(owner, null::int) from pet where owner > 0
  select array_to_json(array_agg(pet order by name)), array_agg(pet order by name) from pet
  select json_build_object(1.50, name, true, code, date '2020-01-01', raw, 'row', row(id, null)), json_build_array(person, props) from person
  select json_build_object(variadic array[1, 2]), jsonb_build_object(variadic '{a,b}'::text[]), jsonb_build_array(variadic tags), json_build_array(variadic tags) from pet
  select json_object('{a,1}'), jsonb_object('{b,1,a,NULL}'), jsonb_object('{a}', '{b}')
  select row(), row(1, null, '', 'a b', '"\', true, row('x,', row(2))), (1, 2), row(person.*, 1), row((pet).*) from person, pet where id = 1
  select (p).*, (p).name, (row(1, 2.5)).f2, (s.p).props['o'], (s.r).f2 from (select p, row(1, row(id)) as r from person p) s
  select (p).tags[2], (p).weight + 1, (p).born, to_jsonb(p), p is null, p is not null from (select pet as p from pet offset 0) s
  select pet from pet order by pet desc
  select count(*), count(distinct r), count(r) from (select row(owner, weight) as r from pet) s
  select (r).f1, count(*) from (select row(owner, weight) as r from pet) s group by r
  select distinct row(owner, name is null) from pet
  select row(owner) from pet union select row(id) from person
  select a = b, a <> b, a < b, a is distinct from b, row(a.*) = row(b.*) from pet a, pet b
  select r = row(1, 1.5), r > row(1, null::numeric), r in (row(2, 10.0), row(9, 9.0)), row(1, 1.5) = r from (select row(owner, weight) as r from pet) s
  select row(pet.*) = row(1, '', 1.5, null, '{}'), ((1, 2), 3) < ((1, 3), 0), row(1, row(null)) is null from pet
  select pet in (select q from pet q where owner = 1), array[row(1, null), row(2, 'a')] from pet
  select json_agg(x || y), string_agg(y, x) from unnest(array['b', 'a']) x, json_array_elements_text('[2, 1, 3]') y
  select case when id = 1 then row(id, name) end, coalesce(null, person) is null from person
  select min(r), max(r) from (select row(weight, name) as r from pet where name <> '') s
  select '(1,Bo,2.50,2020-01-01,"{a}")'::pet, row(1, 'Bobby', '2', null, null)::pet, (null::pet).name, to_json(row(1, 'a', 1, null, null)::pet)
  select * from json_to_record('{"a": "1", "b": {"x" : 1}, "c": [1, null], "d": "ab", "e": "x", "f": 1.005, "A": 2}') as x (a int, b json, c int[], d char(3), e jsonb, f numeric(4, 2), g text)
  select * from json_to_record('{"a": ["x"], "b": "{y}", "c": ["10:00:00.6"]}') as x (a char(2)[], b char(2)[], c time(0)[])
  select x.* from person, jsonb_to_record(props) as x (list text, o jsonb) where id <> 2
  select * from jsonb_to_recordset('[{"a": true, "t": "2020-01-01T10:00:00.6"}, {}]') as (a boolean, t timestamp(0))
  select * from rows from (json_to_recordset('[{"a": 1}, {"a": 2}]') as (a int)) with ordinality
  select * from json_populate_recordset(null::pet, '[{"owner": 7, "tags": ["x"], "born": "2020-01-01 00:00:00.7"}, {"other": 1}]')
  select jsonb_populate_record(pet, '{"name": "new", "weight": null}'), (json_populate_record(pet, null)).name from pet
  select jsonb_populate_record_valid(null::pet, '{"name": "too long"}'), jsonb_populate_record_valid(null::pet, '{}')
  select jsonb_insert('{"a": [0, 1]}', array['a', n::text], '9', after), jsonb_insert('[]', array[n::text], '9', after) from generate_series(-4, 3) n, (values (true), (false)) v (after)
  select jsonb_insert(props, '{o,m}', '1'), jsonb_insert(props, '{x,y}', '1', insert_after => true), jsonb_insert(props, '{}', '1') from person where id = 1
  select jsonb_set_lax(props, '{o,n}', null, null_value_treatment => how), jsonb_set_lax(props, '{z}', '1', false) from person, unnest(array['use_json_null', 'delete_key', 'return_target']) how where id <> 2
  select jsonb_set(props, array[id::text], '0', create_if_missing => false), props #- array[id::text], props #> array[id::text], props - array['o', 'x', null], jsonb_pretty(props) from person
  select props ?| tags, props ?& tags, jsonb_exists(props, 'x'), jsonb_exists_any(props, '{o}'), jsonb_exists_all(props, '{o,list}') from person, pet
  select jsonb_contains('[1, 2]', '1'), jsonb_concat('[1]', '2'), jsonb_delete('{"a": 1}', 'a'), jsonb_delete('{"a": 1}'::jsonb, variadic array['a']), jsonb_lt('1', '2'), jsonb_array_element('[5]', 0)
  select json_object('a': id, 'b' value name, 'c': '[1]' format json), json_object('a': name, 'b': props absent on null), json_object(), json_object(id: 1 with unique keys returning text) from person
  select json_array(id, name, raw), json_array(name null on null returning jsonb), json_array(props, 1), json_array(), json_array(1 returning bytea), json_array(person) from person
  select json_array(select name from person order by id desc), json_array(select 1 where false), json_array(select props from person where id = p.id) from person p
  select json_arrayagg(name order by id), json_arrayagg(name order by id null on null returning jsonb), json_arrayagg(props) filter (where id = 1), json_objectagg(id: name absent on null returning jsonb) from person
  select json_arrayagg(id) over (order by id), json_objectagg(id: raw with unique keys) over (order by id) from person
  select json(' {"a" : 1} '), json(raw), json('\x31'::bytea format json encoding utf8), json_scalar(name), json_scalar(id), json_serialize(raw), json_serialize('1' returning bytea) from person
  select t, t is json, t is not json object, t is json array, t is json scalar, t is json with unique keys from (values ('1'), ('{'), ('[{"a":1,"\u0061":2}]'), ('{}'), (''), (null)) v (t)
  select raw is json with unique, props is json object, '\x5b5d'::bytea is json array from person`);

export const FAILING = lines(String.raw`
  select '{"a" 1}'::json
  select name::json from person
  select '["\u0000", 1]'::json -> 1
  select '["\ud800", 1]'::json -> 1
  select raw::integer from person
  select raw = raw from person
  select distinct raw from person
  select raw from person order by 1
  select count(*) from person group by raw
  select count(distinct raw) from person
  select json_agg(distinct raw) from person
  select max(raw) from person
  select greatest(raw, raw) from person
  select mode() within group (order by raw) from person
  select raw from person union select raw from person
  select person from person order by 1
  select raw ? 'a' from person
  create table unkeyed (raw json primary key)
  create unique index on person ((raw -> 'a'))
  alter table keyed alter id type json
  select jsonb_set('[1]', '{99999999999}', '1')
  select concat(variadic 1)
  create table rows as select row(1, 2)
  create view rows as select row(1, 2)
  select json_array_length(raw) from person
  select json_each(raw) from person
  select json_build_object(name, 1) from person
  select json_build_object('a')
  select json_build_object(person, 1) from person
  select jsonb_build_object(props, 1) from person where id = 1
  select json_object_agg(name, 1) from person
  select json_object_agg_unique(owner, 1) from pet where owner > 0
  select jsonb_object_agg_unique_strict(owner, born) from pet where owner > 0
  select json_object('{a}')
  select json_object('{a}', '{}')
  select json_object('a': 1, 'a': null absent on null with unique keys)
  select json_object_agg_strict(name, nullif(id, 3)) from person
  select json_array(1, 2 returning varchar(2))
  select json_array(1 format json)
  select json('{"a": {"b": 1, "b": 2}}' with unique keys)
  select 1 is json
  select (person).nope from person
  select (id).f1 from person
  select row(1, 2)::pet
  select '(1)'::pet
  select r = row(1) from (select row(1, 2) as r) s
  select * from json_to_record('{}')
  select * from json_to_record('[]') as (a int)
  select * from json_to_record('{"a": 1.5}') as (a int)
  select * from json_to_record('{"a": 1}') as (a int[])
  select * from json_to_record('{"a": "abc"}') as (a varchar(2))
  select * from json_to_record('{"a": ["abc"]}') as (a char(2)[])
  select * from json_to_record('{"a": "{abc}"}') as (a varchar(2)[])
  select * from json_to_recordset('[1]') as (a int)
  select * from generate_series(1, 2) as (a int)
  select jsonb_insert('{"a": 1}', '{a}', '2')
  select jsonb_insert('[1]', '{a}', '2')
  select jsonb_insert('1', '{a}', '2')
  select jsonb_set_lax('{}', '{a}', null, true, 'raise_exception')
  select jsonb_set_lax('{}', '{a}', null, true, 'other')
  select '1'::jsonb - array['a']
  update person set props['o']['n']['deeper'] = '1' where id = 1
  update person set props['list'][-9] = '1' where id = 1
  update person set props['list']['a'] = '1' where id = 1
  update person set props[null] = '1'
  update person set props['a'] = 1
  update person set raw['a'] = '1'`);

export const CHANGES = lines(`
  update person set props['o']['m'] = '2', props['list'][4] = null, props['new'][1]['k'] = to_jsonb(name) where id = 1 returning props
  update person set props[-1] = '{}', raw = props where id = 2 returning to_json(old), new
  update person set props[1] = '"x"' where id = 3 returning props
  insert into person (id, raw) values (3, '[ 1 ]'), (4, '{ }') on conflict (id) do update set props[0] = excluded.raw::jsonb returning *, to_json(old)
  merge into person p using (values (4), (5)) v (id) on p.id = v.id when matched then update set props['a'] = to_jsonb(v) when not matched then insert values (v.id) returning to_json(p), v
  merge into person p using (values (4)) v (id) on p.id = v.id when not matched by source and p.id = 5 then update set name = 'gone' returning to_json(v)
  insert into pet select * from jsonb_populate_recordset(null::pet, '[{"owner": 4, "tags": []}]') returning pet
  alter table pet alter name type json using to_json(name)
  alter table pet alter name type jsonb
  select * from person, pet`);

const DOCUMENTS = [
  { b: [1, { c: null }], a: 'é"' },
  [1, 'two', [3], { four: 4 }],
  [],
  {},
  ['a', 'b'],
  [1, 2],
  [null],
  { at: new Date(0) },
];

export const PARAMETERIZED: readonly (readonly [string, ...unknown[]])[] = [
  ['select $1::jsonb', ...DOCUMENTS],
  ['select $1::json::text', ...DOCUMENTS],
  ['select id from person where props @> $1 order by id', { list: [2] }, [1], ['x'], [2], {}],
  ["select '[0]'::jsonb || $1", ...DOCUMENTS],
  ["select jsonb_set('{}', '{a}', $1)", ...DOCUMENTS],
  ['select * from jsonb_to_recordset($1) as x (a int, b text)', [{ a: 1 }, { b: 'x' }], []],
  ['select * from json_array_elements_text($1)', [1, 'a'], ['b']],
  ['select id from person where props = $1', [1, null, 'x'], { a: 1 }],
];
