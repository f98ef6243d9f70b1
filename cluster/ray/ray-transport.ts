// The transport on Ray. The bridge knows where each parcel is, and the client knows them only by number.
import { internalError, QuoinError, required } from '../../core/errors.ts';
import { fromFailure } from '../../workers/failure.ts';
import { type CallResult, NodeLost, type Parcel, type Transport } from '../transport.ts';
import { Bridge, type FromBridge, type RayPlace } from './bridge.ts';
import type { Program } from './program.ts';

export interface RayOptions {
  /** A Python that has Ray. By default QUOIN_PYTHON, and otherwise `python3`. */
  readonly python?: string;
  readonly program: Program;
}

interface Waiter {
  resolve(result: CallResult): void;
  reject(error: QuoinError): void;
}

/** Resolves when every node is ready. If one cannot be, it rejects with INPUT and leaves nothing running. */
export async function openRayTransport(place: RayPlace, options: RayOptions): Promise<Transport> {
  if (process.platform === 'win32') throw new QuoinError('UNSUPPORTED', 'A cluster does not run on Windows. Use WSL.');
  const python = options.python ?? (process.env.QUOIN_PYTHON || 'python3');
  const transport = new RayTransport(await Bridge.start(python, place, options.program));
  await transport.started.catch(async (error: unknown) => {
    await transport.close();
    throw error;
  });
  return transport;
}

class RayTransport implements Transport {
  nodeCount = 0;
  readonly started: Promise<void>;
  private starting?: { resolve(): void; reject(error: QuoinError): void };
  private readonly waiting = new Map<number, Waiter>();
  private nextId = 0;
  private ended?: QuoinError;

  constructor(private readonly bridge: Bridge) {
    this.started = new Promise((resolve, reject) => {
      this.starting = { resolve, reject };
    });
    bridge.listen((message, buffers) => this.receive(message, buffers));
  }

  call(node: number, request: Uint8Array, inputs: readonly Parcel[]): Promise<CallResult> {
    if (this.ended) return Promise.reject(this.ended);
    return new Promise((resolve, reject) => {
      const id = this.nextId++;
      this.waiting.set(id, { resolve, reject });
      this.bridge.holdProcess(true);
      this.bridge.send({ kind: 'call', id, node, parcels: inputs.map((parcel) => parcel.id) }, [request]);
    });
  }

  free(parcels: readonly Parcel[]): void {
    if (parcels.length > 0) this.bridge.send({ kind: 'free', parcels: parcels.map(({ id }) => id) });
  }

  signal(node: number, message: Uint8Array): void {
    this.bridge.send({ kind: 'signal', node }, [message]);
  }

  close(): Promise<void> {
    this.rejectAll(new QuoinError('CLOSED', 'The cluster is closed.'));
    return this.bridge.end();
  }

  private receive(message: FromBridge, buffers: readonly Uint8Array[]): void {
    if (this.ended) return;
    if (message.kind === 'ended') {
      this.starting?.reject(new QuoinError('INPUT', message.message));
      this.rejectAll(new QuoinError('WORKER_LOST', `The cluster was lost. ${message.message}`));
      void this.bridge.end();
      return;
    }
    if (message.kind === 'ready') {
      this.nodeCount = message.nodes;
      this.starting?.resolve();
      this.starting = undefined;
    } else {
      const { resolve, reject } = required(this.waiting.get(message.id), 'the call that the bridge answered');
      this.waiting.delete(message.id);
      if (message.kind === 'answer') resolve({ reply: buffers[0], outputs: message.outputs });
      else if (message.kind === 'failure') reject(fromFailure(message.failure));
      else reject(message.kind === 'lost' ? new NodeLost(message.message) : internalError(message.message));
    }
    this.bridge.holdProcess(this.waiting.size > 0);
  }

  private rejectAll(error: QuoinError): void {
    this.ended = error;
    for (const { reject } of this.waiting.values()) reject(error);
    this.waiting.clear();
  }
}
