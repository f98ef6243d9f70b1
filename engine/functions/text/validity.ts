import { parseArray } from '../../../core/types/parse-array.ts';
import { parseValue } from '../../../core/types/parse-value.ts';
import type { SqlType } from '../../../core/types/sql-type.ts';
import { BOOLEAN } from '../../../core/types/sql-type.ts';
import { withinLength } from '../../../core/types/text-type.ts';
import { i32 } from '../../../wasm/scalars.ts';
import { boolDatum } from '../../values/datum.ts';
import { bytesOf, guarded, HOSTED, orHost, scalar, unlessInvalid } from '../define.ts';
import type { Implementation, ScalarFunction } from '../definition.ts';
import { textReader } from './read.ts';

function readToStore(text: string, type: SqlType, now?: bigint): unknown {
  if (type.kind === 'array' && type.item.kind === 'text')
    return parseArray(text).map((item) => item && withinLength(item, type.item));
  return type.kind === 'text' ? withinLength(text, type) : parseValue(text, type, now);
}

const validity: Implementation = {
  specialize: ([, { type }]) => {
    const read = textReader(type);
    if (!read) return HOSTED;
    return guarded((emitter, args) =>
      orHost(emitter, args, 'bool', (giveUp) => {
        read(emitter.f, bytesOf(args[0]), giveUp);
        return boolDatum(i32(1));
      }),
    );
  },
  host: ([text, , isConstant], [, type]) => {
    // Most of the time of a failure would go into its stack trace.
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    try {
      return unlessInvalid(() => readToStore(String(text), type, isConstant ? 0n : undefined)) !== undefined;
    } finally {
      Error.stackTraceLimit = stackTraceLimit;
    }
  },
};

/**
 * What `pg_input_is_valid` calls: whether a text, which is not NULL, can be read as the type of the second argument.
 * The third says whether it is a constant, which alone may be `'now'`.
 */
export const READS_AS: ScalarFunction = scalar('reads_as', ['text', 'any', 'boolean'], BOOLEAN, validity, {
  strict: false,
  canFail: false,
});
