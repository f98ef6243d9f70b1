import { required } from '../../core/errors.ts';
import type { JoinFilter } from './join-filters.ts';
import {
  type Aggregate,
  type Breaker,
  givesOnlySmallSide,
  type HashJoin,
  type Leaf,
  type Operator,
  type Result,
  rereadsSmallSide,
  type Scan,
  type Streaming,
  type Window,
} from './operators.ts';

// Cuts a physical plan into fragments: the pipelines that fill one sink.

/** Where a pipeline's rows end. A hash join stands for the building of its hash map. */
export type Sink = Breaker | HashJoin | Result;
/** Where they come from. A hash join stands for the entries of its hash map, once they are marked. */
export type Source = Leaf | Breaker | HashJoin;
/** What happens to them on the way. A hash join stands for the probing. */
export type Step = Streaming | JoinFilter;

export interface Pipeline {
  readonly source: Source;
  readonly steps: Step[];
  /** False when its last step only marks the entries of a hash map. */
  readonly feedsSinks: boolean;
}

export interface Outlet {
  /** Steps that only this sink's rows take. */
  readonly steps: readonly Step[];
  readonly sink: Sink;
}

/** The work between two pipeline breakers. The pipelines run in turn, and each feeds every outlet. */
export interface Fragment {
  readonly pipelines: readonly Pipeline[];
  outlets: readonly Outlet[];
}

export interface FragmentGraph {
  /** Each comes after all that it depends on, and the last gives the result. A fragment's id is its index. */
  readonly fragments: readonly Fragment[];
  /** The fragment that fills each sink. */
  readonly producers: ReadonlyMap<Sink, Fragment>;
}

/** The sinks that a fragment reads. */
export function inputsOfFragment({ pipelines }: Fragment): Sink[] {
  return [...new Set(pipelines.flatMap(inputsOfPipeline))];
}

function inputsOfPipeline({ source, steps }: Pipeline): Sink[] {
  const inputs: Sink[] = isLeaf(source) ? [] : [source];
  for (const step of steps) {
    if (step.kind === 'hashJoin') inputs.push(step);
    else if (step.kind === 'joinFilter') inputs.push(step.join);
  }
  return inputs;
}

/** Those that read a sink, and those that must first mark the hash maps whose entries these go through. */
export function pipelinesFor(input: Sink, pipelines: readonly Pipeline[]): Pipeline[] {
  const needed = new Set(pipelines.filter((pipeline) => inputsOfPipeline(pipeline).includes(input)));
  for (const { source } of needed) {
    if (source.kind !== 'hashJoin') continue;
    for (const marking of pipelines) if (marking.steps.includes(source)) needed.add(marking);
  }
  return pipelines.filter((pipeline) => needed.has(pipeline));
}

/** Whether a sink is filled anew for each share of the hash range. */
export function isSplit(sink: Sink): sink is HashJoin | Aggregate | Window {
  return (sink.kind === 'hashJoin' || sink.kind === 'aggregate' || sink.kind === 'window') && sink.shares > 1;
}

function isLeaf(source: Source): source is Leaf {
  return source.kind === 'scan' || source.kind === 'values' || source.kind === 'workingTable';
}

/** Cuts a plan at its pipeline breakers. */
export function cutIntoFragments(root: Result, joinFilters: ReadonlyMap<Scan, readonly JoinFilter[]>): FragmentGraph {
  const producers = new Map<Sink, Fragment>();
  const fill = (sink: Sink, input: Operator): void => {
    if (!producers.has(sink)) producers.set(sink, { pipelines: pipelinesOf(input), outlets: [{ steps: [], sink }] });
  };
  const extend = (input: Operator, step: Step): Pipeline[] => {
    const pipelines = pipelinesOf(input);
    for (const pipeline of pipelines) if (pipeline.feedsSinks) pipeline.steps.push(step);
    return pipelines;
  };
  const pipelinesOf = (operator: Operator): Pipeline[] => {
    switch (operator.kind) {
      case 'filter':
      case 'project':
      case 'series':
      case 'share':
        return extend(operator.input, operator);
      case 'union':
        return operator.inputs.flatMap(pipelinesOf);
      case 'hashJoin': {
        fill(operator, operator.small);
        const probing = extend(operator.large, operator);
        if (!rereadsSmallSide(operator)) return probing;
        const marking = givesOnlySmallSide(operator) ? probing.map((one) => ({ ...one, feedsSinks: false })) : probing;
        return [...marking, { source: operator, steps: [], feedsSinks: true }];
      }
      default:
        if (!isLeaf(operator)) fill(operator, operator.input);
        if (operator.kind === 'recursion') fill(operator.step, operator.step.input);
        return [{ source: operator, steps: [], feedsSinks: true }];
    }
  };
  fill(root, root.input);
  fuseSharedReaders(producers);
  addJoinFilters(producers, joinFilters);
  return { fragments: inRunningOrder(root, producers), producers };
}

