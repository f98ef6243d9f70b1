import { FAULT } from '../../core/json/faults.ts';
import { type JsonFault, normalizeOnBench } from '../../core/json/normalize.ts';
import { bufferOf } from '../../core/vectors/read.ts';
import { withWorkbench } from '../../core/vectors/workbench.ts';
import { CR, LF, TextFault } from '../text/cells.ts';
import { textFaultOf } from '../text/json-cells.ts';

/* Says what is wrong with a file. The quick scans only know that something is, so the full parser finds the place. */

const OPEN_OBJECT = 0x7b;
const SHOWN_BYTES = 20;

export function unexpected(bytes: Uint8Array, position: number, expected: string): TextFault {
  const found = foundAt(bytes, position);
  return new TextFault(position, `expected ${expected} but ${found ? `found ${found}` : 'the file ends'}`);
}

function foundAt(bytes: Uint8Array, position: number): string | undefined {
  const [line] = bufferOf(bytes)
    .toString('utf8', position, position + SHOWN_BYTES)
    .split(/[\r\n]/);
  return line ? JSON.stringify(line) : undefined;
}

/** The first fault of the value at `start`, or in what follows it. */
export function firstFault(bytes: Uint8Array, start: number): JsonFault | undefined {
  const texts = { bytes, bounds: Int32Array.of(start, bytes.length), stride: 1, count: 1 } as const;
  return withWorkbench((bench) => {
    const result = normalizeOnBench(bench, texts, { allowsNotFinite: true });
    return 'error' in result ? result : undefined;
  });
}

/** For the record at `start`, which is known to be bad. */
export function badRecord(bytes: Uint8Array, start: number): TextFault {
  if (bytes[start] !== OPEN_OBJECT) return unexpected(bytes, start, 'a row, which must be an object,');
  const fault = firstFault(bytes, start);
  if (fault && fault.kind !== FAULT.syntax) return textFaultOf(fault);
  const position = fault?.position ?? start;
  const isAtNextRow = bytes[position] === OPEN_OBJECT && (bytes[position - 1] === LF || bytes[position - 1] === CR);
  if (isAtNextRow || position >= bytes.length) return new TextFault(start, 'the row is cut off before its closing "}"');
  const found = foundAt(bytes, position);
  return new TextFault(position, found ? `the JSON is not valid at ${found}` : 'the line ends inside a value');
}
