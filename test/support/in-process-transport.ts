// A cluster's transport without Ray: every node is a service in this process.
import type { CallResult, NodeService, Parcel, Transport } from '../../cluster/transport.ts';
import type { QuoinError } from '../../core/errors.ts';

/** The error classes of the code under test, since a bundle has its own. */
export interface TransportErrors {
  readonly NodeLost: new (message: string) => QuoinError;
  readonly QuoinError: typeof QuoinError;
}

interface Node {
  readonly service: NodeService;
  readonly rejectCalls: Set<(error: QuoinError) => void>;
}

export class InProcessTransport implements Transport {
  /** Runs before each call reaches its node, which is a test's chance to kill one. */
  beforeCall: (node: number) => void = () => {};
  private readonly nodes: Node[];
  /** A lost parcel has no bytes, and must still be freed. */
  private readonly parcels = new Map<number, { readonly node: number; bytes?: Uint8Array }>();
  private readonly closing: Promise<void>[] = [];
  private nextParcel = 0;
  private ended?: QuoinError;

  constructor(
    readonly nodeCount: number,
    private readonly createService: () => NodeService,
    private readonly errors: TransportErrors,
  ) {
    this.nodes = Array.from({ length: nodeCount }, () => this.startNode());
  }

  get parcelsNotFreed(): number {
    return this.parcels.size;
  }

  get callsUnderWay(): number {
    return this.nodes.reduce((count, { rejectCalls }) => count + rejectCalls.size, 0);
  }

  async call(node: number, request: Uint8Array, inputs: readonly Parcel[]): Promise<CallResult> {
    this.beforeCall(node);
    if (this.ended) throw this.ended;
    const buffers = inputs.map((parcel) => this.bytesOf(parcel));
    const { service, rejectCalls } = this.nodes[node];
    return new Promise((resolve, reject) => {
      rejectCalls.add(reject);
      service.handle(new Uint8Array(request), buffers).then(
        ({ reply, outputs }) => {
          if (!rejectCalls.delete(reject)) return;
          resolve({ reply: new Uint8Array(reply), outputs: outputs.map((bytes) => this.keep(node, bytes)) });
        },
        (error: unknown) => {
          rejectCalls.delete(reject);
          reject(error);
        },
      );
    });
  }

  free(parcels: readonly Parcel[]): void {
    for (const { id } of parcels) this.parcels.delete(id);
  }

  signal(node: number, message: Uint8Array): void {
    if (!this.ended) this.nodes[node].service.signal(new Uint8Array(message));
  }

  /** Replaces a node by an empty one. Its parcels survive if only its Quoin died, and not if its machine did. */
  kill(node: number, { keepParcels = false }: { keepParcels?: boolean } = {}): void {
    this.stopNode(this.nodes[node], new this.errors.NodeLost(`Node ${node} was lost.`));
    this.nodes[node] = this.startNode();
    if (keepParcels) return;
    for (const parcel of this.parcels.values()) if (parcel.node === node) parcel.bytes = undefined;
  }

  killHead(): void {
    this.end(new this.errors.QuoinError('WORKER_LOST', 'The cluster was lost.'));
  }

  async close(): Promise<void> {
    this.end(new this.errors.QuoinError('CLOSED', 'The cluster is closed.'));
    await Promise.all(this.closing);
  }

  private end(error: QuoinError): void {
    if (!this.ended) for (const node of this.nodes) this.stopNode(node, error);
    this.ended = error;
  }

  private startNode(): Node {
    return { service: this.createService(), rejectCalls: new Set() };
  }

  private stopNode({ service, rejectCalls }: Node, error: QuoinError): void {
    for (const reject of rejectCalls) reject(error);
    rejectCalls.clear();
    this.closing.push(service.close());
  }

  private keep(node: number, bytes: Uint8Array): CallResult['outputs'][number] {
    const id = this.nextParcel++;
    this.parcels.set(id, { node, bytes: new Uint8Array(bytes) });
    return { parcel: { id }, bytes: bytes.length };
  }

  private bytesOf({ id }: Parcel): Uint8Array {
    const parcel = this.parcels.get(id);
    if (!parcel) throw new Error(`Parcel ${id} was used after it was freed.`);
    if (!parcel.bytes) throw new this.errors.NodeLost(`Node ${parcel.node} was lost, with its parcels.`);
    return new Uint8Array(parcel.bytes);
  }
}
