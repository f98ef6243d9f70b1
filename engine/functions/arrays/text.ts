// Splits texts into arrays, and joins arrays into texts.

import { LIMITS, limitFault } from '../../../core/limits.ts';
import { packArray } from '../../../core/types/array.ts';
import { arrayOf, BYTEA, TEXT, TEXT_ARRAY } from '../../../core/types/sql-type.ts';
import type { FunctionBuilder } from '../../../wasm/function-builder.ts';
import { type I32, i32, i64 } from '../../../wasm/scalars.ts';
import { ArrayBuilder } from '../../values/arrays.ts';
import { asForm, bytesDatum } from '../../values/datum.ts';
import { anyNull } from '../../values/shape.ts';
import { bytesOf, guarded, HOSTED, hosted, IDENTITY, NEVER_FAILS, type Options, scalar } from '../define.ts';
import type { Implementation, Inline, ScalarFunction } from '../definition.ts';
import { GROUPS_OF_FIRST_MATCH, groupsOfEveryMatch, splitByRegex } from '../regex/functions.ts';
import { findBytes } from '../search.ts';
import { append, type Bytes, between, endOf } from '../text/utf8.ts';
import { generated, readerOf } from './define.ts';

type Item = string | null;

function listing<Args extends (Item | undefined)[]>(items: (...args: Args) => readonly Item[] | null): Implementation {
  return hosted((...args: Args) => {
    const found = items(...args);
    return found && packArray(found, TEXT);
  });
}

function split(text: Item, separator: Item, asNull: Item = null): Item[] | null {
  if (text === null || text === '') return text === null ? null : [];
  const parts = separator === null ? [...text] : separator === '' ? [text] : text.split(separator);
  return parts.map((part) => (part === asNull ? null : part));
}

/** Visits the start and the end of each part of a text. Empty text has none. */
function forEachPart(f: FunctionBuilder, text: Bytes, separator: Bytes, visit: (start: I32, end: I32) => void): void {
  const start = f.variable(text.address);
  const goesOn = f.variable(text.length);
  f.while(goesOn, () => {
    const [found] = f.call(findBytes, start, endOf(text), separator.address, separator.length);
    visit(start, found.select(found, endOf(text)));
    f.set(start, found.add(separator.length));
    f.set(goesOn, found);
  });
}

const splitByConstant: Inline = guarded((emitter, args) => {
  const { f } = emitter;
  const { isNull } = args[0];
  const [given, separator] = args.map(bytesOf);
  const text = bytesDatum(given.address, f.let(isNull?.select(i32(0), given.length) ?? given.length));
  const count = f.variable(i32(0));
  forEachPart(f, text, separator, () => f.increment(count));
  const built = new ArrayBuilder(emitter, TEXT, count);
  forEachPart(f, text, separator, (start, end) => built.push({ datum: between(start, end) }));
  return { ...built.finish(), isNull };
});

const splitting: Implementation = {
  ...listing(split),
  specialize: ([, separator, asNull]) =>
    !asNull && separator.varying?.decide((text) => text !== '') ? splitByConstant : HOSTED,
};

const TOO_LONG = limitFault(LIMITS.arrayBytes, 'bytes in the text of an array');

/** A NULL item is left out, unless there is a text for it. */
const joining = generated((emitter, args) => {
  const { f } = emitter;
  const array = readerOf(emitter, args[0]);
  const [separator, forNull = separator] = args.slice(1).map(bytesOf);
  const skipsNulls = args[2] ? (args[2].isNull ?? i32(0)) : i32(1);
  const isNull = anyNull(args.slice(0, 2));
  const forEachPiece = (visit: (piece: Bytes) => void): void => {
    const follows = f.variable(i32(0));
    array.forEachItem((item, _, exit) => {
      if (isNull) f.jumpIf(isNull, exit);
      f.if(item.isNull.and(skipsNulls).isZero(), () => {
        f.if(follows, () => visit(separator));
        f.set(follows, i32(1));
        f.if(
          item.isNull,
          () => visit(forNull),
          () => visit(asForm('bytes', item.datum)),
        );
      });
    });
  };
  const total = f.variable(i64(0));
  forEachPiece(({ length }) => f.set(total, total.add(length.toI64U())));
  emitter.failIf(total.gtU(LIMITS.arrayBytes), TOO_LONG);
  const text = f.let(emitter.allocate(total.toI32()));
  const end = f.variable(text);
  forEachPiece((piece) => append(f, end, piece));
  return { ...between(text, end), isNull };
});

const SEES_NULLS: Options = { makesNulls: true, canFail: false, strict: false };
const TWO_AND_THREE_TEXTS = [
  ['text', 'text'],
  ['text', 'text', 'text'],
] as const;

export const ARRAY_TEXTS: readonly ScalarFunction[] = TWO_AND_THREE_TEXTS.flatMap((parameters) => [
  scalar('string_to_array', parameters, TEXT_ARRAY, splitting, SEES_NULLS),
  scalar('regexp_split_to_array', parameters, TEXT_ARRAY, listing(splitByRegex)),
  scalar('regexp_match', parameters, TEXT_ARRAY, GROUPS_OF_FIRST_MATCH, { makesNulls: true }),
]);

/** `every_match` gives each match as a TEXT[] in a BYTEA, which `as_texts` takes it out of. */
export const INTERNAL_ARRAY_TEXTS: readonly ScalarFunction[] = [
  ...TWO_AND_THREE_TEXTS.flatMap((parameters) => [
    scalar('join_texts', ['text[]', ...parameters.slice(1)], TEXT, joining, SEES_NULLS),
    scalar('every_match', parameters, arrayOf(BYTEA), hosted(groupsOfEveryMatch)),
  ]),
  scalar('as_texts', ['bytea'], TEXT_ARRAY, IDENTITY, NEVER_FAILS),
];
