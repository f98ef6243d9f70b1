import type { FunctionBuilder } from '../../wasm/function-builder.ts';
import { load } from '../../wasm/memory.ts';
import { type I32, i32 } from '../../wasm/scalars.ts';

/*
 * The tape is JSONB's binary form. A value is one node: a 32-bit header, with the node's kind in its low four bits and
 * the size of its body in the rest, and then the body. So any value is skipped in one step. Nothing is aligned, and
 * nothing is an address, so a node can be copied elsewhere or out of its document.
 *
 *   null, false, true   no body
 *   number              its text as PostgreSQL prints it
 *   scaledNumber        a 32-bit power of ten, then a whole number's text: 1.5e300 is 299 and "15"
 *   plainString         UTF-8 with nothing that JSON escapes
 *   string              any UTF-8 but NUL
 *   array               its elements' nodes
 *   object              a key's node and a value's node for each member as it was written, then the directory, and
 *                       then the directory's length in 32 bits. An empty object has no body.
 *
 * The directory has the 32-bit distance from the object's header to each key, in PostgreSQL's order: shorter keys
 * first, and then by bytes. A key is found by a binary search of it. Of members with the same key it lists only the
 * last. Sorting thus moves no member, which would copy a deep value once for each object around it.
 *
 *   {"bb": true, "a": 1}    object(32)  plainString(2) bb  true(0)  plainString(1) a  number(1) 1  [14, 4]  2
 */

export const NODE = {
  null: 0,
  false: 1,
  true: 2,
  number: 3,
  scaledNumber: 4,
  plainString: 5,
  string: 6,
  array: 7,
  object: 8,
} as const;

export const HEADER_BYTES = 4;
const KIND_BITS = 4;

export const JSON_LIMITS = {
  /** Of arrays and objects inside each other. */
  depth: 1000,
  /** Of a text and of its tape. PostgreSQL's limit is the same. */
  bytes: 2 ** (32 - KIND_BITS) - 1,
  /** That exponents stand for, in a text or in a batch of them: eight bytes can ask for 131,072. */
  zeros: 2 ** 26,
  /** Before and after a number's point, as in PostgreSQL. */
  wholeDigits: 131_072,
  fractionDigits: 16_383,
} as const;

export const kindOf = (node: I32): I32 => load.i32(node).and(2 ** KIND_BITS - 1);
export const sizeOf = (node: I32): I32 => load.i32(node).shrU(KIND_BITS);
export const bodyOf = (node: I32): I32 => node.add(HEADER_BYTES);
export const endOf = (node: I32): I32 => bodyOf(node).add(sizeOf(node));

/** Writes the header of a node whose body ends at `end`. */
export function closeNode(f: FunctionBuilder, node: I32, kind: I32 | number, end: I32): void {
  f.store(node, end.sub(bodyOf(node)).shl(KIND_BITS).or(i32(kind)));
}
