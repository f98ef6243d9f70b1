import { QuoinError } from '../errors.ts';
import { FAULT, jsonError } from '../json/faults.ts';
import { JSON_LIMITS } from '../json/tape.ts';
import { JSON_TYPE } from './sql-type.ts';
import { invalidText, quoteText } from './value-errors.ts';

/*
 * A JSON value is its text, as it was written. Unlike JSONB it may hold `\u0000`, half of a surrogate pair, a number of
 * any size and a key twice, so checking one only follows the grammar.
 */

const [QUOTE, BACKSLASH, OPEN_ARRAY, OPEN_OBJECT, CLOSE_ARRAY, CLOSE_OBJECT] = Buffer.from('"\\[{]}');
const BARE_VALUE = /true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const ESCAPE = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/y;

export function skipSpace(text: string, from: number): number {
  for (let position = from; ; position++) {
    const code = text.charCodeAt(position);
    if (code !== 0x20 && code !== 0x0a && code !== 0x0d && code !== 0x09) return position;
  }
}

/** Reads through a text, and stops where it is not JSON. */
class Checker {
  position = 0;
  repeatedKey: string | undefined;

  constructor(
    private readonly text: string,
    private readonly seeksRepeats: boolean,
  ) {}

  document(): boolean {
    return this.value(1) && this.skip() === this.text.length;
  }

  private value(depth: number): boolean {
    const mark = this.text[this.skip()];
    if (mark === '"') return this.string();
    if (mark !== '[' && mark !== '{') return this.match(BARE_VALUE);
    if (depth > JSON_LIMITS.depth) throw jsonError(FAULT.depth, this.text, this.position + 1);
    const closing = mark === '[' ? ']' : '}';
    this.position++;
    if (this.take(closing)) return true;
    const keys = mark === '{' && this.seeksRepeats ? new Set<string>() : undefined;
    do {
      if ((mark === '{' && !this.key(keys)) || !this.value(depth + 1)) return false;
    } while (this.take(','));
    return this.take(closing);
  }

  private key(seen: Set<string> | undefined): boolean {
    const start = this.skip();
    if (this.text[start] !== '"' || !this.string()) return false;
    if (seen) {
      const key = stringOf(this.text.slice(start, this.position));
      if (seen.has(key)) this.repeatedKey ??= key;
      seen.add(key);
    }
    return this.take(':');
  }

  private string(): boolean {
    this.position++;
    for (let code = this.text.charCodeAt(this.position); code !== QUOTE; code = this.text.charCodeAt(this.position)) {
      if (code >= 0x20 && code !== BACKSLASH) this.position++;
      else if (!this.match(ESCAPE)) return false;
    }
    this.position++;
    return true;
  }

  private match(pattern: RegExp): boolean {
    pattern.lastIndex = this.position;
    if (!pattern.test(this.text)) return false;
    this.position = pattern.lastIndex;
    return true;
  }

  private take(mark: string): boolean {
    if (this.text[this.skip()] !== mark) return false;
    this.position++;
    return true;
  }

  private skip(): number {
    this.position = skipSpace(this.text, this.position);
    return this.position;
  }
}

export function isJsonText(text: string, needsUniqueKeys = false): boolean {
  const checker = new Checker(text, needsUniqueKeys);
  return checker.document() && checker.repeatedKey === undefined;
}

/** Gives the text back if it is JSON. */
export function checkedJson(text: string, needsUniqueKeys = false): string {
  if (text.length > JSON_LIMITS.bytes) throw jsonError(FAULT.size, text, 1);
  const checker = new Checker(text, needsUniqueKeys);
  if (!checker.document()) {
    const character = text.slice(0, checker.position).replace(/[\udc00-\udfff]/g, '').length + 1;
    throw invalidText(text, JSON_TYPE, `it goes wrong at character ${character}`);
  }
  if (checker.repeatedKey !== undefined) throw repeatedKey(checker.repeatedKey);
  return text;
}

export function repeatedKey(key: string): QuoinError {
  return new QuoinError('duplicate_json_object_key_value', `A JSON object has the key ${quoteText(key)} twice.`);
}

/** What a JSON string says. */
export function stringOf(json: string): string {
  return json.includes('\\') ? JSON.parse(json) : json.slice(1, -1);
}

/** The position after the value that begins at `start`, in a text that is known to be JSON. */
export function endOfValue(json: string, start: number): number {
  const first = json.charCodeAt(start);
  if (first !== QUOTE && first !== OPEN_ARRAY && first !== OPEN_OBJECT) {
    BARE_VALUE.lastIndex = start;
    BARE_VALUE.test(json);
    return BARE_VALUE.lastIndex;
  }
  let [position, depth] = [start, 0];
  do {
    const code = json.charCodeAt(position++);
    if (code === QUOTE) {
      for (let inner = json.charCodeAt(position++); inner !== QUOTE; inner = json.charCodeAt(position++))
        if (inner === BACKSLASH) position++;
    } else if (code === OPEN_ARRAY || code === OPEN_OBJECT) depth++;
    else if (code === CLOSE_ARRAY || code === CLOSE_OBJECT) depth--;
  } while (depth > 0);
  return position;
}
