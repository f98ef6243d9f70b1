import { describe, expect, it } from 'vitest';
import { complete } from '../../dist/cli/shell/completion.js';
import { splitStatements } from '../../dist/cli/statements.js';

describe('splitting statements', () => {
  it.each([
    ['a; b;; c', ['a', 'b'], 'c'],
    ["'a;''b'; \"c;\";", ["'a;''b'", '"c;"'], ''],
    ["e'\\';'; '\\';", ["e'\\';'", "'\\'"], ''],
    ["date'\\'; a$b$; $1;", ["date'\\'", 'a$b$', '$1'], ''],
    ['$x$ ; $$ ; $x$; $$;', ['$x$ ; $$ ; $x$'], '$$;'],
    ['a /* ; /* ; */ ; */; -- b;\n', ['a /* ; /* ; */ ; */'], ''],
    ['/* open;', [], '/* open;'],
  ])('%j', (sql, statements, rest) => {
    expect(splitStatements(sql)).toEqual({ complete: statements, rest });
  });
});

describe('completion', () => {
  const table = (name, ...columns) => ({ name, kind: 'table', columns: columns.map((column) => ({ name: column })) });
  const relations = [table('sales', 'sellerId', 'unit price'), table('shops', 'size')];

  it.each([
    ['sel', ['select', 'sellerId']],
    ['SELE', ['SELECT']],
    ['select * from s', ['sales', 'shops']],
    ['select shops.s', ['size']],
    ['select alias.s', ['sellerId', 'size']],
    ['select "unit p', ['"unit price"']],
    ['.t', ['.tables']],
  ])('of %j', (line, expected) => {
    expect(complete(line, relations, ['.tables', '.help'])[0]).toEqual(expected);
  });
});
