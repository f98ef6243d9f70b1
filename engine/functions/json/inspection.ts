import { fault } from '../../../core/errors.ts';
import { containment } from '../../../core/json/compare.ts';
import { countItems, hasKey } from '../../../core/json/find.ts';
import { bodyOf, forEachNode, isContainer, isKind, kindOf, NODE } from '../../../core/json/tape.ts';
import { BOOLEAN, INTEGER, TEXT } from '../../../core/types/sql-type.ts';
import { load } from '../../../wasm/memory.ts';
import { routine } from '../../../wasm/routine.ts';
import { I32, i32 } from '../../../wasm/scalars.ts';
import { allowInterruptIfLong } from '../../runtime/interrupts.ts';
import { boolDatum, bytesDatum, intDatum } from '../../values/datum.ts';
import { always, bytesOf, guarded, NEVER_FAILS, scalar } from '../define.ts';
import type { Implementation, ScalarFunction } from '../definition.ts';

// The functions that ask about a JSONB value without changing it.

/** The name of each kind, after its length, at the offset that is the kind's number. */
const TYPE_NAMES = Buffer.alloc(256);
for (const [kind, offset] of Object.entries(NODE)) {
  TYPE_NAMES[offset] = TYPE_NAMES.write(kind === 'true' || kind === 'false' ? 'boolean' : kind, offset + 1);
}

const typeOf: Implementation = always(
  guarded(({ f, constantBytes }, [json]) => {
    const entry = f.let(constantBytes(TYPE_NAMES).add(kindOf(bytesOf(json).address)));
    return bytesDatum(entry.add(1), load.u8(entry));
  }),
);

const arrayLength: Implementation = always(
  guarded(({ f, failIf }, [json]) => {
    const { address } = bytesOf(json);
    failIf(
      isKind(address, 'array').isZero(),
      fault('invalid_parameter_value', 'A JSON value that is not an array has no array length.'),
    );
    return intDatum(f.call(countItems, address)[0].toI64U());
  }),
);

const exists: Implementation = always(
  guarded(({ f }, args) => {
    const [json, key] = args.map(bytesOf);
    return boolDatum(f.call(hasKey, json.address, key.address, key.length)[0]);
  }),
);

const containsPart = containment(allowInterruptIfLong);

/** At the top level only, an array also contains its scalars. */
const containsDocument = routine('containsJsonDocument', [I32, I32], [I32], (f, whole, part) => {
  f.if(isContainer(part).or(isKind(whole, 'array').isZero()), () => f.return(f.call(containsPart, whole, part)[0]));
  forEachNode(f, bodyOf(f, whole), (element) => f.if(f.call(containsPart, element, part)[0], () => f.return(i32(1))));
  f.return(i32(0));
});

function contains(whole: 0 | 1): Implementation {
  return always(
    guarded(({ f }, args) =>
      boolDatum(f.call(containsDocument, bytesOf(args[whole]).address, bytesOf(args[1 - whole]).address)[0]),
    ),
  );
}

export const JSON_INSPECTION: readonly ScalarFunction[] = [
  scalar('?', ['jsonb', 'text'], BOOLEAN, exists, NEVER_FAILS),
  scalar('@>', ['jsonb', 'jsonb'], BOOLEAN, contains(0), NEVER_FAILS),
  scalar('<@', ['jsonb', 'jsonb'], BOOLEAN, contains(1), NEVER_FAILS),
  ...['jsonb', 'json'].flatMap((prefix) => [
    scalar(`${prefix}_typeof`, ['jsonb'], TEXT, typeOf, NEVER_FAILS),
    scalar(`${prefix}_array_length`, ['jsonb'], INTEGER, arrayLength),
  ]),
];
