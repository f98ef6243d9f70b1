// Takes the values of shreds out of documents, in one walk over each.

import { tapeOfText } from '../../core/json/convert.ts';
import { codeOf } from '../../core/json/cursor.ts';
import { compareKeyNodes } from '../../core/json/objects.ts';
import { type Body, bodyOf, forEachMember, isKind, kindOf, memberAt, NODE, SIZE_MASK } from '../../core/json/tape.ts';
import type { SqlType } from '../../core/types/sql-type.ts';
import { encodeStrings, joinStrings, MAX_SMALL_CODES } from '../../core/vectors/cut-strings.ts';
import type { VectorOf } from '../../core/vectors/read.ts';
import { forEachValid, itemAt } from '../../core/vectors/routine-parts.ts';
import { rowCountOf, withoutDictionary } from '../../core/vectors/slice.ts';
import { LOOSE_BYTES, type Vector } from '../../core/vectors/vector.ts';
import { type Workbench, withWorkbench } from '../../core/vectors/workbench.ts';
import type { FunctionBuilder, Label } from '../../wasm/function-builder.ts';
import { load } from '../../wasm/memory.ts';
import { type Routine, routine } from '../../wasm/routine.ts';
import { I32, type I64, i32, i64 } from '../../wasm/scalars.ts';
import { i8x16 } from '../../wasm/simd.ts';

/** A BIGINT shred holds numbers of so many digits. A NUMERIC keeps some for its scale, and so packs into 64 bits. */
export const [MOST_DIGITS, MOST_SCALE] = [18, 6];

/** The bytes that a row takes while it is extracted. A string is its bounds among the documents' bytes. */
const WIDTHS = { text: 8, boolean: 1, integer: 4, bigint: 8, numeric: LOOSE_BYTES } as const;
type Kind = keyof typeof WIDTHS;
const KINDS = Object.keys(WIDTHS) as Kind[];

/** The offsets of the words that say where one path's values go. `rest` is 0 if misfits are only counted. */
const TARGET = { kind: 0, values: 4, validity: 8, rest: 12, restValidity: 16, misfits: 20, bytes: 24 } as const;

function setBit(f: FunctionBuilder, bitmap: I32, row: I32): void {
  const byte = f.let(bitmap.add(row.shrU(3)));
  f.storeNarrow(1, byte, load.u8(byte).or(i32(1).shl(row.and(7))));
}

/** Gives a number's digits, and how many of them come before and after its point. */
function readNumber(f: FunctionBuilder, { start, size, end }: Body, misfit: Label): [I64, I32, I32] {
  f.jumpIf(size.gtU(MOST_DIGITS + '-.'.length), misfit);
  const isNegative = f.let(load.u8(start).eq(codeOf('-')));
  const [digits, point] = [f.variable(i64(0)), f.variable(end)];
  f.forRange(start.add(isNegative), end, (at) =>
    f.if(
      load.u8(at).eq(codeOf('.')),
      () => f.set(point, at),
      () => f.set(digits, digits.mul(10).add(load.u8(at).sub(codeOf('0')).toI64U())),
    ),
  );
  const scale = end.sub(point).sub(point.ne(end));
  return [f.let(isNegative.select<I64>(digits.mul(-1), digits)), point.sub(start).sub(isNegative), scale];
}

