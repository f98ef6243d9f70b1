import { QuoinError, restate } from '../../core/errors.ts';

// Points an error at its place in the SQL.

/** How many characters of a long line to show on each side of the caret. */
const REACH = 60;

const blamed = new WeakMap<QuoinError, number>();

/** Notes where a fault lies, for code that knows the place but not the text. It overrides the place given to `pointAt`. */
export function blame(error: unknown, location: number | undefined): unknown {
  if (error instanceof QuoinError && !blamed.has(error) && location !== undefined && location >= 0)
    blamed.set(error, location);
  return error;
}

/**
 * Adds the position, the line and a caret to a QuoinError that has none yet, so the innermost node that knows its place wins.
 * `location` counts UTF-8 bytes, as the parse tree does.
 */
export function pointAt(error: unknown, text: string, location: number | undefined): unknown {
  if (!(error instanceof QuoinError) || error.position !== undefined) return error;
  const place = blamed.get(error) ?? location;
  if (place === undefined || place < 0) return error;
  const before = Buffer.from(text).toString('utf8', 0, place);
  const position = before.replace(/[\ud800-\udbff]/g, '').length + 1;
  return restate(error, `${error.message}\n${excerpt(text, before.length)}`, { position });
}

/** A fault of a whole statement has no position, but its message still shows which statement that is. */
export function pointAtStatement(error: unknown, text: string, start: number): unknown {
  if (!(error instanceof QuoinError) || error.position !== undefined) return error;
  if (blamed.has(error)) return pointAt(error, text, start);
  return restate(error, `${error.message}\n${excerpt(text, Buffer.from(text).toString('utf8', 0, start).length)}`);
}

export function withoutExcerpt(message: string): string {
  return message.replace(/\nLINE \d+: [^\n]*\n *\^$/, '');
}

function excerpt(text: string, index: number): string {
  let lineNumber = 1;
  let lineStart = 0;
  for (let at = text.indexOf('\n'); at >= 0 && at < index; at = text.indexOf('\n', at + 1)) {
    lineNumber++;
    lineStart = at + 1;
  }
  const start = Math.max(lineStart, index - REACH);
  const [after] = text.slice(index, index + REACH + 1).split(/\r?\n/);
  const head = `LINE ${lineNumber}: ${start > lineStart ? '…' : ''}${printable(text.slice(start, index))}`;
  const tail = printable(after.length > REACH ? `${after.slice(0, REACH)}…` : after);
  return `${head}${tail}\n${' '.repeat(displayWidth(head))}^`;
}

/** Control characters would move the caret, or drive the terminal. */
function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, ' ');
}

function displayWidth(text: string): number {
  const wide = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Emoji_Presentation}]/gu;
  return [...text.replace(/\p{M}/gu, '').replace(wide, '  ')].length;
}
