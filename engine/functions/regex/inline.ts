import type { FunctionBuilder, Label } from '../../../wasm/function-builder.ts';
import { load } from '../../../wasm/memory.ts';
import { type I32, i32, i64 } from '../../../wasm/scalars.ts';
import { allowInterruptIfLong } from '../../runtime/interrupts.ts';
import { boolDatum, bytesDatum, type Datum, type Form, intDatum } from '../../values/datum.ts';
import { bytesOf, datumVariable, guarded, orHost } from '../define.ts';
import type { Emitter, Inline } from '../definition.ts';
import { MAX_TEXT_BYTES, TEXT_TOO_LONG } from '../text/build.ts';
import { append, type Bytes, between, endOf } from '../text/utf8.ts';
import { contains } from './characters.ts';
import type { Regex } from './regex.ts';
import { FOUND, Reader } from './scans.ts';
import { canSearch, type Group, Search } from './search.ts';
import { alphabetTable } from './tables.ts';
import type { Pattern } from './tree.ts';

// The functions of a constant pattern's matches, in generated code. Each is undefined if it must be left to the host.

const MOST_PIECES = 32;
/** What replaces a class is stored as one word. */
const FILLER_BYTES = 8;

interface Searching {
  readonly emitter: Emitter;
  readonly text: Bytes;
  readonly search: Search;
  /** Sets the result, which is NULL until then. */
  give(result: Datum & Partial<Pick<Group, 'isNull'>>): void;
}

/** Empty text may lie at address 0, which to a scan means that nothing was found. */
const searchable = (f: FunctionBuilder, { address, length }: Bytes): Bytes =>
  bytesDatum(f.let(length.select(address, i32(FOUND))), length);

function bySearch(
  regex: Regex,
  groups: readonly number[],
  form: Form,
  compute: (searching: Searching) => void,
): Inline | undefined {
  if (!canSearch(regex, groups)) return undefined;
  return guarded((emitter, args) => {
    const { f } = emitter;
    const text = searchable(f, bytesOf(args[0]));
    const [[datum, assign], isNull] = [datumVariable(f, form), f.variable(i32(1))];
    const give: Searching['give'] = (result) => {
      assign(result);
      f.set(isNull, result.isNull ?? i32(0));
    };
    f.block((done) => {
      f.block((giveUp: Label) => {
        compute({ emitter, text, search: new Search(emitter, regex, text, giveUp), give });
        f.jump(done);
      });
      give(emitter.callHost(args));
    });
    return { ...datum, isNull };
  });
}

export function testForMatch(regex: Regex, isNegated: boolean): Inline | undefined {
  if (!canSearch(regex, [])) return undefined;
  return guarded((emitter, args) =>
    orHost(emitter, args, 'bool', (giveUp) =>
      boolDatum(new Search(emitter, regex, bytesOf(args[0]), giveUp).hasMatch().xor(Number(isNegated))),
    ),
  );
}

/** Makes a result of some groups of the first match. */
export function fromFirstMatch(
  regex: Regex,
  groups: readonly number[],
  make: (emitter: Emitter, texts: readonly Group[]) => Bytes,
): Inline | undefined {
  return bySearch(regex, groups, 'bytes', ({ emitter, search, give }) =>
    search.forEachMatch(groups, (stop) => {
      const texts = groups.map((group) => search.group(group));
      give(make(emitter, texts));
      emitter.f.jump(stop);
    }),
  );
}

export function countMatches(regex: Regex): Inline | undefined {
  return bySearch(regex, [], 'int', ({ emitter: { f }, search, give }) => {
    const count = f.variable(i64(0));
    search.forEachMatch([], () => f.set(count, count.add(1)));
    give(intDatum(count));
  });
}

/** A replacement as its plain texts, and the numbers of the groups that it names. */
export function piecesOf(replacement: string): (string | number)[] {
  return replacement
    .split(/\\([1-9&\\])/)
    .map((piece, index) => (index % 2 === 0 || piece === '\\' ? piece : piece === '&' ? 0 : Number(piece)))
    .filter((piece) => piece !== '');
}

