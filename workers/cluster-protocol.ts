// What a cluster asks of a UM. The one beside the caller plans queries, and holds facts and samples but no table.
// The one on each node holds its shares of the tables, and runs stages. A *parcel* is rows in `packBatches`' form.

import type { ColumnFacts } from '../core/columns.ts';
import type { Explanation } from '../core/explanation.ts';
import type { NamedType } from '../formats/source-batch.ts';
import type { Sharding } from '../planner/catalog.ts';
import type { ClusterStage } from '../planner/distribute/stages.ts';
import type { Failure } from './failure.ts';

/** A stage as the planner hands it out. */
export interface StageSpec extends Omit<ClusterStage, 'query' | 'inputs'> {
  /** Its logical plan, which only a UM reads. */
  readonly plan: Uint8Array;
  /** The loaded tables that it scans. */
  readonly tables: readonly { readonly name: string; readonly id: number }[];
  readonly inputs: readonly { readonly stage: number; readonly name: string; readonly columns: readonly NamedType[] }[];
}

/** What one node did for a stage. */
export interface StageOutcome {
  readonly rowCount: number;
  readonly elapsedMs: number;
  /** Present when analyzed. */
  readonly explanation?: Explanation;
}

export interface StageReport {
  /** By node. */
  readonly outcomes: readonly StageOutcome[];
  readonly bytesMoved: number;
}

/** What a node knows of its share of a table. */
export interface ShareFacts {
  readonly rowCount: number;
  readonly bytes: number;
  readonly columns: readonly ColumnFacts[];
  /** By column, the registers of a `Sketch`, unless it has no values. */
  readonly sketches: readonly (Uint8Array | undefined)[];
  /** A parcel. */
  readonly sample: Uint8Array;
}

/** Parcels are handed over. Those that a call makes come back as `bytes` events, one for each node if it deals rows out. */
export type ClusterRequest =
  /** It has a list of parcels for each input. The last stage gives its rows as a stream does, unless it is analyzed. */
  | {
      readonly kind: 'runStage';
      readonly stage: StageSpec;
      readonly nodeCount: number;
      readonly analyze: boolean;
      readonly parcels: readonly (readonly Uint8Array[])[];
    }
  /** Deals out one slice of a share's rows by the columns at `keyPlaces`. */
  | {
      readonly kind: 'dealShare';
      readonly id: number;
      readonly keyPlaces: readonly number[];
      readonly nodeCount: number;
      readonly slice: number;
      readonly sliceCount: number;
    }
  | {
      readonly kind: 'storeShare';
      readonly id: number;
      readonly columns: readonly NamedType[];
      readonly parcels: readonly [readonly Uint8Array[]];
    }
  | { readonly kind: 'describeShare'; readonly id: number }
  | { readonly kind: 'dropShares'; readonly ids: readonly number[] }
  /** To the planner: the nodes hold a table. A replicated one has one share. */
  | {
      readonly kind: 'publishTable';
      readonly name: string;
      readonly mode: 'replace' | 'create';
      readonly sharding: Sharding;
      readonly shares: readonly ShareFacts[];
    };

export interface ClusterAnswers {
  readonly runStage: StageOutcome;
  readonly dealShare: undefined;
  readonly storeShare: undefined;
  readonly describeShare: ShareFacts;
  readonly dropShares: undefined;
  /** The id of the table that it has replaced. */
  readonly publishTable: number | undefined;
}

export type ClusterEvent =
  /** Run these, and send `rowsFromNodes` for each `pull`. The last input is `stagesEnded` or `stagesFailed`. */
  | { readonly kind: 'stages'; readonly stages: readonly StageSpec[]; readonly analyze: boolean }
  /** How a load of a share has read its files. */
  | { readonly kind: 'readings'; readonly readings: string };

export type ClusterInput =
  | { readonly kind: 'rowsFromNodes'; readonly parcel: Uint8Array }
  | { readonly kind: 'stageEnded' }
  | { readonly kind: 'stagesEnded'; readonly reports: readonly StageReport[] }
  /** `mayRetry` if only a node was lost. */
  | { readonly kind: 'stagesFailed'; readonly failure: Failure; readonly mayRetry: boolean };

/** How often work starts over after losing a node. Work that outlives more may well be what kills them. */
export const MAX_LOST_NODES = 8;

/** What a node calls its share of a table. */
export function shareName(id: number): string {
  return `share_${id}`;
}

export function buffersOfParcels(parcels: readonly (readonly Uint8Array[])[]): ArrayBuffer[] {
  return parcels.flat().map(({ buffer }) => buffer as ArrayBuffer);
}
