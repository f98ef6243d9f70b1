import { QuoinError, restate } from '../../core/errors.ts';

/** How many characters of a long line to show on each side of the caret. */
const REACH = 60;

const pointed = new WeakSet<QuoinError>();

/**
 * Adds the position, the line and a caret to a QuoinError that has none yet, so the innermost node that knows its place wins.
 * `location` counts UTF-8 bytes, as the parse tree does.
 */
export function pointAt(error: unknown, text: string, location: number | undefined): unknown {
  if (!(error instanceof QuoinError) || pointed.has(error) || location === undefined || location < 0) return error;
  const before = Buffer.from(text).toString('utf8', 0, location);
  const position = before.replace(/[\ud800-\udbff]/g, '').length + 1;
  const located = restate(error, `${error.message}\n${excerpt(text, before.length)}`, { position });
  pointed.add(located);
  return located;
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
