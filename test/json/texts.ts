import fc from 'fast-check';

/* JSON texts in all the spellings that mean the same, and damaged ones. */

const space = fc.constantFrom('', '', '', ' ', ' ', '\n', '\t \r');
const digits = fc.stringMatching(/^[0019]{1,22}$/);
const optional = (part: fc.Arbitrary<string>): fc.Arbitrary<string> => fc.oneof(fc.constant(''), part);
const joined = (...parts: fc.Arbitrary<string>[]): fc.Arbitrary<string> =>
  fc.tuple(...parts).map((all) => all.join(''));

const number = joined(
  fc.constantFrom('', '-'),
  fc.oneof(fc.constant('0'), joined(fc.constantFrom('1', '7'), optional(digits))),
  optional(joined(fc.constant('.'), digits)),
  optional(joined(fc.constantFrom('e', 'E', 'e+', 'e-', 'E-0'), fc.nat(30).map(String))),
);

const CHARACTERS = [
  ...'abz /é€😀\x7f{}[],:',
  ...String.raw`\" \\ \/ \b \f \n \r \t \u0061 \u001F \u000a \u0022 \u00e9 \u07ff \u0800 \uFFFF \ud83d\uDE00`.split(
    ' ',
  ),
  'sixteen letters.',
];
const quoted = (content: fc.Arbitrary<string>): fc.Arbitrary<string> => content.map((text) => `"${text}"`);
const string = quoted(fc.string({ unit: fc.constantFrom(...CHARACTERS), maxLength: 6 }));
const key = fc.oneof(string, quoted(fc.stringMatching(/^(long_prefix_)?[ab]{0,3}$/)));
const padded = (text: fc.Arbitrary<string>): fc.Arbitrary<string> => joined(space, text, space);

export const jsonText: fc.Arbitrary<string> = fc.letrec<{ value: string }>((tie) => {
  const scalar = fc.oneof(number, string, fc.constantFrom('true', 'false', 'null', '{ }', '[\n]'));
  const object = (value: fc.Arbitrary<string>, size: fc.ArrayConstraints): fc.Arbitrary<string> =>
    fc.array(joined(padded(key), fc.constant(':'), value), size).map((members) => `{${members}}`);
  const array = fc.array(tie('value'), { maxLength: 4 }).map((elements) => `[${elements}]`);
  const wide = object(fc.nat(99).map(String), { minLength: 30, maxLength: 45 });
  const narrow = object(tie('value'), { maxLength: 5 });
  return { value: padded(fc.oneof({ maxDepth: 3 }, scalar, scalar, array, narrow, narrow, wide)) };
}).value;

const DAMAGE = ['', '', ...'",:{}[]\\-+.e0 \n\x01\f', '\\u0000', '\\ud83d', '\\ude00', '\\u12', 'NaN', 'nul'];

/** The text with one character replaced or added, or with its end cut off. */
export function damaged(text: fc.Arbitrary<string>): fc.Arbitrary<string> {
  const removed = fc.constantFrom(0, 1, 1, Number.POSITIVE_INFINITY);
  return fc.tuple(text, fc.nat(), removed, fc.constantFrom(...DAMAGE)).map(([whole, place, count, damage]) => {
    const characters = [...whole];
    return characters.toSpliced(place % (characters.length + 1), count, damage).join('');
  });
}
