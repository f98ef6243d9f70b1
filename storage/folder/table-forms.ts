// How a table's columns and batches are written in a manifest.

import type { Compression } from '../../core/phrases/format.ts';
import type { TableRules } from '../../core/table-rules.ts';
import type { Alignment } from '../../core/types/alignment.ts';
import type { Range } from '../../core/types/value.ts';
import type { Packing } from '../../core/vectors/vector.ts';
import type {
  Chunk,
  Encoding,
  Span,
  StoredColumn,
  StoredDictionary,
  StoredShred,
  TableVersion,
} from '../table-version.ts';
import { RULES, TYPE } from './definition-forms.ts';
import { BIG, FLAG, FLOAT, type Form, list, oneOfNumbers, optional, record, TEXT, tag, WHOLE } from './forms.ts';

/** A batch whose bitmap of live rows is named by its place among the manifest's blocks. */
export interface ListedBatch {
  readonly rowCount: number;
  readonly chunks: readonly Chunk[];
  readonly live?: { readonly block: number; readonly count: number };
}

export interface ListedTable extends Omit<TableVersion, 'versionId' | 'slabs' | 'batches' | 'sample'> {
  readonly name: string;
  readonly rules: TableRules;
  /** The block of each slab that is not vacant. */
  readonly slabs: readonly (number | undefined)[];
  readonly batches: readonly ListedBatch[];
  /** Absent if the batches are their own sample. */
  readonly sample?: readonly ListedBatch[];
}

const WHOLES = list(WHOLE);

const SPAN: Form<Span> = {
  write: ({ slab, offset, length }) => [slab, offset, length],
  read(json) {
    const [slab, offset, length] = WHOLES.read(json);
    return { slab, offset, length };
  },
};

const RANGE = record<Range>({ min: ['min', BIG], max: ['max', BIG] });
const PACKING = record<Packing>({ minScale: ['min_scale', WHOLE], maxScale: ['max_scale', WHOLE] });

const ALIGNMENT = record<Alignment>({
  minScale: ['min_scale', WHOLE],
  maxScale: ['max_scale', WHOLE],
  range: ['range', RANGE],
});

const DICTIONARY = record<StoredDictionary>({
  size: ['size', WHOLE],
  offsets: ['offsets', SPAN],
  values: ['values', SPAN],
});

export const LAYOUT = tag<Encoding['layout']>('encoding', {
  integer: 'integer',
  float: 'float',
  interval: 'interval',
  numeric: 'numeric',
  bytes: 'bytes',
  dictionary: 'dictionary',
});

export const WIDTH = optional(oneOfNumbers('width', [1, 2, 4, 8, 16, 20] as const));

const ENCODING = record<Encoding>({
  layout: ['name', LAYOUT],
  width: ['width', WIDTH],
  packing: ['packing', optional(PACKING)],
  dictionary: ['dictionary', optional(DICTIONARY)],
});

const FLOAT_RANGE = record<NonNullable<StoredColumn['floatRange']>>({ min: ['min', FLOAT], max: ['max', FLOAT] });

const COLUMN_FIELDS = {
  name: ['name', TEXT],
  type: ['type', TYPE],
  notNull: ['not_null', FLAG],
  isInferred: ['inferred', optional(FLAG)],
  encoding: ['encoding', ENCODING],
  nullCount: ['nulls', WHOLE],
  range: ['range', optional(RANGE)],
  longestBytes: ['longest_bytes', WHOLE],
  alignment: ['alignment', optional(ALIGNMENT)],
  unique: ['unique', FLAG],
  sorted: ['sorted', FLAG],
  distinct: ['distinct', FLOAT],
  floatRange: ['float_range', optional(FLOAT_RANGE)],
  averageBytes: ['average_bytes', FLOAT],
} as const;

const COLUMN = record<StoredColumn>(COLUMN_FIELDS);
const SHRED = record<StoredShred>({ ...COLUMN_FIELDS, source: ['source', WHOLE], path: ['path', list(TEXT)] });

const COMPRESSION = record<Compression>({ textBytes: ['text_bytes', WHOLE], phraseCount: ['phrases', WHOLE] });

const CHUNK = record<Chunk>({
  values: ['values', SPAN],
  offsets: ['offsets', optional(SPAN)],
  validity: ['validity', optional(SPAN)],
  range: ['range', optional(RANGE)],
  packing: ['packing', optional(PACKING)],
  compression: ['compression', optional(COMPRESSION)],
});

const LIVE_ROWS = record<NonNullable<ListedBatch['live']>>({ block: ['block', WHOLE], count: ['count', WHOLE] });

const BATCH = record<ListedBatch>({
  rowCount: ['rows', WHOLE],
  chunks: ['chunks', list(CHUNK)],
  live: ['live', optional(LIVE_ROWS)],
});

const CHURN = record<TableVersion['churn']>({
  sinceSample: ['since_sample', WHOLE],
  sinceCount: ['since_count', WHOLE],
});

export const TABLE = record<ListedTable>({
  name: ['name', TEXT],
  columns: ['columns', list(COLUMN)],
  shreds: ['shreds', optional(list(SHRED))],
  rules: ['rules', RULES],
  rowCount: ['rows', WHOLE],
  deadRows: ['dead_rows', WHOLE],
  churn: ['churn', CHURN],
  slabs: ['slabs', list(optional(WHOLE))],
  batches: ['batches', list(BATCH)],
  sample: ['sample', optional(list(BATCH))],
});
