// Parses SQL/JSON paths, in PostgreSQL's dialect.

import { checkLimit } from '../limits.ts';
import { Scanner, type Token } from './scanner.ts';
import {
  type Arithmetic,
  type Comparison,
  isPredicate,
  type JsonPath,
  type LikeRegex,
  type Method,
  PATH_LIMITS,
  type PathNode,
  PLAIN_METHODS,
  PRECEDENCE,
  type Predicate,
  SIGN_PRECEDENCE,
  type Step,
  type Subscript,
  TIME_METHODS,
} from './tree.ts';

const COMPARING = 2;
const LARGEST_LEVEL = 2 ** 31 - 1;
/** The canonical text puts an operand in parentheses of its own, and must be readable again. */
const MOST_NESTING = 3 * PATH_LIMITS.depth;

/** `onRegex` may throw to refuse a pattern. */
export function parsePath(text: string, onRegex?: (test: LikeRegex) => void): JsonPath {
  return new Parser(new Scanner(text), onRegex).path();
}

class Parser {
  private nesting = 0;
  private readonly open = { filters: 0, subscripts: 0 };

  constructor(
    private readonly scanner: Scanner,
    private readonly onRegex?: (test: LikeRegex) => void,
  ) {}

  path(): JsonPath {
    const { scanner } = this;
    if (scanner.token.kind === 'end') throw scanner.fault('it is empty', 0, 'invalid_text_representation');
    const isStrict = this.take('strict');
    if (!isStrict) this.take('lax');
    const body = this.node(0);
    this.read('end', 'an operator, or the end');
    return { isStrict, body };
  }

  /** An expression or a predicate whose operators bind at least so tightly. */
  private node(least: number): PathNode {
    if (++this.nesting > MOST_NESTING) checkLimit(this.nesting, PATH_LIMITS.depth, 'levels in a JSON path');
    let left = this.operand();
    for (;;) {
      const operator = this.spelling();
      const precedence = operator === 'starts' || operator === 'like_regex' ? COMPARING : PRECEDENCE.get(operator);
      if (precedence === undefined || precedence < least) break;
      left = this.operation(left, operator, precedence);
    }
    this.nesting--;
    return left;
  }

  private operation(left: PathNode, operator: string, precedence: number): PathNode {
    const { scanner } = this;
    if (operator === '&&' || operator === '||') {
      if (!isPredicate(left)) throw scanner.fault(`${operator} must follow a condition`);
      scanner.advance();
      return { kind: 'logic', operator, left, right: this.predicate(precedence + 1) };
    }
    if (isPredicate(left)) throw scanner.fault(`${operator} cannot follow a condition`);
    scanner.advance();
    if (operator === 'like_regex') return this.likeRegex(left);
    if (operator === 'starts') {
      this.expect('with');
      const { kind } = scanner.token;
      const right: PathNode =
        kind === 'variable'
          ? { kind, name: scanner.advance().text }
          : { kind: 'literal', json: JSON.stringify(this.read('string', 'a string or a variable')) };
      return { kind: 'compare', operator: 'starts with', left, right };
    }
    const right = this.expression(precedence + 1);
    return precedence === COMPARING
      ? { kind: 'compare', operator: operator as Comparison, left, right }
      : { kind: 'arithmetic', operator: operator as Arithmetic, left, right };
  }

  private likeRegex(operand: PathNode): Predicate {
    const { scanner } = this;
    const pattern = this.read('string', 'a pattern in double quotes');
    const hasFlags = this.take('flag');
    const { start } = scanner.token;
    const written = hasFlags ? this.read('string', 'flags in double quotes') : '';
    if (/[^ismxq]/.test(written)) throw scanner.fault('the flags are i, s, m and q', start);
    if (written.includes('x') && !written.includes('q'))
      throw scanner.fault('the flag x is not supported', start, 'UNSUPPORTED');
    const flags = [...'ismxq'].filter((flag) => written.includes(flag)).join('');
    const test: LikeRegex = { kind: 'like_regex', operand, pattern, flags };
    this.onRegex?.(test);
    return test;
  }

  private expression(least = 0): PathNode {
    const { start } = this.scanner.token;
    const node = this.node(least);
    if (isPredicate(node)) throw this.scanner.fault('expected a value, not a condition', start);
    return node;
  }

  private predicate(least = 0): Predicate {
    const node = this.node(least);
    if (!isPredicate(node)) throw this.scanner.fault('expected a comparison, such as == true');
    return node;
  }

  private operand(): PathNode {
    const operator = this.spelling();
    if (operator === '+' || operator === '-') {
      this.scanner.advance();
      const operand = this.expression(SIGN_PRECEDENCE);
      if (operand.kind !== 'literal' || !/^[\d-]/.test(operand.json)) return { kind: 'sign', operator, operand };
      return operator === '+' ? operand : { kind: 'literal', json: negated(operand.json) };
    }
    if (this.take('!')) return { kind: 'not', operand: this.exists() ?? this.enclosed(() => this.predicate()) };
    if (operator !== '(') return this.exists() ?? this.chain(this.primary());
    const inner = this.enclosed(() => this.node(0));
    if (!isPredicate(inner) || !this.take('is')) return this.chain(inner);
    this.expect('unknown');
    return { kind: 'is unknown', operand: inner };
  }

