import { QuoinError, required } from '../../core/errors.ts';
import type { QueryProfile } from '../../core/explanation.ts';
import {
  type Fragment,
  fragmentsBehind,
  inputsOfFragment,
  isSplit,
  type Pipeline,
  pipelinesFor,
  type Sink,
} from '../../planner/physical/fragments.ts';
import { type Recursion, rereadsSmallSide } from '../../planner/physical/operators.ts';
import { finerShares, type HashShare, MAX_SHARES, sharesOf } from '../../planner/physical/shares.ts';
import type { QueryPlan } from '../../planner/plan-query.ts';
import type { CompiledCode } from '../kernels/compiled-code.ts';
import { Run } from '../kernels/run.ts';
import type { RecursiveRows } from '../kernels/stores/recursive-rows.ts';
import { compileFragment } from './fragment-compiler.ts';
import { JobIssuer, type Jobs } from './job-issuer.ts';
import type { Resources } from './resources.ts';

type SplitSink = Extract<Sink, { shares: number }>;

/**
 * The coordinator's side of one query: it works back from the result, filling each sink when it is first needed and
 * freeing it after its last reader. It knows no threads; whoever drives `jobs` runs each job, and sends back what
 * every thread that took part reports.
 */
export class QueryExecution {
  /**
   * Set once the query can no longer start over. A share that does not fit is then split again where it stands, so
   * whoever drives `jobs` throws a job's failure into it.
   */
  splitsInPlace = false;
  private readonly state: Run;
  private readonly issuer: JobIssuer;
  private readonly readersLeft = new Map<Sink, number>();
  /** For each pass or round that is under way, the sinks that it has filled. */
  private readonly repetitions: Sink[][] = [];

  constructor(
    private readonly plan: QueryPlan,
    code: CompiledCode,
    private readonly resources: Resources,
  ) {
    this.state = new Run(
      resources.heap,
      plan.values,
      code,
      resources.table,
      resources.keyIndexesOf,
      resources.storesRows ?? false,
      resources.threads,
    );
    this.issuer = new JobIssuer(resources, this.state, plan.joinMode);
    for (const input of plan.fragments.flatMap(inputsOfFragment)) {
      this.readersLeft.set(input, 1 + (this.readersLeft.get(input) ?? 0));
    }
  }

  /** Filled in only when the resources say to analyze. */
  get profile(): QueryProfile {
    return this.issuer.profile;
  }

  jobs(): Jobs {
    return this.fill(this.plan.root);
  }

  private *fill(sink: Sink): Jobs {
    if (this.state.storeOf(sink.id)) return;
    const fragment = this.producerOf(sink);
    try {
      yield* this.produce(fragment);
      if (sink.kind === 'recursion') yield* this.recurse(sink);
    } catch (error) {
      for (const outlet of fragment.outlets) this.state.free(outlet.sink.id);
      throw error;
    }
  }

  private *produce(fragment: Fragment): Jobs {
    yield* this.run(fragment);
    for (const outlet of fragment.outlets) {
      this.repetitions.at(-1)?.push(outlet.sink);
      for (const tasks of this.state.storeOf(outlet.sink.id)?.finish(this.state) ?? []) {
        yield* this.issuer.tasks(this.plan.fragments.indexOf(fragment), outlet.sink, tasks);
      }
    }
  }

  private *run(fragment: Fragment): Jobs {
    const inputs = inputsOfFragment(fragment);
    // A parent has a lower id than its children, and its passes must enclose theirs.
    const split = inputs.filter(isSplit).sort((a, b) => a.id - b.id);
    for (const input of inputs) if (input.kind !== 'aggregate' && !isSplit(input)) yield* this.fill(input);
    const passes = split.reduce((product, { shares }) => product * shares, 1);
    yield* this.runPasses(fragment, fragment.pipelines, split, passes);
    if (this.repetitions.length > 0) return;
    for (const input of inputs) {
      const left = required(this.readersLeft.get(input), 'a count of readers') - 1;
      this.readersLeft.set(input, left);
      if (left === 0) this.state.free(input.id);
    }
  }

  /** Runs pipelines once for each share of each split input. One that does not read an input runs in its last pass. */
  private *runPasses(
    fragment: Fragment,
    pipelines: readonly Pipeline[],
    split: readonly SplitSink[],
    passes: number,
  ): Jobs {
    const [outermost, ...inner] = split;
    if (!outermost) return yield* this.runPipelines(fragment, pipelines, passes);
    const readers = pipelinesFor(outermost, pipelines);
    const waiting = sharesOf(outermost.shares);
    for (let share = waiting.shift(); share; share = waiting.shift()) {
      this.state.shares.set(outermost.id, share);
      const due = waiting.length === 0 ? pipelines : readers;
      if (due.length === 0) continue;
      this.repetitions.push([]);
      if (readers.length === 0 || (yield* this.tryToFill(outermost, share))) {
        yield* this.runPasses(fragment, due, inner, passes);
      } else {
        waiting.unshift(...finerShares(share));
      }
      this.endRepetition();
    }
  }

  /** Returns false, with nothing left half filled, if the share does not fit and may be split. */
  private *tryToFill(sink: SplitSink, share: HashShare): Jobs<boolean> {
    const depth = this.repetitions.length;
    try {
      yield* this.fill(sink);
      return true;
    } catch (error) {
      const isTooLarge = error instanceof QuoinError && error.code === 'OUT_OF_MEMORY';
      if (!isTooLarge || !this.splitsInPlace || share.count >= MAX_SHARES) throw error;
      this.state.endJob();
      while (this.repetitions.length > depth) this.endRepetition();
      return false;
    }
  }

  private *runPipelines(fragment: Fragment, pipelines: readonly Pipeline[], passes: number): Jobs {
    // Groups can be read only once, so they are made for each pass.
    for (const { source } of pipelines) if (source.kind === 'aggregate') yield* this.fill(source);
    const id = this.plan.fragments.indexOf(fragment);
    const { disabled, vectorSize } = this.resources;
    const pass = { fragment, pipelines, count: passes };
    const compiled = this.issuer.compiling(id, () => compileFragment(pass, this.state, { disabled, vectorSize }));
    for (const [operatorId, store] of compiled.stores) this.state.use(operatorId, store);
    this.issuer.countPass(id);
    for (const [index, code] of compiled.pipelines.entries()) {
      yield* this.issuer.pipeline(id, pipelines[index], fragment.outlets, code);
    }
  }

  private *recurse({ id, step, enough }: Recursion): Jobs {
    const { state } = this;
    const rows = required(state.storeOf(id), "a recursion's rows") as RecursiveRows;
    state.use(step.id, rows);
    for (
      let total = 0, added = rows.endRound(state);
      added > 0 && total + added < enough;
      added = rows.endRound(state)
    ) {
      total += added;
      this.repetitions.push([]);
      yield* this.run(this.producerOf(step));
      this.endRepetition();
    }
  }

  /** Frees what the next pass or round must make anew, and keeps the rest for it. */
  private endRepetition(): void {
    for (const sink of this.repetitions.pop() ?? []) if (!this.isReusable(sink)) this.state.free(sink.id);
  }

  private isReusable(sink: Sink): boolean {
    if (sink.kind === 'aggregate' || (sink.kind === 'hashJoin' && rereadsSmallSide(sink)) || isSplit(sink))
      return false;
    return ![...fragmentsBehind(sink, this.plan.producers)].some(({ pipelines }) =>
      pipelines.some(({ source }) => source.kind === 'workingTable'),
    );
  }

  private producerOf(sink: Sink): Fragment {
    return required(this.plan.producers.get(sink), 'a fragment');
  }
}
