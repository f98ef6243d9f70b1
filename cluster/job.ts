import type { Deadline } from '../api/deadline.ts';
import { throwIfAborted, watchDeadline } from '../api/deadline.ts';
import { internalError } from '../core/errors.ts';
import { MAX_LOST_NODES } from '../workers/cluster-protocol.ts';
import type { NodeAnswers, NodeRequest, Reply } from './messages.ts';
import { decode, encode } from './messages.ts';
import type { CallResult, Parcel, Transport } from './transport.ts';
import { NodeLost } from './transport.ts';

/** A node has been restarted, and lacks the shares with these ids. */
export class SharesMissing extends NodeLost {
  constructor(
    node: number,
    readonly ids: readonly number[],
  ) {
    super(`Node ${node} was restarted.`);
  }
}

export interface Answered<Answer> {
  readonly answer: Answer;
  readonly outputs: CallResult['outputs'];
}

let jobCount = 0;

/** One attempt at a query or a load. It owns the parcels that its calls make, until it ends. */
export class Job {
  /** The numbers of all the nodes. */
  readonly nodes: readonly number[];
  private readonly id = ++jobCount;
  private readonly parcels = new Set<Parcel>();
  private readonly called = new Set<number>();
  private readonly waiters = new Set<(reason: unknown) => void>();
  private ending: { readonly reason: unknown } | undefined;

  constructor(private readonly transport: Transport) {
    this.nodes = Array.from({ length: transport.nodeCount }, (_, node) => node);
  }

  /** Runs the work, and ends the job. After a failure, its calls that are still under way are cancelled. */
  async run<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await this.waitFor(work());
    } catch (error) {
      this.cancel(error);
      throw error;
    } finally {
      this.ending ??= { reason: internalError('a job was used after its end') };
      this.free([...this.parcels]);
    }
  }

  /** Does nothing once it has ended. */
  cancel(reason: unknown): void {
    if (this.ending) return;
    this.ending = { reason };
    for (const node of this.called) this.transport.signal(node, encode({ cancel: this.id }));
    for (const reject of this.waiters) reject(reason);
  }

  /** Like awaiting the promise, but a cancel ends the wait. */
  waitFor<T>(promise: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.waiters.add(reject);
      promise.then(resolve, reject).then(() => this.waiters.delete(reject));
      if (this.ending) reject(this.ending.reason);
    });
  }

  async call<R extends NodeRequest>(
    node: number,
    request: R,
    inputs: readonly Parcel[] = [],
  ): Promise<Answered<NodeAnswers[R['kind']]>> {
    this.throwIfEnded();
    this.called.add(node);
    const { reply, outputs } = await this.transport.call(node, encode({ job: this.id, request }), inputs);
    for (const { parcel } of outputs) this.parcels.add(parcel);
    if (this.ending) this.free([...this.parcels]);
    this.throwIfEnded();
    const decoded = decode<Reply<NodeAnswers[R['kind']]>>(reply);
    if ('missing' in decoded) throw new SharesMissing(node, decoded.missing);
    return { answer: decoded.answer, outputs };
  }

  async ask<R extends NodeRequest>(node: number, request: R): Promise<NodeAnswers[R['kind']]> {
    return (await this.call(node, request)).answer;
  }

  onEachNode<T>(work: (node: number) => Promise<T>): Promise<T[]> {
    return Promise.all(this.nodes.map(work));
  }

  free(parcels: readonly Parcel[]): void {
    const own = parcels.filter((parcel) => this.parcels.delete(parcel));
    if (own.length > 0) this.transport.free(own);
  }

  throwIfEnded(): void {
    if (this.ending) throw this.ending.reason;
  }
}

/** Does the work in a job, and in another each time that a node is lost. */
export async function despiteLostNodes<T>(
  transport: Transport,
  work: (job: Job) => Promise<T>,
  deadline: Deadline = {},
): Promise<T> {
  for (let lostNodes = 0; ; ) {
    throwIfAborted(deadline);
    const job = new Job(transport);
    const stopWatching = watchDeadline(deadline, (reason) => job.cancel(reason));
    try {
      return await job.run(() => work(job));
    } catch (error) {
      if (!(error instanceof NodeLost) || ++lostNodes > MAX_LOST_NODES) throw error;
    } finally {
      stopWatching();
    }
  }
}
