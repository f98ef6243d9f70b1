// Programs often write their values into the SQL. Texts that differ only in those are a *family*, and once a literal
// has been seen to change it is read like a parameter, so the family's next text needs no parsing and no binding.

/** A number or a quoted string of a text. */
interface WrittenLiteral {
  readonly token: string;
  /** In UTF-16 units. */
  readonly index: number;
}

/** A text as one of its family. */
export interface Member {
  /** Equal for the texts that one binding can serve. */
  readonly key: string;
  /** The tokens that vary, each only once. */
  readonly tokens: readonly string[];
  /** Which of them stands at each place in the text, which is in UTF-8 bytes like a parse tree's. */
  places(): ReadonlyMap<number, number>;
}

export interface Relatives {
  readonly family: TextFamily;
  readonly member: Member;
}

const LONGEST_TEXT = 8192;
const MOST_LITERALS = 128;
/** A family whose texts must be bound this much more often than not gains nothing, and would crowd its own bindings out. */
const MOST_MISSES = 16;

/** Comments, other kinds of quoting, and characters that the parser refuses or changes. Such a text has no family. */
const UNUSUAL = /--|\/\*|\$(?!\d)|[\\\0\ud800-\udfff]|'\s+'/;
/** With grouping sets, whether `k + 1` is NULL depends on whether a key has that very literal. */
const GROUPING_SETS = /\b(rollup|cube|sets)\b/i;
/** Only the group is a literal. A name takes along a quote that touches it, and a number whatever is not plain digits. */
const TOKEN =
  /"[^"]*"|((?:'[^']*')+|\d{1,18}(?:\.\d{1,18})?(?![\w.$'\u0080-\uffff]))|[\w.$&\u0080-\uffff]+(?:'[^']*')*/g;

/** A text without its literals, and those. */
export interface Outline {
  readonly text: string;
  readonly pattern: string;
  readonly literals: readonly WrittenLiteral[];
}

export function outlineOfText(text: string): Outline | undefined {
  if (text.length > LONGEST_TEXT || UNUSUAL.test(text) || GROUPING_SETS.test(text)) return undefined;
  const literals: WrittenLiteral[] = [];
  const pattern = text.replace(TOKEN, (whole, token: string | undefined, index: number) => {
    if (token === undefined) return whole;
    literals.push({ token, index });
    return token[0] === "'" ? '\0s' : '\0n';
  });
  return literals.length > 0 && literals.length <= MOST_LITERALS ? { text, pattern, literals } : undefined;
}

export class TextFamily {
  private readonly first: readonly string[];
  private readonly varies: boolean[] = [];
  private misses = 0;

  constructor({ literals }: Outline) {
    this.first = literals.map(({ token }) => token);
  }

  /** Learns from the text which literals vary. Undefined if it is to be bound as it is written. */
  memberFor({ text, pattern, literals }: Outline): Member | undefined {
    if (this.misses > MOST_MISSES) return undefined;
    for (const [place, { token }] of literals.entries()) this.varies[place] ||= token !== this.first[place];
    const tokens = [...new Set(literals.flatMap(({ token }, place) => (this.varies[place] ? token : [])))];
    // Equal literals stay one, even if only one of them has varied, since binding acts on expressions that are the same.
    const numbers = literals.map(({ token }) => (tokens.includes(token) ? tokens.indexOf(token) : undefined));
    if (tokens.length === 0) return undefined;
    const key = `${pattern}\0${literals.map(({ token }, place) => (numbers[place] === undefined ? token : `?${numbers[place]}`))}`;
    const places = (): Map<number, number> =>
      new Map(
        literals.flatMap(({ index }, place) => {
          const number = numbers[place];
          return number === undefined ? [] : [[Buffer.byteLength(text.slice(0, index)), number]];
        }),
      );
    return { key, tokens, places };
  }

  noteRun(wasBound: boolean): void {
    this.misses = Math.max(0, this.misses + (wasBound ? 1 : -1));
  }
}
