import { errorOf, QuoinError } from '../../../core/errors.ts';
import { INTEGER, TEXT } from '../../../core/types/sql-type.ts';
import { load } from '../../../wasm/memory.ts';
import { type I32, i32, i64 } from '../../../wasm/scalars.ts';
import { bytesDatum, intDatum } from '../../values/datum.ts';
import { always, bytesOf, guarded, HOSTED, hosted, hostOf, intOf, NEVER_FAILS, orHost, scalar } from '../define.ts';
import type { Implementation, ScalarFunction } from '../definition.ts';
import { allocateText, MAX_TEXT_BYTES, TEXT_TOO_LONG } from './build.ts';
import { initialCapitals } from './letter-case.ts';
import { NEGATIVE_LENGTH } from './slices.ts';
import { afterCharacter, append, between, codeOf, countCharacters, endOf, isAscii } from './utf8.ts';

// The less common functions that make new text.

const LAST_CODE_POINT = 0x10ffffn;

export function repeat(text: string, count: bigint): string {
  if (Buffer.byteLength(text) * Number(count) > MAX_TEXT_BYTES) throw errorOf(TEXT_TOO_LONG);
  return text.repeat(Math.max(Number(count), 0));
}

const repetition: Implementation = always(
  guarded((emitter, args) => {
    const { f } = emitter;
    const [text, count] = [bytesOf(args[0]), intOf(args[1])];
    const result = allocateText(emitter, count.gt(0).select(count, i64(0)).mul(text.length.toI64U()));
    const cursor = f.variable(result.address);
    f.while(cursor.ltU(endOf(result)), () => append(f, cursor, text));
    return result;
  }),
);

/** Inline when the text is to grow and the filler is one byte. */
function pad(side: 'left' | 'right'): Implementation {
  return always(
    guarded((emitter, args) =>
      orHost(emitter, args, 'bytes', (giveUp) => {
        const { f } = emitter;
        const [text, filler] = [bytesOf(args[0]), args[2] && bytesOf(args[2])];
        if (filler) f.jumpIf(filler.length.ne(1), giveUp);
        const missing = f.let(intOf(args[1]).sub(countCharacters(f, text).toI64U()));
        f.jumpIf(missing.gtU(0xffff), giveUp);
        const address = f.let(emitter.allocate(text.length.add(missing.toI32())));
        const cursor = f.variable(address);
        if (side === 'right') append(f, cursor, text);
        f.forRange(0, missing.toI32(), () => {
          f.storeNarrow(1, cursor, filler ? load.u8(filler.address) : i32(codeOf(' ')));
          f.increment(cursor);
        });
        if (side === 'left') append(f, cursor, text);
        return between(address, cursor);
      }),
    ),
    hostOf((text: string, length: bigint, filler: string = ' ') => {
      const [characters, fillers] = [[...text], [...filler]];
      const missing = Number(length) - characters.length;
      if (missing <= 0 || filler === '') return characters.slice(0, Math.max(Number(length), 0)).join('');
      const whole = repeat(filler, BigInt(Math.floor(missing / fillers.length)));
      const padding = whole + fillers.slice(0, missing % fillers.length).join('');
      return side === 'left' ? padding + text : text + padding;
    }),
  );
}

const reverse: Implementation = always(
  guarded((emitter, [argument]) => {
    const { f } = emitter;
    const text = bytesOf(argument);
    const address = f.let(emitter.allocate(text.length));
    const [position, end] = [f.variable(text.address), f.let(endOf(text))];
    const placeOf = (next: I32): I32 => address.add(end.sub(next));
    f.while(position.ltU(end), () =>
      f.if(
        load.u8(position).ltU(0x80),
        () => {
          f.storeNarrow(1, placeOf(position.add(1)), load.u8(position));
          f.increment(position);
        },
        () => {
          const next = f.let(afterCharacter(position));
          f.forRange(position, next, (byte) => f.storeNarrow(1, placeOf(next).add(byte.sub(position)), load.u8(byte)));
          f.set(position, next);
        },
      ),
    );
    return bytesDatum(address, text.length);
  }),
);

const firstCodePoint: Implementation = always(
  guarded(
    (emitter, args) =>
      orHost(emitter, args, 'int', (giveUp) => {
        const { address, length } = bytesOf(args[0]);
        const byte = emitter.f.let(length.select(load.u8(address), i32(0)));
        emitter.f.jumpIf(byte.geU(0x80), giveUp);
        return intDatum(byte.toI64U());
      }),
    { min: 0n, max: LAST_CODE_POINT },
  ),
  hostOf((text: string) => BigInt(text.codePointAt(0) ?? 0)),
);

