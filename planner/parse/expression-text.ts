// Finds an expression in the text of its statement. The tree says where its parts begin, but not where it ends.

import { type Node, type ScanToken, scanSync } from 'libpg-query';
import { QuoinError } from '../../core/errors.ts';
import { type ParsedStatement, parseSql } from './parse.ts';
import { nodeAs, partsOf, syntaxKey, unsupported, unwrap } from './tree.ts';

export interface Token {
  /** In UTF-8 bytes, like the tree's locations. */
  readonly location: number;
  readonly text: string;
  readonly followsSpace: boolean;
}

const OPENING: Token = { location: -1, text: '(', followsSpace: false };

const scanned = new WeakMap<ParsedStatement, readonly Token[]>();

function tokensOfStatement(statement: ParsedStatement): readonly Token[] {
  const known = scanned.get(statement);
  if (known) return known;
  const { text, start, end } = statement;
  const tokens = scanSync(Buffer.from(text).toString('utf8', start, end))
    .tokens.filter(({ tokenName }) => !tokenName.endsWith('_COMMENT'))
    .map((token, place, all: ScanToken[]) => ({
      location: start + token.start,
      text: token.text,
      followsSpace: place > 0 && all[place - 1].end < token.start,
    }));
  scanned.set(statement, tokens);
  return tokens;
}

/** The fewest tokens that parse to the same tree as the expression. There is no comment among them. */
export function tokensOfExpression(expression: Node, statement: ParsedStatement): Token[] {
  let [first, last] = [Infinity, -1];
  for (const { location } of partsOf(expression)) {
    if (typeof location === 'number' && location >= 0)
      [first, last] = [Math.min(first, location), Math.max(last, location)];
  }
  const tokens: Token[] = [];
  let depth = 0;
  for (const token of tokensOfStatement(statement)) {
    if (token.location < first) continue;
    tokens.push(tokens.length === 0 ? { ...token, followsSpace: false } : token);
    if (token.text === '(') depth++;
    else if (token.text === ')' && depth > 0) depth--;
    else if (token.text === ')') tokens.unshift(OPENING);
    if (token.location >= last && depth === 0 && parsesTo(tokens, expression)) return tokens;
  }
  throw unsupported("This expression in a table's definition");
}

function parsesTo(tokens: readonly Token[], expression: Node): boolean {
  try {
    const [{ tree }] = parseSql(`select (${tokens.map(({ text }) => text).join(' ')})`);
    const { val } = unwrap(nodeAs(tree, 'SelectStmt')?.targetList?.[0], 'ResTarget');
    return val !== undefined && syntaxKey(val) === syntaxKey(expression);
  } catch (error) {
    if (error instanceof QuoinError && error.code === 'SYNTAX') return false;
    throw error;
  }
}
