// Finds where statements end in what is being typed. libpg-query's scanner cannot serve: it rejects the open quote of an
// unfinished statement, and takes nine times as long.

/** A line comment, a quoted string or name (perhaps unclosed), a word, or one character. */
const TOKEN =
  /--.*|[eE]'(?:[^'\\]+|\\.?|'')*'?|'[^']*'?|"[^"]*"?|(\$(?:[\p{L}_][\p{L}\d_]*)?\$)[\s\S]*?(?:\1|$)|[\p{L}_][\p{L}\d_$]*|\s+|[\s\S]/uy;

interface Token {
  readonly text: string;
  /** White space, or a comment that is closed. */
  readonly blank: boolean;
}

/** Block comments nest. Returns -1 for one that is not closed. */
function endOfComment(sql: string, start: number): number {
  const mark = /\/\*|\*\//g;
  mark.lastIndex = start;
  let depth = 0;
  for (let match = mark.exec(sql); match; match = mark.exec(sql)) {
    depth += match[0] === '/*' ? 1 : -1;
    if (depth === 0) return mark.lastIndex;
  }
  return -1;
}

/**
 * Just enough of SQL's lexical rules to tell which semicolons end a statement. The parser's own scanner will not do:
 * it refuses a text with an open quote or comment, which is just what a statement that is still being typed may have.
 */
function* tokensOf(sql: string): Generator<Token> {
  for (let at = 0; at < sql.length; ) {
    TOKEN.lastIndex = at;
    const end = sql.startsWith('/*', at) ? endOfComment(sql, at) : TOKEN.test(sql) ? TOKEN.lastIndex : -1;
    const text = sql.slice(at, end < 0 ? undefined : end);
    yield { text, blank: end >= 0 && /^(\s|--|\/\*)/.test(text) };
    at += text.length;
  }
}

/** The statements that a semicolon ends, and the unfinished one after them, which is '' if there is none. */
export function splitStatements(sql: string): { complete: string[]; rest: string } {
  const complete: string[] = [];
  let rest = '';
  for (const { text, blank } of tokensOf(sql)) {
    if (text !== ';') {
      if (rest !== '' || !blank) rest += text;
    } else if (rest !== '') {
      complete.push(rest);
      rest = '';
    }
  }
  return { complete, rest };
}

/** The same SQL without comments and line breaks, but for those inside quotes. */
export function onOneLine(sql: string): string {
  let line = '';
  for (const { text, blank } of tokensOf(sql)) line += !blank ? text : line.endsWith(' ') ? '' : ' ';
  return line.trim();
}

/** The keywords and the names without quotes. */
export function wordsOf(sql: string): string[] {
  return Array.from(tokensOf(sql), ({ text }) => text).filter(isPlainName);
}

export function quoteName(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

export function isPlainName(name: string): boolean {
  return /^[\p{L}_][\p{L}\p{M}\d_]*$/u.test(name);
}
