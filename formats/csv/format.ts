import { TEXT } from '../../core/types/sql-type.ts';
import { checkRoom, type Format } from '../format.ts';
import { csvConventions } from '../text/conventions.ts';
import { type BlockTask, parseBlock } from '../text/parse-block.ts';
import { TextLoad } from '../text/text-load.ts';
import { csvEncoder } from './encoder.ts';
import { endOfRecords } from './records.ts';
import { sniffCsv } from './sniff.ts';
import { type CsvLayout, splitCsv } from './split.ts';

const SEMICOLON = 0x3b;

export const CSV: Format = {
  read: (context) =>
    new TextLoad<CsvLayout>(context, {
      conventions: csvConventions(context.csv),
      encoding: context.csv.encoding,
      guessesEncoding: true,
      emptyType: TEXT,
      suspectsComma: ({ delimiter }) => delimiter === SEMICOLON,
      open(head, isWhole, note) {
        const sniffed = sniffCsv(head, isWhole, context.csv, context.expectedNames);
        if (!sniffed) return undefined;
        const { layout, start, fileNotes, columnNotes } = sniffed;
        for (const text of fileNotes) note(text);
        for (const text of columnNotes) context.note(text);
        return { layout, start, endOfRecords: (bytes) => endOfRecords(bytes, layout) };
      },
    }).run(),

  runTask: (task: BlockTask<CsvLayout>, budget) =>
    parseBlock(task, (text, bench) => splitCsv(bench, text, task.layout, (bytes) => checkRoom(budget, bytes))),

  createEncoder: csvEncoder,
};
