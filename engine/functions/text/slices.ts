import { fault } from '../../../core/errors.ts';
import { BOOLEAN, INTEGER, TEXT } from '../../../core/types/sql-type.ts';
import type { Range } from '../../../core/types/value.ts';
import { sameBytes } from '../../../core/vectors/routine-parts.ts';
import type { FunctionBuilder } from '../../../wasm/function-builder.ts';
import { load } from '../../../wasm/memory.ts';
import { routine } from '../../../wasm/routine.ts';
import { I32, type I64, i32, i64 } from '../../../wasm/scalars.ts';
import { boolDatum, bytesDatum, intDatum } from '../../values/datum.ts';
import { alias, always, bound, bytesOf, guarded, HOSTED, hostOf, intOf, NEVER_FAILS, scalar } from '../define.ts';
import type { Implementation, ScalarFunction } from '../definition.ts';
import { INT32 } from '../formula.ts';
import { findBytes } from '../search.ts';
import { type Bytes, between, codeOf, countCharacters, endOf, isAscii, skipCharacters } from './utf8.ts';

// Functions that measure text or give a part of it, and so copy nothing.

export const NEGATIVE_LENGTH = fault('substring_error', 'The length of a substring must not be negative.');
const LENGTHS: Range = { min: 0n, max: INT32.max };

/** TEXT is counted in characters, and BYTEA in bytes. */
interface Measure {
  count(f: FunctionBuilder, text: Bytes): I32;
  skip(f: FunctionBuilder, from: I32, end: I32, count: I32): I32;
}

const CHARACTERS: Measure = { count: countCharacters, skip: skipCharacters };
const OCTETS: Measure = {
  count: (_, text) => text.length,
  skip: (f, from, end, count) => f.let(from.add(count.minU(end.sub(from)))),
};

const atLeastZero = (f: FunctionBuilder, count: I64): I32 => f.let(count.lt(0).select(i64(0), count).toI32());

function length(measure: Measure, factor = 1): Implementation {
  return always(guarded(({ f }, [text]) => intDatum(measure.count(f, bytesOf(text)).mul(factor).toI64U()), LENGTHS));
}

function substring(measure: Measure): Implementation {
  return always(
    guarded((emitter, [text, start, count]) => {
      const { f } = emitter;
      const end = f.let(endOf(bytesOf(text)));
      const skipped = f.let(intOf(start).sub(1));
      const from = measure.skip(f, bytesOf(text).address, end, atLeastZero(f, skipped));
      if (!count) return between(from, end);
      emitter.failIf(intOf(count).lt(0), NEGATIVE_LENGTH);
      // Places before the first count toward the length.
      const taken = f.let(intOf(count).add(skipped.lt(0).select(skipped, i64(0))));
      return between(from, measure.skip(f, from, end, atLeastZero(f, taken)));
    }),
  );
}

/** A negative count takes all but so many characters. */
function side(which: 'left' | 'right'): Implementation {
  return always(
    guarded(({ f }, [argument, count]) => {
      const text = bytesOf(argument);
      const end = f.let(endOf(text));
      const before = f.variable(which === 'left' ? intOf(count) : intOf(count).mul(-1));
      const countsFromEnd = which === 'left' ? intOf(count).lt(0) : intOf(count).ge(0);
      f.if(countsFromEnd, () => f.set(before, before.add(countCharacters(f, text).toI64U())));
      const cut = skipCharacters(f, text.address, end, atLeastZero(f, before));
      return which === 'left' ? between(text.address, cut) : between(cut, end);
    }),
  );
}

function position(measure: Measure): Implementation {
  return always(
    guarded(({ f }, args) => {
      const [text, needle] = args.map(bytesOf);
      const place = f.variable(needle.length.isZero());
      const [found] = f.call(findBytes, text.address, endOf(text), needle.address, needle.length);
      f.if(found, () => f.set(place, measure.count(f, bound(f, between(text.address, found))).add(1)));
      return intDatum(place.toI64U());
    }, LENGTHS),
  );
}

const startsWith: Implementation = always(
  guarded(({ f }, args) => {
    const [text, prefix] = args.map(bytesOf);
    const isSame = sameBytes(f, text.address, prefix.address, prefix.length.minU(text.length));
    return boolDatum(isSame.and(prefix.length.leU(text.length)));
  }),
);

