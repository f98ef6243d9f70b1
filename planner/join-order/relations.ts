import { onlyDropsColumns } from '../logical/construct.ts';
import { type ColumnId, columnsIn, compare, containsExpr, type Expr, exprKey } from '../logical/expr.ts';
import type { Join, LogicalPlan } from '../logical/plan.ts';
import { canFail } from '../logical/properties.ts';
import { outputsOf } from '../logical/traverse.ts';
import { indexesOf, isSingle, overlaps, type RelationSet, setOf } from './relation-set.ts';

/** An input that joins may be reordered around: a filtered scan, or any plan that is a barrier to reordering. */
export interface JoinRelation {
  readonly plan: LogicalPlan;
  /**
   * Present for the right side of a semi, anti, mark or lookup join. Such a join treats each left row by itself, so
   * it commutes with inner joins, and may go anywhere above the relations that it `needs`.
   */
  readonly attachment?: { readonly join: Join; readonly needs: RelationSet };
}

/** Expressions that are all equal, each over a different relation. Any two of them make a join key. */
export interface EqualityClass {
  readonly relations: RelationSet;
  readonly members: readonly { readonly relation: number; readonly expr: Expr }[];
}

/** Any other condition over several relations. */
export interface Predicate {
  readonly expr: Expr;
  readonly needs: RelationSet;
  /** What the operands need, if it can be a hash key. */
  readonly sides?: readonly [RelationSet, RelationSet];
}

/** A tree of joins with its order taken out. */
export interface JoinBlock {
  readonly relations: readonly JoinRelation[];
  readonly classes: readonly EqualityClass[];
  readonly predicates: readonly Predicate[];
  /** Conditions that read no relation. */
  readonly constants: readonly Expr[];
  /** The index of the relation that gives each column. */
  readonly owners: ReadonlyMap<ColumnId, number>;
}

/** The parts of a block as they were written. */
export interface WrittenBlock {
  readonly inputs: { readonly plan: LogicalPlan; readonly join?: Join; readonly firstOfLeft?: number }[];
  readonly conditions: Expr[];
}

/** Takes apart the joins at the top of a plan. Undefined if it does not start with any that can be reordered. */
export function collectBlock(root: LogicalPlan): WrittenBlock | undefined {
  if (root.kind !== 'join' && root.kind !== 'filter') return;
  const block: WrittenBlock = { inputs: [], conditions: [] };
  const read = new Set<ColumnId>();
  const noteReads = (exprs: readonly Expr[]): void => {
    for (const id of columnsIn(exprs).keys()) read.add(id);
  };
  const collect = (plan: LogicalPlan): void => {
    if (plan.kind === 'filter' && leadsToJoin(plan.input) && plan.predicates.every(isMovable)) {
      noteReads(plan.predicates);
      collect(plan.input);
      block.conditions.push(...plan.predicates);
    } else if (plan.kind === 'project' && leadsToJoin(plan)) {
      collect(plan.input);
    } else if (plan.kind === 'join' && isReorderable(plan, read)) {
      const firstOfLeft = block.inputs.length;
      noteReads(plan.conditions);
      collect(plan.left);
      if (plan.type === 'inner') {
        collect(plan.right);
        block.conditions.push(...plan.conditions);
      } else block.inputs.push({ plan: plan.right, join: plan, firstOfLeft });
    } else block.inputs.push({ plan });
  };
  collect(root);
  return block.inputs.length > 1 ? block : undefined;
}

/** Whether there is a join below nothing but filters and projections that only drop columns. */
function leadsToJoin(plan: LogicalPlan): boolean {
  if (plan.kind === 'filter') return leadsToJoin(plan.input);
  if (plan.kind !== 'project') return plan.kind === 'join';
  return onlyDropsColumns(plan) && leadsToJoin(plan.input);
}

/** A volatile condition, or one that checks a subquery's row count, must see the rows that it was written for. */
function isMovable(condition: Expr): boolean {
  return !containsExpr(condition, (part) => part.kind === 'raise' || (part.kind === 'call' && part.fn.volatile));
}

function isReorderable(join: Join, readByConditions: ReadonlySet<ColumnId>): boolean {
  if (!join.conditions.every(isMovable)) return false;
  switch (join.type) {
    case 'inner':
    case 'semi':
    case 'anti':
      return true;
    case 'mark':
    case 'lookup': {
      // One that serves only the select list drops nothing, and must not fail on a row that WHERE drops.
      const added = join.mark ? [join.mark] : outputsOf(join.right);
      return added.some(({ id }) => readByConditions.has(id)) && !join.conditions.some(canFail);
    }
    default:
      return false;
  }
}

