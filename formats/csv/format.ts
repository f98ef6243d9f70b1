import { TEXT } from '../../core/types/sql-type.ts';
import { checkRoom, type Format, type ReadContext } from '../format.ts';
import { csvConventions } from '../text/conventions.ts';
import { type BlockTask, parseBlock } from '../text/parse-block.ts';
import { TextLoad } from '../text/text-load.ts';
import type { CsvOptions } from './options.ts';
import { readWithAnyQuoting, withRemedies } from './quoting.ts';
import { endOfRecords } from './records.ts';
import { sniffCsv } from './sniff.ts';
import { type CsvLayout, endOfValues, splitCsv } from './split.ts';

// Loads CSV files.

const SEMICOLON = 0x3b;

function read(context: ReadContext, options: CsvOptions): Promise<void> {
  return new TextLoad<CsvLayout>(context, {
    conventions: csvConventions(options),
    emptyType: TEXT,
    suspectsComma: ({ delimiter }) => delimiter === SEMICOLON,
    open(head, isWhole, note) {
      const sniffed = withRemedies(head, undefined, () => sniffCsv(head, isWhole, options, context.expectedNames));
      if (!sniffed) return undefined;
      const { layout, start, fileNotes, columnNotes } = sniffed;
      for (const text of fileNotes) note(text);
      for (const text of columnNotes) context.note(text);
      // The last row with a value waits for the next block, so that the last block has it and any empty rows after it.
      const endOfBlock = (bytes: Uint8Array): number =>
        endOfRecords(bytes.subarray(0, endOfValues(bytes, layout)), layout) || endOfRecords(bytes, layout);
      return { layout, start, endOfRecords: endOfBlock };
    },
  }).run();
}

export const CSV: Format = {
  read: (context) => readWithAnyQuoting(context, (options) => read(context, options)),

  runTask: (task: BlockTask<CsvLayout>, budget) =>
    parseBlock(task, (text, bench) =>
      withRemedies(task.bytes, task.layout, () =>
        splitCsv(bench, text, task.layout, (bytes) => checkRoom(budget, bytes), task.isLast),
      ),
    ),
};
