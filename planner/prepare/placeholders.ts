import { type SqlType, typeName } from '../../core/types/sql-type.ts';
import { type Value, valueKey } from '../../core/types/value.ts';
import type { Placeholder } from '../logical/expr.ts';
import { type Expr, exprKey, type Literal, mapArgs } from '../logical/expr.ts';
import { mapExpressions } from '../logical/map-expressions.ts';
import type { LogicalPlan } from '../logical/plan.ts';
import { mapInputs, rewriteWithSources } from '../logical/traverse.ts';
import { pinned } from './run-literals.ts';
import type { RunInputs, RunValue } from './run-value.ts';

/** A longer list is searched rather than tested value by value, and stays part of the plan's shape. */
export const MAX_SLOTTED_LIST = 8;

/**
 * Takes the constants out of expressions, and leaves placeholders. Equal constants share a slot, so whatever a plan
 * makes of two expressions being the same holds for every query of its shape. NULL, true and false stay.
 */
export class Placeholders {
  /** By slot. */
  readonly values: Value[] = [];
  private readonly slots = new Map<string, number>();
  /** The slots of run literals. */
  private readonly varying = new Map<number, RunValue<Literal>>();

  readonly inExpr = (expr: Expr): Expr => {
    const { type, args } = expr;
    if (expr.kind === 'placeholder') return { ...expr, slot: this.slotOf(expr.example, type) };
    if (expr.kind === 'literal' && expr.run) {
      const example = expr.run.example.value;
      const slot = this.slotFor(exprKey(expr), example);
      this.varying.set(slot, expr.run);
      return { kind: 'placeholder', type, args, slot, example };
    }
    if (expr.kind === 'literal' && expr.value !== null && type.kind !== 'boolean') {
      return { kind: 'placeholder', type, args, slot: this.slotOf(expr.value, type), example: expr.value };
    }
    if (expr.kind !== 'inList' || expr.values.length > MAX_SLOTTED_LIST) return mapArgs(expr, this.inExpr);
    if (expr.values.items) {
      const items = expr.values.items.map(this.inExpr) as Placeholder[];
      const [values, slots] = [items.map(({ example }) => example), items.map(({ slot }) => slot)];
      return { ...expr, args: [this.inExpr(args[0])], values, slots };
    }
    const slots = expr.values.map((value) => this.slotOf(value, args[0].type));
    return { ...expr, args: [this.inExpr(args[0])], slots };
  };

  /** The literal arguments of aggregates and windows stay too, since their definitions may depend on them. */
  inPlan(root: LogicalPlan): LogicalPlan {
    const belowTop = (expr: Expr): Expr => (expr.kind === 'literal' ? pinned(expr) : this.inExpr(expr));
    const replace = (plan: LogicalPlan): LogicalPlan => {
      const node = mapInputs(plan, replace);
      return mapExpressions(node, node.kind === 'window' ? pinned : node.kind === 'aggregate' ? belowTop : this.inExpr);
    };
    return rewriteWithSources(root, replace);
  }

  valuesIn(inputs: RunInputs): readonly Value[] {
    if (this.varying.size === 0) return this.values;
    return this.values.map((value, slot) => this.varying.get(slot)?.in(inputs).value ?? value);
  }

  private slotOf(value: Value, type: SqlType): number {
    return this.slotFor(`${typeName(type)} ${valueKey(value)}`, value);
  }

  private slotFor(key: string, value: Value): number {
    const slot = this.slots.get(key) ?? this.values.push(value) - 1;
    this.slots.set(key, slot);
    return slot;
  }
}

/** The same expression, with other values as its examples. Returns `expr` itself if they are plainly the same. */
export function withExamples(expr: Expr, values: readonly Value[]): Expr {
  if (expr.kind === 'placeholder')
    return expr.example === values[expr.slot] ? expr : { ...expr, example: values[expr.slot] };
  const mapped = mapArgs(expr, (arg) => withExamples(arg, values));
  if (mapped.kind !== 'inList' || !mapped.slots) return mapped;
  const listed = mapped.slots.map((slot) => values[slot]);
  return listed.every((value, index) => value === mapped.values[index]) ? mapped : { ...mapped, values: listed };
}
