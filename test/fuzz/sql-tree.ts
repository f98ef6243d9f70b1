/** SQL as a tree of text, which knows how each engine spells it and how each part could be made simpler. */

import type { Random } from './random.ts';

export type Dialect = 'quoin' | 'postgres';

export type Sql = string | Branch;

interface Branch {
  readonly parts: readonly Sql[];
  /** PostgreSQL's spelling, where Quoin differs on purpose. A number stands for that part. */
  readonly postgres?: readonly (string | number)[];
  /** Any part of the same sort within this one may take its place. */
  readonly sort?: string;
  /** Text that may take its place. */
  readonly plainest?: string;
  /** The parts are a list, of which any but the last one left may go. */
  readonly separator?: string;
  /** The value that Quoin is given in place of the parts. */
  readonly parameter?: unknown;
  /** Draws another parameter for the same place. */
  readonly redraw?: (random: Random) => Sql;
}

export function sql(strings: TemplateStringsArray, ...values: (Sql | number)[]): Branch {
  const parts = strings.flatMap((text, at) => {
    const value = values[at];
    return value === undefined ? [text] : [text, typeof value === 'number' ? String(value) : value];
  });
  return { parts };
}

/** A part that the two engines spell differently. In the templates, `$0` is the first operand. */
export function spelled(quoin: string, postgres: string, ...operands: Sql[]): Sql {
  const cut = (template: string): (string | number)[] =>
    template.split(/\$(\d)/).map((piece, at) => (at % 2 === 0 ? piece : Number(piece)));
  const pieces = cut(quoin);
  return {
    parts: pieces.map((piece) => (typeof piece === 'number' ? operands[piece] : piece)),
    postgres: cut(postgres).map((piece) => (typeof piece === 'number' ? pieces.indexOf(piece) : piece)),
  };
}

export function list(items: readonly Sql[], separator = ', '): Sql {
  return { parts: items, separator };
}

export function parameter(value: unknown, literal: string, redraw?: Branch['redraw']): Sql {
  return { parts: [literal], parameter: value, redraw };
}

/** For Quoin, the same text with other parameters. */
export function withNewParameters(root: Sql, random: Random): Sql {
  const drawn = new Map<Branch, Sql>();
  const renew = (node: Sql): Sql => {
    if (typeof node === 'string') return node;
    const renewed = drawn.get(node) ?? node.redraw?.(random) ?? { ...node, parts: node.parts.map(renew) };
    drawn.set(node, renewed);
    return renewed;
  };
  return renew(root);
}

const STATEMENT_END = ';\n';

export function script(statements: readonly Sql[]): Sql {
  return list(statements, STATEMENT_END);
}

export function statementsOf(node: Sql): readonly Sql[] {
  return typeof node !== 'string' && node.separator === STATEMENT_END ? node.parts : [node];
}

export function optional(part: Sql): Sql {
  return { parts: [part], plainest: '' };
}

export function ofSort(sort: string, part: Sql, plainest?: string): Sql {
  return { parts: [part], sort, plainest };
}

export interface Rendered {
  readonly text: string;
  readonly parameters: unknown[];
}

export function render(root: Sql, dialect: Dialect): Rendered {
  const numbered: Branch[] = [];
  const textOf = (node: Sql): string => {
    if (typeof node === 'string') return node;
    if (dialect === 'quoin' && node.parameter !== undefined)
      return `$${numbered.indexOf(node) + 1 || numbered.push(node)}`;
    const parts =
      dialect === 'postgres' && node.postgres
        ? node.postgres.map((piece) => (typeof piece === 'number' ? node.parts[piece] : piece))
        : node.parts;
    return parts.map(textOf).join(node.separator ?? '');
  };
  return { text: textOf(root), parameters: numbered.map((node) => node.parameter) };
}

/** Every tree that is one step simpler, the largest steps first. Many are not valid SQL. */
export function* simplerThan(node: Sql): Generator<Sql> {
  if (typeof node === 'string') return;
  if (node.plainest !== undefined) yield node.plainest;
  if (node.sort) yield* nearestOfSort(node.parts, node.sort);
  if (node.separator && node.parts.length > 1) {
    for (const at of node.parts.keys()) yield { ...node, parts: node.parts.toSpliced(at, 1) };
  }
  for (const [at, part] of node.parts.entries()) {
    for (const simpler of simplerThan(part)) yield { ...node, parts: node.parts.with(at, simpler) };
  }
}

function* nearestOfSort(parts: readonly Sql[], sort: string): Generator<Sql> {
  for (const part of parts) {
    if (typeof part === 'string') continue;
    if (part.sort === sort) yield part;
    else yield* nearestOfSort(part.parts, sort);
  }
}
