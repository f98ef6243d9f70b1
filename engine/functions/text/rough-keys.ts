import { collatorOf } from '../../../core/types/collation.ts';

export const LONGEST_KEY = 24;
/** In a key, stands for all that comes after the preceding letter but before the next. */
const BETWEEN_LETTERS = 0xff;
/** ICU puts this character after all others. */
const GREATEST = '\uffff';

const charactersFrom = (first: string, last: string): string[] =>
  Array.from({ length: last.charCodeAt(0) - first.charCodeAt(0) + 1 }, (_, index) =>
    String.fromCharCode(first.charCodeAt(0) + index),
  );

/**
 * `Intl.Collator` compares texts but gives no sort keys, so these are found by asking it. The *letters* are some common
 * characters whose strings the locale orders letter by letter, when case and accents are ignored. A text's rough key
 * spells the last such string that does not come after it. So keys never contradict the locale, whatever the text, and
 * for text in those letters they tell nearly everything.
 */
export class RoughKeys {
  private readonly compare: (a: string, b: string) => number;
  /** In order. A letter's weight in a key is its place, from 1. */
  private readonly letters: readonly string[];
  private readonly characterKeys = new Map<string, readonly number[]>();
  /** For each byte, the weight of the letter that its ASCII character is a form of, or 0. */
  readonly asciiWeights: Uint8Array;

  constructor(locale: string) {
    this.compare = collatorOf(locale, { sensitivity: 'base' }).compare;
    this.letters = this.orderlyLetters();
    this.asciiWeights = Uint8Array.from({ length: 256 }, (_, code) => {
      const key = code < 0x80 ? this.searchForKey(String.fromCharCode(code)) : [];
      return key.length === 1 ? key[0] : 0;
    });
  }

  /** Most keys are those of the text's characters in a row, and it takes only a comparison or two to be sure. */
  keyOf(text: string): readonly number[] {
    const key: number[] = [];
    let spelled = '';
    for (const character of text) {
      for (const weight of this.keyOfCharacter(character)) {
        if (weight === BETWEEN_LETTERS) {
          const next = spelled.slice(0, -1) + (this.letters[key[key.length - 1]] ?? GREATEST);
          return this.liesBetween(spelled + GREATEST, text, next) ? [...key, weight] : this.searchForKey(text);
        }
        spelled += this.letters[weight - 1];
        if (key.push(weight) === LONGEST_KEY)
          return this.liesBetween(spelled, text, spelled + GREATEST) ? key : this.searchForKey(text);
      }
    }
    return this.compare(spelled, text) === 0 ? key : this.searchForKey(text);
  }

  private liesBetween(first: string, text: string, next: string): boolean {
    return this.compare(first, text) <= 0 && this.compare(text, next) < 0;
  }

  private keyOfCharacter(character: string): readonly number[] {
    let key = this.characterKeys.get(character);
    if (!key) {
      key = this.searchForKey(character);
      this.characterKeys.set(character, key);
    }
    return key;
  }

  private searchForKey(text: string): number[] {
    const key: number[] = [];
    for (let spelled = ''; key.length < LONGEST_KEY; ) {
      const weight = this.lettersUpTo(spelled, text);
      if (weight === 0) break;
      key.push(weight);
      spelled += this.letters[weight - 1];
      if (this.compare(text, spelled + GREATEST) >= 0) return [...key, BETWEEN_LETTERS];
    }
    return key;
  }

  /** How many letters can follow `start` without coming after the text. */
  private lettersUpTo(start: string, text: string): number {
    let [low, high] = [0, this.letters.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.compare(start + this.letters[middle], text) <= 0) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** Leaves out the characters that the locale ignores, and those that start a digraph, as c does in the Czech ch. */
  private orderlyLetters(): string[] {
    const { compare } = this;
    const sorted = [...charactersFrom(' ', '~'), ...charactersFrom('α', 'ω'), ...charactersFrom('а', 'я')].sort(
      compare,
    );
    const distinct = sorted.filter((letter, place) => compare(sorted[place - 1] ?? '', letter) < 0);
    return distinct.filter((letter, place) => {
      const words = ['', ...distinct, GREATEST].map((next) => letter + next).concat(distinct[place + 1] ?? GREATEST);
      return words.every((word, index) => index === 0 || compare(words[index - 1], word) < 0);
    });
  }
}

const byLocale = new Map<string, RoughKeys>();

export function roughKeysOf(locale: string): RoughKeys {
  const keys = byLocale.get(locale) ?? new RoughKeys(locale);
  byLocale.set(locale, keys);
  return keys;
}
