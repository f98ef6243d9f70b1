import { withWorkbench } from '../vectors/workbench.ts';
import { FAULT, jsonError } from './faults.ts';
import { normalizeOnBench } from './normalize.ts';
import { MOST_TEXT_PER_BYTE, measureText, SHORT_TAPE, writeJson } from './write.ts';

// One document between its text, which JavaScript works on, and its tape.

/** Checks JSON, and gives its tape. */
export function tapeOfText(text: string): Uint8Array {
  // UTF-8 has no form for half of a pair, and encoding would hide it.
  const half = text.search(/\p{Surrogate}/u);
  if (half >= 0) throw jsonError(FAULT.surrogate, text, half + 1);
  return withWorkbench((bench) => {
    const length = Buffer.byteLength(text);
    const bytes = bench.bytes(bench.take(length), length);
    bytes.write(text);
    const bounds = bench.words(bench.take(8), 2);
    bounds[0] = 0;
    bounds[1] = length;
    const result = normalizeOnBench(bench, { bytes, bounds, stride: 1, count: 1 });
    if ('error' in result) throw result.error;
    return Buffer.from(result.values);
  });
}

/** As PostgreSQL prints JSONB. */
export function textOfTape(tape: Uint8Array): string {
  return withWorkbench((bench) => {
    const node = bench.place(tape);
    const text = bench.take(
      tape.length <= SHORT_TAPE ? MOST_TEXT_PER_BYTE * tape.length : bench.run(measureText, node),
    );
    return bench.bytes(text, bench.run(writeJson, node, text) - text).toString();
  });
}

/** No less than the bytes of a tape's text, and seldom much more. */
export function textLengthOfTape(tape: Uint8Array): number {
  return withWorkbench((bench) => bench.run(measureText, bench.place(tape)));
}
