// What the client asks of a node. A *job* is one attempt at a query or a load, and is cancelled as a whole.

import { deserialize, serialize } from 'node:v8';
import type { ClusterRequest, ShareFacts, StageOutcome } from '../workers/cluster-protocol.ts';
import type { LoadSpec } from '../workers/load/protocol.ts';
import type { JoinMode, LoadResult, Tuning } from '../workers/protocol.ts';

/** A source file as it was when its table was loaded. */
export interface SourceFile {
  readonly path: string;
  readonly size: number;
  readonly modifiedMs: number;
}

export type NodeRequest =
  | { readonly kind: 'about' }
  | { readonly kind: 'findFiles'; readonly patterns: readonly string[] }
  | { readonly kind: 'load'; readonly id: number; readonly files: readonly SourceFile[]; readonly spec: LoadSpec }
  | { readonly kind: 'drop'; readonly ids: readonly number[] }
  | { readonly kind: 'retune'; readonly joinMode: JoinMode; readonly tuning: Tuning }
  /** The call's inputs are so many parcels for each of the stage's inputs. */
  | (Omit<Extract<ClusterRequest, { kind: 'runStage' }>, 'parcels'> & { readonly parcelCounts: readonly number[] })
  /** More rows of the job's last stage. */
  | { readonly kind: 'nextRows' }
  | Omit<Extract<ClusterRequest, { kind: 'storeShare' }>, 'parcels'>
  | Extract<ClusterRequest, { kind: 'dealShare' | 'describeShare' }>;

export interface StageReply {
  /** A parcel of the result. */
  readonly rows?: Uint8Array;
  /** Absent while there are more rows. */
  readonly outcome?: StageOutcome;
}

export interface NodeAnswers {
  readonly about: { readonly pid: number; readonly tableBytes: number };
  readonly findFiles: readonly SourceFile[];
  readonly load: LoadResult & { readonly readings?: string };
  readonly drop: undefined;
  readonly retune: undefined;
  readonly runStage: StageReply;
  readonly nextRows: StageReply;
  readonly storeShare: undefined;
  readonly dealShare: undefined;
  readonly describeShare: ShareFacts;
}

export interface Envelope {
  readonly job: number;
  readonly request: NodeRequest;
}

/** A node that has been restarted lacks what a request counts on: the shares with these ids, or else its job. */
export type Reply<Answer> = { readonly answer: Answer } | { readonly missing: readonly number[] };

export function encode(message: Envelope | Reply<unknown> | { readonly cancel: number }): Uint8Array {
  return serialize(message);
}

export function decode<Message>(bytes: Uint8Array): Message {
  return deserialize(bytes);
}
