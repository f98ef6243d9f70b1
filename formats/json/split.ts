import { codeOf } from '../../core/json/cursor.ts';
import { FAULT, isFault } from '../../core/json/faults.ts';
import { decodeString } from '../../core/json/strings.ts';
import { LIMITS } from '../../core/limits.ts';
import { itemAt } from '../../core/vectors/routine-parts.ts';
import type { Workbench } from '../../core/vectors/workbench.ts';
import { load } from '../../wasm/memory.ts';
import { routine } from '../../wasm/routine.ts';
import { I32, i32 } from '../../wasm/scalars.ts';
import { ABSENT, type Cells, TextFault } from '../text/cells.ts';
import { ANY_FAMILY, FAMILY } from '../text/evidence.ts';
import type { BlockTask, SplitBlock, SplitColumn } from '../text/parse-block.ts';
import { badRecord, unexpected } from './damage.ts';
import { type Key, listFields, SEEN, SEPARATION } from './fields.ts';
import { CLOSE_ARRAY, type JsonLayout, skipSpace } from './records.ts';

/** Bounds that take more than this are checked against the memory limit. */
const LARGE_BOUNDS_BYTES = 2 ** 24;

/** Splits a block of JSON objects, which is on the workbench, into one column of tokens for each name. */
export function splitJson(
  bench: Workbench,
  bytes: Buffer,
  { layout, isFirst, isLast }: BlockTask<JsonLayout>,
  checkRoom: (bytes: number) => void,
): SplitBlock {
  // The first block of an array starts after its bracket, and any other after an element.
  const inArray = isFirst ? SEPARATION.commaAfterFirst : SEPARATION.comma;
  const fields = listFields(bench, bytes, layout.isArray ? inArray : SEPARATION.space);
  if (typeof fields === 'number') throw badRecord(bytes, fields);
  if (layout.isArray) checkEndOfElements(bytes, fields.end, isLast);

  const { rowCount: count, keys } = fields;
  const names = keys.map((key) => nameOf(bytes, key));
  const seenByName = new Map<string, number>();
  for (const [index, name] of names.entries()) seenByName.set(name, (seenByName.get(name) ?? 0) | keys[index].seen);
  if (layout.wantsAll && seenByName.size > LIMITS.columns) {
    const reason = `a table may have at most ${LIMITS.columns} columns, and each key makes one. Choose some with \`columns\``;
    throw new TextFault(keys[LIMITS.columns].start, reason, 'LIMIT');
  }
  const size = 8 * count * seenByName.size;
  if (size > LARGE_BOUNDS_BYTES) checkRoom(size);
  const allBounds = bench.words(bench.takeOnes(size), size / 4);
  const boundsByName = new Map<string, Int32Array>();
  const columns = [...seenByName].map(([name, seen], index): SplitColumn => {
    const cells = { bytes, bounds: allBounds.subarray(2 * count * index, 2 * count * (index + 1)), count };
    boundsByName.set(name, cells.bounds);
    return {
      name,
      families: familiesOf(seen),
      isNested: (seen & SEEN.nested) !== 0,
      cells: (asJson) => (asJson || !(seen & SEEN.string) ? cells : unquote(bench, cells, seen)),
      // A null has an end, though no start.
      isLeftOut: (row) => cells.bounds[2 * row + 1] === ABSENT,
    };
  });
  fields.deal(names.map((name) => boundsByName.get(name) as Int32Array));
  return { rowCount: count, columns, skippedRows: 0 };
}

function checkEndOfElements(bytes: Buffer, end: number, isLast: boolean): void {
  if (end === bytes.length && !isLast) return;
  if (bytes[end] !== CLOSE_ARRAY) throw unexpected(bytes, end, '"," or "]"');
  const rest = skipSpace(bytes, end + 1);
  if (rest < bytes.length) throw unexpected(bytes, rest, 'the end of the file');
}

function nameOf(bytes: Buffer, { start, end }: Key): string {
  try {
    return JSON.parse(bytes.toString('utf8', start, end));
  } catch {
    throw new TextFault(start, BAD_ESCAPE);
  }
}

function familiesOf(seen: number): number {
  const only = (kind: number, families: number): number => (seen & kind ? families : ANY_FAMILY);
  return (
    only(SEEN.string, FAMILY.date | FAMILY.time) & only(SEEN.number, FAMILY.number) & only(SEEN.boolean, FAMILY.boolean)
  );
}

const BAD_ESCAPE = 'a string has a backslash that starts no valid escape';

/**
 * Makes each string's bounds those of its contents. If there is a `spare` to work in, escapes are decoded in place. It
 * returns 0, or a fault whose position it has put in `spare`.
 */
const UNQUOTE = routine(
  'unquoteJsonCells',
  [I32, I32, I32, I32, I32],
  [I32],
  (f, text, bounds, count, isMixed, spare) => {
    f.forRange(0, count, (row) =>
      f.block((skip) => {
        const cell = f.let(itemAt(bounds, row, 8));
        f.jumpIf(load.i32(cell).lt(0), skip);
        f.if(isMixed, () => f.jumpIf(load.u8(text.add(load.i32(cell))).ne(codeOf('"')), skip));
        const start = f.let(load.i32(cell).add(1));
        const length = f.variable(load.i32(cell, 4).sub(1).sub(start));
        f.if(spare, () => {
          const [stop, written] = f.call(decodeString, text.add(start), text.add(load.i32(cell, 4)), spare, i32(1));
          f.if(isFault(written), () => {
            f.store(spare, stop.sub(text));
            f.return(written);
          });
          f.if(written.sub(spare).ne(length), () => {
            f.set(length, written.sub(spare));
            f.copyMemory(text.add(start), spare, length);
          });
        });
        f.store(cell, start);
        f.store(cell, start.add(length), 4);
      }),
    );
    f.return(i32(0));
  },
);

function unquote(bench: Workbench, cells: Cells, seen: number): Cells {
  const { bytes, bounds, count } = cells;
  return bench.scoped(() => {
    const spare = seen & SEEN.escape ? bench.take(bytes.length) : 0;
    const isMixed = seen & ~(SEEN.string | SEEN.escape);
    const fault = bench.run(UNQUOTE, bytes.byteOffset, bounds.byteOffset, count, isMixed, spare);
    if (fault === 0) return cells;
    const reason =
      fault === FAULT.surrogate ? 'a string has half of a surrogate pair, which is no character' : BAD_ESCAPE;
    throw new TextFault(bench.words(spare, 1)[0], reason);
  });
}
