import { NULL, type SqlType } from '../../core/types/sql-type.ts';
import type { Value } from '../../core/types/value.ts';
import { bufferOf } from '../../core/vectors/read.ts';
import { checkRoom, type Encoder, type Format } from '../format.ts';
import { jsonOfValue } from '../json-text.ts';
import { checkDistinctNames, type NamedType } from '../source-batch.ts';
import type { Opening } from '../text/blocks.ts';
import { jsonConventions } from '../text/conventions.ts';
import { linesOf } from '../text/lines.ts';
import { type BlockTask, parseBlock } from '../text/parse-block.ts';
import { TextLoad } from '../text/text-load.ts';
import {
  BACKSLASH,
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  type JsonLayout,
  JsonSplitter,
  OPEN_ARRAY,
  OPEN_OBJECT,
  QUOTE,
  skipSpace,
} from './split.ts';

/** Both formats read an array of objects, or objects that follow each other on any number of lines. */
function open(head: Uint8Array, isWhole: boolean): Opening<JsonLayout> | undefined {
  const first = skipSpace(head, 0);
  if (first === head.length && !isWhole) return undefined;
  const isArray = head[first] === OPEN_ARRAY;
  const endOfRecords = (bytes: Uint8Array): number => (isArray ? 0 : endOfLines(bytes)) || endOfObjects(bytes);
  return { layout: { isArray }, start: isArray ? first + 1 : 0, endOfRecords };
}

/** Valid JSON has a closing brace, a line break and an opening brace in a row only between two records. */
function endOfLines(bytes: Uint8Array): number {
  const buffer = bufferOf(bytes);
  const brace = buffer.lastIndexOf('}\n{');
  return (brace < 0 ? buffer.lastIndexOf('}\r\n{') : brace) + 1;
}

function endOfObjects(bytes: Uint8Array): number {
  let end = 0;
  let depth = 0;
  for (let at = 0; at < bytes.length && depth >= 0; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) {
      for (at++; at < bytes.length && bytes[at] !== QUOTE; at++) if (bytes[at] === BACKSLASH) at++;
    } else if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) depth++;
    else if ((byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) && --depth === 0) end = at + 1;
  }
  return end;
}

function jsonEncoder(columns: readonly NamedType[], isArray: boolean): Encoder {
  checkDistinctNames(columns);
  const keys = columns.map(({ name }) => `${JSON.stringify(name)}:`);
  const fieldOf = (value: Value, type: SqlType, index: number): string => keys[index] + jsonOfValue(value, type);
  let rowCount = 0;
  const lineOf = (fields: string[]): string =>
    isArray ? `${rowCount++ === 0 ? '[' : ','}\n{${fields.join()}}` : `{${fields.join()}}\n`;
  return {
    write: (batch) => linesOf(batch, columns, fieldOf, lineOf),
    end: () => (isArray ? [Buffer.from(rowCount === 0 ? '[]\n' : '\n]\n')] : []),
  };
}

export const JSON_LINES: Format = {
  isSparse: true,
  read: (context) =>
    new TextLoad(context, {
      conventions: jsonConventions(context.csv),
      guessesEncoding: false,
      emptyType: NULL,
      suspectsComma: () => false,
      open,
    }).run(),
  runTask: (task: BlockTask<JsonLayout>, budget) =>
    parseBlock(task, (text) => new JsonSplitter({ ...task, bytes: text }, (bytes) => checkRoom(budget, bytes)).split()),
  createEncoder: (columns) => jsonEncoder(columns, false),
};

export const JSON_ARRAY: Format = { ...JSON_LINES, createEncoder: (columns) => jsonEncoder(columns, true) };
