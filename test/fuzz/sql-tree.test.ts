import { expect, test } from 'vitest';
import { list, ofSort, optional, render, simplerThan, spelled, sql } from './sql-tree.ts';

test('each engine gets its own spelling', () => {
  const tree = sql`select ${spelled('$0 / $1', '$0::float8 / $1', 'a', 'b')}`;
  expect(render(tree, 'quoin').text).toBe('select a / b');
  expect(render(tree, 'postgres').text).toBe('select a::float8 / b');
});

test('shrinking tries constants, operands, shorter lists and dropped clauses', () => {
  const negation = ofSort('int', sql`-${ofSort('int', 'a')}`, '1');
  const tree = sql`select ${list([negation, 'b'])}${optional(' limit 1')}`;
  expect([...simplerThan(tree)].map((simpler) => render(simpler, 'quoin').text)).toEqual([
    'select b limit 1',
    'select -a limit 1',
    'select 1, b limit 1',
    'select a, b limit 1',
    'select -a, b',
  ]);
});
