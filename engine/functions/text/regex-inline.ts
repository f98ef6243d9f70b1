import type { RE2JS } from 're2js';
import type { Label } from '../../../wasm/function-builder.ts';
import { i32, i64 } from '../../../wasm/scalars.ts';
import { bytesDatum, type Datum, type Form, intDatum } from '../../values/datum.ts';
import { bytesOf, datumVariable, guarded } from '../define.ts';
import type { Emitter, Inline } from '../definition.ts';
import { movesOf } from './regex-moves.ts';
import { type Group, Search } from './regex-search.ts';
import { append, type Bytes, between, endOf } from './utf8.ts';

// The functions of a constant pattern's matches, in generated code. Each is undefined if it must be left to the host.

/** Room for a result is taken beforehand, as if there were a match at every byte. */
const LONGEST_REPLACEMENT = 100;

interface Searching {
  readonly emitter: Emitter;
  readonly text: Bytes;
  readonly search: Search;
  /** Sets the result, which is NULL until then. */
  give(result: Datum & Partial<Pick<Group, 'isNull'>>): void;
}

function bySearch(
  regex: RE2JS,
  groups: readonly number[],
  form: Form,
  compute: (searching: Searching) => void,
): Inline | undefined {
  const moves = movesOf(regex);
  if (!moves) return undefined;
  return guarded((emitter, args) => {
    const { f } = emitter;
    const text = bytesOf(args[0]);
    const [[datum, assign], isNull] = [datumVariable(f, form), f.variable(i32(1))];
    const give: Searching['give'] = (result) => {
      assign(result);
      f.set(isNull, result.isNull ?? i32(0));
    };
    f.block((done) => {
      f.block((giveUp: Label) => {
        compute({ emitter, text, search: new Search(emitter, moves, text, groups, giveUp), give });
        f.jump(done);
      });
      give(emitter.callHost(args));
    });
    return { ...datum, isNull };
  });
}

/** Makes a result of some groups of the first match. */
export function fromFirstMatch(
  regex: RE2JS,
  groups: readonly number[],
  make: (emitter: Emitter, texts: readonly Group[]) => Bytes,
): Inline | undefined {
  return bySearch(regex, groups, 'bytes', ({ emitter, search, give }) =>
    search.forEachMatch((stop) => {
      const texts = groups.map((group) => search.group(group));
      give(make(emitter, texts));
      emitter.f.jump(stop);
    }),
  );
}

export function countMatches(regex: RE2JS): Inline | undefined {
  return bySearch(regex, [], 'int', ({ emitter: { f }, search, give }) => {
    const count = f.variable(i64(0));
    search.forEachMatch(() => f.set(count, count.add(1)));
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

export function replaceMatches(regex: RE2JS, replacement: string, replacesAll: boolean): Inline | undefined {
  const replacementBytes = Buffer.byteLength(replacement);
  if (replacementBytes > LONGEST_REPLACEMENT) return undefined;
  const pieces = piecesOf(replacement).filter((piece) => typeof piece === 'string' || piece <= regex.groupCount());
  const groups = pieces.filter((piece) => typeof piece === 'number');
  return bySearch(regex, groups, 'bytes', ({ emitter, text, search, give }) => {
    const { f } = emitter;
    const plain = (bytes: Uint8Array): Bytes =>
      bytesDatum(emitter.constantBytes(bytes), emitter.constantNumber(bytes.length));
    const mostMatches = replacesAll ? text.length.add(1) : i32(1);
    const room = text.length.mul(1 + groups.length).add(mostMatches.mul(emitter.constantNumber(replacementBytes)));
    const result = f.let(emitter.allocate(room));
    const [cursor, rest] = [f.variable(result), f.variable(text.address)];
    search.forEachMatch((stop) => {
      append(f, cursor, between(rest, search.group(0).address));
      for (const piece of pieces)
        append(f, cursor, typeof piece === 'number' ? search.group(piece) : plain(Buffer.from(piece)));
      f.set(rest, endOf(search.group(0)));
      if (!replacesAll) f.jump(stop);
    });
    append(f, cursor, between(rest, endOf(text)));
    give(between(result, cursor));
  });
}
