import { bufferOf } from '../../core/vectors/read.ts';
import { CR, LF, SPACE } from '../text/cells.ts';

export const HASH = 0x23;

/** A line that starts with the mark may be a comment, or a row whose first value is such as `#12` or `#ff0000`. */
export interface Comments {
  readonly mark: number;
  /** `declared`: the user says that each such line is one. `seen`: the file starts with some. `possible`: neither. */
  readonly certainty: 'declared' | 'seen' | 'possible';
}

export interface Line {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

/**
 * Whether the record at `start` is a comment. Unless the user says so, that takes two of three signs: the file has
 * comments, the record is not as wide as a row, and its mark stands apart from what follows.
 */
export function isComment(
  bytes: Uint8Array,
  start: number,
  hasRowWidth: boolean,
  { mark, certainty }: Comments,
): boolean {
  if (bytes[start] !== mark) return false;
  const standsApart = [SPACE, mark, CR, LF].includes(bytes[start + 1] ?? LF);
  return certainty === 'declared' || [certainty === 'seen', !hasRowWidth, standsApart].filter(Boolean).length >= 2;
}

/** The lines from `start` on that begin with the mark. Empty lines may lie between them. */
export function leadingComments(head: Uint8Array, start: number, mark: number): Line[] {
  const bytes = bufferOf(head);
  const lines: Line[] = [];
  for (let at = start; ; ) {
    while (bytes[at] === CR || bytes[at] === LF) at++;
    if (bytes[at] !== mark) return lines;
    const lineStart = at;
    while (at < bytes.length && bytes[at] !== CR && bytes[at] !== LF) at++;
    const text = bytes.toString('utf8', lineStart, at);
    at = Math.min(bytes.length, at + (bytes[at] === CR && bytes[at + 1] === LF ? 2 : 1));
    lines.push({ start: lineStart, end: at, text });
  }
}

/** Whether a `#` line that splits into as many fields as a row is a sentence even so. */
export function isProse(fields: readonly string[]): boolean {
  const hasSpacedCommas = fields.slice(1).every((field) => field.startsWith(' '));
  return /^#(?:#|.*[:=] ?\S)/.test(fields[0]) || (fields[0].startsWith('# ') && hasSpacedCommas);
}
