import { bufferOf } from '../../core/vectors/read.ts';
import { checkRoom, type InputFile, type ReadContext } from '../format.ts';
import { inputError } from '../source-batch.ts';
import { damaged } from './buffers.ts';
import { unpackBuffers } from './compression.ts';
import { FlatTable } from './flatbuffer.ts';
import { type IpcSchema, readSchema } from './ipc-schema.ts';
import { type ArrowData, type ArrowTable, type ArrowType, QUOIN_SCHEMA_KEY, TYPE_ID } from './shape.ts';

/*
 * Reads Arrow's IPC file and stream formats; the slots are those of Message.fbs and File.fbs. apache-arrow's reader
 * trusts every length, so that one damaged byte can hang its thread, and it lacks list views and run-end encoding.
 */

const FILE_MAGIC = 'ARROW1';
const CONTINUATION = -1;
const HEADER = { schema: 1, dictionary: 2, records: 3 } as const;
/** Before this version of the format, a union had a bitmap. */
const VERSION_5 = 4;
const DENSE_UNION = 1;
const MAX_METADATA_BYTES = 2 ** 26;

interface Message {
  readonly kind: number;
  readonly version: number;
  readonly header: FlatTable;
  readonly body: Uint8Array;
  readonly end: number;
}

function cutShort(): Error {
  return inputError('this is not an Arrow file, or it is cut short');
}

function longAt(view: DataView, at: number): number {
  return Number(view.getBigInt64(at, true));
}

export class IpcReader {
  private readonly file: InputFile;
  private readonly context: ReadContext;
  private readonly dictionaries = new Map<number, { readonly data: readonly ArrowData[] }>();

  constructor(file: InputFile, context: ReadContext) {
    this.file = file;
    this.context = context;
  }

  /** Gives a table without rows, and then one for each record batch. */
  async *tables(): AsyncGenerator<ArrowTable> {
    const isFile = bufferOf(await this.file.read(0, FILE_MAGIC.length)).toString('latin1') === FILE_MAGIC;
    const { schema, messages } = await (isFile ? this.openFile() : this.openStream());
    if (schema.isBigEndian) throw inputError('big-endian Arrow data cannot be read');
    yield { schema, batches: [] };
    for await (const message of messages) {
      if (message.kind === HEADER.dictionary) await this.addDictionary(message, schema);
      else if (message.kind !== HEADER.records) throw damaged();
      else {
        const body = await this.bodyOf(message.header, message);
        const children = schema.fields.map(({ type }) => body.next(type));
        const data = { type: { typeId: TYPE_ID.struct } as ArrowType, length: body.length, offset: 0, children };
        yield { schema, batches: [{ schema, data }] };
      }
    }
  }

  private async openStream(): Promise<{ schema: IpcSchema; messages: AsyncIterable<Message> }> {
    const first = await this.messageAt(0);
    if (first?.kind !== HEADER.schema) throw cutShort();
    const schema = readSchema(first.header);
    return { schema, messages: this.messagesFrom(first.end, schema) };
  }

  /** The format lets a writer leave out the mark of the end, and then a stream cut between two batches looks whole. */
  private async *messagesFrom(start: number, { metadata }: IpcSchema): AsyncGenerator<Message> {
    let end = start;
    for (let message = await this.messageAt(end); message; message = await this.messageAt(end)) {
      yield message;
      end = message.end;
    }
    if ((await this.file.read(end, 1)).length > 0) return;
    if (metadata.has(QUOIN_SCHEMA_KEY)) throw cutShort();
    this.context.note(`${this.file.name} lacks the mark that ends an Arrow stream, so it may be cut short.`);
  }

  private async openFile(): Promise<{ schema: IpcSchema; messages: AsyncIterable<Message> }> {
    const tailAt = (await this.file.size()) - FILE_MAGIC.length - 4;
    const tail = bufferOf(await this.exactly(tailAt, FILE_MAGIC.length + 4));
    if (tail.toString('latin1', 4) !== FILE_MAGIC) throw cutShort();
    const footer = await this.metadataAt(tailAt - tail.readInt32LE(0), tail.readInt32LE(0));
    const schema = footer.table(1);
    if (!schema) throw damaged();
    const positions = [2, 3].flatMap((slot) => footer.structs(slot, 24, longAt));
    return { schema: readSchema(schema), messages: this.messagesAt(positions) };
  }

  private async *messagesAt(positions: readonly number[]): AsyncGenerator<Message> {
    for (const position of positions) {
      const message = await this.messageAt(position);
      if (!message) throw damaged();
      yield message;
    }
  }

  /** Undefined at the end of a stream. Old writers left out the continuation mark. */
  private async messageAt(position: number): Promise<Message | undefined> {
    if (!Number.isSafeInteger(position) || position < 0) throw damaged();
    const prefix = bufferOf(await this.file.read(position, 8));
    if (prefix.length === 0) return undefined;
    const prefixLength = prefix.length >= 4 && prefix.readInt32LE(0) !== CONTINUATION ? 4 : 8;
    if (prefix.length < prefixLength) throw cutShort();
    const length = prefix.readInt32LE(prefixLength - 4);
    if (length === 0) return undefined;
    const message = await this.metadataAt(position + prefixLength, length);
    const header = message.table(2);
    if (!header) throw damaged();
    const bodyAt = position + prefixLength + length;
    const body = await this.exactly(bodyAt, message.integer(3, 8));
    return { kind: message.integer(1, 1), version: message.integer(0, 2), header, body, end: bodyAt + body.length };
  }

