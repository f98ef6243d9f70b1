// A plan as `db.explain` gives it. It is plain data, which the planner writes and the API hands on.

/** Where work runs: at the coordinator, or spread over the worker threads. */
export type Placement = 'UM' | 'PP';

/**
 * One operator of an explained plan.
 *
 * @example
 * const operators = (node: PlanNode): string[] => [node.operator, ...node.children.flatMap(operators)];
 */
export interface PlanNode {
  /** Equal for the nodes that stand for one computation with several readers. */
  readonly id: number;
  /** Such as `Scan`, `Filter`, `HashJoin`, `Aggregate`, `UMRowAggregation` or `Sort`. */
  readonly operator: string;
  /** Its keys, predicates or columns, for people. */
  readonly detail: string;
  readonly runsOn: Placement;
  /** The fragment in which it takes in its rows; for a hash join, those of its large side. */
  readonly fragment: number;
  /** Its rows are the small side of the join above, and are handed whole to every thread. */
  readonly broadcast: boolean;
  readonly estimatedRows: number;
  /** Present when analyzed. */
  readonly actualRows?: number;
  /** Present on a scan. */
  readonly table?: string;
  /** On a scan whose rows must have their `keys` in the hash map that a `fragment` builds. */
  readonly joinFilters?: readonly { readonly keys: string; readonly fragment?: number }[];
  /** Join filters drop its rows ahead of their joins. Its estimate leaves that out, and so is only an upper bound. */
  readonly thinned?: boolean;
  /** A hash join's are its large side, then its small side. */
  readonly children: readonly PlanNode[];
}

/** What one fragment cost. */
export interface FragmentProfile {
  /** It may differ from the plan's, once the true sizes are known. */
  readonly ranOn: Placement;
  /** From its first job's start to its last job's end. */
  readonly elapsedMs: number;
  readonly compileMs: number;
  /** Copying columns into the heap, summed over threads. */
  readonly copyMs: number;
  /** Each kernel's time, summed over threads. */
  readonly kernels: readonly { readonly name: string; readonly ms: number }[];
  /** Heap bytes in use when it ended. */
  readonly bytes: number;
  /** How many times it ran: once for each share of a hash range, or each round of a recursion. */
  readonly passes: number;
}

/**
 * The operators between two pipeline breakers.
 *
 * @example
 * const passes = explanation.fragments.map((fragment) => fragment.profile?.passes);
 */
export interface FragmentSummary {
  readonly id: number;
  readonly runsOn: Placement;
  /** What it makes, such as `hash map` or `UMRowAggregation`. */
  readonly builds: readonly string[];
  readonly dependsOn: readonly number[];
  /** Present when analyzed. */
  readonly profile?: FragmentProfile;
}

/**
 * A stretch of time that one thread spent on one job. Times count from the query's start.
 *
 * @example
 * const atTheUm = explanation.timeline?.filter((span) => span.lane === 'UM');
 */
export interface TimelineSpan {
  /** `UM`, or `PP 1` and so on. */
  readonly lane: string;
  readonly fragment?: number;
  readonly label: string;
  readonly startMs: number;
  readonly endMs: number;
}

/**
 * A query's plan, as text and as a tree.
 *
 * @example
 * const { text, root } = await db.explain('select count(*) from orders', [], { analyze: true });
 */
export interface Explanation {
  readonly text: string;
  readonly root: PlanNode;
  /** In the order in which they run. */
  readonly fragments: readonly FragmentSummary[];
  /** When analyzed: milliseconds by phase, such as `parse`, `plan`, `compile`, `dispatch` and `result`. */
  readonly timings?: Readonly<Record<string, number>>;
  readonly timeline?: readonly TimelineSpan[];
  /** On a cluster, each after those that it reads. `root` and `fragments` are then those of the last. */
  readonly stages?: readonly StageSummary[];
}

/**
 * Where a stage's rows go: to the first node, to every node, to the node that their keys hash to, or to a later stage
 * on the node that made them.
 */
export type ExchangeKind = 'gather' | 'broadcast' | 'shuffle' | 'keep';

/**
 * The part of a cluster's query between two exchanges.
 *
 * @example
 * const moved = explanation.stages?.reduce((sum, stage) => sum + (stage.bytesMoved ?? 0), 0);
 */
export interface StageSummary {
  readonly id: number;
  /** How many nodes run it: one, or all. */
  readonly nodes: number;
  readonly dependsOn: readonly number[];
  /** Absent from the last stage, which gives the result. */
  readonly exchange?: ExchangeKind;
  /** The names of a shuffle's keys. */
  readonly keys: readonly string[];
  /** Its operators. When analyzed, they are as the first node ran them. */
  readonly root: PlanNode;
  /** When analyzed: the rows that all its nodes gave. */
  readonly actualRows?: number;
  /** When analyzed: the bytes that went from one node to another. */
  readonly bytesMoved?: number;
  /** When analyzed: the time of its slowest node. */
  readonly elapsedMs?: number;
}

/** What running a plan measured, by operator id and by fragment id. */
export interface QueryProfile {
  readonly rows: ReadonlyMap<number, number>;
  readonly fragments: ReadonlyMap<number, FragmentProfile>;
}
