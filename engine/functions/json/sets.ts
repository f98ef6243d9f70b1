// The parts of a document as arrays, which the binder unnests.

import { fault } from '../../../core/errors.ts';
import { countItems } from '../../../core/json/find.ts';
import { closeObject, sortingRoom } from '../../../core/json/objects.ts';
import {
  type Body,
  bodyOf,
  forEachMember,
  forEachNode,
  isKind,
  LONGEST_HEADER,
  NODE,
  openNode,
  writeBytes,
} from '../../../core/json/tape.ts';
import { arrayOf, JSONB, type SqlType, TEXT } from '../../../core/types/sql-type.ts';
import { type I32, i32 } from '../../../wasm/scalars.ts';
import { ArrayBuilder } from '../../values/arrays.ts';
import { bytesDatum } from '../../values/datum.ts';
import type { Cell } from '../../values/shape.ts';
import { always, bytesOf, guarded, NEVER_FAILS, scalar } from '../define.ts';
import type { Emitter, Inline, ScalarFunction } from '../definition.ts';
import { between } from '../text/utf8.ts';
import { textAt } from './nodes.ts';

type Container = 'array' | 'object';

function requireKind({ f, failIf }: Emitter, node: I32, wanted: Container): void {
  f.if(isKind(node, wanted).isZero(), () => {
    for (const kind of Object.keys(NODE) as (keyof typeof NODE)[]) {
      const found = kind === 'true' || kind === 'false' ? 'boolean' : kind;
      const message = `A JSON ${wanted} is needed here, but one value is a JSON ${found}. Test with jsonb_typeof first.`;
      if (kind !== wanted) failIf(isKind(node, kind), fault('invalid_parameter_value', message));
    }
  });
}

/** Makes an item of an element, or of a member's value. */
type ItemMaker = (emitter: Emitter, node: I32, body: Body, key?: Body) => Cell;

const asDocument: ItemMaker = (_, node, { end }) => ({ datum: between(node, end) });
const asKey: ItemMaker = (_, _node, body, key = body) => ({ datum: bytesDatum(key.start, key.size) });
const asText: ItemMaker = (emitter, node) => {
  const { isNull, ...datum } = textAt(emitter, node);
  return { datum, isNull };
};

function parts(name: string, container: Container, item: SqlType, itemOf: ItemMaker): ScalarFunction {
  const code = guarded((emitter, [document]) => {
    const { f } = emitter;
    const { address } = bytesOf(document);
    requireKind(emitter, address, container);
    const items = new ArrayBuilder(emitter, item, f.call(countItems, address)[0]);
    const whole = bodyOf(f, address);
    if (container === 'array') forEachNode(f, whole, (node, body) => items.push(itemOf(emitter, node, body)));
    else forEachMember(f, whole, ({ key, value, body }) => items.push(itemOf(emitter, value, body, key)));
    return items.finish();
  });
  return scalar(name, ['jsonb'], arrayOf(item), always(code));
}

/** One object from an array of objects that have one member each. */
const gatherMembers: Inline = guarded(({ f, allocate }, [array]) => {
  const { address, length } = bytesOf(array);
  const room = length.add(sortingRoom(length, f.call(countItems, address)[0])).add(i32(LONGEST_HEADER));
  const out = f.variable(allocate(room));
  const object = openNode(f, out);
  forEachNode(f, bodyOf(f, address), (_, { start, size }) => writeBytes(f, out, start, size));
  return between(object, f.call(closeObject, object, out)[0]);
});

export const JSON_SETS: readonly ScalarFunction[] = [
  scalar('jsonb_object_agg', ['jsonb'], JSONB, always(gatherMembers), NEVER_FAILS),
  parts('jsonb_array_elements', 'array', JSONB, asDocument),
  parts('jsonb_array_elements_text', 'array', TEXT, asText),
  parts('jsonb_object_keys', 'object', TEXT, asKey),
  parts('jsonb_each', 'object', JSONB, asDocument),
  parts('jsonb_each_text', 'object', TEXT, asText),
];
