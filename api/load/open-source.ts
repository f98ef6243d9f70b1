import { resolve } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { types } from 'node:util';
import { QuoinError } from '../../core/errors.ts';
import { bytesOf } from '../../core/vectors/read.ts';
import { buffersOf } from '../../core/vectors/slice.ts';
import { ArrowBatchReader } from '../../formats/arrow/batch-reader.ts';
import { isArrow } from '../../formats/arrow/shape.ts';
import { HALF_CHARACTER, HALF_CHARACTER_REASON } from '../../formats/js-json.ts';
import { inputError, reasonOf, type SourceBatch } from '../../formats/source-batch.ts';
import type { LoadPart, LoadSpec } from '../../workers/load/protocol.ts';
import { ObjectGatherer, sliceColumns } from './js-rows.ts';
import { checkLoadOptions, type LoadOptions } from './options.ts';

export type { CsvOptions, LoadOptions } from './options.ts';

/**
 * A path, glob or array of paths; bytes; a Node or web stream; an Arrow table or batch; an array of objects;
 * an object of column arrays; or an async iterable of objects or Arrow batches.
 */
export type LoadSource = string | object;

interface Parcel {
  readonly part: LoadPart;
  readonly transfer: ArrayBuffer[];
}

export interface LoadFeed {
  readonly spec: LoadSpec;
  /** The source's contents, if it lives on this thread. It is read only as fast as the parts are pulled. */
  readonly parts?: AsyncIterable<Parcel>;
}

type Wants = (name: string) => boolean;

const BYTES_PER_PART = 2 ** 20;
const SLICE_MILLIS = 4;

/** Checks a load's arguments, and prepares its source for the UM. */
export function openSource(source: LoadSource, options: LoadOptions = {}): LoadFeed {
  checkLoadOptions(options);
  const { format, onConflict, schema = {}, csv = {} } = options;
  const columns = options.columns && [...options.columns];
  const spec = { format, onConflict, schema: Object.entries(schema), columns, csv: structuredClone(csv) };
  const paths = pathsOf(source);
  if (paths) return { spec: { ...spec, paths } };
  if (typeof source !== 'object' || source === null || source instanceof Promise) {
    const what = source instanceof Promise ? 'a promise: await it first' : String(source);
    throw inputError(`A load needs a path, bytes, a stream, an Arrow table, rows or columns, but got ${what}.`);
  }
  const folded = columns && new Set(columns.map((name) => name.toLowerCase()));
  const parts = paced(parcelsOf(source, (name) => folded?.has(name.toLowerCase()) ?? true));
  return { spec: { ...spec, isArray: Array.isArray(source) }, parts };
}

