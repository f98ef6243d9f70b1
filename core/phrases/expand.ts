import type { FunctionBuilder } from '../../wasm/function-builder.ts';
import { load } from '../../wasm/memory.ts';
import { routine } from '../../wasm/routine.ts';
import { I32, i32 } from '../../wasm/scalars.ts';
import { wordsOf } from '../vectors/read.ts';
import { itemAt } from '../vectors/routine-parts.ts';
import { copyInto, withWorkbench } from '../vectors/workbench.ts';
import type { CompressedText } from './format.ts';
import { LENGTH_BITS, layoutOfParts, PAGE_SHIFT, pagesBefore, TEXT_PAGE_BYTES } from './format.ts';

const UNROLLED = 8;

function expandTokens(f: FunctionBuilder, phrases: I32, start: I32, end: I32, target: I32): void {
  const [at, out] = [f.variable(start), f.variable(target)];
  const expand = (count: number): void => {
    // The one byte that every token adds goes into the offsets, which leaves a single addition between two stores.
    for (let index = 0; index < count; index++) {
      const token = f.let(load.u16(at, 2 * index));
      f.store(out, load.v128(phrases.add(token.and(~LENGTH_BITS))), index);
      f.increment(out, token.and(LENGTH_BITS));
    }
    f.increment(out, count);
    f.increment(at, 2 * count);
  };
  f.while(end.sub(at).geU(2 * UNROLLED), () => expand(UNROLLED));
  f.while(at.ltU(end), () => expand(1));
}

/** `(phrases, tokens, end, target)`. It may write a phrase's length past the text. */
export const EXPAND = routine('expandPhrases', [I32, I32, I32, I32], [], expandTokens);

/**
 * Expands the pages of some rows, which are 16-bit places among the offsets. `pages`, `tokens` and `text` are the
 * addresses that the chunk's first page, token and byte would have.
 */
export const EXPAND_ROWS = routine(
  'expandRows',
  [I32, I32, I32, I32, I32, I32, I32],
  [],
  (f, phrases, pages, tokens, text, offsets, rows, count) => {
    const [doneFrom, doneTo] = [f.variable(i32(0)), f.variable(i32(0))];
    f.forRange(0, count, (index) => {
      const offset = f.let(itemAt(offsets, load.u16(itemAt(rows, index, 2)), 4));
      const first = f.variable(load.i32(offset).shrU(PAGE_SHIFT));
      const end = f.let(
        load
          .i32(offset, 4)
          .add(TEXT_PAGE_BYTES - 1)
          .shrU(PAGE_SHIFT),
      );
      f.if(
        first.geU(doneFrom).and(first.leU(doneTo)),
        () => f.set(first, doneTo),
        () => {
          f.set(doneFrom, first);
          f.set(doneTo, first);
        },
      );
      f.if(first.ltU(end), () => {
        const tokenAt = (page: I32): I32 => f.let(tokens.add(load.i32(itemAt(pages, page, 4))));
        // Rows may come in any order, so the next page may hold one already.
        const next = f.let(itemAt(text, end, TEXT_PAGE_BYTES));
        const kept = f.let(load.v128(next));
        expandTokens(f, phrases, tokenAt(first), tokenAt(end), itemAt(text, first, TEXT_PAGE_BYTES));
        f.store(next, kept);
        f.set(doneTo, end);
      });
    });
  },
);

/** The text between each pair of `bounds`, end to end. */
export function expandText(text: CompressedText, bounds: ArrayLike<number>): Uint8Array {
  const { bytes } = text;
  const { pages, tokens } = layoutOfParts(text);
  const starts = wordsOf(bytes.subarray(pages, tokens));
  let length = 0;
  for (let at = 0; at < bounds.length; at += 2) length += bounds[at + 1] - bounds[at];
  const result = Buffer.allocUnsafeSlow(length);
  withWorkbench((bench) => {
    const phrases = bench.place(bytes.subarray(0, pages));
    for (let at = 0, written = 0; at < bounds.length; at += 2) {
      const [start, end] = [bounds[at], bounds[at + 1]];
      const [first, last] = [start >>> PAGE_SHIFT, pagesBefore(end)];
      bench.scoped(() => {
        const own = bytes.subarray(tokens + starts[first], tokens + starts[last]);
        const [address, target] = [bench.place(own), bench.take((last - first) * TEXT_PAGE_BYTES)];
        bench.run(EXPAND, phrases, address, address + own.length, target);
        copyInto(result, written, bench.bytes(target + (start % TEXT_PAGE_BYTES), end - start));
      });
      written += end - start;
    }
  });
  return new Uint8Array(result.buffer, 0, length);
}