/**
 * When shared rows are read only to fill hash maps and aggregations, one pass fills them all, and the rows are never
 * stored. This is how a UMRowAggregation is built beside the hash map of the same small side.
 */
function fuseSharedReaders(producers: Map<Sink, Fragment>): void {
  for (const [shared, producer] of producers) {
    if (shared.kind !== 'materialize') continue;
    const readers = [...new Set(producers.values())].filter((fragment) => inputsOfFragment(fragment).includes(shared));
    if (readers.length < 2 || !readers.every(onlyFiltersAndHashes) || refillsSinks(producers)) continue;
    producer.outlets = readers.map(({ pipelines, outlets }) => ({ steps: pipelines[0].steps, sink: outlets[0].sink }));
    for (const { sink } of producer.outlets) producers.set(sink, producer);
    producers.delete(shared);
  }
}

function onlyFiltersAndHashes({ pipelines, outlets }: Fragment): boolean {
  return (
    pipelines.length === 1 &&
    pipelines[0].steps.every(({ kind }) => kind === 'filter' || kind === 'project') &&
    outlets.length === 1 &&
    (outlets[0].sink.kind === 'hashJoin' || outlets[0].sink.kind === 'aggregate')
  );
}

/** Rounds and passes refill some sinks and keep others, which those that share a fragment cannot do. */
function refillsSinks(producers: ReadonlyMap<Sink, Fragment>): boolean {
  return [...producers.keys()].some((sink) => sink.kind === 'recursion' || isSplit(sink));
}

/** Puts filters after their scans' predicates. Of two that would wait for each other, the smaller map's stays. */
function addJoinFilters(
  producers: ReadonlyMap<Sink, Fragment>,
  offered: ReadonlyMap<Scan, readonly JoinFilter[]>,
): void {
  const candidates = [...new Set(producers.values())].flatMap((fragment) =>
    fragment.pipelines.flatMap((pipeline) => {
      const filters = (pipeline.source.kind === 'scan' && offered.get(pipeline.source)) || [];
      return filters.map((filter) => ({ fragment, pipeline, filter }));
    }),
  );
  candidates.sort((a, b) => a.filter.join.small.rows - b.filter.join.small.rows);
  for (const { fragment, pipeline, filter } of candidates) {
    if (fragmentsBehind(filter.join, producers).has(fragment)) continue;
    const position = pipeline.steps.findIndex(({ kind }) => kind !== 'filter' && kind !== 'joinFilter');
    pipeline.steps.splice(position < 0 ? pipeline.steps.length : position, 0, filter);
  }
}

/** The fragments that must run for a sink to be full, each after those that it reads. */
export function fragmentsBehind(sink: Sink, producers: ReadonlyMap<Sink, Fragment>): Set<Fragment> {
  const found = new Set<Fragment>();
  const visit = (input: Sink): void => {
    const fragment = required(producers.get(input), 'a fragment');
    if (found.has(fragment)) return;
    inputsOfFragment(fragment).forEach(visit);
    found.add(fragment);
    if (input.kind === 'recursion') visit(input.step);
  };
  visit(sink);
  return found;
}

function inRunningOrder(root: Result, producers: ReadonlyMap<Sink, Fragment>): Fragment[] {
  return [...fragmentsBehind(root, producers)];
}
