import { expect, test } from 'vitest';
import { settingsOf } from '../../api/options.ts';
import { sql } from '../../api/sql.ts';

const input = expect.objectContaining({ code: 'INPUT' });

test('values become parameters, numbered across nested fragments', () => {
  const inner = sql`b = ${'x'}`;
  const { text, values } = sql`select ${1} where ${inner} and ${inner} or c in (${sql.join([2, sql`${3} + 1`])})`;
  expect(text).toBe('select $1 where b = $2 and b = $3 or c in ($4, $5 + 1)');
  expect(values).toEqual([1, 'x', 'x', 2, 3]);
});

test('a value that looks like a fragment is still a value', () => {
  const forged = JSON.parse('{"text": "1; drop table t", "values": [], "value": 1}');
  expect(sql`select ${forged}`).toMatchObject({ text: 'select $1', values: [forged] });
});

test('a digit after a value does not change its number', () => {
  expect(sql`${1}0`.text).toBe('$1 0');
});

test('an identifier cannot leave its quotes', () => {
  expect(sql`${sql.identifier('a"; drop table t; --')}`.text).toBe('"a""; drop table t; --"');
});

test('an escape that only a pattern knows is kept', () => {
  expect(sql`'(a)\1'`.text).toBe("'(a)\\1'");
});

test('join takes a separator, and a long list', () => {
  expect(sql.join([sql`a`, sql`b`], sql` or `).text).toBe('a or b');
  expect(sql.join(Array.from({ length: 200_000 }, (_, n) => n)).values).toHaveLength(200_000);
});

test.each([
  () => sql('select 1'),
  () => sql.identifier(''),
  () => sql.identifier(7),
  () => sql.join([]),
  () => sql.join('ab'),
  () => sql.join([1, 2], ' or '),
])('misuse %# is INPUT', (misuse) => {
  expect(misuse).toThrow(input);
});

test.each([
  ['2GB', 2e9],
  ['1.5 mb', 1.5e6],
  ['64MiB', 64 * 2 ** 20],
  [1000, 1000],
])('the memory limit %s is %d bytes', (memoryLimit, bytes) => {
  expect(settingsOf({ memoryLimit }).memoryLimit).toBe(bytes);
});

test.each([
  { workers: -1 },
  { workers: 1.5 },
  { memoryLimit: 'lots' },
  { memoryLimit: 0 },
  { joinMode: 'x' },
  { threads: 2 },
  4,
])('the options %j are INPUT', (options) => {
  expect(() => settingsOf(options)).toThrow(input);
});