  private async metadataAt(position: number, length: number): Promise<FlatTable> {
    if (length > MAX_METADATA_BYTES) throw cutShort();
    return new FlatTable(await this.exactly(position, length));
  }

  private async exactly(position: number, length: number): Promise<Uint8Array> {
    if (position < 0 || length < 0 || !Number.isSafeInteger(position + length)) throw cutShort();
    // A length that is merely damaged should not be reported as a lack of memory.
    const { budget } = this.context;
    if (length > budget.available && position + length <= (await this.file.size())) checkRoom(budget, length);
    const bytes = await this.file.read(position, length);
    if (bytes.length < length) throw cutShort();
    return bytes;
  }

  private async bodyOf(records: FlatTable, { body, version }: Message): Promise<BatchBody> {
    const stored = pairsOf(records, 2).map(([offset, length]) => {
      const bytes = body.subarray(offset, offset + length);
      if (offset < 0 || bytes.length !== length) throw damaged();
      return bytes;
    });
    const codec = records.table(3)?.integer(0, 1);
    const buffers = codec === undefined ? stored : await unpackBuffers(codec, stored, this.context);
    return new BatchBody(records, version, buffers, this.dictionaries);
  }

  private async addDictionary(message: Message, { dictionaryTypes }: IpcSchema): Promise<void> {
    const id = message.header.integer(0, 8);
    const type = dictionaryTypes.get(id);
    const records = message.header.table(1);
    if (!type || !records) throw damaged();
    const earlier = message.header.integer(2, 1) === 0 ? [] : (this.dictionaries.get(id)?.data ?? []);
    const entries = (await this.bodyOf(records, message)).next(type);
    this.dictionaries.set(id, { data: [...earlier, entries] });
  }
}

function pairsOf(records: FlatTable, slot: number): [number, number][] {
  return records.structs(slot, 16, (view, at) => [longAt(view, at), longAt(view, at + 8)]);
}

/** Deals out a record batch's nodes and buffers to its arrays, depth first. */
class BatchBody {
  readonly length: number;
  private readonly version: number;
  private readonly dictionaries: ReadonlyMap<number, ArrowData['dictionary']>;
  private readonly nodes: Iterator<number[], undefined>;
  private readonly buffers: Iterator<Uint8Array, undefined>;
  private readonly variadicCounts: Iterator<number, undefined>;

  constructor(
    records: FlatTable,
    version: number,
    buffers: readonly Uint8Array[],
    dictionaries: BatchBody['dictionaries'],
  ) {
    this.length = records.integer(0, 8);
    this.version = version;
    this.dictionaries = dictionaries;
    this.nodes = pairsOf(records, 1).values();
    this.buffers = buffers.values();
    this.variadicCounts = records.structs(4, 8, longAt).values();
  }

  next(type: ArrowType): ArrowData {
    const [length, nullCount] = this.nodes.next().value ?? [-1];
    if (length < 0) throw damaged();
    const buffers = this.buffersOf(type);
    return {
      type,
      length,
      offset: 0,
      nullCount,
      ...buffers,
      children: (type.children ?? []).map((child) => this.next(child.type)),
    };
  }

  private buffersOf(type: ArrowType): Partial<ArrowData> {
    const { typeId } = type;
    if (typeId === TYPE_ID.null || typeId === TYPE_ID.runEndEncoded) return {};
    if (typeId === TYPE_ID.union) {
      if (this.version < VERSION_5) this.buffer();
      return {
        typeIds: new Int8Array(this.buffer()),
        valueOffsets: type.mode === DENSE_UNION ? this.offsets(false) : undefined,
      };
    }
    const nullBitmap = this.buffer();
    switch (typeId) {
      case TYPE_ID.struct:
      case TYPE_ID.fixedSizeList:
        return { nullBitmap };
      case TYPE_ID.list:
      case TYPE_ID.largeList:
      case TYPE_ID.map:
        return { nullBitmap, valueOffsets: this.offsets(typeId === TYPE_ID.largeList) };
      case TYPE_ID.listView:
      case TYPE_ID.largeListView: {
        const isLarge = typeId === TYPE_ID.largeListView;
        return { nullBitmap, valueOffsets: this.offsets(isLarge), valueSizes: this.offsets(isLarge) };
      }
      case TYPE_ID.utf8:
      case TYPE_ID.binary:
        return { nullBitmap, valueOffsets: this.offsets(false), values: this.buffer() };
      case TYPE_ID.largeUtf8:
      case TYPE_ID.largeBinary:
        return { nullBitmap, valueOffsets: this.offsets(true), values: this.buffer() };
      case TYPE_ID.utf8View:
      case TYPE_ID.binaryView: {
        const values = this.buffer();
        const length = this.variadicCounts.next().value ?? 0;
        return { nullBitmap, values, variadicBuffers: Array.from({ length }, () => this.buffer()) };
      }
      default:
        return { nullBitmap, values: this.buffer(), dictionary: this.dictionaries.get(type.id) };
    }
  }

  private offsets(isLarge: boolean): Int32Array | BigInt64Array {
    const { buffer, length } = new Uint8Array(this.buffer());
    return isLarge ? new BigInt64Array(buffer, 0, length >>> 3) : new Int32Array(buffer, 0, length >>> 2);
  }

  private buffer(): Uint8Array {
    const { value: bytes } = this.buffers.next();
    if (!bytes) throw damaged();
    return bytes;
  }
}