function trim(fromStart: boolean, fromEnd: boolean): Implementation {
  return {
    specialize: ([, characters]) => {
      const set = characters ? characters.constant : ' ';
      if (!isAscii(set)) return HOSTED;
      return guarded((emitter, [argument]) => {
        const { f } = emitter;
        const members = new Uint8Array(256);
        for (const character of set) members[codeOf(character)] = 1;
        const table = emitter.constantBytes(members);
        const [from, end] = [f.variable(bytesOf(argument).address), f.variable(endOf(bytesOf(argument)))];
        const dropWhileMember = (edge: I32, drop: () => void): void =>
          f.while(from.ltU(end), (exit) => {
            f.jumpIf(load.u8(table.add(load.u8(edge))).isZero(), exit);
            drop();
          });
        if (fromStart) dropWhileMember(from, () => f.increment(from));
        if (fromEnd) dropWhileMember(end.sub(1), () => f.increment(end, -1));
        return between(from, end);
      });
    },
    host: hostOf((text: string, set: string = ' ') => {
      const [characters, members] = [[...text], new Set(set)];
      const isKept = (character: string): boolean => !members.has(character);
      const first = characters.findIndex(isKept);
      if (first < 0) return '';
      return characters
        .slice(fromStart ? first : 0, fromEnd ? characters.findLastIndex(isKept) + 1 : undefined)
        .join('');
    }),
  };
}

/** How many times a needle that is not empty occurs, without overlaps. */
export const countOccurrences = routine(
  'countOccurrences',
  [I32, I32, I32, I32],
  [I32],
  (f, from, end, needle, size) => {
    const [rest, count] = [f.variable(from), f.variable(i32(0))];
    f.while(size, (exit) => {
      const [found] = f.call(findBytes, rest, end, needle, size);
      f.jumpIf(found.isZero(), exit);
      f.set(rest, found.add(size));
      f.increment(count);
    });
    f.return(count);
  },
);

const splitPart: Implementation = always(
  guarded((emitter, [textArgument, delimiterArgument, field]) => {
    const { f } = emitter;
    const [text, delimiter] = [bytesOf(textArgument), bytesOf(delimiterArgument)];
    emitter.failIf(
      intOf(field).isZero(),
      fault('invalid_parameter_value', 'The field number of split_part must not be zero.'),
    );
    const [from, end] = [f.variable(text.address), f.let(endOf(text))];
    const skips = f.variable(intOf(field).sub(1));
    f.if(skips.lt(0), () => {
      const [count] = f.call(countOccurrences, from, end, delimiter.address, delimiter.length);
      f.set(skips, skips.add(count.toI64U()).add(2));
    });
    const size = f.variable(i32(0));
    f.while(skips.ge(0), (exit) => {
      const [match] = f.call(findBytes, from, end, delimiter.address, delimiter.length);
      const found = f.let(delimiter.length.select(match, i32(0)));
      f.if(skips.isZero(), () => f.set(size, found.select(found, end).sub(from)));
      f.jumpIf(skips.isZero().or(found.isZero()), exit);
      f.set(from, found.add(delimiter.length));
      f.set(skips, skips.sub(1));
    });
    return bytesDatum(from, size);
  }),
);

function measuredFunctions(kind: 'text' | 'bytea', measure: Measure): ScalarFunction[] {
  const substrings = [
    scalar('substring', [kind, 'integer'], { kind }, substring(measure), NEVER_FAILS),
    scalar('substring', [kind, 'integer', 'integer'], { kind }, substring(measure)),
  ];
  return [
    ...substrings,
    ...substrings.map((overload) => alias('substr', overload)),
    scalar('length', [kind], INTEGER, length(measure), NEVER_FAILS),
    scalar('octet_length', [kind], INTEGER, length(OCTETS), NEVER_FAILS),
    scalar('bit_length', [kind], INTEGER, length(OCTETS, 8), NEVER_FAILS),
    scalar('position', [kind, kind], INTEGER, position(measure), NEVER_FAILS),
  ];
}

export const SLICES: readonly ScalarFunction[] = [
  ...measuredFunctions('text', CHARACTERS),
  ...measuredFunctions('bytea', OCTETS),
  scalar('char_length', ['text'], INTEGER, length(CHARACTERS), NEVER_FAILS),
  scalar('character_length', ['text'], INTEGER, length(CHARACTERS), NEVER_FAILS),
  scalar('strpos', ['text', 'text'], INTEGER, position(CHARACTERS), NEVER_FAILS),
  scalar('left', ['text', 'integer'], TEXT, side('left'), NEVER_FAILS),
  scalar('right', ['text', 'integer'], TEXT, side('right'), NEVER_FAILS),
  scalar('starts_with', ['text', 'text'], BOOLEAN, startsWith, NEVER_FAILS),
  scalar('^@', ['text', 'text'], BOOLEAN, startsWith, NEVER_FAILS),
  scalar('split_part', ['text', 'text', 'integer'], TEXT, splitPart),
  ...Object.entries({ btrim: trim(true, true), ltrim: trim(true, false), rtrim: trim(false, true) }).flatMap(
    ([name, implementation]) => [
      scalar(name, ['text'], TEXT, implementation, NEVER_FAILS),
      scalar(name, ['text', 'text'], TEXT, implementation, NEVER_FAILS),
    ],
  ),
];
