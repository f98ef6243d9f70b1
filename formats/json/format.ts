import { NULL } from '../../core/types/sql-type.ts';
import { checkRoom, type Format } from '../format.ts';
import { jsonConventions } from '../text/conventions.ts';
import { type BlockTask, parseBlock } from '../text/parse-block.ts';
import { TextLoad } from '../text/text-load.ts';
import { type JsonLayout, openJson } from './records.ts';
import { splitJson } from './split.ts';

// Loads files of JSON records.

export const JSON_LINES: Format = {
  isSparse: true,
  read: (context) =>
    new TextLoad(context, {
      conventions: jsonConventions(context.csv),
      emptyType: NULL,
      suspectsComma: () => false,
      open: (head, isWhole) => openJson(head, isWhole, context.wantsAll),
    }).run(),
  runTask: (task: BlockTask<JsonLayout>, budget) =>
    parseBlock(task, (text, bench) => splitJson(bench, text, task, (bytes) => checkRoom(budget, bytes))),
};
