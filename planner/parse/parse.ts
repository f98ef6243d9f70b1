import { hasSqlDetails, loadModule, type Node, parseSync, type RawStmt } from 'libpg-query';
import { type ErrorCode, QuoinError, required } from '../../core/errors.ts';
import { checkJsHeap, JS_BYTES_PER_TERM } from '../../core/js-heap.ts';
import { checkLimit, LIMITS } from '../../core/limits.ts';
import type { Condition } from '../../core/sql-states.ts';
import type { SqlType } from '../../core/types/sql-type.ts';
import { pointAt } from './excerpt.ts';
import { adviceAt } from './other-dialects.ts';
import { restoreSpelling } from './spelling.ts';
import { holdsWrite, nodeAs, rowWriteOf, unwrap } from './tree.ts';
import { readTypeName, resolveType } from './type-name.ts';

// Parses SQL with PostgreSQL's own parser.

/** One statement's parse tree. It is cached, so nobody may change it. */
export interface ParsedStatement {
  readonly tree: Node;
  /** The whole text that it came from, to which the tree's locations refer. */
  readonly text: string;
  /** Where it lies in the text, in UTF-8 bytes. The last one may have no end. */
  readonly start: number;
  readonly end: number | undefined;
  /** Whether it is anything but a query or an EXPLAIN. */
  readonly writes: boolean;
}

/** A shorter text cannot fill the JS heap. */
const LONGEST_UNMEASURED_TEXT = 32 * 1024;

/** Must finish before the first parse. */
export async function loadParser(): Promise<void> {
  await loadModule();
}

/** The statements of a text; none if it holds only comments and space. */
export function parseSql(text: string): readonly ParsedStatement[] {
  checkLimit(Buffer.byteLength(text), LIMITS.sqlBytes, 'bytes of SQL');
  if (text.length > LIMITS.listItems) checkLimit(countCommas(text), LIMITS.listItems, 'list items in one SQL text');
  if (text.length > LONGEST_UNMEASURED_TEXT) checkJsHeap(countTerms(text) * JS_BYTES_PER_TERM, 'Planning this SQL');
  if (text === '') return [];
  const nul = text.indexOf('\0');
  if (nul >= 0) {
    const error = new QuoinError('SYNTAX', 'SQL text cannot hold a NUL character.');
    throw pointAt(error, text, Buffer.byteLength(text.slice(0, nul)));
  }
  try {
    const statements = parseSync(text).stmts ?? [];
    restoreSpelling(statements, text);
    return statements.map((statement) => describe(statement, text));
  } catch (error) {
    throw parseError(error, text);
  }
}

/** Outside quotes. It finds a list that is too long without the seconds that parsing it would take. */
function countCommas(text: string): number {
  let commas = 0;
  for (let index = 0; index < text.length; index++) {
    if (text[index] === ',') commas++;
    else if (text[index] === "'") index = Math.max(index, text.indexOf("'", index + 1));
  }
  return commas;
}

const QUOTED_OR_TERM = /--.*|\/\*[^*]*\*\/|'[^']*'|"[^"]*"|\$\$[^$]*\$\$|[\w.]+|[^\s,()]/g;

/** About how many words, operators and quoted texts there are. */
function countTerms(text: string): number {
  let count = 0;
  for (const terms = new RegExp(QUOTED_OR_TERM); terms.test(text); ) count++;
  return count;
}

function describe({ stmt, stmt_location: start = 0, stmt_len: length }: RawStmt, text: string): ParsedStatement {
  const tree = required(stmt, 'a statement');
  const select = nodeAs(tree, 'SelectStmt');
  const writes = select ? select.intoClause !== undefined || holdsWrite(select.withClause) : !('ExplainStmt' in tree);
  return { tree, text, start, end: length ? start + length : undefined, writes };
}

/** Whether it is an INSERT, UPDATE, DELETE or MERGE, or a query with one in its WITH. */
export function isRowWrite({ tree }: ParsedStatement): boolean {
  const select = nodeAs(tree, 'SelectStmt');
  return select ? !select.intoClause && holdsWrite(select.withClause) : rowWriteOf(tree) !== undefined;
}

export function tooDeep(): QuoinError {
  return new QuoinError('LIMIT', `The SQL is nested too deeply: the limit is ${LIMITS.expressionDepth} levels.`);
}

/** The parser's library passes on PostgreSQL's message, but not its state. */
function kindOfSyntaxError(message: string): ErrorCode | Condition {
  if (/not (yet )?(implemented|supported)/.test(message)) return 'UNSUPPORTED';
  return message.startsWith('frame ') ? 'windowing_error' : 'SYNTAX';
}

function parseError(error: unknown, text: string): unknown {
  if (!(error instanceof Error)) return error;
  if (error instanceof RangeError || /^(stack depth limit|memory exhausted)/.test(error.message)) return tooDeep();
  if (!hasSqlDetails(error)) {
    return new QuoinError('LIMIT', 'The SQL is too large to parse. Send it in smaller pieces.', { cause: error });
  }
  // The parser quotes the rest of the text after an open quote, however long, and counts in code points.
  const message = error.message.length > 200 ? `${error.message.slice(0, 200)}…"` : error.message;
  const codePoints = error.sqlDetails?.cursorPosition ?? 0;
  let index = 0;
  for (let seen = 0; seen < codePoints; seen++) index += (text.codePointAt(index) ?? 0) > 0xffff ? 2 : 1;
  const advice = adviceAt(text, index);
  const described = new QuoinError(
    kindOfSyntaxError(message),
    `${message[0].toUpperCase()}${message.slice(1)}.${advice ? ` ${advice}` : ''}`,
  );
  return pointAt(described, text, Buffer.byteLength(text.slice(0, index)));
}

/** Words around at most one list of numbers, so that the text cannot close the cast that it is put in. */
const TYPE_TEXT = /^[\w ]+(\([\d ,-]+\)[\w ]*)?(\[\])?$/;

/** Reads a type such as `decimal(12,2)`. Throws INPUT if the text is not one. */
export function parseTypeName(text: string): SqlType {
  const notAType = `"${text}" is not a SQL type.`;
  if (!TYPE_TEXT.test(text)) throw new QuoinError('INPUT', notAType);
  try {
    const [{ tree }] = parseSql(`select cast(null as ${text})`);
    const target = unwrap(unwrap(tree, 'SelectStmt').targetList?.[0], 'ResTarget');
    return resolveType(readTypeName(unwrap(target.val, 'TypeCast').typeName));
  } catch (error) {
    if (!(error instanceof QuoinError) || error.code === 'UNSUPPORTED') throw error;
    throw new QuoinError('INPUT', error.code === 'NAME' ? error.message : notAType);
  }
}
