import { errorOf, fault, QuoinError } from '../../core/errors.ts';
import type { Label } from '../../wasm/function-builder.ts';
import { load } from '../../wasm/memory.ts';
import { routine } from '../../wasm/routine.ts';
import { I32, i32 } from '../../wasm/scalars.ts';
import { i8x16 } from '../../wasm/simd.ts';
import { checkInterrupt } from '../runtime/host-services.ts';
import type { Emitter } from './definition.ts';
import { findBytes } from './search.ts';
import { afterCharacter, type Bytes, between, codeOf, countCharacters, endOf, skipCharacters } from './text/utf8.ts';

// LIKE for any pattern, in JavaScript and in Wasm. On a mismatch both go back only to the latest %, and a long run of _
// costs no more than a short one.

const ANY_RUN = Symbol('%');
const ANY_CHARACTER = Symbol('_');
/** A pattern is its wildcards and the runs of plain text between them. */
export type Piece = string | typeof ANY_RUN | typeof ANY_CHARACTER;
/** Matches one character or more. */
export const ANY_TEXT: readonly Piece[] = [ANY_CHARACTER, ANY_RUN];

export const BACKSLASH = '\\';
const ENDS_IN_ESCAPE = fault('invalid_escape_sequence', 'A LIKE pattern must not end with its escape character.');
const [NO_MATCH, MATCH, MALFORMED] = [0, 1, 2];

/** The pattern's pieces, or what is wrong with it. */
export function parsePattern(pattern: string, escapeMark: string): Piece[] | QuoinError {
  if ([...escapeMark].length > 1)
    return new QuoinError('invalid_escape_sequence', 'The ESCAPE of LIKE must be one character, or empty.');
  const pieces: Piece[] = [];
  let isEscaped = false;
  for (const character of pattern) {
    const last = pieces.at(-1);
    if (!isEscaped && character === escapeMark) {
      isEscaped = true;
      continue;
    }
    if (!isEscaped && character === '_') pieces.push(ANY_CHARACTER);
    else if (!isEscaped && character === '%') {
      if (last !== ANY_RUN) pieces.push(ANY_RUN);
    } else if (typeof last === 'string') pieces[pieces.length - 1] = last + character;
    else pieces.push(character);
    isEscaped = false;
  }
  return isEscaped ? errorOf(ENDS_IN_ESCAPE) : pieces;
}

export function matchesPieces(text: string, pieces: readonly Piece[]): boolean {
  const characters = /[\ud800-\udbff]/.test(text) ? [...text] : text;
  /** A character to match, a number of them to skip, or a %. */
  const steps: (string | number | typeof ANY_RUN)[] = [];
  for (const piece of pieces) {
    const last = steps.at(-1);
    if (typeof piece === 'string') for (const character of piece) steps.push(character);
    else if (piece === ANY_RUN) steps.push(piece);
    else if (typeof last === 'number') steps[steps.length - 1] = last + 1;
    else steps.push(1);
  }
  let [position, next, retryPosition, retryStep] = [0, 0, 0, -1];
  while (position < characters.length) {
    const step = steps.at(next++);
    if (step === ANY_RUN) [retryPosition, retryStep] = [position, next];
    else if (typeof step === 'number') position += step;
    else if (step === characters[position]) position++;
    else if (retryStep < 0) return false;
    else [position, next] = [++retryPosition, retryStep];
  }
  return position === characters.length && steps.slice(next).every((step) => step === ANY_RUN);
}

/** A run of at least this many _ is a gap. It has a note of where it last lay in the text, so that it can slide on. */
const GAP_LENGTH = 16;
const GAP = { patternEnd: 0, textStart: 4, textEnd: 8 } as const;
/** A cancel is noticed after about this many bytes of the pattern have been tried in vain. */
const BYTES_BETWEEN_CHECKS = 1 << 16;

const startsGap = (address: I32): I32 =>
  i8x16.bitmask(i8x16.eq(load.v128(address), i8x16.splat(i32(codeOf('_'))))).eq(0xffff);

/** Gives the addresses after a gap in the text, or 0 if that is too short, and in the pattern. */
const crossGap = routine(
  'crossGap',
  [I32, I32, I32, I32, I32],
  [I32, I32],
  (f, position, end, gap, patternEnd, note) => {
    const [from, count] = [f.variable(load.i32(note, GAP.textEnd)), f.variable(i32(0))];
    f.if(
      from,
      () => f.set(count, countCharacters(f, between(load.i32(note, GAP.textStart), position))),
      () => {
        f.while(
          gap
            .add(count)
            .ltU(patternEnd)
            .and(load.u8(gap.add(count)).eq(codeOf('_'))),
          () => f.increment(count),
        );
        f.store(note, gap.add(count), GAP.patternEnd);
        f.set(from, position);
      },
    );
    // A gap is reached only at later and later places, so the count is at least 1.
    const lastCharacter = skipCharacters(f, from, end, f.let(count.sub(1)));
    f.if(lastCharacter.eq(end), () => f.return(i32(0), i32(0)));
    f.store(note, position, GAP.textStart);
    f.store(note, afterCharacter(lastCharacter), GAP.textEnd);
    f.return(load.i32(note, GAP.textEnd), load.i32(note, GAP.patternEnd));
  },
);

