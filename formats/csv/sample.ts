import { ABSENT, SPACE, TextFault } from '../text/cells.ts';
import { type Comments, isComment } from './comments.ts';
import type { CsvOptions } from './options.ts';
import { type CsvDialect, endOfRecords, NO_QUOTE, RecordScanner } from './records.ts';

/* A file's first records, as one delimiter would split them. */

const SAMPLE_RECORDS = 200;

export interface SampleRecord {
  readonly start: number;
  readonly end: number;
  readonly fields: readonly string[];
  readonly isQuoted: readonly boolean[];
  /** How many of its fields are not blank. */
  readonly filled: number;
  readonly followsEmptyLine: boolean;
}

export interface Sample {
  readonly dialect: CsvDialect;
  readonly records: readonly SampleRecord[];
  /** The records without a value, which `records` leaves out unless the dialect is strict. */
  readonly emptyRecords: readonly SampleRecord[];
  /** The commonest number of fields. */
  readonly width: number;
  /** The share of records that have it. */
  readonly agreement: number;
  readonly fault?: TextFault;
}

/** Without a mark, each line is one field. */
export function sampleOf(
  head: Uint8Array,
  start: number,
  isWhole: boolean,
  mark: string,
  options: CsvOptions,
  comments?: Comments,
): Sample {
  const { quote = '"', strict: isStrict = false } = options;
  const delimiter = mark === '' ? -2 : mark.charCodeAt(0);
  const plain = {
    delimiter,
    quote: quote === '' ? NO_QUOTE : quote.charCodeAt(0),
    escape: options.escape?.charCodeAt(0),
    isPadded: false,
    isStrict,
  };
  const sample = scanSample(head, start, isWhole, plain, comments);
  const spaced = sample.records.flatMap(({ fields, isQuoted }) =>
    fields.filter((_, index) => index > 0 && !isQuoted[index]),
  );
  const isPadded =
    !isStrict && delimiter !== SPACE && spaced.length > 1 && spaced.every((field) => field === '' || field[0] === ' ');
  return isPadded && spaced.some(Boolean) ? scanSample(head, start, isWhole, { ...plain, isPadded }, comments) : sample;
}

function scanSample(
  head: Uint8Array,
  start: number,
  isWhole: boolean,
  dialect: CsvDialect,
  comments?: Comments,
): Sample {
  // The scanner undoes quotes in place, so it works on a copy.
  const bytes = Buffer.from(
    head.subarray(0, isWhole ? head.length : start + endOfRecords(head.subarray(start), dialect)),
  );
  const scanner = new RecordScanner(bytes, dialect, start);
  const records: SampleRecord[] = [];
  const emptyRecords: SampleRecord[] = [];
  let followsEmptyLine = false;
  let fault: TextFault | undefined;
  try {
    while (scanner.position < bytes.length && records.length < SAMPLE_RECORDS) {
      const recordStart = scanner.position;
      const fields = Array.from({ length: scanner.scan() }, (_, index) => {
        const [from, to] = scanner.bounds.subarray(2 * index);
        return from === ABSENT ? '' : bytes.toString('utf8', from, to);
      });
      const isQuoted = fields.map((_, index) => bytes[scanner.bounds[2 * index] - 1] === dialect.quote);
      const filled = fields.filter((field) => field.trim() !== '').length;
      const isKept = filled > 0 || dialect.isStrict;
      if (comments && isComment(bytes, recordStart, fields.length === (records[0]?.fields ?? fields).length, comments))
        continue;
      const record = { start: recordStart, end: scanner.position, fields, isQuoted, filled, followsEmptyLine };
      if (isKept) records.push(record);
      else if (emptyRecords.length < SAMPLE_RECORDS) emptyRecords.push(record);
      followsEmptyLine = !isKept;
    }
  } catch (error) {
    if (!(error instanceof TextFault)) throw error;
    fault = error;
  }
  const counts = new Map<number, number>();
  for (const { fields } of records) counts.set(fields.length, (counts.get(fields.length) ?? 0) + 1);
  // A long title may outnumber the rows of a short table, so any split beats none.
  const [width, count] = [...counts].filter(([n]) => n > 1).sort((a, b) => b[1] - a[1] || b[0] - a[0])[0] ?? [1, 0];
  return { dialect, records, emptyRecords, width, agreement: count / (records.length + (fault ? 1 : 0) || 1), fault };
}
