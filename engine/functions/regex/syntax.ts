import { QuoinError } from '../../../core/errors.ts';
import {
  ANY_CHARACTER,
  type CharacterSet,
  CODE_POINTS,
  complementOf,
  inBothCases,
  isClassName,
  type LetterLimit,
  NEWLINE,
  namedClass,
  unionOf,
} from './characters.ts';
import { AT_END, AT_START, type Pattern, type Side, sequenceOf } from './tree.ts';

// Parses a regular expression into the tree of tree.ts.

/** What a pattern's flags say. */
export interface PatternFlags {
  /** Every character stands for itself. */
  readonly isPlain: boolean;
  /** Spaces and comments in the pattern are ignored. */
  readonly isExpanded: boolean;
  readonly ignoresCase: boolean;
  /** Neither `.` nor a negated bracket expression matches a newline. */
  readonly stopsAtNewline: boolean;
  /** `^` and `$` also match beside a newline. */
  readonly anchorsAtNewline: boolean;
  readonly letterLimit: LetterLimit;
}

export interface Parsed {
  readonly pattern: Pattern;
  readonly groupCount: number;
  /** Whether an assertion asks where words start or end. */
  readonly seesWords: boolean;
}

const MOST_REPETITIONS = 255;
const MOST_NESTING = 200;
/** A match may be at any of the optional parts in a row, so each of them slows every step. */
const MOST_OPTIONAL_PARTS = 2000;
const MOST_GROUPS = 1000;
const LARGEST_ESCAPED_CODE = 0x7ffffffe;

const unsupported = (what: string): QuoinError =>
  new QuoinError('UNSUPPORTED', `In a regular expression, ${what} is not supported.`);

export const invalidRegex = (reason: string): QuoinError =>
  new QuoinError('invalid_regular_expression', `The regular expression is not valid: ${reason}.`);

export const tooComplex = (reason: string): QuoinError =>
  new QuoinError('LIMIT', `The regular expression is too complex: ${reason}.`);

const assertion = (holds: (before: Side, after: Side) => boolean): Pattern => ({ kind: 'assertion', holds });
const AT_LINE_START = assertion((before) => before === 'edge' || before === 'newline');
const AT_LINE_END = assertion((_, after) => after === 'edge' || after === 'newline');
const AT_WORD_START = assertion((before, after) => before !== 'word' && after === 'word');
const AT_WORD_END = assertion((before, after) => before === 'word' && after !== 'word');

const WORD_ASSERTIONS: Readonly<Record<string, Pattern>> = {
  '\\m': AT_WORD_START,
  '[[:<:]]': AT_WORD_START,
  '\\M': AT_WORD_END,
  '[[:>:]]': AT_WORD_END,
  '\\y': assertion((before, after) => (before === 'word') !== (after === 'word')),
  '\\Y': assertion((before, after) => (before === 'word') === (after === 'word')),
};

const CLASS_ESCAPES: Readonly<Record<string, string>> = { d: 'digit', s: 'space', w: 'word' };
const CHARACTER_ESCAPES: Readonly<Record<string, number>> = {
  a: 7,
  b: 8,
  B: 92,
  e: 27,
  f: 12,
  n: 10,
  r: 13,
  t: 9,
  v: 11,
};
const SIMPLE_QUANTIFIERS: Readonly<Record<string, readonly [least: number, most: number]>> = {
  '*': [0, Number.POSITIVE_INFINITY],
  '+': [1, Number.POSITIVE_INFINITY],
  '?': [0, 1],
};

const codeOf = (character: string): number => character.codePointAt(0) ?? 0;

/** Reads PostgreSQL's "advanced" regular expressions by recursive descent. */
class Parser {
  private position = 0;
  private groupCount = 0;
  private seesWords = false;

  constructor(
    private readonly source: string,
    private readonly dialect: PatternFlags,
  ) {}

  parse(): Parsed {
    const pattern = this.dialect.isPlain
      ? sequenceOf([...this.source].map((character) => this.literal(codeOf(character))))
      : this.choice(0);
    if (!this.dialect.isPlain && this.position < this.source.length) throw invalidRegex('a ) has no (');
    return { pattern, groupCount: this.groupCount, seesWords: this.seesWords };
  }

  /** What a sticky expression matches at the position. */
  private peek(token: RegExp): RegExpExecArray | null {
    token.lastIndex = this.position;
    return token.exec(this.source);
  }

