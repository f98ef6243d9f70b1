import type { FunctionBuilder, Variable } from '../../wasm/function-builder.ts';
import { load } from '../../wasm/memory.ts';
import { type Routine, routine } from '../../wasm/routine.ts';
import { I32, i32 } from '../../wasm/scalars.ts';
import { sameBytes } from '../vectors/routine-parts.ts';
import { codeOf } from './cursor.ts';
import { countItems } from './find.ts';
import { compareKeyNodes } from './objects.ts';
import {
  type Body,
  bodyOf,
  closeNode,
  forEachMember,
  forEachNode,
  isContainer,
  isKind,
  kindOf,
  memberAt,
  NODE,
  openNode,
  writeBytes,
  writeNode,
} from './tape.ts';

// How PostgreSQL compares documents. Their tapes would do for equality, but that 1.50 equals 1.5.

/** Where a number's point is, or its end if it has none. */
function pointOf(f: FunctionBuilder, { start, end }: Body): I32 {
  const at = f.variable(start);
  f.while(at.ltU(end).and(load.u8(at).ne(codeOf('.'))), () => f.increment(at));
  return at;
}

/** The size of a number without the zeros that end its fraction. */
function trimmedSize(f: FunctionBuilder, number: Body): I32 {
  const [point, end] = [pointOf(f, number), f.variable(number.end)];
  f.while(end.gtU(point).and(load.u8(end.sub(1)).eq(codeOf('0'))), () => f.increment(end, -1));
  return f.let(end.sub(number.start).sub(end.eq(point.add(1))));
}

/** `(node, target)`: returns the end of what it wrote. */
type KeyWriter = Routine<[I32, I32], [I32]>;

/** Writes the one tape that all equal documents have. It needs 64 bytes more room than the node takes. */
export const writeTrimmed: KeyWriter = routine('writeTrimmedJson', [I32, I32], [I32], (f, node, target) => {
  const [body, out] = [bodyOf(f, node), f.variable(target)];
  f.if(isContainer(node), () => {
    openNode(f, out);
    forEachNode(f, body, (item) => f.set(out, f.call(writeTrimmed, item, out)[0]));
    f.return(f.call(closeNode, target, kindOf(node), out)[0]);
  });
  const size = f.variable(body.size);
  f.if(isKind(node, 'number'), () => f.set(size, trimmedSize(f, body)));
  writeNode(f, out, kindOf(node), body.start, size);
  f.return(out);
});

/** An empty array takes one byte of a tape, and this many of its order key. */
export const ORDER_KEY_GROWTH = 5;
/** From least to greatest. */
const RANKS = ['null', 'string', 'negative', 'zero', 'positive', 'false', 'true', 'array', 'object'] as const;

function writeByte(f: FunctionBuilder, out: Variable<I32>, byte: I32 | number): void {
  f.storeNarrow(1, out, i32(byte));
  f.increment(out);
}

function writeBigEndian(f: FunctionBuilder, out: Variable<I32>, number: I32): void {
  const word = f.let(number);
  for (const shift of [24, 16, 8, 0]) writeByte(f, out, word.shrU(shift));
}

/** The sign, then the place of the point, then the digits. A negative number has those inverted. */
function writeNumberKey(f: FunctionBuilder, out: Variable<I32>, number: Body): void {
  const isNegative = f.let(load.u8(number.start).eq(codeOf('-')));
  const [start, end] = [f.let(number.start.add(isNegative)), f.let(number.start.add(trimmedSize(f, number)))];
  f.if(
    end
      .sub(start)
      .eq(1)
      .and(load.u8(start).eq(codeOf('0'))),
    () => writeByte(f, out, RANKS.indexOf('zero')),
    () => {
      const flips = f.let(isNegative.mul(-1));
      writeByte(f, out, isNegative.select(i32(RANKS.indexOf('negative')), i32(RANKS.indexOf('positive'))));
      writeBigEndian(f, out, pointOf(f, number).sub(start).xor(flips));
      f.forRange(start, end, (digit) => writeByte(f, out, load.u8(digit).xor(flips)));
      writeByte(f, out, flips);
    },
  );
}

const writeItemKey: KeyWriter = routine('writeJsonItemKey', [I32, I32], [I32], (f, node, target) => {
  const [body, out] = [bodyOf(f, node), f.variable(target)];
  for (const kind of ['null', 'string', 'false', 'true', 'array', 'object'] as const) {
    f.if(isKind(node, kind), () => writeByte(f, out, RANKS.indexOf(kind)));
  }
  f.if(isKind(node, 'number'), () => writeNumberKey(f, out, body));
  f.if(isKind(node, 'string'), () => {
    writeBytes(f, out, body.start, body.size);
    // No string in JSONB holds a zero byte.
    writeByte(f, out, 0);
  });
  f.if(isContainer(node), () => {
    writeBigEndian(f, out, f.call(countItems, node)[0]);
    forEachNode(f, body, (item) => f.set(out, f.call(writeItemKey, item, out)[0]));
  });
  f.return(out);
});

/** Writes bytes that compare as the documents do. One that is an empty array comes before all others. */
export const writeOrderKey: KeyWriter = routine('writeJsonOrderKey', [I32, I32], [I32], (f, node, target) => {
  f.if(load.u8(node).eq(NODE.array), () => f.return(target));
  f.return(f.call(writeItemKey, node, target)[0]);
});

/**
 * `(whole, part)`: the test of `@>`, but that an array does not contain a bare scalar. `beforeSearch` is given the size
 * of each array that is about to be searched.
 */
export function containment(beforeSearch: (f: FunctionBuilder, size: I32) => void): Routine<[I32, I32], [I32]> {
  const contains: Routine<[I32, I32], [I32]> = routine('containsJson', [I32, I32], [I32], (f, whole, part) => {
    const refuseIf = (condition: I32): void => f.if(condition, () => f.return(i32(0)));
    refuseIf(kindOf(whole).ne(kindOf(part)));
    const [all, some] = [bodyOf(f, whole), bodyOf(f, part)];
    f.if(isKind(part, 'object'), () => {
      const at = f.variable(all.start);
      forEachMember(f, some, (wanted) =>
        f.loop((again) => {
          refuseIf(at.geU(all.end));
          const member = memberAt(f, f.let(at));
          const order = compareKeyNodes(f, member.node, wanted.node);
          f.set(at, member.body.end);
          f.jumpIf(order.lt(0), again);
          refuseIf(order);
          refuseIf(f.call(contains, member.value, wanted.value)[0].isZero());
        }),
      );
      f.return(i32(1));
    });
    f.if(isKind(part, 'array'), () => {
      forEachNode(f, some, (wanted) =>
        f.block((found) => {
          beforeSearch(f, all.size);
          forEachNode(f, all, (element) => f.jumpIf(f.call(contains, element, wanted)[0], found));
          f.return(i32(0));
        }),
      );
      f.return(i32(1));
    });
    const [size, otherSize] = [f.variable(all.size), f.variable(some.size)];
    f.if(isKind(part, 'number').and(size.ne(otherSize)), () => {
      f.set(size, trimmedSize(f, all));
      f.set(otherSize, trimmedSize(f, some));
    });
    refuseIf(size.ne(otherSize));
    f.return(sameBytes(f, all.start, some.start, size));
  });
  return contains;
}