function character(code: bigint): string {
  const isSurrogate = code >= 0xd800n && code <= 0xdfffn;
  if (code <= 0n || code > LAST_CODE_POINT || isSurrogate)
    throw new QuoinError('value_past_limit', `No character has the code ${code}.`);
  return String.fromCodePoint(Number(code));
}

/** Inline for ASCII, where one bit tells a letter's case. */
const capitalize: Implementation = always(
  guarded((emitter, args) =>
    orHost(emitter, args, 'bytes', (giveUp) => {
      const { f } = emitter;
      const { address, length } = bytesOf(args[0]);
      const [target, isInWord] = [f.let(emitter.allocate(length)), f.variable(i32(0))];
      f.forRange(0, length, (offset) => {
        const byte = f.let(load.u8(address.add(offset)));
        f.jumpIf(byte.geU(0x80), giveUp);
        const isLetter = f.let(byte.or(0x20).sub(codeOf('a')).ltU(26));
        f.storeNarrow(1, target.add(offset), isLetter.select(byte.and(0x5f).or(isInWord.shl(5)), byte));
        f.set(isInWord, isLetter.or(byte.sub(codeOf('0')).ltU(10)));
      });
      return bytesDatum(target, length);
    }),
  ),
  hostOf((text: string) => initialCapitals(text)),
);

/** The first mention of a character counts. One with no partner is dropped. */
function replacementsOf(from: string, to: string): Map<string, string> {
  const targets = [...to];
  return new Map([...from].map((source, index): [string, string] => [source, targets[index] ?? '']).reverse());
}

/** Inline, by a table of bytes, when both sets are constant and ASCII. */
const translate: Implementation = {
  specialize: ([, { constant: from }, { constant: to }]) => {
    if (!isAscii(from) || !isAscii(to)) return HOSTED;
    return guarded((emitter, [argument]) => {
      const { f } = emitter;
      const text = bytesOf(argument);
      // The high byte of an entry is 1 to keep the low one.
      const entries = Uint16Array.from({ length: 256 }, (_, byte) => 0x100 | byte);
      for (const [source, target] of replacementsOf(from, to))
        entries[codeOf(source)] = target ? 0x100 | codeOf(target) : 0;
      const table = emitter.constantBytes(new Uint8Array(entries.buffer));
      const start = f.let(emitter.allocate(text.length));
      const cursor = f.variable(start);
      f.forRange(text.address, endOf(text), (position) => {
        const entry = f.let(load.u16(table.add(load.u8(position).shl(1))));
        f.storeNarrow(1, cursor, entry);
        f.increment(cursor, entry.shrU(8));
      });
      return between(start, cursor);
    });
  },
  host: hostOf((text: string, from: string, to: string) => {
    const replacements = replacementsOf(from, to);
    return Array.from(text, (source) => replacements.get(source) ?? source).join('');
  }),
};

function overlay(text: string, insert: string, start: bigint, count: bigint = BigInt([...insert].length)): string {
  if (start <= 0n) throw errorOf(NEGATIVE_LENGTH);
  const characters = [...text];
  const after = characters.slice(Math.max(Number(start + count) - 1, 0));
  return characters.slice(0, Number(start) - 1).join('') + insert + after.join('');
}

export const RESHAPING: readonly ScalarFunction[] = [
  scalar('lpad', ['text', 'integer'], TEXT, pad('left')),
  scalar('lpad', ['text', 'integer', 'text'], TEXT, pad('left')),
  scalar('rpad', ['text', 'integer'], TEXT, pad('right')),
  scalar('rpad', ['text', 'integer', 'text'], TEXT, pad('right')),
  scalar('repeat', ['text', 'integer'], TEXT, repetition),
  scalar('reverse', ['text'], TEXT, reverse, NEVER_FAILS),
  scalar('ascii', ['text'], INTEGER, firstCodePoint, NEVER_FAILS),
  scalar('chr', ['integer'], TEXT, hosted(character)),
  scalar('initcap', ['text'], TEXT, capitalize, NEVER_FAILS),
  scalar('translate', ['text', 'text', 'text'], TEXT, translate, NEVER_FAILS),
  scalar('overlay', ['text', 'text', 'integer'], TEXT, hosted(overlay)),
  scalar('overlay', ['text', 'text', 'integer', 'integer'], TEXT, hosted(overlay)),
];
