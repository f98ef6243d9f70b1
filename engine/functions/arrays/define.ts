// Shorthands for the definitions of array functions.

import { itemTypeOf, type SqlType } from '../../../core/types/sql-type.ts';
import type { Signature } from '../../../planner/catalog.ts';
import { type I32, i32 } from '../../../wasm/scalars.ts';
import { ArrayReader } from '../../values/arrays.ts';
import { bytesDatum, type Datum } from '../../values/datum.ts';
import { bytesOf, guarded } from '../define.ts';
import type { Argument, Emitter, Implementation } from '../definition.ts';

const EMPTY_ARRAY = new Uint8Array(4);

/** A NULL array, which only a function that is not strict can be given, reads as an empty one. */
export function readerOf({ f, constantBytes }: Emitter, argument: Argument): ArrayReader {
  const { isNull } = argument;
  const { address, length } = bytesOf(argument);
  const array = isNull
    ? bytesDatum(
        f.let(isNull.select(constantBytes(EMPTY_ARRAY), address)),
        f.let(isNull.select(i32(EMPTY_ARRAY.length), length)),
      )
    : bytesDatum(address, length);
  return new ArrayReader(f, array, itemTypeOf(argument.type));
}

/** Generated code that is given the type of its result. */
export function generated(
  emit: (emitter: Emitter, args: readonly Argument[], result: SqlType) => Datum & { readonly isNull?: I32 },
): Implementation {
  return { specialize: (_, result) => guarded((emitter, args) => emit(emitter, args, result)) };
}

export const SAME_ARRAY: Signature['returns'] = (args) =>
  (args.find(({ type }) => type.kind === 'array') ?? args[0]).type;
export const ITS_ITEM: Signature['returns'] = ([{ type }]) => itemTypeOf(type);
