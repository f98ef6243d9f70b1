import { characterAt, isFault, jsonError, QUOTED_BYTES } from '../../../core/json/faults.ts';
import { PARSE_STATE, parseJson, tapeRoomOf } from '../../../core/json/parse.ts';
import { BIGINT } from '../../../core/types/sql-type.ts';
import { load } from '../../../wasm/memory.ts';
import { type I32, i32, i64 } from '../../../wasm/scalars.ts';
import { allowInterruptIfLong } from '../../runtime/interrupts.ts';
import { bytesDatum, intDatum } from '../../values/datum.ts';
import { always, bytesOf, guarded, hostOf } from '../define.ts';
import type { Argument, Emitter, Implementation } from '../definition.ts';
import { between, endOf } from '../text/utf8.ts';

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

/** What exponents may add before the text must be parsed again with more room. */
const USUAL_GROWTH = 512;

/** The cast from TEXT to JSONB. */
export const JSON_FROM_TEXT: Implementation = always(
  guarded((emitter, [argument]) => {
    const { f } = emitter;
    const text = bytesOf(argument);
    const [allowed, tape, end] = [USUAL_GROWTH, 0, 0].map((initial) => f.variable(i32(initial)));
    allowInterruptIfLong(f, text.length);
    f.loop((again) => {
      const state = f.let(emitter.allocate(tapeRoomOf(text.length, allowed).add(PARSE_STATE.bytes)));
      for (let offset = 0; offset < PARSE_STATE.bytes; offset += 8) f.store(state, i64(0), offset);
      f.store(state, allowed, PARSE_STATE.allowedGrowth);
      f.set(tape, state.add(PARSE_STATE.bytes));
      const [stop, written] = f.call(parseJson, text.address, endOf(text), tape, state);
      f.if(isFault(written), () => refuse(emitter, argument, written, stop));
      f.set(end, written);
      f.set(allowed, load.i32(state, PARSE_STATE.growth));
      f.jumpIf(allowed.gtU(load.i32(state, PARSE_STATE.allowedGrowth)), again);
    });
    return between(tape, end);
  }),
  hostOf(explain),
);
