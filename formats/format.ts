import type { MemoryBudget } from '../core/memory-budget.ts';
import type { SqlType } from '../core/types/sql-type.ts';
import type { CsvOptions } from './csv/options.ts';
import type { FileShare, Stretch } from './share.ts';
import type { SourceBatch } from './source-batch.ts';

// What a file format must give in order to be loaded, and what a load lends it.

/** A file or a stream, which may be read more than once. */
export interface InputFile {
  /** How messages name it. */
  readonly name: string;
  /** The bytes come in a buffer of their own, and are fewer than asked for only at the end. */
  read(position: number, length: number): Promise<Uint8Array>;
  /** For a stream, this waits for its end. */
  size(): Promise<number>;
}

/** The part of a read that runs on a PP. Both it and its result travel by structured clone. */
export interface Shipment<T = unknown> {
  readonly result: T;
  readonly transfer?: ArrayBuffer[];
}

/** What a load lends to the format that reads its files. */
export interface ReadContext {
  readonly budget: MemoryBudget;
  readonly csv: CsvOptions;
  /** How many tasks can run at once. */
  readonly threads: number;
  /** The names of the table appended to, or else those in `schema`. */
  readonly expectedNames: readonly string[];
  /** Opens each file in turn, and closes it when the loop moves on. */
  files(): AsyncIterable<InputFile>;
  wants(name: string): boolean;
  /** No option leaves any column out. */
  readonly wantsAll: boolean;
  /** The type to read a column's text as, if `schema` or the table appended to has settled that. */
  declaredType(name: string): SqlType | undefined;
  /** The type that an earlier load inferred for a column of the table appended to. */
  inferredType(name: string): SqlType | undefined;
  /** Has the format's `runTask` called on a PP. */
  run<T>(task: unknown, transfer: readonly ArrayBuffer[]): Promise<T>;
  /** Says that bytes which have a buffer to themselves will not be read again. */
  free(bytes: Uint8Array): void;
  /** Present if only a share of the rows is kept. A format that ignores it is right too, but reads more than it must. */
  readonly share?: FileShare;
  /** Adds rows to the table, which takes over their buffers. Either all of a file's rows come with a `stretch`, or none. */
  emit(batch: SourceBatch, stretch?: Stretch): Promise<void>;
  /** Forgets the rows emitted so far. */
  restart(): void;
  note(text: string): void;
  /** Lets other work run, and throws if the load is cancelled. */
  checkpoint(): Promise<void>;
}

/** What each format's `format.ts` exports, under the name that `registry.ts` gives. */
export interface Format {
  /** Records name their own columns, so a column may be missing from all of them. */
  readonly isSparse?: boolean;
  read(context: ReadContext): Promise<void>;
  runTask(task: never, budget: MemoryBudget): Shipment | Promise<Shipment>;
}

/** Throws OUT_OF_MEMORY if so many bytes could not be added to the tables. It keeps none. */
export function checkRoom(budget: MemoryBudget, bytes: number): void {
  budget.reserve('tables', bytes);
  budget.release('tables', bytes);
}

/** Starts work on each item, up to `ahead()` at once, and gives the results in order. No work outlives the loop. */
export async function* inOrder<Item, Result>(
  items: AsyncIterable<Item>,
  ahead: () => number,
  start: (item: Item) => Promise<Result>,
): AsyncGenerator<Result> {
  const running: Promise<Result>[] = [];
  try {
    for await (const item of items) {
      const result = start(item);
      // A failure is reported in its turn, or not at all if the loop has ended by then.
      result.catch(() => {});
      running.push(result);
      while (running.length >= ahead()) yield await (running.shift() as Promise<Result>);
    }
    while (running.length > 0) yield await (running.shift() as Promise<Result>);
  } finally {
    await Promise.allSettled(running);
  }
}
