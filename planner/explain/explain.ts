import type { Explanation, FragmentSummary, Placement, PlanNode, QueryProfile } from '../../core/explanation.ts';
import { type Fragment, inputsOfFragment, type Sink } from '../physical/fragments.ts';
import type { JoinFilter } from '../physical/join-filters.ts';
import { childrenOf, type Operator, type Result } from '../physical/operators.ts';
import type { QueryPlan } from '../plan-query.ts';
import { describe, detailOf, nameOf } from './describe.ts';
import { planText } from './text.ts';

/** Shows a plan to people, with what it measured if it has been run. */
export function explainPlan(plan: QueryPlan, profile?: QueryProfile): Explanation {
  const { fragments, producers } = plan;
  const idOf = (sink: Sink): number | undefined => {
    const producer = producers.get(sink);
    return producer && fragments.indexOf(producer);
  };
  const summaries = fragments.map(
    (fragment, id): FragmentSummary => ({
      id,
      runsOn: profile?.fragments.get(id)?.ranOn ?? plannedPlacement(fragment),
      builds: fragment.outlets.map(({ sink }) => productOf(sink)),
      dependsOn: [...new Set(inputsOfFragment(fragment).flatMap((input) => idOf(input) ?? []))],
      profile: profile?.fragments.get(id),
    }),
  );
  const joinFilters = new Map<Operator | Result, JoinFilter[]>();
  for (const { source, steps } of fragments.flatMap(({ pipelines }) => pipelines)) {
    const filters = steps.filter((step) => step.kind === 'joinFilter');
    if (filters.length > 0) joinFilters.set(source, filters);
  }

  const thinned = thinnedOperators(plan.root, joinFilters);
  const shared = new Map<Operator | Result, PlanNode>();
  const nodeOf = (operator: Operator | Result, reader: number, broadcast: boolean): PlanNode => {
    const known = shared.get(operator);
    if (known) return { ...known, broadcast };
    const filled = idOf(operator as Sink);
    const fragment = operator.kind === 'hashJoin' ? reader : (filled ?? reader);
    const children = childrenOf(operator).map((child, index) =>
      operator.kind === 'hashJoin' && index === 1
        ? nodeOf(child, filled ?? reader, true)
        : nodeOf(child, fragment, false),
    );
    const filters = joinFilters
      .get(operator)
      ?.map(({ join, keys }) => ({ keys: keys.map(describe).join(', '), fragment: idOf(join) }));
    const passedOn = (): number => children.reduce((sum, { actualRows = 0 }) => sum + actualRows, 0);
    const node: PlanNode = {
      id: operator.id,
      operator: nameOf(operator),
      detail: detailOf(operator),
      runsOn: summaries[fragment].runsOn,
      fragment,
      broadcast,
      estimatedRows: Math.round(operator.rows),
      ...(profile && { actualRows: profile.rows.get(operator.id) ?? passedOn() }),
      ...(operator.kind === 'scan' && { table: operator.table.key.name }),
      ...(filters && { joinFilters: filters }),
      ...(thinned.has(operator) && { thinned: true }),
      children,
    };
    if (operator.kind === 'materialize') shared.set(operator, node);
    return node;
  };
  const root = nodeOf(plan.root, fragments.length - 1, false);
  return { text: planText(root, summaries), root, fragments: summaries };
}

/** The operators from a scan with a join filter up to, but without, the first that also contains the filter's join. */
function thinnedOperators(
  root: Result,
  joinFilters: ReadonlyMap<Operator | Result, readonly JoinFilter[]>,
): Set<Operator | Result> {
  const thinned = new Set<Operator | Result>();
  const subtrees = new Map<Operator | Result, Set<Operator | Result>>();
  const subtreeOf = (operator: Operator | Result): Set<Operator | Result> => {
    const known = subtrees.get(operator);
    if (known) return known;
    // Only joins and filtered scans matter.
    const subtree = new Set<Operator | Result>(
      operator.kind === 'hashJoin' || joinFilters.has(operator) ? [operator] : [],
    );
    for (const child of childrenOf(operator)) for (const member of subtreeOf(child)) subtree.add(member);
    for (const scan of subtree)
      if (joinFilters.get(scan)?.some(({ join }) => !subtree.has(join))) thinned.add(operator);
    subtrees.set(operator, subtree);
    return subtree;
  };
  subtreeOf(root);
  return thinned;
}

function plannedPlacement({ pipelines }: Fragment): Placement {
  return pipelines.some(({ source }) => source.runsOn === 'PP') ? 'PP' : 'UM';
}

function productOf(sink: Sink): string {
  switch (sink.kind) {
    case 'hashJoin':
      return 'hash map';
    case 'aggregate':
      return sink.perOuterRow ? 'UMRowAggregation' : 'groups';
    case 'sort':
    case 'window':
      return 'sorted rows';
    case 'result':
      return 'result';
    default:
      return 'rows';
  }
}
