import { NULL, type SqlType } from '../../core/types/sql-type.ts';
import type { Value } from '../../core/types/value.ts';
import { checkRoom, type Encoder, type Format } from '../format.ts';
import { jsonOfValue } from '../json-text.ts';
import { checkDistinctNames, type NamedType } from '../source-batch.ts';
import { jsonConventions } from '../text/conventions.ts';
import { linesOf } from '../text/lines.ts';
import { type BlockTask, parseBlock } from '../text/parse-block.ts';
import { TextLoad } from '../text/text-load.ts';
import { type JsonLayout, openJson } from './records.ts';
import { splitJson } from './split.ts';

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
      emptyType: NULL,
      suspectsComma: () => false,
      open: openJson,
    }).run(),
  runTask: (task: BlockTask<JsonLayout>, budget) =>
    parseBlock(task, (text, bench) => splitJson(bench, text, task, (bytes) => checkRoom(budget, bytes))),
  createEncoder: (columns) => jsonEncoder(columns, false),
};

export const JSON_ARRAY: Format = { ...JSON_LINES, createEncoder: (columns) => jsonEncoder(columns, true) };
