import { load } from '../../../wasm/memory.ts';
import { routine } from '../../../wasm/routine.ts';
import { I32, i32 } from '../../../wasm/scalars.ts';
import { i8x16 } from '../../../wasm/simd.ts';
import type { Emitter } from '../definition.ts';
import { sameBytes } from '../search.ts';
import { codeOf } from '../text/utf8.ts';

// JSONB is stored as canonical text, so a kernel can find a part by scanning, and give it without a copy.

export const is = (byte: I32, mark: string): I32 => byte.eq(codeOf(mark));

/** The address of the closing quote or first backslash, from inside a string. */
export const findQuoteOrEscape = routine('findQuoteOrEscape', [I32], [I32], (f, from) => {
  const position = f.variable(from);
  f.loop((again) => {
    const [quotes, escapes] = ['"', '\\'].map((mark) => i8x16.eq(load.v128(position), i8x16.splat(i32(codeOf(mark)))));
    const found = f.let(i8x16.bitmask(quotes.or(escapes)));
    f.if(found, () => f.return(position.add(found.trailingZeros())));
    f.increment(position, 16);
    f.jump(again);
  });
});

/** The address of the comma or closing bracket that ends an element or a member. */
export const endOfItem = routine('endOfJsonItem', [I32], [I32], (f, from) => {
  const [position, depth] = [f.variable(from), f.variable(i32(0))];
  f.loop((again) => {
    const byte = f.let(load.u8(position));
    f.if(is(byte, '"'), () =>
      f.loop((afterEscape) => {
        f.set(position, f.call(findQuoteOrEscape, position.add(1))[0]);
        const isEscape = f.let(is(load.u8(position), '\\'));
        f.increment(position, isEscape);
        f.jumpIf(isEscape, afterEscape);
      }),
    );
    // One bit tells square brackets from braces.
    const closes = f.let(is(byte.or(0x20), '}'));
    f.if(depth.isZero().and(closes.or(is(byte, ','))), () => f.return(position));
    f.increment(depth, is(byte.or(0x20), '{').sub(closes));
    f.increment(position);
    f.jump(again);
  });
});

/** The start and end of the value after `label`, which is `"key": `. Both are 0 if there is none. */
const findMember = routine('findJsonMember', [I32, I32, I32, I32], [I32, I32], (f, json, end, label, labelLength) => {
  const position = f.variable(json.add(1));
  f.while(is(load.u8(json), '{').and(position.add(labelLength).ltU(end)), () => {
    const value = f.let(position.add(labelLength));
    f.if(sameBytes(f, position, label, labelLength), () => f.return(value, f.call(endOfItem, value)[0]));
    f.set(position, f.call(endOfItem, position)[0].add(2));
  });
  f.return(i32(0), i32(0));
});

/** The same for an element, counted from the start. */
export const findElement = routine('findJsonElement', [I32, I32, I32], [I32, I32], (f, json, end, index) => {
  const first = f.let(load.u8(json));
  f.if(is(first.or(0x20), '{').or(index).isZero(), () => f.return(json, end));
  const [position, left] = [f.variable(json.add(1)), f.variable(index)];
  f.while(is(first, '[').and(position.add(1).ltU(end)), () => {
    const [itemEnd] = f.call(endOfItem, position);
    f.if(left.isZero(), () => f.return(position, itemEnd));
    f.increment(left, -1);
    f.set(position, itemEnd.add(2));
  });
  f.return(i32(0), i32(0));
});

export function memberOf(emitter: Emitter, start: I32, end: I32, key: string): [I32, I32] {
  const label = Buffer.from(`${JSON.stringify(key)}: `);
  return emitter.f.call(findMember, start, end, emitter.constantBytes(label), i32(label.length));
}
