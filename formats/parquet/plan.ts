import { type ColumnMetaData, type FileMetaData, parquetMetadata, parquetSchema, type SchemaTree } from 'hyparquet';
import { checkLimit, LIMITS } from '../../core/limits.ts';
import { bufferOf } from '../../core/vectors/read.ts';
import { checkRoom, type InputFile, type ReadContext } from '../format.ts';
import { distinctNames, inputError, LOAD_LIMITS } from '../source-batch.ts';
import type { LeafChunk } from './pages.ts';

export interface ColumnWork {
  readonly name: string;
  readonly schema: SchemaTree;
  readonly leaves: readonly LeafChunk[];
  readonly holdsIntervals: boolean;
}

/** Some columns of one row group. */
export interface ParquetTask {
  readonly columns: readonly ColumnWork[];
  readonly rowCount: number;
  readonly firstRow: number;
}

export interface PlannedTask {
  /** Reads the task's bytes from the file. */
  read(): Promise<ParquetTask>;
  readonly endsGroup: boolean;
}

type LeafSchema = Pick<LeafChunk, 'element' | 'maxDefinition' | 'maxRepetition'>;

/**
 * Parquet's own INTERVAL has neither a sign nor microseconds. So intervals are written as text, and this entry in
 * the file's metadata lists their columns.
 */
export const INTERVAL_COLUMNS_KEY = 'quoin.interval_columns';

const FOOTER_TAIL = 8;
/** A task gets columns until it has this many values, which take a PP about 10 ms. */
const TASK_VALUES = 2 ** 19;
/** An early writer left the header of the dictionary page out of a chunk's size. */
const SLACK_BYTES = 100;

async function readMetadata(file: InputFile, context: ReadContext): Promise<FileMetaData> {
  const size = await file.size();
  const tail = bufferOf(await file.read(Math.max(0, size - FOOTER_TAIL), FOOTER_TAIL));
  const magic = tail.toString('latin1', 4);
  if (magic === 'PARE') throw inputError('encrypted Parquet files cannot be read');
  const length = magic === 'PAR1' ? tail.readUInt32LE(0) + FOOTER_TAIL : Number.POSITIVE_INFINITY;
  if (length > size) throw inputError('this is not a Parquet file, or it is cut short');
  checkRoom(context.budget, length);
  return parquetMetadata((await file.read(size - length, length)).slice().buffer, { geoparquet: false });
}

function leavesOf({ element, children }: SchemaTree, definition = 0, repetition = 0, depth = 0): LeafSchema[] {
  checkLimit(depth, LOAD_LIMITS.nesting, 'levels of nesting');
  const maxDefinition = definition + (element.repetition_type === 'REQUIRED' ? 0 : 1);
  const maxRepetition = repetition + (element.repetition_type === 'REPEATED' ? 1 : 0);
  if (children.length === 0) return [{ element, maxDefinition, maxRepetition }];
  return children.flatMap((child) => leavesOf(child, maxDefinition, maxRepetition, depth + 1));
}

async function readChunk(file: InputFile, leaf: LeafSchema, chunk: ColumnMetaData | undefined): Promise<LeafChunk> {
  if (!chunk) throw inputError('a row group lacks a column');
  const start = Math.min(...[chunk.dictionary_page_offset, chunk.data_page_offset].map(Number).filter((at) => at > 0));
  const levelCount = Number(chunk.num_values);
  const bytes =
    levelCount > 0 ? await file.read(start, Number(chunk.total_compressed_size) + SLACK_BYTES) : new Uint8Array(0);
  return { ...leaf, bytes, codec: chunk.codec, levelCount };
}

/** Tasks for the wanted columns, and nothing else. The first has no rows. */
export async function* tasksOf(file: InputFile, context: ReadContext): AsyncGenerator<PlannedTask> {
  const metadata = await readMetadata(file, context);
  const { children } = parquetSchema(metadata);
  const notes = new Set<string>();
  const names = distinctNames(
    children.map(({ element }) => element.name),
    notes,
  );
  for (const note of notes) context.note(note);
  const intervals: string[] = JSON.parse(
    metadata.key_value_metadata?.find(({ key }) => key === INTERVAL_COLUMNS_KEY)?.value ?? '[]',
  );
  let leafCount = 0;
  const wanted = children
    .map((schema, index) => {
      const leaves = leavesOf(schema);
      leafCount += leaves.length;
      const name = names[index];
      return {
        column: { name, schema, holdsIntervals: intervals.includes(name) },
        leaves,
        firstLeaf: leafCount - leaves.length,
      };
    })
    .filter(({ column }) => context.wants(column.name));
  checkLimit(wanted.length, LIMITS.columns, 'columns in a table');

  const noPages = (leaf: LeafSchema): LeafChunk => ({
    ...leaf,
    bytes: new Uint8Array(0),
    codec: 'UNCOMPRESSED',
    levelCount: 0,
  });
  const empty = wanted.map(({ column, leaves }) => ({ ...column, leaves: leaves.map(noPages) }));
  yield { read: async () => ({ columns: empty, rowCount: 0, firstRow: 0 }), endsGroup: true };

  let rowsBefore = 0;
  for (const group of wanted.length > 0 ? metadata.row_groups : []) {
    const [firstRow, rowCount] = [rowsBefore, Number(group.num_rows)];
    if (!(rowCount >= 0)) throw inputError('a row group is damaged');
    checkRoom(context.budget, rowCount * wanted.length);
    const perTask = Math.ceil(TASK_VALUES / Math.max(1, rowCount));
    const readColumn = async ({ column, leaves, firstLeaf }: (typeof wanted)[number]): Promise<ColumnWork> => {
      const chunks = leaves.map((leaf, index) => readChunk(file, leaf, group.columns[firstLeaf + index]?.meta_data));
      return { ...column, leaves: await Promise.all(chunks) };
    };
    for (let first = 0; first < wanted.length; first += perTask) {
      const share = wanted.slice(first, first + perTask);
      const read = async (): Promise<ParquetTask> => ({
        columns: await Promise.all(share.map(readColumn)),
        rowCount,
        firstRow,
      });
      yield { read, endsGroup: first + perTask >= wanted.length };
    }
    rowsBefore += rowCount;
  }
}
