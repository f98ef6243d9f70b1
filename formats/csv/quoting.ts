import { QuoinError } from '../../core/errors.ts';
import { bufferOf } from '../../core/vectors/read.ts';
import type { ReadContext } from '../format.ts';
import { LF, TAB, TextFault } from '../text/cells.ts';
import type { CsvOptions } from './options.ts';
import type { Sample } from './sample.ts';
import type { CsvLayout } from './split.ts';

/*
 * Files that do not quote as RFC 4180 says: Spark puts a backslash before a quote, and many TSV writers never quote at
 * all. That may first show on any line, so a file is read by the RFC until it breaks it, and then again in another way.
 */

const PIPE = 0x7c;

/**
 * Throws if a quote in a TSV seems to close only by chance, lines after another opened it, as in `"Slow` and `12"`:
 * without quoting, each of those lines is a whole row, and has a number where all the others do.
 */
export function checkQuotedLines(quoted: Sample, unquoted: () => Sample): void {
  const spanning = quoted.records.find(({ fields }) =>
    fields.some((field) => field.includes('\n') && field.includes('\t')),
  );
  if (!spanning) return;
  const { records, width, agreement } = unquoted();
  const hasNumbers = (index: number): boolean =>
    records.slice(1).every(({ fields }) => /^-?\d[\d.-]*$/.test(fields[index]));
  if (agreement < 1 || !Array.from({ length: width }).some((_, index) => hasNumbers(index))) return;
  throw new TextFault(
    spanning.start,
    'a quoted field holds what look like whole rows. Set csv.quote to say if it is one',
  );
}

/** Runs `work` on some text, and adds to its fault the other ways of quoting that could explain it. */
export function withRemedies<T>(text: Uint8Array, layout: CsvLayout | undefined, work: () => T): T {
  try {
    return work();
  } catch (fault) {
    if (!(fault instanceof TextFault) || fault.code !== 'INPUT') throw fault;
    const bytes = bufferOf(text);
    const lineEnd = bytes.indexOf(LF, fault.position);
    const line = bytes.subarray(bytes.lastIndexOf(LF, fault.position) + 1, lineEnd < 0 ? bytes.length : lineEnd);
    const mayBeUnquoted = layout ? [TAB, PIPE].includes(layout.delimiter) && !layout.quotesFreely : line.includes(TAB);
    // A quote that is left open on the last line is likelier a sign that the file was cut there.
    const isLastLine = lineEnd < 0 || lineEnd === bytes.length - 1;
    const mayBeCut = isLastLine && line.filter((byte) => byte === 0x22).length % 2 === 1;
    const remedies: CsvOptions[] = [];
    if (bytes.includes('\\"', fault.position)) remedies.push({ escape: '\\' });
    if (mayBeUnquoted && line.includes('"') && !mayBeCut) remedies.push({ quote: '', padRows: false });
    throw new TextFault(fault.position, fault.message, fault.code, remedies);
  }
}

/** Reads with the user's options, and if they leave quoting open, with each remedy. The first fault is the one to report. */
export async function readWithAnyQuoting(
  context: ReadContext,
  read: (options: CsvOptions) => Promise<void>,
): Promise<void> {
  const { csv } = context;
  try {
    await read(csv);
  } catch (error) {
    const isOpen = !csv.strict && csv.quote === undefined && csv.escape === undefined;
    for (const remedy of isOpen ? (faultIn(error)?.remedies ?? []) : []) {
      context.restart();
      try {
        await read({ ...csv, ...remedy, padRows: csv.padRows ?? remedy.padRows });
      } catch (later) {
        if (faultIn(later)) continue;
        throw later;
      }
      context.note(
        remedy.escape ? 'A backslash was read as escaping a quote.' : 'Quotes were read as part of the text.',
      );
      return;
    }
    throw error;
  }
}

function faultIn(error: unknown): TextFault | undefined {
  return error instanceof QuoinError && error.cause instanceof TextFault ? error.cause : undefined;
}
