import { fault } from '../../../core/errors.ts';
import { formatValue } from '../../../core/types/format-value.ts';
import { BYTEA, type SqlType, TEXT } from '../../../core/types/sql-type.ts';
import type { Value } from '../../../core/types/value.ts';
import { type I32, type I64, i32, i64 } from '../../../wasm/scalars.ts';
import { bytesDatum } from '../../values/datum.ts';
import {
  always,
  bound,
  bytesOf,
  guarded,
  HOSTED,
  hostOf,
  NEVER_FAILS,
  type Options,
  orHost,
  scalar,
} from '../define.ts';
import type { Argument, Emitter, Implementation, ScalarFunction } from '../definition.ts';
import { findBytes } from '../search.ts';
import { copyInCase, inCase, type LetterCase } from './letter-case.ts';
import { countOccurrences } from './slices.ts';
import { append, type Bytes, between, endOf } from './utf8.ts';
import { textWriter } from './write.ts';

// The common functions that make new text.

export const MAX_TEXT_BYTES: number = 2 ** 28;
export const TEXT_TOO_LONG = fault('value_past_limit', `A function may give at most ${MAX_TEXT_BYTES} bytes of text.`);

export function allocateText(emitter: Emitter, length: I64): Bytes {
  const total = emitter.f.let(length);
  emitter.failIf(total.gt(MAX_TEXT_BYTES), TEXT_TOO_LONG);
  return bound(emitter.f, bytesDatum(emitter.allocate(total.toI32()), total.toI32()));
}

function joined(emitter: Emitter, parts: readonly Bytes[]): Bytes {
  const total = emitter.f.variable(i64(0));
  for (const { length } of parts) emitter.f.set(total, total.add(length.toI64U()));
  const result = allocateText(emitter, total);
  const cursor = emitter.f.variable(result.address);
  for (const part of parts) append(emitter.f, cursor, part);
  return result;
}

const onlyIf = (condition: I32, { address, length }: Bytes): Bytes =>
  bytesDatum(condition.select(address, i32(0)), condition.select(length, i32(0)));
const isPresent = ({ isNull }: Argument): I32 => isNull?.isZero() ?? i32(1);

/** Joins values of any types, each as its text, and a NULL as nothing. `arrange` may put more between them. */
function concatenation(
  host: Implementation['host'],
  arrange: (emitter: Emitter, args: readonly Argument[], texts: readonly Bytes[]) => Bytes = (emitter, _, texts) =>
    joined(emitter, texts),
): Implementation {
  return {
    specialize: (domains) => {
      const writers = domains.flatMap((domain) => textWriter(domain) ?? []);
      if (writers.length < domains.length) return HOSTED;
      return guarded((emitter, args) => {
        const texts = args.map((arg, index) => {
          const text = writers[index](emitter, arg.datum);
          return bound(emitter.f, arg.isNull ? onlyIf(isPresent(arg), text) : text);
        });
        return arrange(emitter, args, texts);
      });
    },
    host,
  };
}

/** What PostgreSQL prints, which for a BOOLEAN is not what its cast gives. */
export function outputText(value: Value, type: SqlType): string {
  return typeof value === 'boolean' ? (value ? 't' : 'f') : formatValue(value, type);
}

const presentTexts = (args: readonly Value[], types: readonly SqlType[]): string[] =>
  args.flatMap((value, index) => (value === null ? [] : [outputText(value, types[index])]));

const concatOperator = concatenation((args, types) =>
  args.map((value, index) => formatValue(value, types[index])).join(''),
);
const concat = concatenation((args, types) => presentTexts(args, types).join(''));
const concatWithSeparator = concatenation(
  ([separator, ...args], types) =>
    separator === null ? null : presentTexts(args, types.slice(1)).join(String(separator)),
  (emitter, args, [separator, ...texts]) => {
    let followsText = i32(0);
    const parts = texts.flatMap((text, index) => {
      const present = isPresent(args[index + 1]);
      const before = bound(emitter.f, onlyIf(followsText.and(present), separator));
      followsText = emitter.f.let(followsText.or(present));
      return index === 0 ? [text] : [before, text];
    });
    return { ...joined(emitter, parts), isNull: args[0].isNull };
  },
);

function changeCase(to: LetterCase): Implementation {
  return always(
    guarded((emitter, args) =>
      orHost(emitter, args, 'bytes', (giveUp) => copyInCase(emitter, bytesOf(args[0]), to, giveUp)),
    ),
    hostOf((text: string) => inCase(text, to)),
  );
}

const replace: Implementation = always(
  guarded((emitter, args) => {
    const { f } = emitter;
    const [text, old, replacement] = args.map(bytesOf);
    const [rest, end] = [f.variable(text.address), f.let(endOf(text))];
    const [address, length] = [f.variable(text.address), f.variable(text.length)];
    const [count] = f.call(countOccurrences, rest, end, old.address, old.length);
    f.if(count, () => {
      const growth = replacement.length.sub(old.length).toI64().mul(count.toI64U());
      const result = allocateText(emitter, growth.add(text.length.toI64U()));
      const cursor = f.variable(result.address);
      f.forRange(0, count, () => {
        const [found] = f.call(findBytes, rest, end, old.address, old.length);
        append(f, cursor, between(rest, found));
        append(f, cursor, replacement);
        f.set(rest, found.add(old.length));
      });
      append(f, cursor, between(rest, end));
      f.set(address, result.address);
      f.set(length, result.length);
    });
    return bytesDatum(address, length);
  }),
);

const joinBytes: Implementation = always(guarded((emitter, args) => joined(emitter, args.map(bytesOf))));
// Only the limit on length can fail these, which is no reason to keep them from moving.
const SKIPS_NULLS: Options = { strict: false, variadic: true, canFail: false };

export const BUILDING: readonly ScalarFunction[] = [
  scalar('||', ['text', 'text'], TEXT, joinBytes, NEVER_FAILS),
  scalar('||', ['bytea', 'bytea'], BYTEA, joinBytes, NEVER_FAILS),
  scalar('||', ['text', 'any'], TEXT, concatOperator, NEVER_FAILS),
  scalar('||', ['any', 'text'], TEXT, concatOperator, NEVER_FAILS),
  scalar('concat', ['any'], TEXT, concat, SKIPS_NULLS),
  scalar('concat_ws', ['text', 'any'], TEXT, concatWithSeparator, { ...SKIPS_NULLS, makesNulls: true }),
  scalar('upper', ['text'], TEXT, changeCase('upper'), NEVER_FAILS),
  scalar('lower', ['text'], TEXT, changeCase('lower'), NEVER_FAILS),
  scalar('replace', ['text', 'text', 'text'], TEXT, replace, NEVER_FAILS),
];
