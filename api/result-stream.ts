import { QuoinError } from '../core/errors.ts';
import type { RowBatch } from '../core/vectors/vector.ts';
import { byteSizeOf } from '../workers/batch-buffers.ts';
import type { LastRows, ResultColumn, Rows } from '../workers/protocol.ts';
import type { PendingCall } from '../workers/um-client.ts';
import { Wakeup } from '../workers/wakeup.ts';
import { watchDeadline } from './deadline.ts';
import { type EndTrace, traceQuery } from './diagnostics.ts';
import type { QueryOptions } from './options.ts';
import { Result } from './result.ts';
import type { SessionLink } from './session-link.ts';
import type { SqlCall } from './sql-arguments.ts';

const DONE: IteratorReturnResult<undefined> = { done: true, value: undefined };

/** A stream that its reader has dropped half read would otherwise hold its heap and its snapshot for good. */
const dropped = new FinalizationRegistry<BatchReader>((reader) => reader.close());

/**
 * The batches of one query. It starts at the first `next()`. It is not a generator, because a generator's
 * `return()` waits behind a pending `next()`, and could not stop a query that has yet to give a row.
 */
export class ResultStream implements AsyncIterableIterator<Result> {
  /** A running call refers to the reader and never to the stream, so that the stream can be collected. */
  readonly #reader: BatchReader;

  constructor(link: SessionLink, readArguments: () => SqlCall<QueryOptions>) {
    this.#reader = new BatchReader(link, readNow(readArguments));
    dropped.register(this, this.#reader, this);
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  async next(): Promise<IteratorResult<Result, undefined>> {
    try {
      return await this.#reader.next();
    } finally {
      // This use of the stream also keeps it alive for as long as a batch is awaited.
      if (this.#reader.closed) dropped.unregister(this);
    }
  }

  async return(): Promise<IteratorResult<Result, undefined>> {
    this.#reader.close();
    dropped.unregister(this);
    return DONE;
  }
}

/** The parameters are those at the time of the call, but a bad one rejects the first `next()`. */
function readNow<T>(read: () => T): () => T {
  try {
    const value = read();
    return () => value;
  } catch (error) {
    return () => {
      throw error;
    };
  }
}

/** Starts the call, and holds its batches until they are asked for. */
class BatchReader {
  closed = false;
  private readonly link: SessionLink;
  private readonly readArguments: () => SqlCall<QueryOptions>;
  private readonly changes = new Wakeup();
  private readonly unread: RowBatch[] = [];
  private columns: readonly ResultColumn[] = [];
  private call: PendingCall<LastRows> | undefined;
  private last: LastRows | undefined;
  private failure: QuoinError | undefined;
  private rowCount = 0;
  private stopWatching: (() => void) | undefined;
  private endTrace: EndTrace | undefined;

  constructor(link: SessionLink, readArguments: () => SqlCall<QueryOptions>) {
    this.link = link;
    this.readArguments = readArguments;
  }

  async next(): Promise<IteratorResult<Result, undefined>> {
    try {
      if (!this.closed && !this.call) this.start();
      while (!this.closed) {
        if (this.failure) throw this.failure;
        const batch = this.unread.shift();
        if (batch) return { done: false, value: this.take(batch) };
        if (this.last) return this.end(this.last);
        await this.link.client.keepAlive(this.changes.next());
      }
      return DONE;
    } catch (error) {
      this.close(error as QuoinError);
      throw error;
    }
  }

  close(error?: QuoinError): void {
    if (this.closed) return;
    this.closed = true;
    this.unread.length = 0;
    if (!this.last) this.call?.cancel(new QuoinError('CANCELLED', 'The reader left the stream.'));
    this.stopWatching?.();
    this.endTrace?.(this.rowCount, error);
    this.changes.notify();
  }

  private start(): void {
    const { sql, options } = this.readArguments();
    this.endTrace = traceQuery('stream', sql.text);
    const call = this.link.start({ kind: 'stream', sql }, options, (event) => {
      if (event.kind === 'rows') this.receive(event);
    });
    this.call = call;
    this.stopWatching = watchDeadline(options, (reason) => {
      call.cancel(reason);
      // Once the UM has finished, there is still the reading to stop, unless it would deny a committed write.
      if (this.last && !this.last.hasWritten) this.fail(reason);
    });
    call.outcome.then(
      (last) => {
        this.last = last;
        this.receive(last);
      },
      (error: QuoinError) => this.fail(error),
    );
  }

  private receive({ columns, batches }: Rows): void {
    this.columns = columns;
    for (const batch of batches) this.unread.push(batch);
    this.changes.notify();
  }

  private fail(error: QuoinError): void {
    this.failure ??= error;
    this.unread.length = 0;
    this.changes.notify();
  }

  private take(batch: RowBatch): Result {
    this.call?.send({ kind: 'taken', bytes: byteSizeOf(batch) });
    this.rowCount += batch.rowCount;
    return new Result(this.columns, [batch], this.last?.affectedRows);
  }

  /** A result without rows still gives one batch, which carries its columns and `affectedRows`. */
  private end({ columns, affectedRows }: LastRows): IteratorResult<Result, undefined> {
    this.close();
    return this.rowCount > 0 ? DONE : { done: false, value: new Result(columns, [], affectedRows) };
  }
}
