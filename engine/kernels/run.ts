import { required } from '../../core/errors.ts';
import { columnAt } from '../../core/shreds.ts';
import type { Value } from '../../core/types/value.ts';
import type { HashShare } from '../../planner/physical/shares.ts';
import type { ScannedTable } from '../../planner/scanned-table.ts';
import type { KeyIndex } from '../../storage/keys/key-index.ts';
import { spanBytes } from '../../storage/slabs.ts';
import type { StoredDictionary, TableVersion } from '../../storage/table-version.ts';
import { Arena } from '../runtime/arena.ts';
import type { Heap } from '../runtime/heap.ts';
import type { Dictionary } from '../values/shape.ts';
import type { CompiledCode } from './compiled-code.ts';
import type { Contents, Store } from './stores/store.ts';

/** Something that only a run knows. Compiled code is kept for later runs, so it holds these and never their values. */
export type Late<T> = (run: Run) => T;
export type Input<T> = T | Late<T>;

export function resolve<T>(input: Input<T>, run: Run): T {
  return typeof input === 'function' ? (input as Late<T>)(run) : input;
}

/** Holds whatever ends with the job at hand. */
export const JOB_ARENA: Late<Arena> = (run) => run.jobArena;

/** All that differs between two executions of one plan: its constants, its heap, and what it has built so far. */
export class Run {
  /** The share of the hash range that each split operator is working on, by operator id. */
  readonly shares = new Map<number, HashShare>();
  private readonly stores = new Map<number, Store>();
  private readonly contents = new Map<Store, Contents>();
  private readonly dictionaries = new Map<Dictionary, number>();
  private lasting: Arena | undefined = undefined;
  private job: Arena | undefined = undefined;

  constructor(
    readonly heap: Heap,
    /** Of the plan's placeholders, by slot. */
    readonly values: readonly Value[],
    readonly code: CompiledCode,
    /** The rows of a table in this run's snapshot. */
    readonly table: (table: ScannedTable) => TableVersion,
    readonly keyIndexesOf: (version: TableVersion) => Iterable<KeyIndex>,
    /** The result becomes a table's rows. */
    readonly storesRows: boolean,
    readonly threads: number,
  ) {}

  /** Code that reads a dictionary has assumed that the column has one. */
  entriesOf({ table, column }: Dictionary): StoredDictionary {
    const { encoding } = columnAt(this.table(table), column);
    return required(encoding.layout === 'dictionary' ? encoding.dictionary : undefined, 'a dictionary');
  }

  get jobArena(): Arena {
    this.job ??= new Arena(this.heap);
    return this.job;
  }

  endJob(): void {
    this.job?.free();
    this.job = undefined;
  }

  storeOf(operatorId: number): Store | undefined {
    return this.stores.get(operatorId);
  }

  /** Makes a store an operator's. It starts empty, unless it is already in use. */
  use(operatorId: number, store: Store): void {
    this.stores.set(operatorId, store);
    if (!this.contents.has(store)) this.contents.set(store, store.empty(this.heap.arena(this.heap.newArenaId())));
  }

  contentsOf<Own extends Contents>(store: Store<Own>): Own {
    return required(this.contents.get(store), "a store's contents") as Own;
  }

  free(operatorId: number): void {
    const store = this.stores.get(operatorId);
    if (!store) return;
    this.contents.get(store)?.arena.free();
    this.contents.delete(store);
    this.stores.delete(operatorId);
  }

  /** Where the heap holds a dictionary's offsets, with its bytes right after them. The first call copies it there. */
  addressOf(dictionary: Dictionary): number {
    let address = this.dictionaries.get(dictionary);
    if (address === undefined) {
      const { slabs } = this.table(dictionary.table);
      const { size, offsets, values } = this.entriesOf(dictionary);
      const offsetBytes = 4 * (size + 1);
      this.lasting ??= new Arena(this.heap);
      address = this.lasting.allocate(offsetBytes + values.length);
      this.heap.write(address, spanBytes(slabs, offsets).subarray(0, offsetBytes));
      this.heap.write(address + offsetBytes, spanBytes(slabs, values));
      this.dictionaries.set(dictionary, address);
    }
    return address;
  }
}
