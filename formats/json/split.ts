import { bufferOf, viewOf } from '../../core/vectors/read.ts';
import { StringSet } from '../../core/vectors/string-set.ts';
import { LOAD_LIMITS } from '../source-batch.ts';
import { ABSENT, type Cells, CR, LF, SPACE, TAB, TextFault } from '../text/cells.ts';
import { ANY_FAMILY, FAMILY } from '../text/evidence.ts';
import { isDigit } from '../text/numbers.ts';
import type { BlockTask, SplitBlock } from '../text/parse-block.ts';

export interface JsonLayout {
  /** The records are the elements of one array, rather than following each other. */
  readonly isArray: boolean;
}

export const [QUOTE, BACKSLASH, COMMA, COLON, MINUS, PLUS, POINT, ZERO] = Buffer.from('"\\,:-+.0');
export const [OPEN_OBJECT, CLOSE_OBJECT, OPEN_ARRAY, CLOSE_ARRAY] = Buffer.from('{}[]');
const END = -1;

interface JsonColumn {
  readonly name: string;
  bounds: Int32Array;
  families: number;
  isNested: boolean;
}

export function skipSpace(bytes: Uint8Array, start: number): number {
  let at = start;
  while (at < bytes.length && (bytes[at] === SPACE || bytes[at] === LF || bytes[at] === CR || bytes[at] === TAB)) at++;
  return at;
}

/** Splits a block of JSON objects into one column of tokens for each key. */
export class JsonSplitter {
  private readonly task: BlockTask<JsonLayout>;
  private readonly bytes: Buffer;
  private readonly view: DataView;
  private readonly checkRoom: (bytes: number) => void;
  /** A key's code by its spelling leads to its column, which other spellings may share. */
  private readonly keys = new StringSet();
  private readonly byCode: JsonColumn[] = [];
  private readonly byName = new Map<string, JsonColumn>();
  private capacity = 256;
  private rowCount = 0;
  private at = 0;

  constructor(task: BlockTask<JsonLayout>, checkRoom: (bytes: number) => void) {
    this.task = task;
    this.bytes = bufferOf(task.bytes);
    this.view = viewOf(task.bytes);
    this.checkRoom = checkRoom;
  }

  split(): SplitBlock {
    if (this.task.layout.isArray) this.readElements();
    else while (this.peek() !== END) this.readRecord();
    const { bytes, rowCount } = this;
    const columns = [...this.byName.values()].map(({ name, bounds, families, isNested }) => {
      const cells = { bytes, bounds: bounds.subarray(0, 2 * rowCount), count: rowCount };
      return { name, families, isNested, cells: (asJson: boolean) => (asJson ? cells : unquote(cells)) };
    });
    return { rowCount, columns, skippedRows: 0 };
  }

  /** The first block starts after the array's bracket, and any other after an element. */
  private readElements(): void {
    const { isFirst, isLast } = this.task;
    if (isFirst && this.peek() !== CLOSE_ARRAY) this.readRecord();
    while (this.skip(COMMA)) this.readRecord();
    if (isLast) this.expect(CLOSE_ARRAY, '"," or "]"');
    if (this.peek() !== END) throw this.unexpected(isLast ? 'the end of the file' : '"," or "]"');
  }

  private readRecord(): void {
    this.expect(OPEN_OBJECT, 'a row, which must be an object,');
    if (this.rowCount === this.capacity) this.grow();
    if (!this.skip(CLOSE_OBJECT)) {
      do {
        const column = this.readKey();
        this.expect(COLON, '":"');
        this.readValue(column);
      } while (this.skip(COMMA));
      this.expect(CLOSE_OBJECT, '"," or "}"');
    }
    this.rowCount++;
  }

  private readKey(): JsonColumn {
    if (this.peek() !== QUOTE) throw this.unexpected('a name in double quotes');
    const start = this.at;
    this.skipString();
    const code = this.keys.add(this.view, start, this.at);
    if (code === this.byCode.length) this.byCode.push(this.columnNamed(parseString(this.bytes, start, this.at)));
    return this.byCode[code];
  }

  private columnNamed(name: string): JsonColumn {
    let column = this.byName.get(name);
    if (!column) {
      this.checkRoom((this.byName.size + 1) * this.capacity * 8);
      column = { name, bounds: new Int32Array(2 * this.capacity).fill(ABSENT), families: ANY_FAMILY, isNested: false };
      this.byName.set(name, column);
    }
    return column;
  }

