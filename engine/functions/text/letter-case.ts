import type { Collation } from '../../../core/types/collation.ts';
import type { Label } from '../../../wasm/function-builder.ts';
import { load } from '../../../wasm/memory.ts';
import { routine } from '../../../wasm/routine.ts';
import { I32, i32 } from '../../../wasm/scalars.ts';
import { i8x16, type V128 } from '../../../wasm/simd.ts';
import { bytesDatum } from '../../values/datum.ts';
import type { Emitter } from '../definition.ts';
import { type Bytes, codeOf, firstBits, forEachBlock } from './utf8.ts';

export type LetterCase = 'upper' | 'lower';

const NOT_ASCII = /[\u0080-\uffff]/;

/** The one character that stands for each of those that JS expands to several. */
const SINGLE: Readonly<Record<LetterCase, ReadonlyMap<string, string>>> = {
  lower: new Map([['İ', 'i']]),
  upper: new Map([...'ẞᾈᾉᾊᾋᾌᾍᾎᾏᾘᾙᾚᾛᾜᾝᾞᾟᾨᾩᾪᾫᾬᾭᾮᾯᾼῌῼ'].map((capital) => [capital.toLowerCase(), capital])),
};

/** For text without a collation. It maps each character alone, so a sigma's place in its word is ignored. */
export function inCase(text: string, to: LetterCase): string {
  const change = (part: string): string => (to === 'upper' ? part.toUpperCase() : part.toLowerCase());
  if (!NOT_ASCII.test(text)) return change(text);
  let result = '';
  for (const character of text) {
    const changed = change(character);
    result += changed.length === character.length ? changed : (SINGLE[to].get(character) ?? character);
  }
  return result;
}

export function inCollationCase(text: string, to: LetterCase, { locale = 'und', letters }: Collation): string {
  if (letters === 'full') return to === 'upper' ? text.toLocaleUpperCase(locale) : text.toLocaleLowerCase(locale);
  if (letters === undefined) return inCase(text, to);
  return text.replace(letters === 'ascii' ? /[a-zA-Z]+/g : /[^ß]+/g, (run) => inCase(run, to));
}

const ASCII_WORD = /[a-zA-Z\d]+/g;
const WORD = /[\p{Alphabetic}\p{Nd}]+/gu;
/** The letters that are two in one, such as ǆ, have a form for the start of a word. */
const TITLE_FORMS: ReadonlyMap<string, string> = new Map([...'ǅǈǋǲ'].map((title) => [title.toLowerCase(), title]));

export function initialCapitals(text: string, collation: Collation = {}): string {
  const { locale, letters } = collation;
  const capitalized = (word: string): string => {
    const [first] = word;
    if (letters !== 'full')
      return inCollationCase(first, 'upper', collation) + inCollationCase(word.slice(first.length), 'lower', collation);
    const [capital, ...more] = TITLE_FORMS.get(first.toLowerCase()) ?? inCollationCase(first, 'upper', collation);
    const rest = inCollationCase(word, 'lower', collation).slice(inCollationCase(first, 'lower', collation).length);
    return capital + more.join('').toLowerCase() + rest;
  };
  if (!locale) return text.replace(letters === 'ascii' ? ASCII_WORD : WORD, capitalized);
  // To ICU an apostrophe or an underscore does not end a word.
  const words = [...new Intl.Segmenter([locale, 'en'], { granularity: 'word' }).segment(text)];
  return words.map(({ segment }) => segment.replace(/[\p{L}\p{N}\p{S}].*/su, capitalized)).join('');
}

/** Characters below this take at most two bytes. They include the Latin, Greek and Cyrillic letters. */
const FIRST_OF_THREE_BYTES = 0x800;
const pairTables: Partial<Record<LetterCase, Uint8Array>> = {};

/** The two bytes that each two-byte character becomes, or zeros if its length changes. */
function pairTable(to: LetterCase): Uint8Array {
  const table = Buffer.alloc(2 * FIRST_OF_THREE_BYTES);
  for (let code = 0x80; code < FIRST_OF_THREE_BYTES; code++) {
    const changed = inCase(String.fromCharCode(code), to);
    if (codeOf(changed) >= 0x80 && codeOf(changed) < FIRST_OF_THREE_BYTES) table.write(changed, 2 * code);
  }
  return table;
}

/** Spans of characters without case, by their first two bytes: Indic and Thai, punctuation, CJK, Hangul, emoji. */
const CASELESS: readonly (readonly [number, number])[] = [
  [0xe0a0, 0xe0bf],
  [0xe280, 0xe283],
  [0xe380, 0xe9bf],
  [0xeab0, 0xeebf],
  [0xf09f, 0xf09f],
];

/** Changes the characters beyond ASCII in place. Gives 0 at one that only the host knows. */
const changeOtherLetters = routine('changeOtherLetters', [I32, I32, I32], [I32], (f, from, end, table) => {
  f.forRange(from, end, (position) =>
    f.if(load.u8(position).geU(0xc0), () => {
      const [first, second] = [f.let(load.u8(position)), f.let(load.u8(position, 1))];
      f.if(
        first.ltU(0xe0),
        () => {
          const changed = f.let(load.u16(table.add(first.and(0x1f).shl(7)).add(second.and(0x3f).shl(1))));
          f.if(changed.isZero(), () => f.return(i32(0)));
          f.storeNarrow(2, position, changed);
        },
        () => {
          const start = f.let(first.shl(8).or(second));
          const isCaseless = CASELESS.map(([low, high]) => start.sub(low).leU(high - low)).reduce((a, b) => a.or(b));
          f.if(isCaseless.isZero(), () => f.return(i32(0)));
        },
      );
    }),
  );
  f.return(i32(1));
});

/** Copies text in one case: ASCII letters 16 at a time, then any others. */
export function copyInCase(emitter: Emitter, text: Bytes, to: LetterCase, giveUp: Label): Bytes {
  const { f } = emitter;
  const splat = (byte: number): V128 => i8x16.splat(i32(byte));
  const [first, change] = to === 'upper' ? [codeOf('a'), -32] : [codeOf('A'), 32];
  const target = f.let(emitter.allocate(text.length));
  const beyondAscii = f.variable(i32(0));
  forEachBlock(f, text, (bytes, offset) => {
    f.set(beyondAscii, beyondAscii.or(i8x16.bitmask(bytes).and(firstBits(text.length.sub(offset)))));
    // Moves the 26 letters to the top of the signed bytes, where one comparison finds them.
    const isLetter = i8x16.gt(i8x16.add(bytes, splat(128 - 26 - first)), splat(127 - 26));
    f.store(target.add(offset), i8x16.add(bytes, isLetter.and(splat(change))));
  });
  f.if(beyondAscii, () => {
    pairTables[to] ??= pairTable(to);
    const [isDone] = f.call(changeOtherLetters, target, target.add(text.length), emitter.constantBytes(pairTables[to]));
    f.jumpIf(isDone.isZero(), giveUp);
  });
  return bytesDatum(target, text.length);
}
