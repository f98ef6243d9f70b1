import { isExactOrNumeric, isFloat, type SqlType } from '../../core/types/sql-type.ts';
import type { Value } from '../../core/types/value.ts';
import type { Workbench } from '../../core/vectors/workbench.ts';
import { load } from '../../wasm/memory.ts';
import { routine } from '../../wasm/routine.ts';
import { I32, i32 } from '../../wasm/scalars.ts';
import { i8x16, type V128 } from '../../wasm/simd.ts';
import { jsonOfValue } from '../json-text.ts';
import { deferCell, MEASURE_CELLS, setCell } from '../lines/cells.ts';
import { type Dialect, lineWriter } from '../lines/line-writer.ts';
import { anyOf, appendByte, copyEscaping, forEachCell, QUOTE } from '../lines/quote.ts';
import { checkDistinctNames, type NamedType } from '../source-batch.ts';

// Saves rows as a JSON array or as JSON Lines.

const BACKSLASH = 0x5c;
const SPACE = 0x20;

/** For each byte that JSON escapes with one letter, that letter. */
const ESCAPE_LETTERS = Uint8Array.from({ length: BACKSLASH + 1 }, (_, byte) => {
  const literal = JSON.stringify(String.fromCharCode(byte));
  return literal.length === '"\\n"'.length ? literal.charCodeAt(2) : 0;
});

/** Makes JSON strings of cells, and defers those that need a `\u` escape. */
const QUOTE_STRINGS = routine('quoteJsonStrings', [I32, I32, I32, I32], [], (f, cells, count, letters, out) => {
  const cursor = f.variable(out);
  const isQuoteOrBackslash = anyOf(f, [QUOTE, BACKSLASH]);
  // Lanes compare as signed, so both sides are moved down by 128.
  const [move, space] = [0x80, SPACE - 0x80].map((byte) => f.hoist(i8x16.splat(i32(byte))));
  const isEscaped = (chunk: V128): V128 => isQuoteOrBackslash(chunk).or(i8x16.gt(space, i8x16.add(chunk, move)));
  forEachCell(f, cells, count, (text, next) => {
    const start = f.let(cursor);
    appendByte(f, cursor, QUOTE);
    copyEscaping(f, text, cursor, isEscaped, (byte) => {
      const letter = f.let(load.u8(letters.add(byte)));
      f.if(letter.isZero(), () => {
        deferCell(f, text.cell);
        f.jump(next);
      });
      appendByte(f, cursor, BACKSLASH);
      appendByte(f, cursor, letter);
    });
    appendByte(f, cursor, QUOTE);
    setCell(f, text.cell, start, cursor);
  });
});

const DEFER_ALL = routine('deferJsonTexts', [I32, I32], [], (f, cells, count) =>
  forEachCell(f, cells, count, (text) => deferCell(f, text.cell)),
);

function quote(bench: Workbench, cells: number, count: number, type: SqlType): void {
  if (type.kind === 'json') return void bench.run(DEFER_ALL, cells, count);
  if (type.kind === 'boolean' || type.kind === 'jsonb' || isExactOrNumeric(type) || isFloat(type)) return;
  const out = bench.take(2 * (bench.run(MEASURE_CELLS, cells, count) + count));
  bench.run(QUOTE_STRINGS, cells, count, bench.place(ESCAPE_LETTERS), out);
}

/** Many readers take `-0` for an integer, and lose its sign. A JSON value must not break its row's line. */
function fieldOf(value: Value, type: SqlType): string {
  if (type.kind === 'json' || type.kind === 'array') return jsonOfValue(value, type).replace(/[\r\n]/g, ' ');
  return Object.is(value, -0) ? '-0.0' : jsonOfValue(value, type);
}

/** One object for each row, between `before` and `after`. */
function objects(columns: readonly NamedType[], before: string, after: string): Dialect {
  checkDistinctNames(columns);
  const marks = [...columns.map(({ name }, index) => `${index > 0 ? ',' : ''}${JSON.stringify(name)}:`), `}${after}`];
  marks[0] = `${before}{${marks[0]}`;
  const fields = { nullField: 'null', hasIsoTimestamps: true, fieldOf, quote };
  return { head: '', tail: '', marks, separatorBytes: 0, ...fields };
}

export const JSON_LINES_WRITER = lineWriter((columns) => objects(columns, '', '\n'));

export const JSON_ARRAY_WRITER = lineWriter((columns) => ({
  ...objects(columns, ',\n', ''),
  head: '[',
  tail: '\n]\n',
  separatorBytes: ','.length,
}));
