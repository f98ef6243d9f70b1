import { NODE, SHORT, SIZE_MASK } from './tape.ts';

// Reads a tape from JavaScript.

export interface TapeNode {
  /** One of `NODE`. */
  readonly kind: number;
  /** Where its body lies in the tape. */
  readonly start: number;
  readonly end: number;
}

export function nodeAt(tape: Buffer, at: number): TapeNode {
  const inTag = tape[at] & SIZE_MASK;
  const sizeBytes = inTag < SHORT ? 0 : inTag === SHORT ? 2 : 4;
  const start = at + 1 + sizeBytes;
  return { kind: tape[at] - inTag, start, end: start + (sizeBytes ? tape.readUIntLE(at + 1, sizeBytes) : inTag) };
}

/** The text of a string or of a number. */
export const textIn = (tape: Buffer, { start, end }: TapeNode): string => tape.toString('utf8', start, end);

/** Anything but an object has none. */
export function* membersIn(tape: Buffer, object: TapeNode): Generator<[key: TapeNode, value: TapeNode]> {
  for (let at = object.start; object.kind === NODE.object && at < object.end; ) {
    const key = nodeAt(tape, at);
    const value = nodeAt(tape, key.end);
    yield [key, value];
    at = value.end;
  }
}
