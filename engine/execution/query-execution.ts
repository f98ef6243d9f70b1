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
import { type CompiledPipeline, compileFragment, type Pass } from './fragment-compiler.ts';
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
  private readonly readsRounds = new Map<Sink, boolean>();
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
    for (const [index, code] of this.startPass(id, { fragment, pipelines, count: passes }).entries()) {
      yield* this.issuer.pipeline(id, pipelines[index], fragment.outlets, code);
    }
  }

  private startPass(id: number, pass: Pass): readonly CompiledPipeline[] {
    const { disabled, vectorSize } = this.resources;
    const compiled = this.issuer.compiling(id, () => compileFragment(pass, this.state, { disabled, vectorSize }));
    for (const [operatorId, store] of compiled.stores) this.state.use(operatorId, store);
    this.issuer.countPass(id);
    return compiled.pipelines;
  }

  private *recurse({ id, step, enough }: Recursion): Jobs {
    const { state } = this;
    const rows = required(state.storeOf(id), "a recursion's rows") as RecursiveRows;
    state.use(step.id, rows);
    const fragment = this.producerOf(step);
    const feedsItself = this.feedsItself(fragment, id);
    for (let total = 0, added = rows.endRound(state); added > 0 && total + added < enough; ) {
      let read = added;
      // The first round makes the hash maps that the later ones probe.
      if (feedsItself && total > 0) {
        const { pipelines, outlets } = fragment;
        const fragmentId = this.plan.fragments.indexOf(fragment);
        const [code] = this.startPass(fragmentId, { fragment, pipelines, count: 1 });
        read = yield* this.issuer.pipeline(fragmentId, pipelines[0], outlets, code, enough - total);
      } else {
        this.repetitions.push([]);
        yield* this.run(fragment);
        this.endRepetition();
      }
      total += read;
      added = rows.endRound(state, read - added);
    }
  }

  /** Whether a round only streams the last round's rows, so that one job can run many. */
  private feedsItself(fragment: Fragment, recursionId: number): boolean {
    const { pipelines, outlets } = fragment;
    if (pipelines.length > 1 || outlets.length > 1 || this.resources.disabled.has('chained-rounds')) return false;
    const [{ source }] = pipelines;
    const readsLastRound =
      source.kind === 'workingTable' && source.recursionId === recursionId && source.reads === 'last round';
    return readsLastRound && inputsOfFragment(fragment).every((input) => this.isReusable(input));
  }

  /** Frees what the next pass or round must make anew, and keeps the rest for it. */
  private endRepetition(): void {
    for (const sink of this.repetitions.pop() ?? []) if (!this.isReusable(sink)) this.state.free(sink.id);
  }

  private isReusable(sink: Sink): boolean {
    if (sink.kind === 'aggregate' || (sink.kind === 'hashJoin' && rereadsSmallSide(sink)) || isSplit(sink))
      return false;
    const readsRounds =
      this.readsRounds.get(sink) ??
      [...fragmentsBehind(sink, this.plan.producers)].some(({ pipelines }) =>
        pipelines.some(({ source }) => source.kind === 'workingTable'),
      );
    this.readsRounds.set(sink, readsRounds);
    return !readsRounds;
  }

  private producerOf(sink: Sink): Fragment {
    return required(this.plan.producers.get(sink), 'a fragment');
  }
}
