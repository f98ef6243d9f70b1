import { isCanonical } from '../../../core/json/canonical.ts';
import { characterAt, isFault, jsonError, QUOTED_BYTES } from '../../../core/json/faults.ts';
import { PARSE_STATE, parseJson, tapeRoom } from '../../../core/json/parse.ts';
import { JSON_LIMITS } from '../../../core/json/tape.ts';
import { textRoom, writeJson } from '../../../core/json/write.ts';
import { BIGINT } from '../../../core/types/sql-type.ts';
import { load } from '../../../wasm/memory.ts';
import { type I32, i64 } from '../../../wasm/scalars.ts';
import { allowInterruptIfLong } from '../../runtime/interrupts.ts';
import { bytesDatum, intDatum } from '../../values/datum.ts';
import { always, bytesOf, datumVariable, guarded, hostOf } from '../define.ts';
import type { Argument, Emitter, Implementation } from '../definition.ts';
import { type Bytes, between, endOf } from '../text/utf8.ts';

/** Has the host word the error. It is shown only the start of the text, which may be huge. */
function refuse({ f, callHost }: Emitter, argument: Argument, fault: I32, stop: I32): void {
  const text = bytesOf(argument);
  const [character] = f.call(characterAt, text.address, endOf(text), stop);
  const head = { ...argument, datum: bytesDatum(text.address, f.let(text.length.minU(QUOTED_BYTES))) };
  callHost([head, ...[fault, character].map((value) => ({ type: BIGINT, datum: intDatum(value.toI64U()) }))]);
}

function explain(head: string, fault: bigint, character: bigint): never {
  throw jsonError(Number(fault), head, Number(character));
}

/** The tape and the new text take one block of the query's heap, unless exponents call for a larger one. */
function normalized(emitter: Emitter, argument: Argument): Bytes {
  const { f } = emitter;
  const text = bytesOf(argument);
  const length = f.let(text.length.minU(JSON_LIMITS.bytes));
  const state = f.let(emitter.allocate(tapeRoom(length).add(textRoom(length, 0)).add(PARSE_STATE.bytes)));
  const tape = f.let(state.add(PARSE_STATE.bytes));
  f.store(state, i64(0));
  const [stop, tapeEnd] = f.call(parseJson, text.address, endOf(text), tape, state);
  f.if(isFault(tapeEnd), () => refuse(emitter, argument, tapeEnd, stop));
  const growth = f.let(load.i32(state, PARSE_STATE.growth));
  const target = f.variable(tapeEnd);
  const spare = tape.add(tapeRoom(length)).sub(tapeEnd);
  f.if(growth.gtU(spare), () => f.set(target, emitter.allocate(textRoom(length, growth))));
  return between(target, f.call(writeJson, tape, target)[0]);
}

/** The cast from TEXT to JSONB. */
export const JSON_FROM_TEXT: Implementation = always(
  guarded((emitter, [argument]) => {
    const { f } = emitter;
    const text = bytesOf(argument);
    const [result, assign] = datumVariable(f, 'bytes');
    allowInterruptIfLong(f, text.length);
    f.if(
      isCanonical(f, text.address, f.let(endOf(text))),
      () => assign(text),
      () => assign(normalized(emitter, argument)),
    );
    return result;
  }),
  hostOf(explain),
);
