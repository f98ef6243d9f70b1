import { QuoinError } from '../../../core/errors.ts';
import { quoteText } from '../../../core/types/value-errors.ts';
import { Alphabet } from './alphabet.ts';
import { Automaton } from './automaton.ts';
import { ANY_CHARACTER, CODE_POINTS, namedClass } from './characters.ts';
import { type Dissection, partOf } from './dissection.ts';
import { invalidRegex, type PatternFlags, parseRegex, tooComplex } from './syntax.ts';
import { isAnchored, type Pattern, repeated, reversed, sequenceOf, sizeOf } from './tree.ts';

const MOST_CACHED = 32;
const MOST_PARTS = 100_000;
const ANY_TEXT = repeated({ kind: 'character', set: ANY_CHARACTER }, 0, Number.POSITIVE_INFINITY);

/** A compiled regular expression, with the automata that have been needed for it and for its parts. */
export class Regex {
  readonly pattern: Pattern;
  /** Matches from the start of a text to the end of any match in it. */
  readonly anywhere: Pattern;
  readonly groupCount: number;
  readonly size: number;
  readonly isAnchored: boolean;
  /** Of the matches that start first, the shortest wins and not the longest. */
  readonly takesShortest: boolean;
  readonly dissection?: Dissection;
  readonly alphabet: Alphabet;
  private readonly automata = {
    forward: new WeakMap<Pattern, Automaton>(),
    backward: new WeakMap<Pattern, Automaton>(),
  };

  constructor(source: string, dialect: PatternFlags) {
    if (source.length > MOST_PARTS) throw tooComplex(`it has more than ${MOST_PARTS} characters`);
    const { pattern, groupCount, seesWords } = parseRegex(source, dialect);
    this.size = sizeOf(pattern);
    if (this.size > MOST_PARTS) throw tooComplex(`written out, it has more than ${MOST_PARTS} parts`);
    const { preference, dissection } = partOf(pattern);
    this.pattern = pattern;
    this.groupCount = groupCount;
    this.isAnchored = isAnchored(pattern);
    this.anywhere = this.isAnchored ? pattern : sequenceOf([ANY_TEXT, pattern]);
    this.takesShortest = preference === 'shortest';
    this.dissection = dissection;
    this.alphabet = new Alphabet(pattern, seesWords ? namedClass('word', dialect.letterLimit) : []);
  }

  automatonOf(pattern: Pattern, direction: 'forward' | 'backward' = 'forward'): Automaton {
    let automaton = this.automata[direction].get(pattern);
    if (!automaton) {
      automaton = new Automaton(direction === 'forward' ? pattern : reversed(pattern), this.alphabet);
      this.automata[direction].set(pattern, automaton);
    }
    return automaton;
  }
}

/** No SQL text holds this character. It comes before a pattern whose collation knows only the letters of ASCII. */
export const ASCII_ONLY = '\0';
/** A pattern may open with `***=`, which makes the rest plain text, or with flags such as `(?i)`. */
const PREFIX = /^(?:\*{3}(=)|(?:\*{3}:)?(?:\(\?([a-z]+)\))?)/;

/** Of flags that contradict each other, the last one counts. */
const lastOf = (flags: string, choices: string): string | undefined =>
  [...flags].findLast((flag) => choices.includes(flag));

function compile(marked: string, outerFlags: string): Regex {
  const isAsciiOnly = marked.startsWith(ASCII_ONLY);
  const source = marked.slice(Number(isAsciiOnly));
  const [prefix = '', isPlain, embedded = ''] = (outerFlags.includes('q') ? null : PREFIX.exec(source)) ?? [];
  const flags = outerFlags + (isPlain ? 'q' : embedded);
  const unknown = /[^cimnpqstwx]/.exec(flags)?.[0];
  if (unknown) {
    const code = 'be'.includes(unknown) ? 'UNSUPPORTED' : 'invalid_parameter_value';
    throw new QuoinError(code, `This regular expression cannot take the flag ${quoteText(unknown)}.`);
  }
  const lines = lastOf(flags, 'mnpsw') ?? 's';
  if (outerFlags.includes('q') && (lines !== 's' || lastOf(flags, 'tx') === 'x'))
    throw invalidRegex('the flag q goes with no flag for spaces or newlines');
  return new Regex(source.slice(prefix.length), {
    isPlain: flags.includes('q'),
    isExpanded: lastOf(flags, 'tx') === 'x',
    ignoresCase: lastOf(flags, 'ci') === 'i',
    stopsAtNewline: 'mnp'.includes(lines),
    anchorsAtNewline: 'mnw'.includes(lines),
    letterLimit: isAsciiOnly ? 0x80 : CODE_POINTS,
  });
}

const compiled = new Map<string, Regex>();

export function regexOf(source: string, flags: string): Regex {
  const key = `${flags.length}/${flags}${source}`;
  let regex = compiled.get(key);
  if (!regex) {
    regex = compile(source, flags);
    if (compiled.size >= MOST_CACHED) compiled.clear();
    compiled.set(key, regex);
  }
  return regex;
}
