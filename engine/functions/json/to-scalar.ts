import { QuoinError } from '../../../core/errors.ts';
import { bodyOf, isKind, NODE } from '../../../core/json/tape.ts';
import { readExactNumber, rescale } from '../../../core/types/decimal.ts';
import { parseValue } from '../../../core/types/parse-value.ts';
import { isExactNumber, type SqlType, scaleOf, typeName } from '../../../core/types/sql-type.ts';
import { rangeOfType, type Value } from '../../../core/types/value.ts';
import { quoteText, withinType } from '../../../core/types/value-errors.ts';
import type { FunctionBuilder, Label } from '../../../wasm/function-builder.ts';
import { load } from '../../../wasm/memory.ts';
import type { I32 } from '../../../wasm/scalars.ts';
import { boolDatum, bytesDatum, type Datum, formOf } from '../../values/datum.ts';
import { bytesOf, datumVariable, guarded, HOSTED, orHost } from '../define.ts';
import type { Implementation } from '../definition.ts';
import { readRounded, textReader } from '../text/read.ts';

type NodeReader = (f: FunctionBuilder, node: I32, giveUp: Label) => Datum;

const readBoolean: NodeReader = (f, node, giveUp) => {
  const isTrue = f.let(load.u8(node).eq(NODE.true));
  f.jumpIf(isTrue.or(load.u8(node).eq(NODE.false)).isZero(), giveUp);
  return boolDatum(isTrue);
};

function numberReader(to: SqlType): NodeReader | undefined {
  const read = textReader(to);
  return (
    read &&
    ((f, node, giveUp) => {
      f.jumpIf(isKind(node, 'number').isZero(), giveUp);
      const { start, size } = bodyOf(f, node);
      const text = bytesDatum(start, size);
      return isExactNumber(to) ? readRounded(f, text, to, giveUp) : read(f, text, giveUp);
    })
  );
}

/** The cast from JSONB to a number or a BOOLEAN. JSON's null becomes NULL. */
export function jsonToScalar(to: SqlType): Implementation {
  const read = to.kind === 'boolean' ? readBoolean : numberReader(to);
  const form = formOf({ type: to, range: rangeOfType(to) });
  const code =
    read &&
    guarded((emitter, args) => {
      const { f } = emitter;
      const node = bytesOf(args[0]).address;
      const isNull = f.let(isKind(node, 'null'));
      const [result, assign] = datumVariable(f, form);
      f.if(isNull.isZero(), () => assign(orHost(emitter, args, form, (giveUp) => read(f, node, giveUp))));
      return { ...result, isNull };
    });
  return { specialize: () => code ?? HOSTED, host: ([json]) => jsonScalar(json as string, to) };
}

function jsonScalar(json: string, to: SqlType): Value {
  if (json === 'null') return null;
  const number = to.kind === 'boolean' ? undefined : readExactNumber(json);
  if (number && isExactNumber(to)) return withinType(rescale(number.unscaled, number.scale, scaleOf(to)), to, json);
  if (number || (to.kind === 'boolean' && (json === 'true' || json === 'false'))) return parseValue(json, to);
  throw new QuoinError(
    'invalid_parameter_value',
    `The JSONB value ${quoteText(json)} is not a ${typeName(to)}. Read it with ->> first.`,
  );
}
