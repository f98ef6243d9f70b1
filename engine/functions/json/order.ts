import { ORDER_KEY_GROWTH, writeOrderKey, writeTrimmed } from '../../../core/json/compare.ts';
import { tapeOfText } from '../../../core/json/convert.ts';
import { BYTEA } from '../../../core/types/sql-type.ts';
import { withWorkbench } from '../../../core/vectors/workbench.ts';
import { i32 } from '../../../wasm/scalars.ts';
import { always, bytesOf, datumVariable, guarded, NEVER_FAILS, scalar } from '../define.ts';
import type { Implementation, ScalarFunction } from '../definition.ts';
import { findBytes } from '../search.ts';
import { between, endOf } from '../text/utf8.ts';

/** Bytes that compare as PostgreSQL compares the documents: 2 is less than 10, and 1.0 equals 1. */
export const JSON_ORDER_KEY: Implementation = always(
  guarded(({ f, allocate }, [json]) => {
    const { address, length } = bytesOf(json);
    const key = f.let(allocate(length.mul(ORDER_KEY_GROWTH)));
    return between(key, f.call(writeOrderKey, address, key)[0]);
  }),
);

/** The same in JavaScript. */
export function jsonOrderKey(json: string): Uint8Array {
  const tape = tapeOfText(json);
  return withWorkbench((bench) => {
    const key = bench.take(ORDER_KEY_GROWTH * tape.length);
    return bench.copy(key, bench.run(writeOrderKey, bench.place(tape), key) - key);
  });
}

/** Bytes that are the same for equal documents. They are cheaper than the order's key, since most are their own. */
export const JSON_EQUALITY_KEY: ScalarFunction = scalar(
  'jsonb_equality_key',
  ['jsonb'],
  BYTEA,
  always(
    guarded(({ f, allocate, constantBytes }, [argument]) => {
      const json = bytesOf(argument);
      const [key, assign] = datumVariable(f, 'bytes');
      assign(json);
      f.if(f.call(findBytes, json.address, endOf(json), constantBytes(Buffer.from('.')), i32(1))[0], () => {
        const trimmed = f.let(allocate(json.length.add(64)));
        assign(between(trimmed, f.call(writeTrimmed, json.address, trimmed)[0]));
      });
      return key;
    }),
  ),
  NEVER_FAILS,
);
