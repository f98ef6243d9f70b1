// One node of a cluster: an ordinary Quoin, which holds its shares of the tables and runs the stages that it is sent.

import type { DatabaseOptions } from '../../api/options.ts';
import { settingsOf } from '../../api/options.ts';
import { QuoinError, required } from '../../core/errors.ts';
import { shareName } from '../../workers/cluster-protocol.ts';
import { toQuoinError } from '../../workers/failure.ts';
import type { Answers, CallEvent, Request, Settings } from '../../workers/protocol.ts';
import { SHARED_SESSION } from '../../workers/protocol.ts';
import type { PendingCall } from '../../workers/um-client.ts';
import { UmClient } from '../../workers/um-client.ts';
import type { Envelope, NodeAnswers, NodeRequest, StageReply } from '../messages.ts';
import { decode, encode } from '../messages.ts';
import type { NodeReply, NodeService } from '../transport.ts';
import { ResultCursor } from './result-cursor.ts';
import { checkUnchanged, findSourceFiles } from './source-files.ts';

/** A cancel may overtake its job's calls, so this many are remembered. */
const REMEMBERED_CANCELS = 10_000;

export function createNodeService(options: Pick<DatabaseOptions, 'workers' | 'memoryLimit'>): NodeService {
  return new QuoinNode(settingsOf(options));
}

class QuoinNode implements NodeService {
  private client: UmClient;
  private readonly shares = new Set<number>();
  private readonly calls = new Map<PendingCall<unknown>, number>();
  private readonly cursors = new Map<number, ResultCursor>();
  private readonly cancelled = new Set<number>();

  constructor(private readonly settings: Settings) {
    this.client = new UmClient(settings);
  }

  async handle(bytes: Uint8Array, inputs: readonly Uint8Array[]): Promise<NodeReply> {
    const { job, request } = decode<Envelope>(bytes);
    const missing = sharesReadBy(request).filter((id) => !this.shares.has(id));
    if (missing.length > 0 || (request.kind === 'nextRows' && !this.cursors.has(job))) {
      return { reply: encode({ missing }), outputs: [] };
    }
    const { client } = this;
    const outputs: Uint8Array[] = [];
    try {
      const answer = await client.keepAlive(this.answer(job, request, inputs, outputs));
      return { reply: encode({ answer }), outputs };
    } catch (error) {
      if (toQuoinError(error).code !== 'WORKER_LOST') throw error;
      await this.replaceIfDead(client);
      return { reply: encode({ missing: [] }), outputs: [] };
    }
  }

  signal(message: Uint8Array): void {
    const { cancel: job } = decode<{ cancel: number }>(message);
    const [oldest] = this.cancelled.add(job);
    if (this.cancelled.size > REMEMBERED_CANCELS) this.cancelled.delete(oldest);
    for (const [call, owner] of this.calls) if (owner === job) call.cancel(cancellation());
    this.cursors.delete(job);
  }

  close(): Promise<void> {
    return this.client.close();
  }

  private async answer(
    job: number,
    request: NodeRequest,
    inputs: readonly Uint8Array[],
    outputs: Uint8Array[],
  ): Promise<unknown> {
    const ask = <R extends Request>(asked: R): Promise<Answers[R['kind']]> =>
      this.start(job, asked, (event) => event.kind === 'bytes' && outputs.push(event.bytes)).outcome;
    switch (request.kind) {
      case 'about':
        return { pid: process.pid, tableBytes: (await ask({ kind: 'stats' })).tableBytes };
      case 'findFiles':
        return findSourceFiles(request.patterns);
      case 'load':
        return this.load(job, request);
      case 'drop':
        return this.drop(request.ids);
      case 'storeShare':
        await ask({ ...request, parcels: [inputs] });
        return void this.shares.add(request.id);
      case 'runStage': {
        const { parcelCounts, ...stage } = request;
        const rest = [...inputs];
        const whole = { ...stage, parcels: parcelCounts.map((count) => rest.splice(0, count)) };
        if (stage.stage.exchange) return { outcome: await ask(whole) };
        this.cursors.set(job, new ResultCursor((onEvent) => this.start(job, whole, onEvent)));
        return this.nextRows(job);
      }
      case 'nextRows':
        return this.nextRows(job);
      default:
        return ask(request);
    }
  }

  private start<R extends Request>(
    job: number,
    request: R,
    onEvent: (event: CallEvent) => void,
  ): PendingCall<Answers[R['kind']]> {
    if (this.cancelled.has(job)) throw cancellation();
    const call = this.client.start(SHARED_SESSION, request, onEvent);
    const forget = (): boolean => this.calls.delete(call);
    this.calls.set(call, job);
    call.outcome.then(forget, forget);
    return call;
  }

  /** The client cancels a job that fails, which also forgets its cursor. */
  private async nextRows(job: number): Promise<StageReply> {
    const reply = await required(this.cursors.get(job), 'a cursor').next();
    if (reply.outcome) this.cursors.delete(job);
    return reply;
  }

  private async load(
    job: number,
    { id, files, spec }: Extract<NodeRequest, { kind: 'load' }>,
  ): Promise<NodeAnswers['load']> {
    await checkUnchanged(files);
    let readings: string | undefined;
    const paths = files.map(({ path }) => path);
    const request = { kind: 'load', table: shareName(id), mode: 'create', spec: { ...spec, paths } } as const;
    await this.drop([id]);
    try {
      const { outcome } = this.start(job, request, (event) => {
        if (event.kind === 'readings') readings = event.readings;
      });
      const loaded = await outcome.finally(() => checkUnchanged(files));
      this.shares.add(id);
      return { ...loaded, readings };
    } catch (error) {
      await this.drop([id]);
      throw error;
    }
  }

  private async drop(ids: readonly number[]): Promise<void> {
    for (const id of ids) this.shares.delete(id);
    await this.client.start(SHARED_SESSION, { kind: 'dropShares', ids }).outcome;
  }

  /** A node whose UM has died starts again empty, as one whose process has. */
  private async replaceIfDead(client: UmClient): Promise<void> {
    try {
      await client.keepAlive(client.start(SHARED_SESSION, { kind: 'stats' }).outcome);
    } catch (error) {
      if (client !== this.client || toQuoinError(error).code !== 'WORKER_LOST') return;
      this.shares.clear();
      this.client = new UmClient(this.settings);
    }
  }
}

function sharesReadBy(request: NodeRequest): number[] {
  if (request.kind === 'runStage') return request.stage.tables.map(({ id }) => id);
  return request.kind === 'dealShare' || request.kind === 'describeShare' ? [request.id] : [];
}

function cancellation(): QuoinError {
  return new QuoinError('CANCELLED', 'The call was cancelled.');
}
