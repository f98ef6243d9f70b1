// A query at a cluster's planner: it makes the stages, has the calling thread run them, and passes their rows on.

import { required } from '../../../core/errors.ts';
import type { Explanation } from '../../../core/explanation.ts';
import { CONDITIONS } from '../../../core/sql-states.ts';
import type { Value } from '../../../core/types/value.ts';
import { unpackBatches } from '../../../core/vectors/packed-batches.ts';
import { systemRows } from '../../../planner/bind/queries/information-schema.ts';
import type { DistributedPlan } from '../../../planner/distribute/distribute.ts';
import { distribute } from '../../../planner/distribute/distribute.ts';
import type { ClusterStage } from '../../../planner/distribute/stages.ts';
import { explainPlan } from '../../../planner/explain/explain.ts';
import { explainStages } from '../../../planner/explain/stages.ts';
import { interruptibly } from '../../../planner/interrupts.ts';
import type { Query } from '../../../planner/logical/plan.ts';
import { tablesScannedBy } from '../../../planner/logical/traverse.ts';
import { normalize } from '../../../planner/optimize.ts';
import { planQuery } from '../../../planner/plan-query.ts';
import { shapeKey } from '../../../planner/prepare/shape-key.ts';
import type { ScannedTable } from '../../../planner/scanned-table.ts';
import { outputColumnsOf } from '../../../planner/typing/result-types.ts';
import type { ClusterInput, StageReport, StageSpec } from '../../cluster-protocol.ts';
import { MAX_LOST_NODES } from '../../cluster-protocol.ts';
import { fromFailure } from '../../failure.ts';
import type { CallInput } from '../../protocol.ts';
import { Wakeup } from '../../wakeup.ts';
import type { ProgressMeter } from '../statements/progress-meter.ts';
import type { RowSink } from '../statements/sinks.ts';
import { DISCARD } from '../statements/sinks.ts';
import type { StatementRun } from '../statements/statement-run.ts';
import type { Stopwatch } from '../statements/stopwatch.ts';
import { specOf } from './stage-bytes.ts';

const OVERFLOW = CONDITIONS.numeric_value_out_of_range[1];
/** How many parcels of the result may be on their way to the sink. */
const PARCELS_AHEAD = 2;

/** Plans one normalized query, with or without the sums that may overflow in parts. */
class StagePlanner {
  private readonly query: Query;

  constructor(
    private readonly run: StatementRun,
    bound: Query,
  ) {
    this.query = interruptibly(run.task, () => normalize(bound, run.planner.context));
  }

  plan(risksOverflow: boolean): DistributedPlan {
    const { services, planner, task } = this.run;
    const { nodeCount = 1, tuning } = services.settings;
    const options = { nodeCount, forced: tuning.exchange, risksOverflow };
    const listRows = ({ key }: ScannedTable): Value[][] => systemRows(key.name, planner.newBinder());
    return interruptibly(task, () => distribute(this.query, planner.context, options, listRows));
  }

  toRun(plan: DistributedPlan): RunnableStages {
    return {
      specs: plan.stages.map((stage) => specOf(stage, this.run.planner.context)),
      mayOverflow: plan.mayOverflow,
    };
  }

  /** Stages that hold a system table's rows are not kept. */
  kept(risksOverflow: boolean): RunnableStages {
    const make = (): RunnableStages => this.toRun(this.plan(risksOverflow));
    const ids = tablesScannedBy(this.query.plan).map(({ estimates }) => estimates.sharding?.id);
    if (ids.includes(undefined)) return make();
    return this.run.services.prepared.distributed(`${risksOverflow} ${ids} ${shapeKey(this.query)}`, make);
  }
}

interface RunnableStages {
  readonly specs: readonly StageSpec[];
  readonly mayOverflow: boolean;
}

export async function runOnNodes(
  run: StatementRun,
  query: Query,
  sink: RowSink,
  progress?: ProgressMeter,
): Promise<void> {
  const planner = new StagePlanner(run, query);
  const open = (): void => sink.open(outputColumnsOf(query), () => query);
  await untilDone(run, (risksOverflow) => planner.kept(risksOverflow), { sink, open, progress, analyze: false });
}