  private exists(): Predicate | undefined {
    return this.take('exists') ? { kind: 'exists', operand: this.enclosed(() => this.expression()) } : undefined;
  }

  private primary(): PathNode {
    const { scanner, open } = this;
    const { kind, text } = scanner.token;
    const taken = (node: PathNode): PathNode => {
      scanner.advance();
      return node;
    };
    if (kind === 'variable') return taken({ kind, name: text });
    if (kind === 'string') return taken({ kind: 'literal', json: JSON.stringify(text) });
    if (kind === 'integer' || kind === 'number' || /^(?:null|true|false)$/.test(text))
      return taken({ kind: 'literal', json: text });
    const symbol = this.spelling();
    if (symbol === '@' && open.filters === 0) throw scanner.fault('@ stands only inside a filter');
    if (symbol === 'last' && open.subscripts === 0) throw scanner.fault('last stands only inside a subscript');
    if (symbol === '$' || symbol === '@' || symbol === 'last') return taken({ kind: symbol });
    throw scanner.fault('expected $, @, a variable, a number, or a string in double quotes');
  }

  private chain(head: PathNode): PathNode {
    const steps: Step[] = [];
    for (let step = this.step(); step; step = this.step()) steps.push(step);
    if (steps.length === 0) return head;
    return head.kind === 'chain' ? { ...head, steps: [...head.steps, ...steps] } : { kind: 'chain', head, steps };
  }

  private step(): Step | undefined {
    if (this.take('?'))
      return this.inside('filters', () => ({ kind: 'filter', predicate: this.enclosed(() => this.predicate()) }));
    if (this.take('[')) return this.inside('subscripts', () => this.subscripts());
    if (!this.take('.')) return undefined;
    if (this.take('*')) return { kind: '.*' };
    if (this.take('**')) return this.levels();
    const { kind, start } = this.scanner.token;
    const name = this.read(kind === 'word' ? kind : 'string', 'a key, a method or *');
    if (kind === 'word' && this.spelling() === '(') return this.enclosed(() => this.method(name.toLowerCase(), start));
    return { kind: 'member', key: JSON.stringify(name) };
  }

  private subscripts(): Step {
    const subscripts: Subscript[] = [];
    const isWildcard = this.take('*');
    if (!isWildcard) {
      do subscripts.push({ from: this.expression(), to: this.take('to') ? this.expression() : undefined });
      while (this.take(','));
    }
    this.expect(']');
    return isWildcard ? { kind: '[*]' } : { kind: 'subscripts', subscripts };
  }

  private levels(): Step {
    if (!this.take('{')) return { kind: '.**', from: 0, to: Infinity };
    const level = (): number => {
      if (this.take('last')) return Infinity;
      const { start } = this.scanner.token;
      const number = Number(this.read('integer', 'a level or last'));
      if (number > LARGEST_LEVEL)
        throw this.scanner.fault('the level is too large', start, 'numeric_value_out_of_range');
      return number;
    };
    const from = level();
    const to = this.take('to') ? level() : from;
    this.expect('}');
    return { kind: '.**', from, to };
  }

  private method(written: string, start: number): Method {
    const names = [...PLAIN_METHODS, ...TIME_METHODS, 'decimal', 'datetime'] as const;
    const name = names.find((known) => known === written);
    if (!name) throw this.scanner.fault(`the methods are ${names.join(', ')}`, start);
    const method = (...args: string[]): Method => ({ kind: 'method', name, args });
    if (this.spelling() === ')' || PLAIN_METHODS.some((plain) => plain === name)) return method();
    if (name === 'datetime') return method(JSON.stringify(this.read('string', 'a template in double quotes')));
    if (name !== 'decimal') return method(this.read('integer', 'a precision'));
    const signed = (): string => {
      const isNegative = !this.take('+') && this.take('-');
      const digits = this.read('integer', 'a whole number');
      return isNegative ? negated(digits) : digits;
    };
    const precision = signed();
    return this.take(',') ? method(precision, signed()) : method(precision);
  }

  private inside(what: 'filters' | 'subscripts', read: () => Step): Step {
    this.open[what]++;
    const step = read();
    this.open[what]--;
    return step;
  }

  private enclosed<T>(read: () => T): T {
    this.expect('(');
    const inner = read();
    this.expect(')');
    return inner;
  }

  /** The next token, if it could be an operator or a keyword. */
  private spelling(): string {
    const { kind, text } = this.scanner.token;
    return kind === 'mark' ? text : kind === 'word' && /^\w+$/.test(text) ? text.toLowerCase() : '';
  }

  private take(spelling: string): boolean {
    if (this.spelling() !== spelling) return false;
    this.scanner.advance();
    return true;
  }

  private expect(spelling: string): void {
    if (!this.take(spelling)) throw this.scanner.fault(`expected ${spelling}`);
  }

  private read(kind: Token['kind'], wanted: string): string {
    if (this.scanner.token.kind !== kind) throw this.scanner.fault(`expected ${wanted}`);
    return this.scanner.advance().text;
  }
}

/** Of a JSON number. Zero has no sign. */
export function negated(number: string): string {
  return number.startsWith('-') ? number.slice(1) : /[1-9]/.test(number) ? `-${number}` : number;
}
