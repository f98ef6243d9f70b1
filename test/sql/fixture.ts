/** Small tables with NULLs and duplicates, in SQL that Quoin and PostgreSQL both take. */
export const SETUP = `
  create table emp (id int not null, dept int, name text, pay decimal(8,2), score double precision, hired date, ok boolean);
  insert into emp values
    (1, 10, 'ann', 100.50, 1.5, '2020-01-31', true), (2, 10, 'bob', 80, null, '2020-02-29', false),
    (3, 20, 'cy', 80, 2.25, '2021-06-15', null), (4, 20, 'dee', null, -1, null, true),
    (5, null, 'éva', 120.25, 0, '2020-01-31', true), (6, 30, null, 60, 1.5, '2023-12-31', false),
    (7, 10, 'ann', 100.50, 4, '2020-02-01', null);
  create table dept (dept bigint, title text, budget decimal(12,3));
  insert into dept values (10, 'tools', 1000.125), (20, 'toys', 80), (40, 'empty', null), (null, 'none', 5);
  create table nothing (a int, b text);
  create table edge (src int, dst int);
  insert into edge values (1, 2), (2, 3), (3, 1), (3, 4), (5, 6);
  create view paid (who, amount) as select name, pay from emp where pay > 70;
`;
