import { QuoinError } from '../../../core/errors.ts';
import { megabytes } from '../../../core/memory-budget.ts';
import type { RowBatch } from '../../../core/vectors/vector.ts';
import type { Query } from '../../../planner/logical/plan.ts';
import { byteSizeOf } from '../../batch-buffers.ts';
import type { ResultColumn, Rows } from '../../protocol.ts';
import { Wakeup } from '../../wakeup.ts';
import type { Services } from '../services.ts';
import type { Task } from '../task.ts';

// Where a statement's result rows go.

/** Rows go to the calling thread in messages of about this size, so that none stalls its event loop. */
const MESSAGE_BYTES = 1024 * 1024;
/** How far a stream runs ahead of its reader. */
const STREAM_WINDOW_BYTES = 4 * 1024 * 1024;

/** Where a query's rows go. */
export interface RowSink {
  /** It cannot take back a row, so the query cannot start over once it has written one. */
  readonly isFinal?: boolean;
  /** It writes a table, and takes its batches as `takeBatchToStore` makes them. */
  readonly storesRows?: boolean;
  /** That table is on another node, and keeps no order that the query does not ask for. */
  readonly exchangesRows?: boolean;
  /** Comes before any rows, and again each time that the query starts over. EXPLAIN's rows have no `query`. */
  open(columns: readonly ResultColumn[], query?: () => Query): void;
  write(batch: RowBatch): Promise<void> | void;
  /** Takes back all rows so that the query can start over, or returns false if someone has seen one. */
  rewind(): boolean;
}

/** Keeps rows at the UM. */
export class BufferSink implements RowSink {
  columns: readonly ResultColumn[] = [];
  batches: RowBatch[] = [];

  open(columns: readonly ResultColumn[]): void {
    this.columns = columns;
  }

  write(batch: RowBatch): void {
    this.batches.push(batch);
  }

  rewind(): boolean {
    this.batches = [];
    return true;
  }

  take(): Rows {
    return { columns: this.columns, batches: this.batches.splice(0) };
  }
}

/** For EXPLAIN ANALYZE. */
export const DISCARD: RowSink = { open: () => {}, write: () => {}, rewind: () => true };

/** Builds a whole result. Until the query ends it counts against the memory limit, wherever its rows are. */
export class ResultSink extends BufferSink {
  private readonly services: Services;
  private readonly task: Task;
  private readonly sendsEarly: boolean;
  private bytes = 0;
  private sentBytes = 0;

  /** Unless `sendsEarly`, the caller sees no row before the call has succeeded. */
  constructor(services: Services, task: Task, sendsEarly: boolean) {
    super();
    this.services = services;
    this.task = task;
    this.sendsEarly = sendsEarly;
  }

  override write(batch: RowBatch): void {
    this.reserve(byteSizeOf(batch));
    super.write(batch);
    if (this.sendsEarly && this.bytes - this.sentBytes >= MESSAGE_BYTES) {
      this.task.emit({ kind: 'rows', ...this.take() });
      this.sentBytes = this.bytes;
    }
  }

  override rewind(): boolean {
    if (this.sentBytes > 0) this.task.emit({ kind: 'rewind' });
    this.releaseMemory();
    return super.rewind();
  }

  releaseMemory(): void {
    if (this.bytes > 0) this.services.budget.release('queries', this.bytes);
    this.bytes = this.sentBytes = 0;
  }

  private reserve(bytes: number): void {
    const { budget, heaps } = this.services;
    if (budget.available < bytes) heaps.freeIdle();
    if (budget.available < bytes) {
      throw new QuoinError(
        'OUT_OF_MEMORY',
        `Out of memory: the result needs over ${megabytes(this.bytes + bytes)}, with ${megabytes(budget.limit)} allowed ` +
          'for tables and queries together. Read it with stream(), add a LIMIT, or raise memoryLimit.',
      );
    }
    budget.reserve('queries', bytes);
    this.bytes += bytes;
  }
}

/** Sends rows as they come, and no faster than the reader takes them. */
export class StreamSink implements RowSink {
  readonly isFinal = true;
  columns: readonly ResultColumn[] = [];
  private readonly services: Services;
  private readonly task: Task;
  private readonly taken = new Wakeup();
  private unreadBytes = 0;
  private hasSent = false;

  constructor(services: Services, task: Task) {
    this.services = services;
    this.task = task;
    task.onInput = (input) => {
      if (input.kind === 'taken') this.unreadBytes -= input.bytes;
      this.taken.notify();
    };
  }

  open(columns: readonly ResultColumn[]): void {
    this.columns = columns;
  }

  async write(batch: RowBatch): Promise<void> {
    while (this.unreadBytes >= STREAM_WINDOW_BYTES) await this.services.admission.stall(this.task, this.taken.next());
    this.unreadBytes += byteSizeOf(batch);
    this.hasSent = true;
    this.task.emit({ kind: 'rows', columns: this.columns, batches: [batch] });
  }

  rewind(): boolean {
    return !this.hasSent;
  }
}
