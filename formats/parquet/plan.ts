import { type ColumnMetaData, type FileMetaData, parquetMetadata, parquetSchema, type SchemaTree } from 'hyparquet';
import { checkLimit, LIMITS } from '../../core/limits.ts';
import { bufferOf } from '../../core/vectors/read.ts';
import { checkRoom, type InputFile, type ReadContext } from '../format.ts';
import { REMEMBERED_TYPES_KEY, remembersArrays } from '../remembered-types.ts';
import { distinctNames, inputError, LOAD_LIMITS } from '../source-batch.ts';
import { ARROW_SCHEMA_KEY, arrowLeavesByColumn } from './arrow-types.ts';
import type { LeafType } from './logical-types.ts';
import type { LeafChunk } from './pages.ts';

export interface ColumnWork {
  readonly name: string;
  readonly schema: SchemaTree;
  readonly leaves: readonly LeafChunk[];
  /** The name of its SQL type, if Quoin wrote it in another. */
  readonly rememberedType: unknown;
  readonly notNull: boolean;
  /** The table's column is of arrays, or the file's was. */
  readonly wantsArrays: boolean;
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
  readonly fileRows: number;
}

type LeafSchema = Pick<LeafChunk, 'element' | 'maxDefinition' | 'maxRepetition'> & Pick<SchemaTree, 'path'>;
type FileLeaf = LeafSchema & LeafType;

interface FileColumn {
  readonly column: Omit<ColumnWork, 'leaves'>;
  readonly leaves: readonly FileLeaf[];
  readonly firstLeaf: number;
}

/** Where files of Quoin 0.1 list their intervals, which they hold as text. */
const INTERVAL_COLUMNS_KEY = 'quoin.interval_columns';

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
  const footer = await file.read(size - length, length);
  try {
    return parquetMetadata(footer.slice().buffer, { geoparquet: false });
  } catch (error) {
    throw damagedFooter(error);
  }
}

function damagedFooter(cause?: unknown): Error {
  return inputError('its footer is damaged', cause);
}

function isWrittenBy(writer: string, { created_by: creator = '' }: FileMetaData): boolean {
  return creator.startsWith(writer);
}

function leavesOf({ element, children, path }: SchemaTree, definition = 0, repetition = 0): LeafSchema[] {
  checkLimit(path.length - 1, LOAD_LIMITS.nesting, 'levels of nesting');
  const maxDefinition = definition + (element.repetition_type === 'REQUIRED' ? 0 : 1);
  const maxRepetition = repetition + (element.repetition_type === 'REPEATED' ? 1 : 0);
  if (children.length === 0) return [{ element, path, maxDefinition, maxRepetition }];
  return children.flatMap((child) => leavesOf(child, maxDefinition, maxRepetition));
}

/** The file's columns, each with its leaves and the place of the first among all the leaves. */
function columnsOf(metadata: FileMetaData, notes: Set<string>, context: ReadContext): FileColumn[] {
  const entry = (name: string): string | undefined =>
    metadata.key_value_metadata?.find(({ key }) => key === name)?.value;
  const { children } = parquetSchema(metadata);
  const names = distinctNames(
    children.map(({ element }) => element.name),
    notes,
  );
  const intervals: string[] = JSON.parse(entry(INTERVAL_COLUMNS_KEY) ?? '[]');
  const remembered: Record<string, unknown> = Object.setPrototypeOf(
    JSON.parse(entry(REMEMBERED_TYPES_KEY) ?? '{}'),
    null,
  );
  const arrowSchema = entry(ARROW_SCHEMA_KEY);
  const arrowLeaves = arrowSchema ? arrowLeavesByColumn(arrowSchema) : undefined;
  let leafCount = 0;
  return children.map((schema, index) => {
    const name = names[index];
    const leaves = leavesOf(schema);
    const told = arrowLeaves?.get(schema.element.name);
    leafCount += leaves.length;
    return {
      column: {
        name,
        schema,
        rememberedType: intervals.includes(name) ? 'INTERVAL' : remembered[name],
        wantsArrays: remembersArrays(remembered[name]) || context.declaredType(name)?.kind === 'array',
        notNull: isWrittenBy('quoin', metadata) && schema.element.repetition_type === 'REQUIRED',
      },
      leaves: leaves.map((leaf, place) => ({
        ...leaf,
        arrow: told?.length === leaves.length ? told[place] : undefined,
        hasInfiniteNanoseconds: isWrittenBy('DuckDB', metadata),
      })),
      firstLeaf: leafCount - leaves.length,
    };
  });
}

