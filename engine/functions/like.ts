import { QuoinError } from '../../core/errors.ts';
import { BOOLEAN } from '../../core/types/sql-type.ts';
import type { Value } from '../../core/types/value.ts';
import { sameBytes } from '../../core/vectors/routine-parts.ts';
import { type I32, i32 } from '../../wasm/scalars.ts';
import type { Late } from '../kernels/run.ts';
import { boolDatum, bytesDatum } from '../values/datum.ts';
import { bytesOf, guarded, HOSTED, hostOf, NEVER_FAILS, orHost, scalar } from './define.ts';
import type { Emitter, Implementation, ScalarFunction, Varying } from './definition.ts';
import { ANY_TEXT, BACKSLASH, matchesPieces, matchGeneral, type Piece, parsePattern } from './like-matchers.ts';
import { findBytes, sameWhere } from './search.ts';
import { copyInCase, inCase } from './text/letter-case.ts';
import { type Bytes, endOf } from './text/utf8.ts';

/** The longest run of bytes that every match contains. */
export function requiredSubstring(pattern: string, escapeMark: string = BACKSLASH): Uint8Array | undefined {
  const pieces = parsePattern(pattern, escapeMark);
  return pieces instanceof QuoinError ? undefined : longestRun(pieces);
}

function longestRun(pieces: readonly Piece[]): Uint8Array | undefined {
  const runs = pieces.filter((piece) => typeof piece === 'string').map((run) => Buffer.from(run));
  return runs.sort((a, b) => b.length - a.length).at(0);
}

/** A constant pattern. Its code depends on its form alone, and so serves whatever words a user searches for. */
interface Pattern {
  /** A character for each piece: the wildcard, or whether the run of text fits one SIMD word. */
  readonly form: string;
  readonly pieces: Late<readonly Piece[]>;
}

const [SHORT_RUN, LONG_RUN] = ['s', 'l'];
const SHORT_RUN_BYTES = 16;
const MOST_INLINE_PIECES = 32;

function formOf(pieces: readonly Piece[]): string {
  const characterOf = (piece: Piece): string | undefined => {
    if (typeof piece !== 'string') return piece.description;
    return Buffer.byteLength(piece) <= SHORT_RUN_BYTES ? SHORT_RUN : LONG_RUN;
  };
  return pieces.map(characterOf).join('');
}

function lateBytes(emitter: Emitter, bytes: Late<Uint8Array>): Bytes {
  return bytesDatum(
    emitter.constantBytes(bytes),
    emitter.constantNumber((run) => bytes(run).length),
  );
}

/** For a pattern without `_`: compares its first and last runs in place, and searches for the others in order. */
function matchRuns(emitter: Emitter, text: Bytes, { form, pieces }: Pattern): I32 {
  const { f } = emitter;
  const bytesAt =
    (index: number): Late<Buffer> =>
    (run) =>
      Buffer.from(String(pieces(run)[index]));
  const isRun = (index: number): boolean => form[index] === SHORT_RUN || form[index] === LONG_RUN;
  const edgeAt = (index: number): { length: I32; isAt(address: I32): I32 } => {
    if (!isRun(index)) return { length: i32(0), isAt: () => i32(1) };
    const { address: wanted, length } = lateBytes(emitter, bytesAt(index));
    if (form[index] === LONG_RUN) return { length, isAt: (address) => sameBytes(f, address, wanted, length) };
    const places = emitter.constantNumber((run) => (1 << bytesAt(index)(run).length) - 1);
    return { length, isAt: (address) => sameWhere(address, wanted, places) };
  };
  const isExact = !form.includes('%');
  const [prefix, suffix] = [edgeAt(0), edgeAt(isExact ? -1 : form.length - 1)];
  const middle = [...Array(form.length).keys()].slice(1, -1).filter(isRun);
  const matches = f.variable(i32(0));
  f.block((done) => {
    f.jumpIf(isExact ? text.length.ne(prefix.length) : text.length.ltU(prefix.length.add(suffix.length)), done);
    const end = f.let(endOf(text).sub(suffix.length));
    const endsMatch = f.let(prefix.isAt(text.address).and(suffix.isAt(end)));
    if (middle.length > 0) f.jumpIf(endsMatch.isZero(), done);
    let from = text.address.add(prefix.length);
    for (const index of middle) {
      const { address, length } = lateBytes(emitter, bytesAt(index));
      const [found] = f.call(findBytes, from, end, address, length);
      f.jumpIf(found.isZero(), done);
      from = found.add(length);
    }
    f.set(matches, endsMatch);
  });
  return matches;
}