/** A text that is written piece by piece, and moves to twice the room whenever it outgrows its own. */
function growingText(emitter: Emitter, firstRoom: I32): { add(pieces: readonly Bytes[]): void; written: Bytes } {
  const { f } = emitter;
  const room = f.variable(firstRoom);
  const start = f.variable(emitter.allocate(room));
  const cursor = f.variable<I32>(start);
  const add = (pieces: readonly Bytes[]): void => {
    const needed = f.let(pieces.reduce((sum, { length }) => sum.add(length.toI64U()), cursor.sub(start).toI64U()));
    f.if(needed.gtU(room.toI64U()), () => {
      emitter.failIf(needed.gtU(MAX_TEXT_BYTES), TEXT_TOO_LONG);
      const [old, length] = [f.let<I32>(start), f.let(cursor.sub(start))];
      f.set(room, needed.toI32().shl(1).minU(MAX_TEXT_BYTES));
      f.set(start, emitter.allocate(room));
      f.set(cursor, start);
      append(f, cursor, bytesDatum(old, length));
    });
    for (const piece of pieces) append(f, cursor, piece);
  };
  return { add, written: between(start, cursor) };
}

export function replaceMatches(regex: Regex, replacement: string, replacesAll: boolean): Inline | undefined {
  const pieces = piecesOf(replacement).filter((piece) => typeof piece === 'string' || piece <= regex.groupCount);
  if (pieces.length > MOST_PIECES) return undefined;
  const groups = pieces.filter((piece) => typeof piece === 'number');
  const byClass = replacesAll && groups.length === 0 ? replaceClass(regex, Buffer.from(pieces.join(''))) : undefined;
  if (byClass) return byClass;
  return bySearch(regex, groups, 'bytes', ({ emitter, text, search, give }) => {
    const { f } = emitter;
    const textOf = (piece: string | number): Bytes => {
      if (typeof piece === 'number') return search.group(piece);
      return bytesDatum(emitter.constantBytes(Buffer.from(piece)), emitter.constantNumber(Buffer.byteLength(piece)));
    };
    const result = growingText(emitter, text.length.add(emitter.constantNumber(Buffer.byteLength(replacement))));
    const rest = f.variable(text.address);
    search.forEachMatch(groups, (stop) => {
      result.add([between(rest, search.group(0).address), ...pieces.map(textOf)]);
      f.set(rest, endOf(search.group(0)));
      if (!replacesAll) f.jump(stop);
    });
    result.add([between(rest, endOf(text))]);
    give(result.written);
  });
}

const unwrapped = (pattern: Pattern): Pattern =>
  pattern.kind === 'sequence' && pattern.parts.length === 1 ? unwrapped(pattern.parts[0]) : pattern;

/** Most global replacements drop or squeeze one class of characters, as with `\D` or `\s+`. That needs no automaton. */
function replaceClass(regex: Regex, filler: Uint8Array): Inline | undefined {
  const whole = unwrapped(regex.pattern);
  const takesRuns = whole.kind === 'repetition' && whole.least === 1 && !Number.isFinite(whole.most);
  const member = takesRuns ? whole.body : whole;
  if (member.kind !== 'character' || regex.takesShortest || filler.length > FILLER_BYTES) return undefined;
  return guarded((emitter, args) =>
    orHost(emitter, args, 'bytes', (giveUp) => {
      const { f } = emitter;
      const text = bytesOf(args[0]);
      const flags = Uint16Array.from(regex.alphabet.examples, (code) => Number(contains(member.set, code)));
      const members = emitter.constantBytes(new Uint8Array(flags.buffer));
      const end = f.let(endOf(text));
      const reader = new Reader(f, emitter.constantBytes(alphabetTable(regex.alphabet)), text.address, end);
      const growth = Math.max(filler.length, 1);
      f.jumpIf(text.length.gtU(Math.floor(MAX_TEXT_BYTES / growth)), giveUp);
      const result = f.let(emitter.allocate(text.length.mul(growth)));
      const [position, cursor, isInRun] = [f.variable(text.address), f.variable(result), f.variable(i32(0))];
      const fillerWord = f.let(load.i64(emitter.constantBytes(Buffer.concat([filler], FILLER_BYTES))));
      allowInterruptIfLong(f, text.length);
      f.while(position.ltU(end), () => {
        const { column, next } = reader.after(position);
        const isMember = f.let(load.u8(members.add(column)));
        f.store(cursor, isMember.select(fillerWord, load.i64(position)));
        f.increment(cursor, isMember.select(isInRun.isZero().mul(filler.length), next.sub(position)));
        if (takesRuns) f.set(isInRun, isMember);
        f.set(position, next);
      });
      return between(result, cursor);
    }),
  );
}