function pathsOf(source: unknown): string[] | undefined {
  const isPath = (item: unknown): item is string | URL => typeof item === 'string' || item instanceof URL;
  const items: unknown[] = Array.isArray(source) ? source : [source];
  if (!isPath(items[0])) return undefined;
  return items.map((item) => {
    if (item instanceof URL && item.protocol === 'file:') return fileURLToPath(item);
    if (typeof item === 'string' && /^[^\n\0]+$/.test(item) && !/^\w\w+:\/\//.test(item)) return resolve(item);
    throw inputError('A string or URL source must be a local path. Pass other contents as bytes or a stream.');
  });
}

function parcelsOf(source: object, wants: Wants): Iterable<Parcel> | AsyncIterable<Parcel> {
  if (source instanceof Blob) return itemParcels(source.stream() as unknown as AsyncIterable<Uint8Array>, wants);
  if (isBytes(source) || isArrow(source)) return itemParcels([source], wants);
  if (Symbol.asyncIterator in source) {
    // A stream may fail while the load waits for its turn. Reading it reports that; unheard, it would end the process.
    if ('on' in source && typeof source.on === 'function') source.on('error', () => {});
    return itemParcels(source as AsyncIterable<unknown>, wants);
  }
  if (Array.isArray(source) && !isContainer(source[0])) return rowParcels(source, wants);
  if (Symbol.iterator in source && !(source instanceof Map)) return itemParcels(source as Iterable<unknown>, wants);
  const slices = sliceColumns(source instanceof Map ? Object.fromEntries(source) : source, wants);
  return mapped(slices, (batch) => rowsParcel(batch, batch.columns.length === 0));
}

function isBytes(item: unknown): item is ArrayBufferView | ArrayBufferLike {
  return ArrayBuffer.isView(item) || (!isPlain(item) && types.isAnyArrayBuffer(item));
}

function isPlain(item: unknown): boolean {
  return (item as object | undefined)?.constructor === Object;
}

function isContainer(item: unknown): boolean {
  return typeof item === 'object' && item !== null && (isBytes(item) || isArrow(item));
}

function rowsParcel(batch: SourceBatch, isSparse: boolean): Parcel {
  return { part: { kind: 'rows', batch, isSparse }, transfer: buffersOf(batch.columns.map(({ vector }) => vector)) };
}

function* mapped<T>(items: Iterable<T>, parcelOf: (item: T) => Parcel): Generator<Parcel> {
  for (const item of items) yield parcelOf(item);
}

function* rowParcels(rows: readonly unknown[], wants: Wants): Generator<Parcel> {
  const gatherer = new ObjectGatherer(wants);
  const { length } = rows;
  for (let row = 0; row < length; ) {
    row = gatherer.addAll(rows, row, length);
    yield rowsParcel(gatherer.take(), true);
  }
}

/** Each item is a row, an array of rows, an Arrow batch or table, or the next bytes of a file. */
async function* itemParcels(items: AsyncIterable<unknown> | Iterable<unknown>, wants: Wants): AsyncGenerator<Parcel> {
  const gatherer = new ObjectGatherer(wants);
  const packer = new BytePacker();
  for await (const item of items) {
    if (typeof item === 'string' || isBytes(item)) yield* packer.add(item);
    else if (typeof item === 'object' && item !== null && isArrow(item)) {
      if (!gatherer.isEmpty) yield rowsParcel(gatherer.take(), true);
      yield* mapped(new ArrowBatchReader(wants).read(item), (batch) => rowsParcel(batch, false));
    } else {
      const rows = Array.isArray(item) ? item : [item];
      for (let row = 0, { length } = rows; row < length; ) {
        row = gatherer.addAll(rows, row, length);
        if (gatherer.isFull) yield rowsParcel(gatherer.take(), true);
      }
    }
  }
  if (!gatherer.isEmpty) yield rowsParcel(gatherer.take(), true);
  yield* packer.end();
}

/** Copies chunks of any size into parts of one size, which leaves the caller's buffers as they were. */
class BytePacker {
  private buffer?: Uint8Array<ArrayBuffer>;
  private filled = 0;
  /** The first half of a character that the last string ended in. */
  private half = '';

  *add(chunk: string | ArrayBufferView | ArrayBufferLike): Generator<Parcel> {
    let rest =
      typeof chunk === 'string'
        ? this.encode(chunk)
        : ArrayBuffer.isView(chunk)
          ? bytesOf(chunk)
          : new Uint8Array(chunk);
    while (rest.length > 0) {
      this.buffer ??= new Uint8Array(BYTES_PER_PART);
      const taken = rest.subarray(0, BYTES_PER_PART - this.filled);
      this.buffer.set(taken, this.filled);
      this.filled += taken.length;
      rest = rest.subarray(taken.length);
      if (this.filled === BYTES_PER_PART) yield* this.flush();
    }
  }

  *end(): Generator<Parcel> {
    if (this.half) throw inputError(`The source ends too soon: ${HALF_CHARACTER_REASON}.`);
    yield* this.flush();
  }

  private encode(chunk: string): Uint8Array {
    const text = this.half + chunk;
    this.half = /[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : '';
    const whole = text.slice(0, text.length - this.half.length);
    if (HALF_CHARACTER.test(whole)) throw inputError(`In the source, ${HALF_CHARACTER_REASON}.`);
    return Buffer.from(whole);
  }

  private *flush(): Generator<Parcel> {
    const bytes = this.buffer?.subarray(0, this.filled);
    this.buffer = undefined;
    this.filled = 0;
    if (bytes) yield { part: { kind: 'bytes', bytes }, transfer: [bytes.buffer] };
  }
}

/** Lets the event loop turn between parts, and blames the source for whatever it throws. */
async function* paced(parcels: Iterable<Parcel> | AsyncIterable<Parcel>): AsyncGenerator<Parcel> {
  let sliceStart = performance.now();
  try {
    for await (const parcel of parcels) {
      yield parcel;
      if (performance.now() - sliceStart < SLICE_MILLIS) continue;
      await setImmediate();
      sliceStart = performance.now();
    }
  } catch (error) {
    throw error instanceof QuoinError ? error : inputError(`The source failed: ${reasonOf(error)}.`, error);
  }
}