  private grow(): void {
    this.capacity *= 2;
    this.checkRoom(this.byName.size * this.capacity * 8);
    for (const column of this.byName.values()) {
      const bounds = new Int32Array(2 * this.capacity).fill(ABSENT, column.bounds.length);
      bounds.set(column.bounds);
      column.bounds = bounds;
    }
  }

  private readValue(column: JsonColumn): void {
    const first = this.peek();
    let start = this.at;
    if (first === QUOTE) {
      this.skipString();
      column.families &= FAMILY.date | FAMILY.time;
    } else if (first === MINUS || isDigit(first)) {
      this.skipNumber();
      column.families &= FAMILY.number;
    } else if (first === OPEN_OBJECT || first === OPEN_ARRAY) {
      this.skipNested();
      column.isNested = true;
    } else if (this.skipWord('null')) start = ABSENT;
    else if (this.skipWord('true') || this.skipWord('false')) column.families &= FAMILY.boolean;
    else throw this.unexpected('a value');
    column.bounds[2 * this.rowCount] = start;
    column.bounds[2 * this.rowCount + 1] = this.at;
  }

  private skipString(): void {
    const { bytes } = this;
    for (let at = this.at + 1; at < bytes.length && bytes[at] >= SPACE; at += bytes[at] === BACKSLASH ? 2 : 1) {
      if (bytes[at] !== QUOTE) continue;
      this.at = at + 1;
      return;
    }
    throw new TextFault(this.at, 'a string is never closed, or holds a control character that is not escaped');
  }

  private skipNumber(): void {
    const { bytes } = this;
    if (bytes[this.at] === MINUS) this.at++;
    if (bytes[this.at] === ZERO) this.at++;
    else this.skipDigits();
    if (bytes[this.at] === POINT) {
      this.at++;
      this.skipDigits();
    }
    if ((bytes[this.at] | 0x20) !== 0x65) return;
    this.at += bytes[this.at + 1] === MINUS || bytes[this.at + 1] === PLUS ? 2 : 1;
    this.skipDigits();
  }

  private skipDigits(): void {
    const start = this.at;
    while (this.at < this.bytes.length && isDigit(this.bytes[this.at])) this.at++;
    if (this.at === start) throw this.unexpected('a digit');
  }

  /** Finds the end of an array or object. What is inside is checked when it becomes JSONB. */
  private skipNested(): void {
    const { bytes, at: start } = this;
    let depth = 0;
    do {
      if (this.at >= bytes.length) throw new TextFault(start, 'an array or object is never closed');
      const byte = bytes[this.at];
      if (byte === QUOTE) this.skipString();
      else this.at++;
      if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) depth++;
      else if (byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) depth--;
      if (depth > LOAD_LIMITS.nesting) {
        throw new TextFault(start, `a value may be nested at most ${LOAD_LIMITS.nesting} levels deep`, 'LIMIT');
      }
    } while (depth > 0);
  }

  private skipWord(word: string): boolean {
    for (let index = 0; index < word.length; index++)
      if (this.bytes[this.at + index] !== word.charCodeAt(index)) return false;
    this.at += word.length;
    return true;
  }

  private peek(): number {
    this.at = skipSpace(this.bytes, this.at);
    return this.at < this.bytes.length ? this.bytes[this.at] : END;
  }

  private skip(mark: number): boolean {
    if (this.peek() !== mark) return false;
    this.at++;
    return true;
  }

  private expect(mark: number, expected: string): void {
    if (!this.skip(mark)) throw this.unexpected(expected);
  }

  private unexpected(expected: string): TextFault {
    const found = this.bytes.toString('utf8', this.at, this.at + 20).split(/[\r\n]/)[0];
    return new TextFault(
      this.at,
      `expected ${expected} but ${found ? `found ${JSON.stringify(found)}` : 'the line ends'}`,
    );
  }
}

function parseString(bytes: Buffer, start: number, end: number): string {
  try {
    return JSON.parse(bytes.toString('utf8', start, end));
  } catch {
    throw new TextFault(start, 'a string has a backslash that starts no valid escape');
  }
}

/** Replaces each string by its contents, in place. */
function unquote(cells: Cells): Cells {
  const { bytes, bounds, count } = cells;
  for (let at = 0; at < 2 * count; at += 2) {
    const start = bounds[at];
    if (start === ABSENT || bytes[start] !== QUOTE) continue;
    const end = bounds[at + 1];
    let plain = start;
    while (plain < end && bytes[plain] !== BACKSLASH) plain++;
    bounds[at] = start + 1;
    bounds[at + 1] = plain === end ? end - 1 : start + 1 + bytes.write(parseString(bytes, start, end), start + 1);
  }
  return cells;
}