/** Sorts a block's conditions into filters of one relation, equality classes and other predicates. */
export function extractRelations({ inputs, conditions }: WrittenBlock): JoinBlock {
  const owners = new Map<ColumnId, number>();
  inputs.forEach(({ plan, join }, index) => {
    for (const { id } of outputsOf(plan)) owners.set(id, index);
    if (join?.mark) owners.set(join.mark.id, index);
  });
  const sets = inputs.map((_, index) => setOf(index));
  const readBy = (expr: Expr): RelationSet => {
    if (expr.kind !== 'column') return expr.args.reduce((set, arg) => set | readBy(arg), 0n);
    const owner = owners.get(expr.id);
    return owner === undefined ? 0n : sets[owner];
  };
  const needs = needsOfInputs({ inputs, conditions }, readBy);
  const neededBy = (expr: Expr): RelationSet => withNeeds(readBy(expr), needs);

  const filters = inputs.map((): Expr[] => []);
  const equalities = new Equalities();
  const predicates: Predicate[] = [];
  const constants: Expr[] = [];
  for (const expr of conditions) {
    const isEquality = expr.kind === 'compare' && (expr.op === '=' || expr.op === 'is not distinct from');
    const [a, b] = isEquality ? expr.args.map(neededBy) : [neededBy(expr), 0n];
    const all = a | b;
    if (all === 0n) constants.push(expr);
    else if (isSingle(all)) filters[indexesOf(all)[0]].push(expr);
    else if (isEquality && expr.op === '=' && isSingle(a) && isSingle(b)) {
      equalities.add(
        { relation: indexesOf(a)[0], expr: expr.args[0] },
        { relation: indexesOf(b)[0], expr: expr.args[1] },
      );
    } else predicates.push({ expr, needs: all, sides: a !== 0n && b !== 0n && !overlaps(a, b) ? [a, b] : undefined });
  }
  const classes = equalities.groups().map((group) => classOf(group, filters));
  const relations = inputs.map(({ plan, join }, index) => ({
    plan: filtered(plan, filters[index]),
    attachment: join && { join, needs: needs[index] },
  }));
  return { relations, classes, predicates, constants, owners };
}

/** For each input, the relations that must be joined before it. Empty for the inputs of inner joins. */
function needsOfInputs(block: WrittenBlock, readBy: (expr: Expr) => RelationSet): RelationSet[] {
  const { inputs, conditions } = block;
  const needs = inputs.map(() => 0n);
  const free = inputs.reduce((set, { join }, index) => (join ? set : set | setOf(index)), 0n);
  const readByAll = (exprs: readonly Expr[]): RelationSet => exprs.reduce((set, expr) => set | readBy(expr), 0n);
  inputs.forEach(({ join, firstOfLeft = 0 }, index) => {
    if (!join) return;
    const self = setOf(index);
    const writtenLeft = self - setOf(firstOfLeft);
    // A UMRowAggregation is computed only for the keys that pass the joins below its lookup, so those stay below.
    const keyJoins = join.type === 'lookup' ? equalitiesOnKeysOf(join, block) : [];
    const correlated = readByAll([...join.conditions, ...keyJoins]) & writtenLeft;
    // An uncorrelated subquery could go anywhere. It goes with what it is compared to, or else stays where it is.
    const compared = (): RelationSet => readByAll(conditions.filter((expr) => overlaps(readBy(expr), self))) & free;
    needs[index] = withNeeds(correlated || compared() || writtenLeft, needs);
  });
  return needs;
}

/** The equalities of a block's inner and semi joins that are on a column which `join` reads. */
function equalitiesOnKeysOf(join: Join, { inputs, conditions }: WrittenBlock): Expr[] {
  const keys = columnsIn(join.conditions);
  const ofSemiJoins = inputs.flatMap((input) => (input.join?.type === 'semi' ? input.join.conditions : []));
  return [...conditions, ...ofSemiJoins].filter(
    (expr) =>
      expr.kind === 'compare' && expr.op === '=' && expr.args.some((arg) => arg.kind === 'column' && keys.has(arg.id)),
  );
}

function withNeeds(set: RelationSet, needs: readonly RelationSet[]): RelationSet {
  return indexesOf(set).reduce((all, index) => all | needs[index], set);
}

type Member = EqualityClass['members'][number];

/** Groups the operands of equalities by transitivity. */
class Equalities {
  private readonly groupOf = new Map<string, Member[]>();

  add(a: Member, b: Member): void {
    const [kept, absorbed] = [this.find(a), this.find(b)];
    if (kept === absorbed) return;
    for (const member of absorbed) {
      kept.push(member);
      this.groupOf.set(exprKey(member.expr), kept);
    }
  }

  groups(): Member[][] {
    return [...new Set(this.groupOf.values())];
  }

  private find(member: Member): Member[] {
    const key = exprKey(member.expr);
    const group = this.groupOf.get(key) ?? [member];
    this.groupOf.set(key, group);
    return group;
  }
}

/** Keeps one member for each relation. That it equals the relation's other members becomes a filter. */
function classOf(group: readonly Member[], filters: Expr[][]): EqualityClass {
  const members: Member[] = [];
  for (const member of group) {
    const sibling = members.find(({ relation }) => relation === member.relation);
    if (sibling) filters[member.relation].push(compare('=', sibling.expr, member.expr));
    else members.push(member);
  }
  return { members, relations: members.reduce((set, { relation }) => set | setOf(relation), 0n) };
}

export function filtered(plan: LogicalPlan, predicates: readonly Expr[]): LogicalPlan {
  if (predicates.length === 0) return plan;
  if (plan.kind !== 'filter' || !plan.predicates.every(isMovable)) return { kind: 'filter', input: plan, predicates };
  const present = new Set(plan.predicates.map(exprKey));
  return { ...plan, predicates: [...plan.predicates, ...predicates.filter((added) => !present.has(exprKey(added)))] };
}
