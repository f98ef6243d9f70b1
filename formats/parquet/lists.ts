// Reads a list of scalars as arrays, straight from its levels.

import type { SchemaTree } from 'hyparquet';
import { allValid, nullVector } from '../../core/vectors/build.ts';
import { spreadRows } from '../../core/vectors/null-rows.ts';
import { wordsOf } from '../../core/vectors/read.ts';
import { itemAt } from '../../core/vectors/routine-parts.ts';
import { rowCountOf } from '../../core/vectors/slice.ts';
import { withWorkbench } from '../../core/vectors/workbench.ts';
import type { FunctionBuilder } from '../../wasm/function-builder.ts';
import { load } from '../../wasm/memory.ts';
import { routine } from '../../wasm/routine.ts';
import { I32, i32 } from '../../wasm/scalars.ts';
import type { TypedLists } from '../arrays.ts';
import { inputError } from '../source-batch.ts';
import { countOf, levelCountOf, placeLevels } from './levels.ts';
import type { Leaf } from './pages.ts';

/** Whether a list's repeated group only wraps its element. In older files the group is the element. */
export function isWrapper({ element, children }: SchemaTree, list: SchemaTree): boolean {
  const isOldStyle = element.name === 'array' || element.name === `${list.element.name}_tuple`;
  return children.length === 1 && children[0].element.repetition_type !== 'REPEATED' && !isOldStyle;
}

export function wrongRowCount(): Error {
  return inputError('it has more or fewer values than its row group has rows');
}

/** Undefined unless the column is a list of scalars in today's form of three levels. */
export function readLists(column: SchemaTree, [leaf]: readonly Leaf[], rowCount: number): TypedLists | undefined {
  const { element, children } = column;
  const isList = (element.logical_type?.type ?? element.converted_type) === 'LIST' && children.length === 1;
  if (!isList || element.repetition_type === 'REPEATED') return undefined;
  const [repeated] = children;
  if (repeated.element.repetition_type !== 'REPEATED' || !isWrapper(repeated, column)) return undefined;
  const [item] = repeated.children;
  if (item.children.length > 0) return undefined;

  const hasList = element.repetition_type === 'OPTIONAL' ? 1 : 0;
  const hasValue = hasList + (item.element.repetition_type === 'OPTIONAL' ? 2 : 1);
  const { offsets, validity, present, values } = followLevels(leaf, rowCount, hasList, hasValue);
  const items = offsets[rowCount];
  const { type, vector } = leaf.values;
  if (values !== rowCountOf(vector)) throw wrongRowCount();
  const spread =
    values === items ? vector : values === 0 ? nullVector(items, type) : spreadRows(vector, present, items);
  return { offsets, validity, items: { ...leaf.values, vector: spread } };
}

/** Where `FOLLOW_PAGE` keeps its counts between pages. */
const COUNTS = { rows: 0, items: 1, values: 2 } as const;

function clearBit(f: FunctionBuilder, bitmap: I32, index: I32): void {
  const byte = f.let(bitmap.add(index.shrU(3)));
  f.storeNarrow(1, byte, load.u8(byte).and(i32(1).shl(index.and(7)).xor(-1)));
}

/** The caller has counted the levels that start a row, and seen that the first does. */
const FOLLOW_PAGE = routine(
  'followPage',
  [I32, I32, I32, I32, I32, I32, I32, I32, I32],
  [],
  (f, definitions, repetitions, length, hasList, hasValue, counts, offsets, validity, present) => {
    const places = [COUNTS.rows, COUNTS.items, COUNTS.values].map((place) => counts.add(4 * place));
    const [rows, items, values] = places.map((place) => f.variable(load.i32(place)));
    f.forRange(0, length, (index) => {
      const definition = f.let(load.i32(itemAt(definitions, index, 4)));
      const isItem = f.let(hasList.ltU(definition));
      const isValue = f.let(definition.eq(hasValue));
      f.increment(rows, load.i32(itemAt(repetitions, index, 4)).eq(0));
      f.if(definition.ltU(hasList), () => clearBit(f, validity, rows.sub(1)));
      f.if(isItem.xor(isValue), () => clearBit(f, present, items));
      f.increment(items, isItem);
      f.increment(values, isValue);
      f.store(itemAt(offsets, rows, 4), items);
    });
    for (const [at, count] of [rows, items, values].entries()) f.store(places[at], count);
  },
);

interface ListShapes {
  readonly offsets: Int32Array;
  readonly validity: Uint8Array;
  /** Which items are not NULL, and how many. */
  readonly present: Uint8Array;
  readonly values: number;
}

/** `hasList` and `hasValue` are the definition levels of an empty list and of an item that is not NULL. */
function followLevels(
  { definitions, repetitions }: Leaf,
  rowCount: number,
  hasList: number,
  hasValue: number,
): ListShapes {
  const first = repetitions.find(({ length }) => length > 0);
  const startsRow = !first || ('level' in first ? first.level : first[0]) === 0;
  if (!startsRow || repetitions.reduce((rows, page) => rows + countOf(page, 0), 0) !== rowCount) throw wrongRowCount();
  return withWorkbench((bench) => {
    const [validity, present] = [allValid(rowCount), allValid(levelCountOf(definitions))];
    const [validityAt, presentAt] = [bench.place(validity), bench.place(present)];
    const [counts, offsets] = [bench.takeZeros(16), bench.takeZeros(4 * (rowCount + 1))];
    const columns = [counts, offsets, validityAt, presentAt] as const;
    for (const [at, page] of definitions.entries()) {
      bench.scoped(() => {
        const levels = [placeLevels(bench, page), placeLevels(bench, repetitions[at])] as const;
        bench.run(FOLLOW_PAGE, ...levels, page.length, hasList, hasValue, ...columns);
      });
    }
    return {
      offsets: wordsOf(bench.copy(offsets, 4 * (rowCount + 1))),
      validity: bench.copy(validityAt, validity.length),
      present: bench.copy(presentAt, present.length),
      values: bench.words(counts, 4)[COUNTS.values],
    };
  });
}
