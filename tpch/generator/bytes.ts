/** How far past a string's end {@link copyWords} may read and write. */
export const SLACK = 8;

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

/**
 * Copies ASCII text eight bytes at a time, which for short strings is several times as fast as `set`. Printable
 * ASCII never reads as NaN, so the doubles keep their bits.
 */
export function copyWords(source: DataView, from: number, target: DataView, to: number, length: number): void {
  for (let done = 0; done < length; done += 8) target.setFloat64(to + done, source.getFloat64(from + done, true), true);
}

/** Writes `value` as exactly `digits` decimal digits, and returns the position after them. */
export function writeDigits(target: Uint8Array, at: number, value: number, digits: number): number {
  let rest = value;
  for (let position = at + digits - 1; position >= at; position--) {
    const tens = Math.floor(rest / 10);
    target[position] = 48 + rest - 10 * tens;
    rest = tens;
  }
  return at + digits;
}

/** Returns the position after the text. */
export function writeAscii(target: Uint8Array, at: number, text: string): number {
  for (let index = 0; index < text.length; index++) target[at + index] = text.charCodeAt(index);
  return at + text.length;
}