const isSpecial = (byte: I32): I32 =>
  [...`%_${BACKSLASH}`].map((mark) => byte.eq(codeOf(mark))).reduce((a, b) => a.or(b));

/** Matches a pattern whose escape character is the backslash. The notes of its gaps take as many bytes as it does. */
const matchPattern = routine(
  'matchPattern',
  [I32, I32, I32, I32, I32],
  [I32],
  (f, text, end, pattern, patternEnd, notes) => {
    const [position, next] = [f.variable(text), f.variable(pattern)];
    // Where the latest % ended in the text and in the pattern, and where the plain run after it ends.
    const [retryPosition, retryNext, runEnd] = [f.variable(text), f.variable(i32(0)), f.variable(i32(0))];
    const wasted = f.variable(i32(0));
    f.forRange(
      GAP_LENGTH,
      patternEnd.sub(pattern).add(1),
      (offset) => f.store(notes.add(offset).sub(GAP_LENGTH), i8x16.splat(i32(0))),
      GAP_LENGTH,
    );
    const resumeAfterRun = (from: I32, again: Label): void => {
      const length = f.let(runEnd.sub(retryNext));
      f.set(retryPosition, f.call(findBytes, from, end, retryNext, length)[0]);
      f.if(retryPosition.isZero(), () => f.return(i32(NO_MATCH)));
      f.set(position, retryPosition.add(length));
      f.set(next, runEnd);
      f.jump(again);
    };
    f.block((textEnded) =>
      f.loop((again) => {
        f.jumpIf(position.geU(end), textEnded);
        f.if(next.ltU(patternEnd), () => {
          const byte = f.variable(load.u8(next));
          f.increment(next);
          f.if(byte.eq(codeOf('%')), () => {
            f.if(next.eq(patternEnd), () => f.return(i32(MATCH)));
            f.set(retryNext, next);
            f.set(runEnd, next);
            f.while(runEnd.ltU(patternEnd).and(isSpecial(load.u8(runEnd)).isZero()), () => f.increment(runEnd));
            resumeAfterRun(position, again);
          });
          f.if(byte.eq(codeOf('_')), () => {
            const gap = f.let(next.sub(1));
            f.if(patternEnd.sub(gap).geU(GAP_LENGTH).and(startsGap(gap)), () => {
              const note = notes.add(gap.sub(pattern).and(-GAP_LENGTH));
              const [inText, inPattern] = f.call(crossGap, position, end, gap, patternEnd, note);
              f.if(inText.isZero(), () => f.return(i32(NO_MATCH)));
              f.set(position, inText);
              f.set(next, inPattern);
              f.jump(again);
            });
            f.set(position, afterCharacter(position));
            f.jump(again);
          });
          f.if(byte.eq(codeOf(BACKSLASH)), () => {
            f.if(next.eq(patternEnd), () => f.return(i32(MALFORMED)));
            f.set(byte, load.u8(next));
            f.increment(next);
          });
          const isSame = f.let(byte.eq(load.u8(position)));
          f.increment(position);
          f.jumpIf(isSame, again);
        });
        f.if(retryNext.isZero(), () => f.return(i32(NO_MATCH)));
        f.increment(wasted, next.sub(retryNext));
        f.if(wasted.gtU(BYTES_BETWEEN_CHECKS), () => {
          f.call(checkInterrupt);
          f.set(wasted, i32(0));
        });
        resumeAfterRun(afterCharacter(retryPosition), again);
      }),
    );
    f.forRange(next, patternEnd, (rest) => f.if(load.u8(rest).ne(codeOf('%')), () => f.return(i32(NO_MATCH))));
    f.return(i32(MATCH));
  },
);

export function matchGeneral(emitter: Emitter, text: Bytes, pattern: Bytes): I32 {
  const notes = emitter.allocate(pattern.length);
  const [outcome] = emitter.f.call(matchPattern, text.address, endOf(text), pattern.address, endOf(pattern), notes);
  emitter.failIf(outcome.eq(MALFORMED), ENDS_IN_ESCAPE);
  return outcome;
}
