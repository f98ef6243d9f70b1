// A record is what one write did to one table: a header in JSON, and then the buffers of the rows that it added.

import { bytesOf, wordsOf } from '../../core/vectors/read.ts';
import type { RowBatch, Vector } from '../../core/vectors/vector.ts';
import type { Encoding } from '../table-version.ts';
import type { FolderFiles } from './files.ts';
import { BIG, list, optional, readForm, record, TEXT, WHOLE, writeForm } from './forms.ts';
import { LAYOUT, WIDTH } from './table-forms.ts';

export interface LogRecord {
  readonly table: string;
  /** Rising. For each removed row, how many of the table's rows came before it. */
  readonly removed: readonly number[];
  /** Appended after that. They have no dictionary and no packing. */
  readonly added: RowBatch;
  readonly sequences: readonly { readonly column: string; readonly next: bigint }[];
}

/** A vector with the lengths of its buffers in their place. */
interface ListedVector {
  readonly layout: Encoding['layout'];
  readonly width?: ReturnType<typeof WIDTH.read>;
  readonly values: number;
  readonly offsets?: number;
  readonly validity?: number;
}

interface Header extends Omit<LogRecord, 'added'> {
  readonly rowCount: number;
  readonly columns: readonly ListedVector[];
}

const VECTOR = record<ListedVector>({
  layout: ['encoding', LAYOUT],
  width: ['width', WIDTH],
  values: ['values', WHOLE],
  offsets: ['offsets', optional(WHOLE)],
  validity: ['validity', optional(WHOLE)],
});

const HEADER = record<Header>({
  table: ['table', TEXT],
  removed: ['removed', list(WHOLE)],
  sequences: [
    'sequences',
    list(record<LogRecord['sequences'][number]>({ column: ['column', TEXT], next: ['next', BIG] })),
  ],
  rowCount: ['rows', WHOLE],
  columns: ['columns', list(VECTOR)],
});

const ALIGNMENT = 8;
const PADDINGS = Array.from({ length: ALIGNMENT }, (_, length) => new Uint8Array(length));

const paddingAfter = (length: number): Uint8Array => PADDINGS[-length & (ALIGNMENT - 1)];

/** The parts of a frame's payload. */
export function encodeRecords(records: readonly LogRecord[]): Uint8Array[] {
  const parts: Uint8Array[] = [];
  for (const { added, ...rest } of records) {
    const vectors = added.rowCount > 0 ? added.columns : [];
    const json = writeForm(HEADER, { ...rest, rowCount: added.rowCount, columns: vectors.map(listVector) });
    const length = Buffer.alloc(ALIGNMENT);
    length.writeBigUInt64LE(BigInt(json.length));
    for (const part of [length, json, ...vectors.flatMap(buffersOfVector)]) parts.push(part, paddingAfter(part.length));
  }
  return parts;
}

function listVector(vector: Vector): ListedVector {
  return {
    layout: vector.layout,
    width: 'width' in vector ? vector.width : undefined,
    values: vector.values.length,
    offsets: vector.layout === 'bytes' ? vector.offsets.byteLength : undefined,
    validity: vector.validity?.length,
  };
}

function buffersOfVector(vector: Vector): Uint8Array[] {
  const offsets = vector.layout === 'bytes' ? bytesOf(vector.offsets) : undefined;
  return [vector.values, offsets, vector.validity].filter((buffer) => buffer !== undefined);
}

/** The records of a frame in the log `name`. Their rows are views of the payload. */
export function decodeRecords(payload: Buffer, files: FolderFiles, name: string): LogRecord[] {
  let at = 0;
  const take = (length: number): Buffer => {
    const part = payload.subarray(at, at + length);
    at += length + paddingAfter(length).length;
    return part;
  };
  const takeVector = ({ layout, width, values, offsets, validity }: ListedVector): Vector =>
    ({
      layout,
      ...(width !== undefined && { width }),
      values: bytesOf(take(values)),
      ...(offsets !== undefined && { offsets: wordsOf(take(offsets)) }),
      validity: validity === undefined ? undefined : bytesOf(take(validity)),
    }) as Vector;
  const records: LogRecord[] = [];
  while (at < payload.length) {
    const json = take(Number(take(ALIGNMENT).readBigUInt64LE()));
    const { rowCount, columns, ...rest } = readForm(HEADER, json, files, name);
    records.push({ ...rest, added: { rowCount, columns: columns.map(takeVector) } });
  }
  return records;
}