  private take(token: RegExp): RegExpExecArray | null {
    const match = this.peek(token);
    this.position += match?.[0].length ?? 0;
    return match;
  }

  private takeCharacter(ifMissing: string): number {
    const character = this.take(/./suy);
    if (!character) throw invalidRegex(ifMissing);
    return codeOf(character[0]);
  }

  private skipSpace(): void {
    while (this.dialect.isExpanded && this.take(/\s+|#.*/y));
  }

  private skipComments(): void {
    do this.skipSpace();
    while (this.take(/\(\?#[^)]*\)?/y));
  }

  private choice(depth: number): Pattern {
    if (depth > MOST_NESTING) throw tooComplex(`its parentheses are more than ${MOST_NESTING} deep`);
    const parts: Pattern[] = [];
    do parts.push(this.sequence(depth));
    while (this.take(/\|/y));
    return parts.length === 1 ? parts[0] : { kind: 'choice', parts };
  }

  private sequence(depth: number): Pattern {
    const parts: Pattern[] = [];
    for (this.skipComments(); !this.peek(/[|)]|$/y); this.skipComments()) {
      if (this.bounds()) throw invalidRegex('a quantifier has nothing to repeat');
      parts.push(this.assertion() ?? this.quantified(this.atom(depth)));
    }
    if (parts.filter((part) => part.kind === 'repetition' && part.least === 0).length > MOST_OPTIONAL_PARTS)
      throw tooComplex(`it has more than ${MOST_OPTIONAL_PARTS} optional parts in a row`);
    return { kind: 'sequence', parts };
  }

  private assertion(): Pattern | undefined {
    const [token] = this.take(/[$^]|\\[AZmMyY]|\[\[:[<>]:\]\]/y) ?? [];
    if (token === undefined) return undefined;
    if (token === '^') return this.dialect.anchorsAtNewline ? AT_LINE_START : AT_START;
    if (token === '$') return this.dialect.anchorsAtNewline ? AT_LINE_END : AT_END;
    if (token === '\\A' || token === '\\Z') return token === '\\A' ? AT_START : AT_END;
    this.seesWords = true;
    return WORD_ASSERTIONS[token];
  }

  private atom(depth: number): Pattern {
    if (this.peek(/\(\?<?[=!]/y)) throw unsupported('looking ahead or behind');
    const opening = this.take(/\((\?:)?/y);
    if (opening) {
      const number = opening[1] ? undefined : ++this.groupCount;
      if (this.groupCount > MOST_GROUPS) throw tooComplex(`it has more than ${MOST_GROUPS} groups`);
      const body = this.choice(depth + 1);
      if (!this.take(/\)/y)) throw invalidRegex('a ( has no )');
      return number ? { kind: 'group', number, body } : body;
    }
    if (this.take(/\./y)) return { kind: 'character', set: this.allBut([]) };
    if (this.take(/\[/y)) return { kind: 'character', set: this.brackets() };
    const meant = this.characterOrEscape();
    return typeof meant === 'number' ? this.literal(meant) : { kind: 'character', set: meant };
  }

  private quantified(body: Pattern): Pattern {
    this.skipComments();
    const bounds = this.bounds();
    if (!bounds) return body;
    const [least, most] = bounds;
    const preference = this.take(/\?/y) ? 'shortest' : 'longest';
    return { kind: 'repetition', body, least, most: most ?? least, preference: most === undefined ? most : preference };
  }

  /** A quantifier's least and most. An exact count has only the first. A `{` without a number is a plain character. */
  private bounds(): readonly [least: number, most?: number] | undefined {
    const simple = this.take(/[*+?]/y);
    if (simple) return SIMPLE_QUANTIFIERS[simple[0]];
    const start = this.position;
    const least = this.take(/\{/y) ? this.count() : undefined;
    if (least === undefined) {
      this.position = start;
      return undefined;
    }
    const most = this.take(/,/y) ? (this.count() ?? Number.POSITIVE_INFINITY) : undefined;
    if (!this.take(/\}/y)) throw invalidRegex('a { has no }');
    if (least > (most ?? least)) throw invalidRegex('the counts in a {…} are out of order');
    return [least, most];
  }

  private count(): number | undefined {
    this.skipSpace();
    const digits = this.take(/\d+/y);
    this.skipSpace();
    if (Number(digits?.[0]) > MOST_REPETITIONS) throw invalidRegex(`a count is over ${MOST_REPETITIONS}`);
    return digits ? Number(digits[0]) : undefined;
  }

  private literal(code: number): Pattern {
    return { kind: 'character', set: this.range(code, code) };
  }

  private range(first: number, last: number): CharacterSet {
    if (first >= CODE_POINTS) return [];
    const end = Math.min(last, CODE_POINTS - 1);
    return this.dialect.ignoresCase ? inBothCases(first, end, this.dialect.letterLimit) : [first, end + 1];
  }

  private allBut(set: CharacterSet): CharacterSet {
    if (this.dialect.stopsAtNewline) return complementOf(unionOf([set, [NEWLINE, NEWLINE + 1]]));
    return set.length === 0 ? ANY_CHARACTER : complementOf(set);
  }

  private brackets(): CharacterSet {
    const isNegated = this.take(/\^/y);
    const members: CharacterSet[] = [];
    do {
      if (members.length > 0 && this.peek(/-[^\]]/y)) throw invalidRegex('a range has no start');
      const first = this.bracketItem();
      const last = this.take(/-(?!\])/y) ? this.bracketItem() : undefined;
      if (last === undefined) members.push(typeof first === 'number' ? this.range(first, first) : first);
      else if (typeof first === 'number' && typeof last === 'number' && first <= last)
        members.push(this.range(first, last));
      else throw invalidRegex('a range must go up from one character to another');
    } while (!this.take(/\]/y));
    return isNegated ? this.allBut(unionOf(members)) : unionOf(members);
  }

  private bracketItem(): number | CharacterSet {
    if (this.position === this.source.length) throw invalidRegex('a [ has no ]');
    if (!this.peek(/\[[:.=]/y)) return this.characterOrEscape();
    const [, mark, name] = this.take(/\[([:.=])(.*?)\1\]/sy) ?? [];
    if (!mark) throw invalidRegex('a [ has no ]');
    if (mark === ':') {
      if (!isClassName(name)) throw invalidRegex(`there is no class [:${name}:]`);
      const isCased = name === 'lower' || name === 'upper';
      return namedClass(isCased && this.dialect.ignoresCase ? 'alpha' : name, this.dialect.letterLimit);
    }
    if ([...name].length !== 1) throw unsupported('a collating element with a name');
    return mark === '.' ? codeOf(name) : this.range(codeOf(name), codeOf(name));
  }

  /** One character, or the class that an escape such as `\w` stands for. */
  private characterOrEscape(): number | CharacterSet {
    const unfinished = 'it ends in an unfinished escape';
    if (!this.take(/\\/y) || !this.peek(/[a-zA-Z\d]/y)) return this.takeCharacter(unfinished);
    if (this.take(/c/y)) return this.takeCharacter(unfinished) & 0x1f;
    const code = this.numberedEscape();
    if (code !== undefined) return code;
    const letter = this.source[this.position++];
    if (letter in CHARACTER_ESCAPES) return CHARACTER_ESCAPES[letter];
    const name = CLASS_ESCAPES[letter.toLowerCase()];
    if (!name) throw invalidRegex(`\\${letter} is not an escape here`);
    const members = namedClass(name, this.dialect.letterLimit);
    return letter in CLASS_ESCAPES ? members : complementOf(members);
  }

  private numberedEscape(): number | undefined {
    const [number] = this.peek(/[1-9]\d*/y) ?? [];
    if (number && (number.length === 1 || Number(number) <= this.groupCount)) throw unsupported('a back-reference');
    const octal = this.take(/[0-3][0-7]{0,2}|[4-7][0-7]?/y);
    if (octal) return Number.parseInt(octal[0], 8);
    const hexadecimal = this.take(/u[\da-fA-F]{4}|U[\da-fA-F]{8}|x[\da-fA-F]+/y);
    if (!hexadecimal) return undefined;
    const code = Number.parseInt(hexadecimal[0].slice(1), 16);
    if (code > LARGEST_ESCAPED_CODE) throw invalidRegex(`\\${hexadecimal[0]} is no character`);
    return code;
  }
}

export const parseRegex = (source: string, dialect: PatternFlags): Parsed => new Parser(source, dialect).parse();