/** Writes a value that is not null to its path's typed shred, or else to its rest. */
function storeValue(f: FunctionBuilder, target: I32, node: I32, body: Body, row: I32, documents: I32): void {
  const kind = f.let(load.i32(target, TARGET.kind));
  const is = (wanted: Kind): I32 => kind.eq(KINDS.indexOf(wanted));
  const cellOf = (wanted: Kind): I32 => f.let(itemAt(load.i32(target, TARGET.values), row, WIDTHS[wanted]));
  const storeBounds = (cell: I32, start: I32): void => {
    f.store(cell, start.sub(documents));
    f.store(cell, body.end.sub(documents), 4);
  };
  f.block((done) => {
    f.block((misfit) => {
      const ifIs = (wanted: Kind, fits: I32, store: (cell: I32) => void): void =>
        f.if(is(wanted), () => {
          f.jumpIf(fits.isZero(), misfit);
          store(cellOf(wanted));
          setBit(f, load.i32(target, TARGET.validity), row);
          f.jump(done);
        });
      ifIs('text', isKind(node, 'string'), (cell) => storeBounds(cell, body.start));
      ifIs('boolean', kindOf(node).ltU(NODE.number), (cell) => f.storeNarrow(1, cell, isKind(node, 'true')));
      f.jumpIf(isKind(node, 'number').isZero(), misfit);
      const [digits, whole, scale] = readNumber(f, body, misfit);
      const isWhole = scale.isZero().and(whole.leU(MOST_DIGITS));
      ifIs('integer', isWhole.and(digits.toI32().toI64().eq(digits)), (cell) => f.storeNarrow(4, cell, digits));
      ifIs('bigint', isWhole, (cell) => f.store(cell, digits));
      ifIs('numeric', whole.leU(MOST_DIGITS - MOST_SCALE).and(scale.leU(MOST_SCALE)), (cell) => {
        f.store(cell, digits);
        f.store(cell, digits.shr(63), 8);
        f.store(cell, scale, 16);
      });
    });
    f.store(target, load.i32(target, TARGET.misfits).add(1), TARGET.misfits);
    f.jumpIf(load.i32(target, TARGET.rest).isZero(), done);
    storeBounds(f.let(itemAt(load.i32(target, TARGET.rest), row, WIDTHS.text)), node);
    setBit(f, load.i32(target, TARGET.restValidity), row);
  });
}

/** Like `compareKeyNodes`, but a short key that is the wanted one, as most are, takes a single comparison. */
function compareWithWanted(f: FunctionBuilder, key: I32, wanted: I32): I32 {
  const sameBytes = i8x16
    .bitmask(i8x16.eq(load.v128(key), load.v128(wanted)))
    .xor(-1)
    .trailingZeros();
  const order = f.variable(i32(0));
  f.if(sameBytes.leU(load.u8(wanted).and(SIZE_MASK)), () => f.set(order, compareKeyNodes(f, key, wanted)));
  return order;
}

/**
 * `(object, pattern, targets, row, documents)`. The pattern is an object too, in which each path leads to a string whose
 * one byte is the number of its target, from 1. Both have their keys in order, so they are walked side by side.
 */
const shredObject: Routine<[I32, I32, I32, I32, I32], []> = routine(
  'shredObject',
  [I32, I32, I32, I32, I32],
  [],
  (f, object, pattern, targets, row, documents) => {
    f.if(isKind(object, 'object').isZero(), () => f.return());
    const wanted = bodyOf(f, pattern);
    const [next, end] = [f.variable(wanted.start), f.let(wanted.end)];
    forEachMember(f, bodyOf(f, object), (member) =>
      f.block((passed) =>
        f.loop((again) => {
          f.if(next.eq(end), () => f.return());
          const order = compareWithWanted(f, member.node, next);
          f.jumpIf(order.lt(0), passed);
          const step = memberAt(f, next);
          f.set(next, step.body.end);
          f.jumpIf(order, again);
          f.jumpIf(isKind(member.value, 'null'), passed);
          f.if(
            isKind(step.value, 'object'),
            () => f.call(shredObject, member.value, step.value, targets, row, documents),
            () => {
              const target = f.let(targets.add(load.u8(step.body.start).sub(1).mul(TARGET.bytes)));
              storeValue(f, target, member.value, member.body, row, documents);
            },
          );
        }),
      ),
    );
  },
);

const SHRED = routine(
  'shredDocuments',
  [I32, I32, I32, I32, I32, I32],
  [],
  (f, documents, offsets, validity, count, pattern, targets) =>
    forEachValid(f, { count, validity }, (row) =>
      f.call(shredObject, documents.add(load.i32(itemAt(offsets, row, 4))), pattern, targets, row, documents),
    ),
);

