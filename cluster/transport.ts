// How the client reaches a cluster's nodes. A transport moves bytes and knows nothing of what they mean.
import { QuoinError } from '../core/errors.ts';

/** A handle to bytes that a node made. They go from node to node, and never reach the client. */
export interface Parcel {
  readonly id: number;
}

export interface CallResult {
  readonly reply: Uint8Array;
  /** One for each buffer that the node gave, in order, with its size. The caller must free them. */
  readonly outputs: readonly { readonly parcel: Parcel; readonly bytes: number }[];
}

/**
 * The client's side. A node that dies is replaced by an empty one under the same number, and a call waits for that.
 * One that dies between two calls is replaced unnoticed, so a request must say what it expects the node to hold.
 *
 * A call rejects with {@link NodeLost} if trying again can help, and with a plain WORKER_LOST once the whole
 * cluster is gone. A call that rejects leaves no parcel behind.
 */
export interface Transport {
  readonly nodeCount: number;
  /** Calls run side by side, in no set order. What the service throws is thrown here, as a `QuoinError`. */
  call(node: number, request: Uint8Array, inputs: readonly Parcel[]): Promise<CallResult>;
  /** Calls that were given these parcels already are not affected. A parcel may be freed twice, or after it is lost. */
  free(parcels: readonly Parcel[]): void;
  /** Waits behind no call, and so may arrive before one that was made earlier. A dead node misses it. */
  signal(node: number, message: Uint8Array): void;
  /** Ends the nodes. Calls under way, and later ones, reject with CLOSED. */
  close(): Promise<void>;
}

/** The node that a call ran on has died, or one that held a parcel. The cluster lives on. */
export class NodeLost extends QuoinError {
  constructor(message: string) {
    super('WORKER_LOST', message);
  }
}

export interface NodeReply {
  readonly reply: Uint8Array;
  /** Each becomes a parcel. The service must not change them afterwards. */
  readonly outputs: readonly Uint8Array[];
}

/** A node's side: what its process does with the client's calls. It starts empty. */
export interface NodeService {
  /** Is called for several requests at once. Each input fills an `ArrayBuffer` of its own, which the service may keep. */
  handle(request: Uint8Array, inputs: readonly Uint8Array[]): Promise<NodeReply>;
  signal(message: Uint8Array): void;
  close(): Promise<void>;
}
