import { load } from '../../wasm/memory.ts';
import { routine } from '../../wasm/routine.ts';
import { I32, i32 } from '../../wasm/scalars.ts';
import type { QuoinError } from '../errors.ts';
import type { CutStrings } from '../vectors/cut-strings.ts';
import { itemAt } from '../vectors/routine-parts.ts';
import type { ByteStrings } from '../vectors/vector.ts';
import { copyInto, type Workbench, withWorkbench } from '../vectors/workbench.ts';
import { characterAt, isFault, jsonError, QUOTED_BYTES } from './faults.ts';
import { PARSE_STATE, parseJson, tapeRoom, tapeRoomOf } from './parse.ts';

/* Checks whole columns of JSON texts, and makes their tapes. */

/** The offsets of the words that say how far a column has come, after those of the parse. */
const [ROW, STOP, WANTED] = [0, 4, 8].map((offset) => PARSE_STATE.bytes + offset);
const STATE_WORDS = WANTED / 4 + 1;
/** What the routine returns besides a fault. */
const [DONE, NEEDS_ROOM] = [0, -1];

/** Lays tapes end to end, from the state's row on, until one is at fault or may not fit `capacity`. */
const NORMALIZE = routine(
  'normalizeJsonColumn',
  [I32, I32, I32, I32, I32, I32, I32, I32],
  [I32],
  (f, bytes, bounds, step, count, offsets, values, capacity, state) => {
    const growth = load.i32(state, PARSE_STATE.growth);
    f.forRange(load.i32(state, ROW), count, (row) => {
      const cell = f.let(bounds.add(row.mul(step)));
      const used = f.variable(load.i32(itemAt(offsets, row, 4)));
      f.if(load.i32(cell).ge(0), () => {
        const [text, end] = [f.let(bytes.add(load.i32(cell))), f.let(bytes.add(load.i32(cell, 4)))];
        const earlierGrowth = f.let(growth);
        const wanted = used.add(tapeRoomOf(end.sub(text), growth.sub(earlierGrowth)));
        const stopIf = (condition: I32, outcome: I32, note: () => void): void =>
          f.if(condition, () => {
            f.store(state, row, ROW);
            note();
            f.return(outcome);
          });
        const checkRoom = (): void =>
          stopIf(wanted.gtU(capacity), i32(NEEDS_ROOM), () => {
            f.store(state, wanted, WANTED);
            f.store(state, earlierGrowth, PARSE_STATE.growth);
          });
        checkRoom();
        f.store(state, earlierGrowth.add(capacity.sub(wanted).shrU(1)), PARSE_STATE.allowedGrowth);
        const [stop, written] = f.call(parseJson, text, end, values.add(used), state);
        stopIf(isFault(written), written, () => f.store(state, stop.minU(end), STOP));
        checkRoom();
        f.set(used, written.sub(values));
      });
      f.store(itemAt(offsets, row, 4), used, 4);
    });
    f.return(i32(DONE));
  },
);

/** At first there is room to parse a text this long after all the others. */
const USUAL_LENGTH = 2 ** 14;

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
  /** The levels of nesting that are allowed beyond the limit, in texts that are known to be valid. */
  readonly extraDepth?: number;
}

/** The tapes of texts in UTF-8, as views of the workbench. A NULL's is empty. */
export function normalizeOnBench(
  bench: Workbench,
  texts: CutStrings,
  options: JsonOptions = {},
): ByteStrings | JsonFault {
  const { count, stride } = texts;
  const [bytes, bounds] = [bench.place(texts.bytes), bench.place(texts.bounds)];
  const offsets = bench.words(bench.take(4 * (count + 1)), count + 1);
  const state = bench.words(bench.take(4 * STATE_WORDS), STATE_WORDS).fill(0);
  offsets[0] = 0;
  state[PARSE_STATE.allowsNotFinite / 4] = Number(options.allowsNotFinite ?? false);
  state[PARSE_STATE.extraDepth / 4] = options.extraDepth ?? 0;
  const column = [bytes, bounds, 4 * stride, count, offsets.byteOffset] as const;
  let capacity = texts.bytes.length + tapeRoom(Math.min(texts.bytes.length, USUAL_LENGTH), 0);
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
      offsets: new Int32Array(bench.copy(offsets.byteOffset, offsets.byteLength).buffer),
      values: bench.copy(values.byteOffset, values.length),
    };
  });
}
