import type { FunctionBuilder, Label, Variable } from '../../wasm/function-builder.ts';
import { load } from '../../wasm/memory.ts';
import { routine } from '../../wasm/routine.ts';
import { I32, i32 } from '../../wasm/scalars.ts';
import { copyString } from '../vectors/routine-parts.ts';

/*
 * The tape is JSONB's binary form, which vectors and kernels hold. A value is one node: a tag, and then a body. The tag
 * is a byte with the node's kind in its high three bits and the body's size in the low five. A size of 30 means that
 * the true one follows in 16 bits, and 31 in 32. So any value is skipped in one step.
 *
 *   null, false, true   no body
 *   number              its text as PostgreSQL prints it
 *   string              any UTF-8 but NUL, with no escapes
 *   array               its elements' nodes
 *   object              a key's node and a value's node for each member, in PostgreSQL's order: shorter keys first, and
 *                       then by bytes. No key is repeated.
 *
 *   {"bb": true, "a": 1}    object(8)  string(1) a  number(1) 1  string(2) bb  true(0)
 *
 * A size takes as few bytes as it can, so documents that print alike have the same tape. Nothing is an address or an
 * offset: a node is a whole document wherever it lies, and documents of one shape share long runs, which compress well.
 */

export const NODE = {
  null: 0,
  false: 0x20,
  true: 0x40,
  number: 0x60,
  string: 0x80,
  array: 0xa0,
  object: 0xc0,
} as const;

const KIND_MASK = 0xe0;
export const SIZE_MASK = 0x1f;
/** A body of fewer bytes has its size in the tag. */
export const SHORT = 30;
const LARGEST_MEDIUM = 0xffff;
/** What is set aside for a header whose body is still to be written. */
export const OPEN_BYTES = 3;
export const LONGEST_HEADER = 5;

export const JSON_LIMITS = {
  /** Of arrays and objects inside each other. */
  depth: 1000,
  /** Of a text and of its tape. PostgreSQL's limit is the same. */
  bytes: 2 ** 28 - 1,
  /** That exponents stand for, in a text or in a batch of them: eight bytes can ask for 131,072. */
  zeros: 2 ** 26,
  /** Before and after a number's point, as in PostgreSQL. */
  wholeDigits: 131_072,
  fractionDigits: 16_383,
} as const;

export const kindOf = (node: I32): I32 => load.u8(node).and(KIND_MASK);
export const isKind = (node: I32, kind: keyof typeof NODE): I32 => kindOf(node).eq(NODE[kind]);
export const isContainer = (node: I32): I32 => load.u8(node).geU(NODE.array);

export interface Body {
  readonly start: I32;
  readonly size: I32;
  /** Where the next node starts. */
  readonly end: I32;
}

export function bodyOf(f: FunctionBuilder, node: I32): Body {
  const [start, size] = [f.variable(node.add(1)), f.variable(load.u8(node).and(SIZE_MASK))];
  f.if(size.geU(SHORT), () => {
    const isLong = f.let(size.and(1));
    f.set(size, isLong.select(load.i32(start), load.u16(start)));
    f.increment(start, i32(2).shl(isLong));
  });
  return { start, size, end: start.add(size) };
}

/** Visits the nodes in a body: an array's elements, or an object's keys and values in turn. */
export function forEachNode(
  f: FunctionBuilder,
  { start, end }: Body,
  visit: (node: I32, body: Body, exit: Label) => void,
): void {
  const node = f.variable(start);
  f.while(node.ltU(f.let(end)), (exit) => {
    const body = bodyOf(f, node);
    visit(node, body, exit);
    f.set(node, body.end);
  });
}

export interface Member {
  /** The key's node, where the member starts. */
  readonly node: I32;
  readonly key: Body;
  /** The value's node. */
  readonly value: I32;
  readonly body: Body;
}

export function memberAt(f: FunctionBuilder, node: I32): Member {
  const key = bodyOf(f, node);
  const value = f.let(key.end);
  return { node, key, value, body: bodyOf(f, value) };
}

export function forEachMember(f: FunctionBuilder, object: Body, visit: (member: Member, exit: Label) => void): void {
  const node = f.variable(object.start);
  f.while(node.ltU(f.let(object.end)), (exit) => {
    const member = memberAt(f, node);
    visit(member, exit);
    f.set(node, member.body.end);
  });
}

/** Writes a header at a cursor, and advances it. It may touch `LONGEST_HEADER` bytes. */
export function writeHeader(f: FunctionBuilder, out: Variable<I32>, kind: I32 | number, size: I32): void {
  f.storeNarrow(1, out, size.or(kind));
  f.if(size.geU(SHORT), () => {
    const isLong = f.let(size.gtU(LARGEST_MEDIUM));
    f.storeNarrow(1, out, isLong.add(SHORT).or(kind));
    f.store(out, size, 1);
    f.increment(out, i32(2).shl(isLong));
  });
  f.increment(out);
}

/** Copies bytes to a cursor, and advances it. It may touch sixteen more. */
export function writeBytes(f: FunctionBuilder, out: Variable<I32>, start: I32, size: I32): void {
  const length = f.let(size);
  copyString(f, out, start, length);
  f.increment(out, length);
}

export function writeNode(f: FunctionBuilder, out: Variable<I32>, kind: I32 | number, start: I32, size: I32): void {
  writeHeader(f, out, kind, size);
  writeBytes(f, out, start, size);
}

/** Sets room aside for a header. `closeNode` follows the body. */
export function openNode(f: FunctionBuilder, out: Variable<I32>): I32 {
  const node = f.let(out);
  f.increment(out, OPEN_BYTES);
  return node;
}

/** `(node, kind, end)`: writes an open node's header, moves its body up to that, and returns its new end. */
export const closeNode = routine('closeJsonNode', [I32, I32, I32], [I32], (f, node, kind, end) => {
  const start = f.let(node.add(OPEN_BYTES));
  const [size, out] = [f.let(end.sub(start)), f.variable(node)];
  f.if(size.ltU(SHORT), () => {
    writeNode(f, out, kind, start, size);
    f.return(out);
  });
  f.if(size.leU(LARGEST_MEDIUM), () => {
    f.storeNarrow(1, node, kind.or(SHORT));
    f.storeNarrow(2, node, size, 1);
    f.return(end);
  });
  f.copyMemory(node.add(LONGEST_HEADER), start, size);
  writeHeader(f, out, kind, size);
  f.return(out.add(size));
});
