import type { ClusterEvent, ClusterInput, StageOutcome, StageReport, StageSpec } from '../workers/cluster-protocol.ts';
import { toFailure } from '../workers/failure.ts';
import type { PendingCall } from '../workers/um-client.ts';
import { Wakeup } from '../workers/wakeup.ts';
import type { Answered } from './job.ts';
import { Job, SharesMissing } from './job.ts';
import type { StageReply } from './messages.ts';
import type { ClusterTables } from './tables.ts';
import type { CallResult, Parcel, Transport } from './transport.ts';
import { NodeLost } from './transport.ts';

type Outputs = CallResult['outputs'];

/** What each node that ran a stage gave. */
interface Ran {
  readonly outputs: readonly Outputs[];
  readonly outcomes: readonly StageOutcome[];
}

/** One attempt at a query's stages, for the planner's call. Each starts as soon as those that it reads have ended. */
export class StageRun {
  private readonly job: Job;
  private readonly pulls = new Wakeup();
  private readonly bytesMoved: number[];
  private wantedParcels = 0;

  constructor(
    transport: Transport,
    private readonly tables: ClusterTables,
    private readonly planner: Pick<PendingCall<unknown>, 'send'>,
    private readonly plan: Extract<ClusterEvent, { kind: 'stages' }>,
  ) {
    this.job = new Job(transport);
    this.bytesMoved = plan.stages.map(() => 0);
    this.job
      .run(() => this.runAll())
      .then(
        (reports) => planner.send({ kind: 'stagesEnded', reports }),
        (error) =>
          planner.send({ kind: 'stagesFailed', failure: toFailure(error), mayRetry: error instanceof NodeLost }),
      );
  }

  /** The planner has room for another parcel of the result. */
  pull(): void {
    this.wantedParcels++;
    this.pulls.notify();
  }

  cancel(reason: unknown): void {
    this.job.cancel(reason);
  }

  private async runAll(): Promise<StageReport[]> {
    const { stages } = this.plan;
    const runs: Promise<Ran>[] = [];
    for (const stage of stages) {
      const inputs = Promise.all(stage.inputs.map((input) => runs[input.stage]));
      runs.push(inputs.then((ran) => this.runStage(stage, ran)));
    }
    const freed = stages.map(async (_, place) => {
      const readers = runs.filter((_, reader) => stages[reader].inputs.some(({ stage }) => stage === place));
      const [{ outputs, outcomes }] = await Promise.all([runs[place], ...readers]);
      this.job.free(outputs.flat().map(({ parcel }) => parcel));
      return { outcomes, bytesMoved: this.bytesMoved[place] };
    });
    return Promise.all(freed);
  }

  private async runStage(stage: StageSpec, inputs: readonly Ran[]): Promise<Ran> {
    const nodes = stage.runsOnAllNodes ? this.job.nodes : [0];
    const ran = await Promise.all(nodes.map((node) => this.runOn(node, stage, inputs)));
    if (stage.exchange) this.tell({ kind: 'stageEnded' });
    return { outputs: ran.map(({ outputs }) => outputs), outcomes: ran.map(({ outcome }) => outcome) };
  }

  private async runOn(
    node: number,
    stage: StageSpec,
    inputs: readonly Ran[],
  ): Promise<{ outputs: Outputs; outcome: StageOutcome }> {
    const { job } = this;
    const parcels = stage.inputs.map((input, place) => this.parcelsFor(node, input.stage, inputs[place]));
    const request = {
      kind: 'runStage',
      stage,
      nodeCount: job.nodes.length,
      analyze: this.plan.analyze,
      parcelCounts: parcels.map(({ length }) => length),
    } as const;
    const call = (): Promise<Answered<StageReply>> => job.call(node, request, parcels.flat());
    const { answer, outputs } = await call().catch(async (error: unknown) => {
      if (!(error instanceof SharesMissing) || error.ids.length === 0) throw error;
      await this.tables.restore(node, error.ids);
      return call();
    });
    for (let reply = answer; ; reply = await job.ask(node, { kind: 'nextRows' })) {
      if (reply.rows) await this.deliver(reply.rows);
      if (reply.outcome) return { outputs, outcome: reply.outcome };
    }
  }

  /** What a node receives of a stage's rows. */
  private parcelsFor(node: number, stage: number, { outputs }: Ran): Parcel[] {
    const { exchange } = this.plan.stages[stage];
    return outputs.flatMap((made, maker) => {
      if ((exchange === 'gather' && node !== 0) || (exchange === 'keep' && node !== maker)) return [];
      const { parcel, bytes } = made[exchange === 'shuffle' ? node : 0];
      if (maker !== node) this.bytesMoved[stage] += bytes;
      return parcel;
    });
  }

  private async deliver(rows: Uint8Array): Promise<void> {
    while (this.wantedParcels === 0) await this.job.waitFor(this.pulls.next());
    this.wantedParcels--;
    const parcel = new Uint8Array(rows);
    this.tell({ kind: 'rowsFromNodes', parcel }, [parcel.buffer]);
  }

  /** Nothing may follow a failure, or the planner would take it for a part of the next attempt. */
  private tell(input: ClusterInput, transfer?: readonly ArrayBuffer[]): void {
    this.job.throwIfEnded();
    this.planner.send(input, transfer);
  }
}