function matchConstant(emitter: Emitter, text: Bytes, pattern: Pattern): I32 {
  const { f } = emitter;
  const { form, pieces } = pattern;
  if (form.length <= MOST_INLINE_PIECES && !form.includes('_')) return matchRuns(emitter, text, pattern);
  const spell = (piece: Piece): string | undefined =>
    typeof piece === 'string' ? piece.replace(/[%_\\]/g, '\\$&') : piece.description;
  const spelled = lateBytes(emitter, (run) => Buffer.from(pieces(run).map(spell).join('')));
  // Most texts lack the longest run, and a search tells that sooner.
  const longest = lateBytes(emitter, (run) => longestRun(pieces(run)) ?? new Uint8Array());
  const [found] = f.call(findBytes, text.address, endOf(text), longest.address, longest.length);
  const matches = f.variable(i32(0));
  f.if(found.or(longest.length.isZero()), () => f.set(matches, matchGeneral(emitter, text, spelled)));
  return matches;
}

/** Undefined for a malformed pattern, which raises only when a row reaches it. */
function patternOf({ value, decide }: Varying, parse: (value: Value) => Piece[] | QuoinError): Pattern | undefined {
  const form = decide((pattern) => {
    const pieces = parse(pattern);
    return pieces instanceof QuoinError ? undefined : formOf(pieces);
  });
  return form === undefined ? undefined : { form, pieces: (run) => parse(value(run)) as Piece[] };
}

function like(ignoresCase: boolean): Implementation {
  const fold = (text: string): string => (ignoresCase ? inCase(text, 'lower') : text);
  const parse = (pattern: Value, escapeMark: Value): Piece[] | QuoinError => {
    const pieces = parsePattern(String(pattern), String(escapeMark));
    return pieces instanceof QuoinError ? pieces : pieces.map((run) => (typeof run === 'string' ? fold(run) : run));
  };
  return {
    specialize: ([, pattern, escapeArgument]) => {
      const escapeMark = escapeArgument ? escapeArgument.constant : BACKSLASH;
      if (escapeMark === undefined) return HOSTED;
      const constant = pattern.varying && patternOf(pattern.varying, (value) => parse(value, escapeMark));
      if (!constant && escapeMark !== BACKSLASH) return HOSTED;
      return guarded((emitter, args) => {
        const match = (prepare: (text: Bytes) => Bytes): I32 =>
          constant
            ? matchConstant(emitter, prepare(bytesOf(args[0])), constant)
            : matchGeneral(emitter, prepare(bytesOf(args[0])), prepare(bytesOf(args[1])));
        if (!ignoresCase) return boolDatum(match((text) => text));
        return orHost(emitter, args, 'bool', (giveUp) =>
          boolDatum(match((text) => copyInCase(emitter, text, 'lower', giveUp))),
        );
      });
    },
    host: hostOf((text: string, pattern: string, escapeMark: string = BACKSLASH) => {
      const pieces = parse(pattern, escapeMark);
      if (!(pieces instanceof QuoinError)) return matchesPieces(fold(text), pieces);
      // An escape that ends the pattern is an error only if matching reaches it with text to spare.
      const start = parse(pattern.slice(0, -escapeMark.length), escapeMark);
      if (start instanceof QuoinError || matchesPieces(fold(text), [...start, ...ANY_TEXT])) throw pieces;
      return false;
    }),
  };
}

// Only a malformed pattern fails, which is no reason to keep a predicate from moving.
export const LIKE: readonly ScalarFunction[] = ['like', 'ilike'].flatMap((name) => [
  scalar(name, ['text', 'text'], BOOLEAN, like(name === 'ilike'), NEVER_FAILS),
  scalar(name, ['text', 'text', 'text'], BOOLEAN, like(name === 'ilike'), NEVER_FAILS),
]);
