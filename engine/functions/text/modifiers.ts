import { COLLATED, collationNamed } from '../../../core/types/collation.ts';
import { TEXT } from '../../../core/types/sql-type.ts';
import { withinLength, withoutPadding } from '../../../core/types/text-type.ts';
import { load } from '../../../wasm/memory.ts';
import { i32 } from '../../../wasm/scalars.ts';
import { collatedValue, textOfCollated } from '../../values/collated.ts';
import { bytesDatum } from '../../values/datum.ts';
import { always, bytesOf, guarded, HOSTED, hosted, hostOf, intOf, NEVER_FAILS, orHost, scalar } from '../define.ts';
import type { Implementation, ScalarFunction } from '../definition.ts';
import { ASCII_ONLY } from '../regex/regex.ts';
import { copyInCase, inCollationCase, initialCapitals, type LetterCase } from './letter-case.ts';
import { LONGEST_KEY, roughKeysOf } from './rough-keys.ts';
import { append, between, countCharacters } from './utf8.ts';

// The functions that the binder makes of a text's length, padding and collation.

const checkLength: Implementation = always(
  guarded((emitter, args) =>
    orHost(emitter, args, 'bytes', (giveUp) => {
      const { f } = emitter;
      const [text, most] = [bytesOf(args[0]), intOf(args[1]).toI32()];
      f.if(text.length.gtU(most), () => f.jumpIf(countCharacters(f, text).gtU(most), giveUp));
      return text;
    }),
  ),
  ([text], _, type) => withinLength(String(text), type),
);

/** A character after the key's last may still change it, as an accent does. */
const KEY_CONTEXT = 4;

/** Inline when the text starts with plain letters, whose weights are its key. */
const collate: Implementation = {
  specialize: ([, { constant: locale }]) => {
    if (typeof locale !== 'string') return HOSTED;
    return guarded((emitter, args) =>
      orHost(emitter, args, 'bytes', (giveUp) => {
        const { f } = emitter;
        const text = bytesOf(args[0]);
        const weights = emitter.constantBytes(roughKeysOf(locale).asciiWeights);
        const label = bytesDatum(emitter.constantBytes(Buffer.from(`\0${locale}\0`)), i32(locale.length + 2));
        const keyLength = f.let(text.length.minU(LONGEST_KEY));
        const start = f.let(emitter.allocate(keyLength.add(label.length).add(text.length).add(1)));
        f.forRange(0, text.length.minU(LONGEST_KEY + KEY_CONTEXT), (offset) => {
          const weight = f.let(load.u8(weights.add(load.u8(text.address.add(offset)))));
          f.jumpIf(weight.isZero(), giveUp);
          f.storeNarrow(1, start.add(offset), weight);
        });
        const cursor = f.variable(start.add(keyLength));
        append(f, cursor, label);
        append(f, cursor, text);
        f.storeNarrow(1, cursor, keyLength);
        return between(start, cursor.add(1));
      }),
    );
  },
  host: hostOf((text: string, locale: string) => collatedValue(roughKeysOf(locale).keyOf(text), locale, text)),
};

/** Inline for ASCII text, except in Turkish and its kin, where I and i are not a pair. */
function changeCase(to: LetterCase): Implementation {
  const change = (text: string, name: string): string => inCollationCase(text, to, collationNamed(name));
  return {
    specialize: ([, { constant: name }]) => {
      if (typeof name !== 'string' || !/^(?:ii|II)$/.test(change('iI', name))) return HOSTED;
      return guarded((emitter, args) =>
        orHost(emitter, args, 'bytes', (giveUp) => {
          const text = bytesOf(args[0]);
          emitter.f.jumpIf(countCharacters(emitter.f, text).ne(text.length), giveUp);
          return copyInCase(emitter, text, to, giveUp);
        }),
      );
    },
    host: hostOf(change),
  };
}

const capitalize = (text: string, name: string): string => initialCapitals(text, collationNamed(name));
const hidePadding = (text: string): string => withoutPadding(text).padEnd(text.length, '\0');

export const MODIFIER_FUNCTIONS: readonly ScalarFunction[] = [
  scalar('within_length', ['text', 'integer'], TEXT, checkLength),
  scalar('hide_padding', ['text'], TEXT, hosted(hidePadding), NEVER_FAILS),
  scalar(
    'show_padding',
    ['text'],
    TEXT,
    hosted((text: string) => text.replaceAll('\0', ' ')),
    NEVER_FAILS,
  ),
  scalar('collated', ['text', 'text'], COLLATED, collate, NEVER_FAILS),
  scalar('uncollated', ['bytea'], TEXT, hosted(textOfCollated), NEVER_FAILS),
  scalar('upper', ['text', 'text'], TEXT, changeCase('upper'), NEVER_FAILS),
  scalar('lower', ['text', 'text'], TEXT, changeCase('lower'), NEVER_FAILS),
  scalar('initcap', ['text', 'text'], TEXT, hosted(capitalize), NEVER_FAILS),
  scalar(
    'ascii_regex',
    ['text'],
    TEXT,
    hosted((pattern: string) => ASCII_ONLY + pattern),
    NEVER_FAILS,
  ),
];
