import type { Node, WindowDef } from 'libpg-query';
import { QuoinError, required } from '../../../core/errors.ts';
import { suggestName } from '../../../core/names.ts';
import type { SqlType } from '../../../core/types/sql-type.ts';
import { type Column, type Expr, exprKey } from '../../logical/expr.ts';
import type { LogicalPlan, WindowCall } from '../../logical/plan.ts';
import { refuseRest, unsupported, unwrap } from '../../parse/tree.ts';
import { unify } from '../../typing/coercion.ts';
import { settle } from '../../typing/untyped.ts';
import { type Ordering, Projection } from '../build-plan.ts';
import { equalityKey, resolveOverload } from '../call.ts';
import { bindAggregateUse, type Callee } from '../expressions/aggregate.ts';
import type { CallBody } from '../expressions/call-parts.ts';
import { bindExpr, bindExprs } from '../expressions/expression.ts';
import { at, inClause, type Scope } from '../scope.ts';
import { bindOrderings } from './ordering.ts';
import { type BoundFrame, bindFrame, hasFrameClause, placeFrame } from './window-frame.ts';

interface Definition {
  readonly partitionBy: readonly Expr[];
  readonly orderBy: readonly Ordering[];
  readonly frame: BoundFrame;
  readonly hasFrameClause: boolean;
}

interface WindowFunction {
  readonly args: readonly Expr[];
  readonly type: SqlType;
  readonly filter?: Expr;
}

interface PendingCall extends WindowFunction {
  readonly column: Column;
  readonly name: string;
  readonly frame: BoundFrame;
}

/** Calls that partition and order their rows alike, and so share one node. */
interface Pass {
  readonly partitionBy: readonly Expr[];
  readonly orderBy: readonly Ordering[];
  readonly location: number | undefined;
  readonly calls: Map<string, PendingCall>;
}

/** Collects one query's window calls. */
export class Windows {
  private readonly scope: Scope;
  private readonly named = new Map<string, Definition>();
  private readonly passes = new Map<string, Pass>();

  constructor(windowClause: readonly Node[] | undefined, scope: Scope) {
    this.scope = scope;
    for (const node of windowClause ?? []) {
      const { name = '', ...definition } = unwrap(node, 'WindowDef');
      at(scope, definition.location, () => {
        if (this.named.has(name)) throw new QuoinError('duplicate_window', `The window "${name}" is defined twice.`);
        this.named.set(name, this.define(definition));
      });
    }
  }

  /** The column that will hold the call's result. */
  bindCall(callee: Callee, body: CallBody, { name: reference, ...written }: WindowDef, scope: Scope): Column {
    const operandScope = inClause(scope, 'the arguments of a window function', { grouping: scope.collectors.grouping });
    const { name } = callee;
    const fn = bindWindowFunction(callee, body, operandScope);
    const {
      partitionBy,
      orderBy: keys,
      frame,
    } = at(scope, written.location, () => {
      const inline = this.define(written);
      return reference === undefined ? inline : this.find(reference);
    });
    const orderBy = frame.key ? [{ ...keys[0], expr: frame.key }] : keys;

    const order = orderBy.map(({ expr, descending, nullsFirst }) => [exprKey(expr), descending, nullsFirst]);
    const passKey = `${partitionBy.map(exprKey).sort()};${order}`;
    const pass = this.passes.get(passKey) ?? { partitionBy, orderBy, location: body.location, calls: new Map() };
    this.passes.set(passKey, pass);

    const callKey = [name, fn.args.map(exprKey), fn.filter && exprKey(fn.filter), frame.identity].join(';');
    const call = pass.calls.get(callKey) ?? {
      ...fn,
      name,
      frame,
      column: scope.binder.context.newColumn(name, fn.type),
    };
    pass.calls.set(callKey, call);
    return call.column;
  }

  /** Adds the calls' columns to the query's groups or rows. `regroup` translates an expression to read those. */
  plan(input: LogicalPlan, regroup: (expr: Expr) => Expr): LogicalPlan {
    let plan = input;
    for (const pass of this.passes.values())
      plan = at(this.scope, pass.location, () => this.planPass(pass, plan, regroup));
    return plan;
  }

  private planPass(pass: Pass, input: LogicalPlan, regroup: (expr: Expr) => Expr): LogicalPlan {
    const { context } = this.scope.binder;
    const operands = new Projection(context, input);
    const operand = (expr: Expr): Expr => operands.operand(regroup(expr));
    const partitionBy = [
      ...new Set(pass.partitionBy.map((expr) => operands.column(equalityKey(context, regroup(expr)), 'partition'))),
    ];
    const orderBy = operands.sortKeys(pass.orderBy.map((key) => ({ ...key, expr: regroup(key.expr) })));
    const calls = [...pass.calls.values()].map(
      ({ column, name, args, filter, frame }): WindowCall => ({
        column,
        name,
        args: args.map(operand),
        filter: filter && operand(filter),
        frame: placeFrame(frame, orderBy[0], context),
      }),
    );
    return { kind: 'window', input: operands.besideInput(), partitionBy, orderBy, calls };
  }

  private define(written: WindowDef): Definition {
    const { refname, partitionClause, orderClause, frameOptions = 0, startOffset, endOffset, ...rest } = written;
    refuseRest(rest);
    const { scope } = this;
    let partitionBy: readonly Expr[] = bindExprs(partitionClause, scope).map(settle);
    let orderBy: readonly Ordering[] = bindOrderings(orderClause, scope, (node) => settle(bindExpr(node, scope)));
    if (refname !== undefined) {
      const base = this.find(refname);
      if (base.hasFrameClause || partitionClause || (orderClause && base.orderBy.length > 0)) {
        const rule = 'only with an ORDER BY or a frame that it lacks, and only if it has no frame';
        throw new QuoinError('windowing_error', `The window "${refname}" can be extended ${rule}.`);
      }
      partitionBy = base.partitionBy;
      if (!orderClause) orderBy = base.orderBy;
    }
    const frame = bindFrame({ frameOptions, startOffset, endOffset }, orderBy, scope);
    return { partitionBy, orderBy, frame, hasFrameClause: hasFrameClause(frameOptions) };
  }

  private find(name: string): Definition {
    const definition = this.named.get(name);
    if (definition) return definition;
    throw new QuoinError('NAME', `There is no window "${name}".${suggestName(name, this.named.keys())}`);
  }
}

function bindWindowFunction(callee: Callee, body: CallBody, scope: Scope): WindowFunction {
  const { name } = callee;
  const { agg_distinct, agg_order, agg_within_group, ...plain } = body;
  if (agg_distinct) throw unsupported('DISTINCT in a window function');
  if (agg_order || agg_within_group) throw unsupported('ORDER BY among the arguments of a window function');
  const { functions } = scope.binder.context;
  if (functions.aggregates.has(name)) return bindAggregateUse(callee, plain, scope);

  const { args, agg_filter, agg_star, ...rest } = plain;
  refuseRest(rest);
  if (agg_filter || agg_star)
    throw new QuoinError('wrong_object_type', `${name} is not an aggregate, so it takes no * or FILTER.`);
  const operands = bindExprs(args, scope);
  if ((name === 'lag' || name === 'lead') && operands.length === 3) {
    [operands[0], operands[2]] = unify([operands[0], operands[2]], name);
  }
  return resolveOverload(name, required(functions.windows.get(name), name), operands);
}
