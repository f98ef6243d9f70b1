import { bufferOf } from '../../vectors/read.ts';
import { ABSENT, type Cells, hasValue, isBlank, skipBlanks, TextFault, trimBlanks } from '../text/cells.ts';
import { ANY_FAMILY } from '../text/evidence.ts';
import type { SplitBlock } from '../text/parse-block.ts';
import { type Dialect, RecordScanner } from './records.ts';

export interface CsvColumn {
  readonly name: string;
  /** It has no name in the file and no values at its start, so it exists only if a value turns up. */
  readonly isOptional: boolean;
}

export interface CsvLayout extends Dialect {
  readonly columns: readonly CsvColumn[];
  readonly nulls: readonly string[];
  readonly padsRows: boolean;
  /** The writer quotes fields that do not need it, so `""` among numbers is a missing value, and not a string. */
  readonly quotesFreely: boolean;
}

/** Kept from block to block, since fresh memory is slow to touch. */
let spareBounds: WeakRef<Int32Array> | undefined;

/** Splits a block into columns of cells, and checks that each record has the right number of them. */
export function splitCsv(block: Uint8Array, layout: CsvLayout, checkRoom: (bytes: number) => void): SplitBlock {
  const bytes = bufferOf(block);
  const scanner = new RecordScanner(block, layout, 0, spareBounds?.deref());
  const width = layout.columns.length;
  const fewest = layout.padsRows ? 1 : layout.columns.findLastIndex(({ isOptional }) => !isOptional) + 1;
  const stride = 2 * width;
  let rowCount = 0;
  let skippedRows = 0;
  while (scanner.position < block.length) {
    const start = scanner.position;
    const first = rowCount * stride;
    const fieldCount = scanner.scan(first);
    if (!layout.isStrict && isEmpty(block, scanner.bounds, first, fieldCount, width === 1 ? layout.quote : undefined)) {
      skippedRows++;
      continue;
    }
    if (fieldCount !== width) {
      const isLong =
        fieldCount > width && (layout.isStrict || !isEmpty(block, scanner.bounds, first + stride, fieldCount - width));
      if (isLong || fieldCount < fewest) throw new TextFault(start, widthFault(fieldCount, isLong ? width : fewest));
      if (first + stride > scanner.bounds.length) checkRoom(2 * scanner.bounds.byteLength);
      scanner.makeRoom(first + stride);
      scanner.bounds.fill(ABSENT, first + 2 * fieldCount, first + stride);
    }
    rowCount++;
  }
  const { bounds } = scanner;
  spareBounds = new WeakRef(bounds);
  const columns = layout.columns.flatMap(({ name, isOptional }, index) => {
    const cells = { bytes, bounds, first: 2 * index, stride, count: rowCount };
    if (isOptional && !hasValue(cells)) return [];
    const isText = scanner.sawEmptyQuotes && !layout.quotesFreely && hasEmptyString(cells);
    return [{ name, families: isText ? 0 : ANY_FAMILY, isNested: false, cells: () => withNulls(cells, layout) }];
  });
  return { rowCount, columns, skippedRows };
}

function hasEmptyString({ bounds, first, stride, count }: Cells): boolean {
  for (let row = 0, at = first; row < count; row++, at += stride)
    if (bounds[at] === bounds[at + 1] && bounds[at] !== ABSENT) return true;
  return false;
}

function widthFault(found: number, expected: number): string {
  const advice =
    found < expected ? 'Set csv.padRows to fill such rows with NULLs' : 'A field that holds the delimiter needs quotes';
  return `the row has ${found} ${found === 1 ? 'field' : 'fields'}, but the table has ${expected} columns. ${advice}`;
}

/** Whether some fields are all blank. If `quote` is given, a quoted field counts as a value even so. */
function isEmpty(bytes: Uint8Array, bounds: Int32Array, first: number, count: number, quote?: number): boolean {
  for (let at = first; at < first + 2 * count; at += 2) {
    const start = bounds[at];
    if (start === ABSENT) continue;
    if (start < bounds[at + 1] && !isBlank(bytes[start])) return false;
    if (skipBlanks(bytes, start, bounds[at + 1]) < bounds[at + 1] || (start > 0 && bytes[start - 1] === quote))
      return false;
  }
  return true;
}

/** Marks the unquoted cells that spell NULL. */
function withNulls(cells: Cells, { nulls, quote, isStrict }: CsvLayout): Cells {
  const { bytes, bounds, first, stride, count } = cells;
  for (const spelling of nulls.map((text) => Buffer.from(text))) {
    for (let row = 0, at = first; row < count; row++, at += stride) {
      if (bounds[at] === ABSENT || bytes[bounds[at] - 1] === quote) continue;
      const start = isStrict ? bounds[at] : skipBlanks(bytes, bounds[at], bounds[at + 1]);
      const end = isStrict ? bounds[at + 1] : trimBlanks(bytes, start, bounds[at + 1]);
      if (end - start === spelling.length && spelling.every((byte, index) => byte === bytes[start + index]))
        bounds[at] = ABSENT;
    }
  }
  return cells;
}
