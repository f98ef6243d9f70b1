// The SQL with which the last release of format 1 made the folder `format-1-documents`. That held JSONB as text.

export const CHECKPOINTED = `
  create table docs (id int, few jsonb default '{"b": 1e2, "a": [1.50]}', many jsonb unique);
  insert into docs select i, jsonb_build_array(i % 3, 'x'), jsonb_build_object('n', i, 'k', 'a"' || i % 5)
    from generate_series(1, 2500) as i;
  delete from docs where id % 100 = 0;
  create table deep as with recursive r (n, d) as (
    select 0, '1'::jsonb union all select n + 1, jsonb_build_array(d) from r where n < 1200
  ) select d from r where n = 1200`;

export const LOGGED = `
  insert into docs (id, many) values (-1, '{"n": 0.50}'), (-2, null);
  update docs set few = '"changed"' where id = 7;
  delete from docs where id = 8`;
