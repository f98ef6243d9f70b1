/** The messages between the UM and one PP. Heaps, modules and tables are published once; jobs name them by id. */

import type { MessagePort } from 'node:worker_threads';
import type { UserFunction } from '../../core/user-function.ts';
import type { Job } from '../../engine/execution/job.ts';
import type { ErrandKind } from '../errands.ts';
import type { Failure } from '../failure.ts';
import type { RunReport } from '../processor.ts';
import type { TableChange } from './table-changes.ts';

/** The one piscina task of a PP's life. */
export interface PpStartup {
  readonly port: MessagePort;
  /** For the `Mailbox`. */
  readonly sentCounts: Int32Array;
  /** One cell: the run that the PP is inside, or 0. It tells a stuck run from a PP that is busy with something else. */
  readonly currentRun: Int32Array;
  /** The cells of its `HeapGauge`. */
  readonly heapGauge: Int32Array;
  /** The cell of its `OpenOffer`. */
  readonly offer: Int32Array;
  readonly cancelFlags: SharedArrayBuffer;
  readonly budget: SharedArrayBuffer;
}

export type Published = 'heap' | 'module' | 'table';

export type ToPp =
  | {
      readonly kind: 'heap';
      readonly id: number;
      readonly memory: WebAssembly.Memory;
      readonly budget: SharedArrayBuffer;
    }
  | { readonly kind: 'module'; readonly id: number; readonly module: WebAssembly.Module }
  | { readonly kind: 'table'; readonly change: TableChange }
  | { readonly kind: 'forget'; readonly what: Published; readonly id: number }
  /** An `offer` is a run only if the PP finds it open. */
  | {
      readonly kind: 'run' | 'offer';
      readonly runId: number;
      readonly slot: number;
      readonly heapId: number;
      readonly job: Job;
    }
  /** A run that only imports. */
  | { readonly kind: 'import'; readonly runId: number; readonly definition: UserFunction }
  | { readonly kind: 'credit'; readonly runId: number; readonly bytes: number }
  | { readonly kind: 'stop'; readonly runId: number }
  | { readonly kind: 'errand'; readonly errandId: number; readonly errand: ErrandKind; readonly work: unknown }
  | { readonly kind: 'collectGarbage' };

export type FromPp =
  | { readonly kind: 'ready' }
  | RunReport
  | { readonly kind: 'errandDone'; readonly errandId: number; readonly result: unknown }
  | { readonly kind: 'errandFailed'; readonly errandId: number; readonly failure: Failure };
