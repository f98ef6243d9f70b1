import type { ErrorCode } from '../../core/errors.ts';
import type { CsvOptions } from '../csv/options.ts';

// A cell is where one field lies in a block of text, before it is read as a type.

export const LF = 0x0a;
export const CR = 0x0d;
export const TAB = 0x09;
export const SPACE = 0x20;
/** Stands for a cell's start when the cell is NULL. */
export const ABSENT = -1;

/** One column of a block of text. Row `r` is the bytes from `bounds[2 * r]` up to the next bound. */
export interface Cells {
  readonly bytes: Buffer;
  readonly bounds: Int32Array;
  readonly count: number;
  /** The byte before a cell that was quoted to show that it is text, in a file whose quotes mean that. */
  readonly textQuote?: number;
}

/** What is wrong at a position in a block. The thread that knows where the block lies turns that into a line. */
export class TextFault extends Error {
  readonly position: number;
  readonly code: ErrorCode;
  /** Options under which the file might have no such fault, the likeliest first. */
  readonly remedies: readonly CsvOptions[];

  constructor(position: number, reason: string, code: ErrorCode = 'INPUT', remedies: readonly CsvOptions[] = []) {
    super(reason);
    this.position = position;
    this.code = code;
    this.remedies = remedies;
  }
}

export function isBlank(byte: number): boolean {
  return byte === SPACE || byte === TAB;
}

export function skipBlanks(bytes: Uint8Array, start: number, end: number): number {
  let at = start;
  while (at < end && isBlank(bytes[at])) at++;
  return at;
}

export function trimBlanks(bytes: Uint8Array, start: number, end: number): number {
  let at = end;
  while (at > start && isBlank(bytes[at - 1])) at--;
  return at;
}

export function hasValue({ bounds, count }: Cells): boolean {
  for (let row = 0; row < count; row++) if (bounds[2 * row] !== ABSENT) return true;
  return false;
}
