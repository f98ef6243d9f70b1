import { load } from '../../wasm/memory.ts';
import { routine } from '../../wasm/routine.ts';
import { I32, i32 } from '../../wasm/scalars.ts';
import type { QuoinError } from '../errors.ts';
import type { CutStrings } from '../vectors/cut-strings.ts';
import { wordsOf } from '../vectors/read.ts';
import { copyString, itemAt } from '../vectors/routine-parts.ts';
import type { ByteStrings } from '../vectors/vector.ts';
import { copyInto, type Workbench, withWorkbench } from '../vectors/workbench.ts';
import { isCanonical } from './canonical.ts';
import { characterAt, isFault, jsonError, QUOTED_BYTES } from './faults.ts';
import { PARSE_STATE, parseJson, tapeRoom } from './parse.ts';
import { JSON_LIMITS } from './tape.ts';
import { textRoom, writeJson } from './write.ts';

/* Checks whole columns of JSON texts, and rewrites them as PostgreSQL prints JSONB. */

/** The offsets of the words that say how far a column has come, after those of the parse. */
const [ROW, STOP, WANTED] = [0, 4, 8].map((offset) => PARSE_STATE.bytes + offset);
const STATE_WORDS = WANTED / 4 + 1;
/** What the routine returns besides a fault. */
const [DONE, NEEDS_ROOM] = [0, -1];

/** Only exponents make a text longer than this many times its length. */
export const USUAL_GROWTH = 1.5;

const ROOM_FOR_TAPE = routine('roomForTape', [I32, I32, I32], [I32], (f, bounds, step, count) => {
  const longest = f.variable(i32(0));
  f.forRange(0, count, (row) => {
    const cell = f.let(bounds.add(row.mul(step)));
    f.if(load.i32(cell).ge(0), () => f.set(longest, longest.max(load.i32(cell, 4).sub(load.i32(cell)))));
  });
  f.return(tapeRoom(f.let(longest.minU(JSON_LIMITS.bytes))));
});

/** Lays canonical texts end to end, from the state's row on, until one is at fault or may not fit `capacity`. */
const NORMALIZE = routine(
  'normalizeJsonColumn',
  [I32, I32, I32, I32, I32, I32, I32, I32, I32],
  [I32],
  (f, bytes, bounds, step, count, tape, offsets, values, capacity, state) => {
    const growth = load.i32(state, PARSE_STATE.growth);
    f.forRange(load.i32(state, ROW), count, (row) => {
      const cell = f.let(bounds.add(row.mul(step)));
      const used = f.variable(load.i32(itemAt(offsets, row, 4)));
      f.if(load.i32(cell).ge(0), () => {
        const [text, end] = [f.let(bytes.add(load.i32(cell))), f.let(bytes.add(load.i32(cell, 4)))];
        const [length, out, earlierGrowth] = [f.let(end.sub(text)), f.let(values.add(used)), f.let(growth)];
        const stopIf = (condition: I32, outcome: I32, note: () => void): void =>
          f.if(condition, () => {
            f.store(state, row, ROW);
            note();
            f.return(outcome);
          });
        const needRoom = (room: I32): void =>
          stopIf(used.add(room).gtU(capacity), i32(NEEDS_ROOM), () => {
            f.store(state, used.add(room), WANTED);
            f.store(state, earlierGrowth, PARSE_STATE.growth);
          });
        f.if(
          isCanonical(f, text, end),
          () => {
            needRoom(length);
            copyString(f, out, text, length);
            f.increment(used, length);
          },
          () => {
            const [stop, written] = f.call(parseJson, text, end, tape, state);
            stopIf(isFault(written), written, () => f.store(state, stop.minU(end), STOP));
            needRoom(textRoom(length, growth.sub(earlierGrowth)));
            f.set(used, f.call(writeJson, tape, out)[0].sub(values));
          },
        );
      });
      f.store(itemAt(offsets, row, 4), used, 4);
    });
    f.return(i32(DONE));
  },
);

/** The first text of a column that is not valid JSONB. */
export interface JsonFault {
  /** One of `FAULT`. */
  readonly kind: number;
  readonly row: number;
  /** Of the byte at fault, among the column's bytes. */
  readonly position: number;
  readonly error: QuoinError;
}

export interface JsonOptions {
  /** Reads Python's bare `NaN`, `Infinity` and `-Infinity`, which become strings. */
  readonly allowsNotFinite?: boolean;
}

/** The canonical forms of texts in UTF-8, as views of the workbench. A NULL's is empty. */
export function normalizeOnBench(
  bench: Workbench,
  texts: CutStrings,
  options: JsonOptions = {},
): ByteStrings | JsonFault {
  const { count, stride } = texts;
  const [bytes, bounds] = [bench.place(texts.bytes), bench.place(texts.bounds)];
  const tape = bench.take(bench.run(ROOM_FOR_TAPE, bounds, 4 * stride, count));
  const offsets = bench.words(bench.take(4 * (count + 1)), count + 1);
  const state = bench.words(bench.take(4 * STATE_WORDS), STATE_WORDS).fill(0);
  offsets[0] = 0;
  state[PARSE_STATE.allowsNotFinite / 4] = Number(options.allowsNotFinite ?? false);
  const column = [bytes, bounds, 4 * stride, count, tape, offsets.byteOffset] as const;
  let capacity = Math.ceil(USUAL_GROWTH * texts.bytes.length);
  let values = bench.take(capacity);
  for (;;) {
    const outcome = bench.run(NORMALIZE, ...column, values, capacity, state.byteOffset);
    if (outcome === DONE) return { offsets, values: bench.bytes(values, offsets[count]) };
    const row = state[ROW / 4];
    if (outcome !== NEEDS_ROOM) {
      const [start, end] = [0, 1].map((side) => bytes + texts.bounds[row * stride + side]);
      const head = bench.bytes(start, Math.min(end - start, QUOTED_BYTES)).toString();
      const error = jsonError(outcome, head, bench.run(characterAt, start, end, state[STOP / 4]));
      return { kind: outcome, row, position: state[STOP / 4] - bytes, error };
    }
    const written = bench.bytes(values, offsets[row]);
    capacity = Math.max(2 * capacity, state[WANTED / 4] >>> 0);
    values = bench.take(capacity);
    copyInto(bench.bytes(values, capacity), 0, written);
  }
}

/** The same, in buffers of their own. It throws what `refuse` makes of a fault. */
export function normalizeTexts(
  texts: CutStrings,
  refuse: (fault: JsonFault) => Error,
  options?: JsonOptions,
): ByteStrings {
  return withWorkbench((bench) => {
    const result = normalizeOnBench(bench, texts, options);
    if ('error' in result) throw refuse(result);
    const { offsets, values } = result;
    return {
      offsets: wordsOf(bench.copy(offsets.byteOffset, offsets.byteLength)),
      values: bench.copy(values.byteOffset, values.length),
    };
  });
}