/** With a stopwatch, it runs the query. */
export async function explainOnNodes(run: StatementRun, query: Query, stopwatch?: Stopwatch): Promise<Explanation> {
  const { nodeCount = 1, joinMode } = run.services.settings;
  const planner = new StagePlanner(run, query);
  let plan = planner.plan(true);
  if (!stopwatch) {
    const explain = (stage: ClusterStage): Explanation =>
      explainPlan(planQuery(stage.query, run.planner.context, { joinMode, shares: 1 }));
    return explainStages(
      plan.stages.map((stage) => ({ stage, explanation: explain(stage) })),
      nodeCount,
    );
  }
  stopwatch.lap('plan');
  const stagesFor = (risksOverflow: boolean): RunnableStages => {
    if (!risksOverflow) plan = planner.plan(false);
    return planner.toRun(plan);
  };
  const reports = await untilDone(run, stagesFor, { sink: DISCARD, open: () => {}, analyze: true });
  stopwatch.lap('execute');
  const explained = reports.map(({ outcomes, bytesMoved }, place) => ({
    stage: plan.stages[place],
    explanation: required(outcomes[0].explanation, "a node's plan"),
    measured: {
      bytesMoved,
      actualRows: outcomes.reduce((sum, { rowCount }) => sum + rowCount, 0),
      elapsedMs: Math.max(...outcomes.map(({ elapsedMs }) => elapsedMs)),
    },
  }));
  return { ...explainStages(explained, nodeCount), timings: stopwatch.timings, timeline: stopwatch.timeline };
}

interface Delivery {
  readonly sink: RowSink;
  readonly progress?: ProgressMeter;
  readonly analyze: boolean;
  open(): void;
}

/** A query starts over as a whole, so the rows of two attempts never meet, whatever is volatile in it. */
async function untilDone(
  { task }: StatementRun,
  stagesFor: (risksOverflow: boolean) => RunnableStages,
  delivery: Delivery,
): Promise<readonly StageReport[]> {
  const { sink, progress, analyze } = delivery;
  const inputs: CallInput[] = [];
  const arrivals = new Wakeup();
  const { onInput } = task;
  task.onInput = (input) => {
    if (input.kind === 'taken') return onInput?.(input);
    inputs.push(input);
    arrivals.notify();
  };
  const attempt = async (stages: readonly StageSpec[]): Promise<Ending> => {
    delivery.open();
    progress?.startOver();
    progress?.startStep(1);
    task.emit({ kind: 'stages', stages, analyze });
    for (let asked = 0; asked < PARCELS_AHEAD; asked++) task.emit({ kind: 'pull' });
    for (;;) {
      while (inputs.length === 0) await task.waitFor(arrivals.next());
      const input = inputs.shift();
      if (input?.kind === 'stagesEnded' || input?.kind === 'stagesFailed') return input;
      if (input?.kind === 'stageEnded') progress?.startStep(1);
      if (input?.kind !== 'rowsFromNodes') continue;
      // A sink hands each batch's buffers on.
      for (const batch of unpackBatches(input.parcel, true)) {
        progress?.addRows(batch.rowCount);
        await sink.write(batch);
      }
      progress?.advance(0);
      task.emit({ kind: 'pull' });
    }
  };
  try {
    let stages = stagesFor(true);
    for (let lostNodes = 0; ; ) {
      const ending = await attempt(stages.specs);
      if (ending.kind === 'stagesEnded') {
        progress?.finish();
        return ending.reports;
      }
      const mayBePart = stages.mayOverflow && ending.failure.sqlState === OVERFLOW;
      const mayHelp = mayBePart || (ending.mayRetry && ++lostNodes <= MAX_LOST_NODES);
      if (!mayHelp || !sink.rewind()) throw fromFailure(ending.failure);
      if (mayBePart) stages = stagesFor(false);
    }
  } finally {
    task.onInput = onInput;
  }
}

type Ending = Extract<ClusterInput, { kind: 'stagesEnded' | 'stagesFailed' }>;
