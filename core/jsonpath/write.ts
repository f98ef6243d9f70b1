// A JSONPATH value is its canonical text, as PostgreSQL prints it.

import { checkLimit } from '../limits.ts';
import { parsePath } from './parse.ts';
import { type LikeRegex, PATH_LIMITS, type PathNode, PRECEDENCE, SIGN_PRECEDENCE, type Step } from './tree.ts';

export function canonicalPath(text: string, onRegex?: (test: LikeRegex) => void): string {
  const { isStrict, body } = parsePath(text, onRegex);
  const written = write(body, 0);
  const needsParentheses = 'operator' in body || body.kind === 'like_regex';
  const canonical = `${isStrict ? 'strict ' : ''}${needsParentheses ? `(${written})` : written}`;
  checkLimit(canonical.length, PATH_LIMITS.characters, 'characters in a JSON path');
  return canonical;
}

function precedenceOf(node: PathNode): number {
  if (node.kind === 'sign') return SIGN_PRECEDENCE;
  return ('operator' in node ? PRECEDENCE.get(node.operator) : undefined) ?? Infinity;
}

function write(node: PathNode, depth: number): string {
  checkLimit(depth, PATH_LIMITS.depth, 'levels in a JSON path');
  const plain = (part: PathNode): string => write(part, depth + 1);
  const operand = (part: PathNode): string =>
    precedenceOf(part) <= precedenceOf(node) && 'operator' in part ? `(${plain(part)})` : plain(part);
  switch (node.kind) {
    case 'literal':
      return node.json;
    case '$':
    case '@':
    case 'last':
      return node.kind;
    case 'variable':
      return `$${JSON.stringify(node.name)}`;
    case 'sign':
      return node.operator + operand(node.operand);
    case 'arithmetic':
    case 'compare':
    case 'logic':
      return `${operand(node.left)} ${node.operator} ${operand(node.right)}`;
    case 'not':
      return `!(${plain(node.operand)})`;
    case 'is unknown':
      return `(${plain(node.operand)}) is unknown`;
    case 'exists':
      return `exists (${plain(node.operand)})`;
    case 'like_regex':
      return `${operand(node.operand)} like_regex ${JSON.stringify(node.pattern)}${node.flags && ` flag "${node.flags}"`}`;
    case 'chain': {
      // PostgreSQL leaves out some of these parentheses, and its text then means another path, or none.
      const { head, steps } = node;
      const isBare = head.kind === 'literal' ? !/^[\d-]/.test(head.json) : !('operand' in head || 'operator' in head);
      const tail = steps.map((step, index) => writeStep(step, depth + index + 1));
      return (isBare ? plain(head) : `(${plain(head)})`) + tail.join('');
    }
  }
}

function writeStep(step: Step, depth: number): string {
  checkLimit(depth, PATH_LIMITS.depth, 'levels in a JSON path');
  switch (step.kind) {
    case 'member':
      return `.${step.key}`;
    case '.*':
    case '[*]':
      return step.kind;
    case 'subscripts':
      return `[${step.subscripts.map(({ from, to }) => write(from, depth) + (to ? ` to ${write(to, depth)}` : ''))}]`;
    case '.**': {
      if (step.from === 0 && step.to === Infinity) return step.kind;
      const levels = [...new Set([step.from, step.to])].map((level) => (level === Infinity ? 'last' : level));
      return `.**{${levels.join(' to ')}}`;
    }
    case 'filter':
      return `?(${write(step.predicate, depth)})`;
    case 'method':
      return `.${step.name}(${step.args})`;
  }
}
