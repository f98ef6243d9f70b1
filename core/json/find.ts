import { type Routine, routine } from '../../wasm/routine.ts';
import { I32, i32, i64 } from '../../wasm/scalars.ts';
import { sameBytes } from '../vectors/routine-parts.ts';
import { codeOf, JsonCursor } from './cursor.ts';
import { bodyOf, forEachNode, isContainer, isKind } from './tape.ts';

// Finds the parts of a tape. Each routine gives a node's address, or 0 if there is none.

/** `(node, key, length)` */
export const findMember = routine('findJsonMember', [I32, I32, I32], [I32], (f, object, wanted, length) => {
  f.if(isKind(object, 'object'), () => {
    const { start, end } = bodyOf(f, object);
    const at = f.variable(start);
    f.while(at.ltU(f.let(end)), (exit) => {
      const key = bodyOf(f, at);
      const value = f.let(key.end);
      f.if(key.size.geU(length), () => {
        f.jumpIf(key.size.ne(length), exit);
        f.if(sameBytes(f, key.start, wanted, length), () => f.return(value));
      });
      f.set(at, bodyOf(f, value).end);
    });
  });
  f.return(i32(0));
});

/** An array's elements or an object's members. A scalar has none. */
export const countItems = routine('countJsonItems', [I32], [I32], (f, node) => {
  const count = f.variable(i32(0));
  f.if(isContainer(node), () => forEachNode(f, bodyOf(f, node), () => f.increment(count)));
  f.return(count.shrU(isKind(node, 'object')));
});

/** A negative index counts from the end. As in PostgreSQL, a scalar counts as an array of itself. */
export const findElement = routine('findJsonElement', [I32, I32], [I32], (f, node, index) => {
  f.if(isContainer(node).isZero(), () => f.return(index.add(1).ltU(2).select(node, i32(0))));
  f.if(isKind(node, 'array'), () => {
    const left = f.variable(index);
    f.if(index.lt(0), () => f.increment(left, f.call(countItems, node)[0]));
    forEachNode(f, bodyOf(f, node), (element) => {
      f.if(left.isZero(), () => f.return(element));
      f.increment(left, -1);
    });
  });
  f.return(i32(0));
});

/** `(node, step, length)`: one step of a path, which is a key to an object and an index to an array. */
export const findStep = routine('findJsonStep', [I32, I32, I32], [I32], (f, node, step, length) => {
  f.if(isKind(node, 'array').isZero(), () => f.return(f.call(findMember, node, step, length)[0]));
  f.block((missing) => {
    const cursor = new JsonCursor(f, step, f.let(step.add(length)));
    const byte = cursor.peek();
    f.while(byte.eq(codeOf(' ')).or(byte.sub(codeOf('\t')).leU(codeOf('\r') - codeOf('\t'))), () => cursor.advance());
    const isNegative = f.let(cursor.sees('-'));
    cursor.advance(isNegative.or(cursor.sees('+')));
    const index = f.variable(i64(0));
    cursor.skipDigits(missing, (digit) => {
      f.set(index, index.mul(10).add(digit.toI64U()));
      f.jumpIf(index.ge(2 ** 31), missing);
    });
    f.jumpIf(cursor.at.ne(cursor.end), missing);
    f.return(f.call(findElement, node, isNegative.select(index.mul(-1), index).toI32())[0]);
  });
  f.return(i32(0));
});

/** `(node, text, length)`: whether the text is a key of an object, a string in an array, or the node itself. */
export const hasKey = routine('hasJsonKey', [I32, I32, I32], [I32], (f, node, text, length) => {
  f.if(isKind(node, 'object'), () => f.return(f.call(findMember, node, text, length)[0].ne(0)));
  const body = bodyOf(f, node);
  const items = { ...body, start: isKind(node, 'array').select(body.start, node) };
  forEachNode(f, items, (item, { start, size }) =>
    f.if(isKind(item, 'string').and(size.eq(length)), () =>
      f.if(sameBytes(f, start, text, length), () => f.return(i32(1))),
    ),
  );
  f.return(i32(0));
});

/** `(node, levels)`: whether it has more levels of arrays and objects than that. */
export const isDeeperThan: Routine<[I32, I32], [I32]> = routine(
  'isJsonDeeperThan',
  [I32, I32],
  [I32],
  (f, node, levels) => {
    const body = bodyOf(f, node);
    f.if(isContainer(node).and(body.size.geU(levels)), () => {
      f.if(levels.isZero(), () => f.return(i32(1)));
      forEachNode(f, body, (item) => f.if(f.call(isDeeperThan, item, levels.sub(1))[0], () => f.return(i32(1))));
    });
    f.return(i32(0));
  },
);