/** A footer has no checksum, but it says most things twice. Other writers are not all careful to repeat the path. */
function checkChunk(
  chunk: ColumnMetaData | undefined,
  leaf: LeafSchema,
  rowCount: number,
  isOwn: boolean,
): asserts chunk {
  const isRight =
    chunk !== undefined &&
    chunk.type === leaf.element.type &&
    (!isOwn || chunk.path_in_schema.join() === leaf.path.join()) &&
    (leaf.maxRepetition > 0 ? chunk.num_values >= rowCount : Number(chunk.num_values) === rowCount);
  if (!isRight) throw damagedFooter();
}

async function readChunk(file: InputFile, leaf: FileLeaf, chunk: ColumnMetaData): Promise<LeafChunk> {
  const start = Math.min(...[chunk.dictionary_page_offset, chunk.data_page_offset].map(Number).filter((at) => at > 0));
  const [levelCount, length] = [Number(chunk.num_values), Number(chunk.total_compressed_size)];
  if (levelCount > 0 && !(length > 0 && start + length <= (await file.size()))) throw damagedFooter();
  const bytes = levelCount > 0 ? await file.read(start, length + SLACK_BYTES) : new Uint8Array(0);
  return { ...leaf, bytes, codec: chunk.codec, levelCount };
}

/** Tasks for the wanted columns, and nothing else. The first has no rows. */
export async function* tasksOf(file: InputFile, context: ReadContext): AsyncGenerator<PlannedTask> {
  const metadata = await readMetadata(file, context);
  const notes = new Set<string>();
  const wanted = columnsOf(metadata, notes, context).filter(({ column }) => context.wants(column.name));
  for (const note of notes) context.note(note);
  checkLimit(wanted.length, LIMITS.columns, 'columns in a table');

  const noPages = (leaf: FileLeaf): LeafChunk => ({
    ...leaf,
    bytes: new Uint8Array(0),
    codec: 'UNCOMPRESSED',
    levelCount: 0,
  });
  const empty = wanted.map(({ column, leaves }) => ({ ...column, leaves: leaves.map(noPages) }));
  yield { read: async () => ({ columns: empty, rowCount: 0, firstRow: 0 }), endsGroup: true, fileRows: 0 };

  // A few writers leave the file's own count at 0.
  const groupRows = metadata.row_groups.reduce((sum, group) => sum + Number(group.num_rows), 0);
  if (groupRows < metadata.num_rows) throw damagedFooter();

  let rowsBefore = 0;
  for (const group of wanted.length > 0 ? metadata.row_groups : []) {
    const [firstRow, rowCount] = [rowsBefore, Number(group.num_rows)];
    if (!(rowCount >= 0)) throw damagedFooter();
    rowsBefore += rowCount;
    if (context.share?.skips({ from: firstRow / groupRows, to: rowsBefore / groupRows })) continue;
    const readers = wanted.map(({ column, leaves, firstLeaf }) => {
      const chunks = leaves.map((leaf, index) => {
        const chunk = group.columns.at(firstLeaf + index)?.meta_data;
        checkChunk(chunk, leaf, rowCount, isWrittenBy('quoin', metadata));
        return chunk;
      });
      return async (): Promise<ColumnWork> => ({
        ...column,
        leaves: await Promise.all(leaves.map((leaf, index) => readChunk(file, leaf, chunks[index]))),
      });
    });
    checkRoom(context.budget, rowCount * wanted.length);
    const perTask = Math.ceil(TASK_VALUES / Math.max(1, rowCount));
    for (let first = 0; first < wanted.length; first += perTask) {
      const share = readers.slice(first, first + perTask);
      const read = async (): Promise<ParquetTask> => ({
        columns: await Promise.all(share.map((readColumn) => readColumn())),
        rowCount,
        firstRow,
      });
      yield { read, endsGroup: first + perTask >= wanted.length, fileRows: groupRows };
    }
  }
}
