import { fault } from '../../../core/errors.ts';
import { isDeeperThan } from '../../../core/json/find.ts';
import { bodyOf, JSON_LIMITS, kindOf, LONGEST_HEADER, NODE, writeHeader } from '../../../core/json/tape.ts';
import { textRoom, writeJson } from '../../../core/json/write.ts';
import type { FunctionBuilder } from '../../../wasm/function-builder.ts';
import { type I32, type I64, i32, i64 } from '../../../wasm/scalars.ts';
import { bytesDatum } from '../../values/datum.ts';
import type { Emitter } from '../definition.ts';
import { append, type Bytes, between } from '../text/utf8.ts';

// Between a tape's nodes and a kernel's values.

type Builder = Pick<Emitter, 'f' | 'failIf' | 'allocate'>;
export type MaybeBytes = Bytes & { readonly isNull: I32 };

/** A node as a JSONB value, which is NULL for the address 0. Nothing is copied. */
export function documentAt(f: FunctionBuilder, node: I32): MaybeBytes {
  const length = f.variable(i32(0));
  f.if(node, () => f.set(length, bodyOf(f, node).end.sub(node)));
  return { ...bytesDatum(node, length), isNull: node.isZero() };
}

/** A document as PostgreSQL prints it. */
export function documentText({ f, allocate }: Builder, { address, length }: Bytes): Bytes {
  const text = f.let(allocate(textRoom(f, address, length)));
  return between(text, f.call(writeJson, address, text)[0]);
}

/** What `->>` makes of a node: a string's content, NULL for null and for the address 0, and other values' text. */
export function textAt(builder: Builder, node: I32): MaybeBytes {
  const { f } = builder;
  const [address, length, isNull] = [0, 0, 1].map((initial) => f.variable(i32(initial)));
  f.block((done) => {
    f.jumpIf(node.isZero(), done);
    const [kind, body] = [f.let(kindOf(node)), bodyOf(f, node)];
    f.set(isNull, kind.eq(NODE.null));
    f.set(address, body.start);
    f.set(length, body.size);
    f.jumpIf(isNull.or(kind.eq(NODE.string)).or(kind.eq(NODE.number)), done);
    const text = documentText(builder, between(node, body.end));
    f.set(address, text.address);
    f.set(length, text.length);
  });
  return { ...bytesDatum(address, length), isNull };
}

const TOO_LARGE = fault('value_past_limit', 'JSON may take at most 256 MiB.');
const TOO_DEEP = fault('value_past_limit', `JSON may be nested at most ${JSON_LIMITS.depth} levels deep.`);

export function checkSize({ failIf }: Builder, size: I64): void {
  failIf(size.gtU(JSON_LIMITS.bytes), TOO_LARGE);
}

/** For a document that is about to go inside another. */
export function checkNestable({ f, failIf }: Builder, { address, length }: Bytes): void {
  const levels = i32(JSON_LIMITS.depth - 1);
  f.if(length.gtU(levels), () => failIf(f.call(isDeeperThan, address, levels)[0], TOO_DEEP));
}

/** A new node whose body is some pieces end to end. They are asked for twice. */
export function joinedNode(
  builder: Builder,
  kind: I32 | number,
  forEachPiece: (visit: (piece: Bytes) => void) => void,
): Bytes {
  const { f } = builder;
  const total = f.variable(i64(0));
  forEachPiece(({ length }) => f.set(total, total.add(length.toI64U())));
  checkSize(builder, total);
  const node = f.let(builder.allocate(total.toI32().add(LONGEST_HEADER)));
  const out = f.variable(node);
  writeHeader(f, out, kind, total.toI32());
  forEachPiece((piece) => append(f, out, piece));
  return between(node, out);
}

/** An array of documents, which are asked for twice. */
export function arrayOf(builder: Builder, forEachElement: (visit: (element: Bytes) => void) => void): Bytes {
  let isFirstPass = true;
  return joinedNode(builder, NODE.array, (visit) => {
    forEachElement((element) => {
      if (isFirstPass) checkNestable(builder, element);
      visit(element);
    });
    isFirstPass = false;
  });
}
