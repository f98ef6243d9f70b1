import { fault } from '../../../core/errors.ts';
import { BOOLEAN, INTEGER, TEXT } from '../../../core/types/sql-type.ts';
import { load } from '../../../wasm/memory.ts';
import { type I32, i32 } from '../../../wasm/scalars.ts';
import { boolDatum, bytesDatum, intDatum } from '../../values/datum.ts';
import { always, bytesOf, guarded, HOSTED, hostOf, NEVER_FAILS, orHost, scalar } from '../define.ts';
import type { Implementation, ScalarFunction } from '../definition.ts';
import { endOf } from '../text/utf8.ts';
import { elementsOf, KINDS, membersOf } from './document.ts';
import { endOfItem, is, memberOf } from './scan.ts';

// The functions that ask about a JSONB value without changing it.

const typeOf: Implementation = always(
  guarded((emitter, [json]) => {
    const { f } = emitter;
    const nameOf = (kind: string): I32 => emitter.constantBytes(Buffer.from(kind));
    const first = f.let(load.u8(bytesOf(json).address));
    const [address, length] = [f.variable(nameOf('number')), f.variable(i32('number'.length))];
    for (const [mark, kind] of Object.entries(KINDS)) {
      f.set(address, is(first, mark).select<I32>(nameOf(kind), address));
      f.set(length, is(first, mark).select<I32>(i32(kind.length), length));
    }
    return bytesDatum(address, length);
  }),
);

const arrayLength: Implementation = always(
  guarded((emitter, [argument]) => {
    const { f } = emitter;
    const json = bytesOf(argument);
    emitter.failIf(
      is(load.u8(json.address), '[').isZero(),
      fault('invalid_parameter_value', 'A JSON value that is not an array has no array length.'),
    );
    const [position, count] = [f.variable(json.address.add(1)), f.variable(i32(0))];
    f.while(position.add(1).ltU(endOf(json)), () => {
      f.set(position, f.call(endOfItem, position)[0].add(2));
      f.increment(count);
    });
    return intDatum(count.toI64U());
  }),
);

/** Inline for a constant key of an object. */
const hasKey: Implementation = {
  specialize: ([, { constant }]) =>
    constant === undefined
      ? HOSTED
      : guarded((emitter, args) =>
          orHost(emitter, args, 'bool', (giveUp) => {
            const json = bytesOf(args[0]);
            emitter.f.jumpIf(is(load.u8(json.address), '{').isZero(), giveUp);
            return boolDatum(memberOf(emitter, json.address, endOf(json), String(constant))[1].ne(0));
          }),
        ),
  host: hostOf(
    (json: string, key: string) => membersOf(json).has(key) || elementsOf(json).includes(JSON.stringify(key)),
  ),
};

export const JSON_INSPECTION: readonly ScalarFunction[] = [
  scalar('?', ['jsonb', 'text'], BOOLEAN, hasKey, NEVER_FAILS),
  ...['jsonb', 'json'].flatMap((prefix) => [
    scalar(`${prefix}_typeof`, ['jsonb'], TEXT, typeOf, NEVER_FAILS),
    scalar(`${prefix}_array_length`, ['jsonb'], INTEGER, arrayLength),
  ]),
];
