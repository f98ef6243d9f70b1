import { fault } from '../../../core/errors.ts';
import { mergeObjects, withoutKey } from '../../../core/json/edit.ts';
import { findElement } from '../../../core/json/find.ts';
import { bodyOf, isContainer, isKind, LONGEST_HEADER, NODE } from '../../../core/json/tape.ts';
import { JSONB } from '../../../core/types/sql-type.ts';
import { always, bytesOf, datumVariable, guarded, intOf, scalar } from '../define.ts';
import type { Emitter, Inline, ScalarFunction } from '../definition.ts';
import { type Bytes, between, endOf } from '../text/utf8.ts';
import { checkNestable, checkSize, documentAt, joinedNode } from './nodes.ts';

// The operators `||` and `-` of JSONB.

/** An array's elements, or any other document as the one element of an array. */
function elementsOf(emitter: Emitter, document: Bytes): Bytes {
  const { f } = emitter;
  const start = f.variable(document.address);
  f.if(
    isKind(document.address, 'array'),
    () => f.set(start, bodyOf(f, document.address).start),
    () => checkNestable(emitter, document),
  );
  return between(start, endOf(document));
}

const concatenation: Inline = guarded((emitter, args) => {
  const { f } = emitter;
  const [a, b] = args.map(bytesOf);
  const [result, assign] = datumVariable(f, 'bytes');
  f.if(
    isKind(a.address, 'object').and(isKind(b.address, 'object')),
    () => {
      const node = f.let(emitter.allocate(a.length.add(b.length).add(LONGEST_HEADER)));
      assign(between(node, f.call(mergeObjects, a.address, b.address, node)[0]));
      checkSize(emitter, result.length.toI64U());
    },
    () => {
      const parts = [a, b].map((document) => elementsOf(emitter, document));
      assign(joinedNode(emitter, NODE.array, (visit) => parts.forEach(visit)));
    },
  );
  return result;
});

const FROM_SCALAR = fault('invalid_parameter_value', 'Cannot delete from a JSON scalar.');
const INDEX_OF_OBJECT = fault('invalid_parameter_value', 'Cannot delete from a JSON object by an index.');

const minusKey: Inline = guarded(({ f, failIf, allocate }, args) => {
  const [document, key] = args.map(bytesOf);
  failIf(isContainer(document.address).isZero(), FROM_SCALAR);
  const node = f.let(allocate(document.length.add(LONGEST_HEADER)));
  return between(node, f.call(withoutKey, document.address, key.address, key.length, node)[0]);
});

const minusIndex: Inline = guarded((emitter, [argument, index]) => {
  const { f, failIf } = emitter;
  const document = bytesOf(argument);
  failIf(isContainer(document.address).isZero(), FROM_SCALAR);
  failIf(isKind(document.address, 'object'), INDEX_OF_OBJECT);
  const [result, assign] = datumVariable(f, 'bytes');
  assign(document);
  const [node] = f.call(findElement, document.address, intOf(index).toI32());
  f.if(node, () => {
    const parts = [
      between(bodyOf(f, document.address).start, node),
      between(endOf(documentAt(f, node)), endOf(document)),
    ];
    assign(joinedNode(emitter, NODE.array, (visit) => parts.forEach(visit)));
  });
  return result;
});

export const JSON_COMBINATIONS: readonly ScalarFunction[] = [
  scalar('||', ['jsonb', 'jsonb'], JSONB, always(concatenation)),
  scalar('-', ['jsonb', 'text'], JSONB, always(minusKey)),
  scalar('-', ['jsonb', 'integer'], JSONB, always(minusIndex)),
];
