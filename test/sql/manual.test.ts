import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { LIMITS } from '../../core/limits.ts';
import { FUNCTIONS } from '../../engine/execution/function-catalog.ts';
import type { Signature } from '../../planner/catalog.ts';

const PATH = fileURLToPath(new URL('../../docs/sql.md', import.meta.url));
const GENERATED = /(?<=<!-- generated -->\n).*$/s;

function forms(overloads: readonly Signature[]): string {
  const written = overloads.map(({ parameters, variadic }) => `(${parameters.join(', ')}${variadic ? ', …' : ''})`);
  return [...new Set(written)].join(' ');
}

function table(title: string, entries: [string, readonly Signature[]][]): string {
  const rows = entries
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, overloads]) => `| \`${name.replaceAll('|', '\\|')}\` | ${forms(overloads)} |\n`);
  return `\n### ${title}\n\n| name | arguments |\n| --- | --- |\n${rows.join('')}`;
}

test("the manual lists the code's functions (`npx vitest run test/sql/manual --update` rewrites the list)", async () => {
  const scalars = [...FUNCTIONS.scalars];
  const isOperator = ([name]: [string, unknown]) => !/^\w/.test(name);
  const list = [
    table('Operators', scalars.filter(isOperator)),
    table(
      'Scalar functions',
      scalars.filter((entry) => !isOperator(entry)),
    ),
    table('Aggregates', [...FUNCTIONS.aggregates]),
    table('Window functions', [...FUNCTIONS.windows]),
  ];
  await expect(readFileSync(PATH, 'utf8').replace(GENERATED, () => list.join(''))).toMatchFileSnapshot(PATH);
});

test('the manual states every limit', () => {
  const manual = readFileSync(PATH, 'utf8');
  for (const limit of Object.values(LIMITS)) expect(manual).toContain(`| ${limit.toLocaleString('en-US')} |`);
});
