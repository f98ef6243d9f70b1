import { routine } from '../../wasm/routine.ts';
import { I32, i32 } from '../../wasm/scalars.ts';
import { sameBytes } from '../vectors/routine-parts.ts';
import { compareKeyNodes } from './objects.ts';
import {
  bodyOf,
  closeNode,
  forEachMember,
  forEachNode,
  isKind,
  kindOf,
  memberAt,
  NODE,
  openNode,
  writeBytes,
} from './tape.ts';

// Makes a tape from others. Each routine's last argument is where it writes, and it returns the end of that.

/** `(first, second, target)`: the members of two objects. Of two with the same key, the second's stays. */
export const mergeObjects = routine('mergeJsonObjects', [I32, I32, I32], [I32], (f, first, second, target) => {
  const [a, b] = [bodyOf(f, first), bodyOf(f, second)];
  const [left, right, out] = [a.start, b.start, target].map((address) => f.variable(address));
  openNode(f, out);
  f.while(left.ltU(a.end).and(right.ltU(b.end)), () => {
    const order = compareKeyNodes(f, left, right);
    const taken = f.let(order.lt(0).select<I32>(left, right));
    const end = f.let(memberAt(f, taken).body.end);
    writeBytes(f, out, taken, end.sub(taken));
    f.if(order.isZero(), () => f.set(left, memberAt(f, left).body.end));
    f.if(
      order.lt(0),
      () => f.set(left, end),
      () => f.set(right, end),
    );
  });
  writeBytes(f, out, left, a.end.sub(left));
  writeBytes(f, out, right, b.end.sub(right));
  f.return(f.call(closeNode, target, i32(NODE.object), out)[0]);
});

/** `(node, text, length, target)`: an object without that key, or an array without that string. */
export const withoutKey = routine('withoutJsonKey', [I32, I32, I32, I32], [I32], (f, node, text, length, target) => {
  const body = bodyOf(f, node);
  const [kept, out] = [f.variable(body.start), f.variable(target)];
  const dropIfSame = (string: { start: I32; size: I32 }, start: I32, end: I32): void =>
    f.if(string.size.eq(length), () =>
      f.if(sameBytes(f, string.start, text, length), () => {
        writeBytes(f, out, kept, start.sub(kept));
        f.set(kept, end);
      }),
    );
  openNode(f, out);
  f.if(
    isKind(node, 'object'),
    () => forEachMember(f, body, (member) => dropIfSame(member.key, member.node, member.body.end)),
    () =>
      forEachNode(f, body, (item, string) => f.if(isKind(item, 'string'), () => dropIfSame(string, item, string.end))),
  );
  writeBytes(f, out, kept, body.end.sub(kept));
  f.return(f.call(closeNode, target, kindOf(node), out)[0]);
});
