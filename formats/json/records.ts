import { codeOf, JsonCursor } from '../../core/json/cursor.ts';
import { FAULT } from '../../core/json/faults.ts';
import { bufferOf } from '../../core/vectors/read.ts';
import { withWorkbench } from '../../core/vectors/workbench.ts';
import { routine } from '../../wasm/routine.ts';
import { I32 } from '../../wasm/scalars.ts';
import type { Opening } from '../text/blocks.ts';
import { CR, LF, SPACE, TAB } from '../text/cells.ts';
import { firstFault } from './damage.ts';
import { endOfNested } from './nested.ts';

/* Finds where a file's records begin and end, so that it can be cut into blocks. */

export interface JsonLayout {
  /** The records are the elements of one array, rather than following each other. */
  readonly isArray: boolean;
  /** Every key becomes a column, so the limit on columns applies to keys. */
  readonly wantsAll: boolean;
}

const [COMMA, OPEN_ARRAY, OPEN_OBJECT] = Buffer.from(',[{');
export const CLOSE_ARRAY = codeOf(']');
/** So much of a record that does not end is searched for damage. */
const SEARCHED_BYTES = 2 ** 20;
/** A fault this near the end of a part may only be a word or an escape that the part's end cut. */
const LONGEST_TOKEN = 16;

export function skipSpace(bytes: Uint8Array, start: number): number {
  let at = start;
  while (at < bytes.length && (bytes[at] === SPACE || bytes[at] === LF || bytes[at] === CR || bytes[at] === TAB)) at++;
  return at;
}

/** Both formats read an array of objects, or objects that follow each other on any number of lines. */
export function openJson(head: Uint8Array, isWhole: boolean, wantsAll: boolean): Opening<JsonLayout> | undefined {
  const first = skipSpace(head, 0);
  if (first === head.length && !isWhole) return undefined;
  const isArray = head[first] === OPEN_ARRAY;
  const endOfRecords = (bytes: Uint8Array): number =>
    (isArray ? 0 : endOfLines(bytes)) || endOfObjects(bytes) || (startsWithDamage(bytes) ? bytes.length : 0);
  return { layout: { isArray, wantsAll }, start: isArray ? first + 1 : 0, endOfRecords };
}

/** Valid JSON has a closing brace, a line break and an opening brace in a row only between two records. */
function endOfLines(bytes: Uint8Array): number {
  const buffer = bufferOf(bytes);
  const brace = buffer.lastIndexOf('}\n{');
  return (brace < 0 ? buffer.lastIndexOf('}\r\n{') : brace) + 1;
}

const END_OF_OBJECTS = routine('endOfJsonObjects', [I32, I32], [I32], (f, text, length) => {
  const cursor = new JsonCursor(f, text, f.let(text.add(length)));
  f.loop((again) => {
    const wholeLength = f.let(cursor.at.sub(text));
    cursor.advance(cursor.skipSpace().eq(COMMA));
    f.if(cursor.skipSpace().eq(OPEN_OBJECT), () => {
      f.set(cursor.at, f.call(endOfNested, cursor.at, cursor.end)[0]);
      f.jumpIf(cursor.at, again);
    });
    f.return(wholeLength);
  });
});

function endOfObjects(bytes: Uint8Array): number {
  return withWorkbench((bench) => bench.run(END_OF_OBJECTS, bench.place(bytes), bytes.length));
}

/**
 * After a lost quote or bracket, no record ever ends. Such bytes are made a block as they are, so that the damage is
 * reported, and not a record that is too long.
 */
function startsWithDamage(bytes: Uint8Array): boolean {
  const first = skipSpace(bytes, 0);
  const start = bytes[first] === COMMA || bytes[first] === CLOSE_ARRAY ? skipSpace(bytes, first + 1) : first;
  if (start === bytes.length) return false;
  if (bytes[first] === CLOSE_ARRAY || bytes[start] !== OPEN_OBJECT) return true;
  const part = bytes.subarray(start, start + SEARCHED_BYTES);
  const fault = firstFault(part, 0);
  return fault?.kind === FAULT.syntax && fault.position < part.length - LONGEST_TOKEN;
}
