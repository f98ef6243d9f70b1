import { styleText } from 'node:util';
import { QuoinError } from '../api/index.ts';

// Prints users' text and errors, so that none of it can act on the terminal.

/** Characters that a terminal obeys instead of showing: controls, line separators, and those that reorder text. */
const UNSAFE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;
const SHORT_ESCAPES: Readonly<Record<string, string>> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

/** Shows unsafe characters as JSON would escape them, except those in `kept`. */
export function printable(text: string, kept = ''): string {
  return text.replace(UNSAFE, (character) => {
    if (kept.includes(character)) return character;
    return SHORT_ESCAPES[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  });
}

export function styled(stream: NodeJS.WriteStream, style: 'bold' | 'dim' | 'red', text: string): string {
  const wanted = stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
  return wanted ? styleText(style, text, { validateStream: false }) : text;
}

/** Writes data to standard output, no faster than its reader takes it. */
export function print(text: string): Promise<void> {
  // A failed write is handled once, by the stream's error listener.
  return new Promise((resolve) => process.stdout.write(text, () => resolve()));
}

/** Tells the user something that is not data. */
export function remark(text: string): void {
  process.stderr.write(`${styled(process.stderr, 'dim', printable(text, '\n'))}\n`);
}

function messageOf(error: unknown): string {
  // The library speaks of an AbortSignal, which here is always the user's interrupt.
  if (error instanceof QuoinError && error.code === 'CANCELLED') return 'Interrupted.';
  return error instanceof Error ? error.message : String(error);
}

export function reportError(error: unknown): void {
  const label = error instanceof QuoinError ? `Error (${error.code}):` : 'Error:';
  const message = printable(messageOf(error), '\n\t');
  process.stderr.write(`${styled(process.stderr, 'red', label)} ${message}\n`);
}

/** Such as `1 row` and `1,024 rows`. */
export function counted(count: number, noun: string): string {
  return `${String(count).replace(/\B(?=(\d{3})+$)/g, ',')} ${noun}${count === 1 ? '' : 's'}`;
}

export function duration(ms: number): string {
  return ms < 1000 ? `${ms.toFixed(1)} ms` : `${(ms / 1000).toFixed(2)} s`;
}