export interface WantedPath {
  readonly path: readonly string[];
  readonly type: SqlType;
  readonly hasRest: boolean;
}

export interface Extracted {
  readonly typed: Vector;
  /** Present if it was asked for. */
  readonly rest?: Vector;
  readonly hasMisfits: boolean;
}

/** `steps` are what is left of some paths, each with its number. */
function patternOf(steps: readonly (readonly [path: readonly string[], number: number])[]): string {
  const [[first, number]] = steps;
  if (first.length === 0) return JSON.stringify(String.fromCharCode(number));
  const members = [...new Set(steps.map(([[key]]) => key))].map((key) => {
    const inner = steps.filter(([path]) => path[0] === key).map(([path, own]) => [path.slice(1), own] as const);
    return `${JSON.stringify(key)}:${patternOf(inner)}`;
  });
  return `{${members}}`;
}

/** For up to 127 paths, of which none leads to another. */
export function extractPaths(rows: Vector, wanted: readonly WantedPath[]): Extracted[] {
  const count = rowCountOf(rows);
  const { values, offsets, validity } = (
    rows.layout === 'dictionary' ? withoutDictionary(rows) : rows
  ) as VectorOf<'bytes'>;
  const pattern = tapeOfText(patternOf(wanted.map(({ path }, place) => [path, place + 1])));
  const bitmapBytes = (count + 7) >>> 3;
  return withWorkbench((bench) => {
    const documents = bench.view(values);
    const targets = bench.takeZeros(TARGET.bytes * wanted.length);
    const targetOf = (place: number): Int32Array => bench.words(targets + TARGET.bytes * place, TARGET.bytes / 4);
    const roomFor = (kind: Kind): number[] => [
      kind === 'text' ? bench.takeOnes(WIDTHS.text * count) : bench.takeZeros(WIDTHS[kind] * count),
      bench.takeZeros(bitmapBytes),
    ];
    for (const [place, { type, hasRest }] of wanted.entries()) {
      const kind = type.kind as Kind;
      targetOf(place).set([KINDS.indexOf(kind), ...roomFor(kind), ...(hasRest ? roomFor('text') : [])]);
    }
    const placed = [documents.byteOffset, bench.place(offsets), bench.place(validity)] as const;
    bench.run(SHRED, ...placed, count, bench.place(pattern), targets);
    const vectorAt = (kind: Kind, address: number, bits: number): Vector => ({
      ...bench.scoped(() => valuesAt(bench, kind, address, count, documents)),
      validity: bench.copy(bits, bitmapBytes),
    });
    return wanted.map(({ type }, place) => {
      const [, typed, bits, rest, restBits, misfits] = targetOf(place);
      return {
        typed: vectorAt(type.kind as Kind, typed, bits),
        rest: rest === 0 ? undefined : vectorAt('text', rest, restBits),
        hasMisfits: misfits > 0,
      };
    });
  });
}

/** A dictionary of the rows at hand saves work if its entries occur this often on average. */
const LEAST_REPEATS = 8;

function valuesAt(bench: Workbench, kind: Kind, address: number, count: number, documents: Uint8Array): Vector {
  if (kind !== 'text') {
    const values = bench.copy(address, WIDTHS[kind] * count);
    return kind === 'numeric'
      ? { layout: 'numeric', width: LOOSE_BYTES, values }
      : { layout: 'integer', width: WIDTHS[kind], values };
  }
  const strings = { bytes: documents, bounds: bench.words(address, 2 * count), stride: 2, count } as const;
  const coded =
    count > MAX_SMALL_CODES &&
    encodeStrings(bench, strings, Math.max(MAX_SMALL_CODES, Math.floor(count / LEAST_REPEATS)));
  return coded || { layout: 'bytes', ...joinStrings(bench, strings) };
}
