import type { Node, WithClause } from 'libpg-query';
import { QuoinError, required } from '../../../core/errors.ts';
import { type Name, NameIndex, readName } from '../../../core/names.ts';
import { decimal, MAX_DECIMAL_DIGITS, type SqlType } from '../../../core/types/sql-type.ts';
import { typeKey } from '../../../core/types/text-type.ts';
import { freshColumn } from '../../logical/construct.ts';
import { hasVolatileCall } from '../../logical/properties.ts';
import { givesSameRows } from '../../logical/repeatable.ts';
import { blame } from '../../parse/excerpt.ts';
import { holdsWrite, refuseRest, rowWriteOf, unsupported, unwrap } from '../../parse/tree.ts';
import type { Binder } from '../binder.ts';
import { columnsOf, fenced, oneRow, type Relation, share } from '../build-plan.ts';
import { at, innerScope, type Scope } from '../scope.ts';
import { renameColumns } from './aliases.ts';
import { bindQuery, queryOf } from './query.ts';
import { asPlainUnion, castColumns, commonColumnTypes, type SetQuery, toBranch, union } from './set-operation.ts';

/** A step that is still widening its columns after this many tries widens them in every round. */
const TYPING_TRIES = 3;

const RETURNS_NOTHING: Relation = { plan: oneRow(), outputs: [] };

/** The scope with the queries of a WITH clause in view. All are bound, so that an unused one still has its errors. */
export function bindWith(clause: WithClause | undefined, scope: Scope): Scope {
  if (!clause) return scope;
  const { ctes = [], recursive = false, ...rest } = clause;
  refuseRest(rest);
  const writes = holdsWrite(clause);
  if (writes && clause !== scope.binder.writes.clause) {
    throw unsupported("A write in any WITH but a statement's own", 'Move it to the start of the statement.');
  }
  const queries = ctes.map((node, place) => new WithQuery(node, place, recursive, writes, () => whole));
  const whole: Scope = { ...scope, withQueries: new NameIndex(queries) };
  const names = new Set<string>();
  for (const query of queries) {
    if (names.has(query.name))
      throw blame(
        new QuoinError('duplicate_alias', `The WITH query "${query.name}" is defined twice.`),
        query.location,
      );
    names.add(query.name);
  }
  for (const query of queries) query.bindOnce();
  return whole;
}

/** The innermost WITH query of that name that can be seen from the scope. */
export function findWithQuery(name: Name, from: Scope): WithQuery | undefined {
  for (let scope: Scope | undefined = from; scope; scope = scope.outer) {
    const { withQueries, visibleWithQueries } = scope;
    const query = withQueries?.match(name).find(({ place }) => place < visibleWithQueries);
    if (query) return query;
  }
}

/** One named query of a WITH clause. */
export class WithQuery {
  readonly name: string;
  readonly place: number;
  private readonly body: Node;
  private readonly columnNames: readonly Node[] | undefined;
  readonly location: number | undefined;
  private readonly mayRecur: boolean;
  private readonly isMaterialized: boolean;
  private readonly clauseScope: () => Scope;
  /** Bound afresh for each reading, either on request or because it depends on an enclosing query's row. */
  private isInlined: boolean;
  private bound: Relation | undefined;
  /** What the query's own name means while it is being bound. */
  private readSelf: ((location: number | undefined) => Relation) | undefined;

  constructor(
    node: Node,
    place: number,
    mayRecur: boolean,
    private readonly isBesideWrites: boolean,
    clauseScope: () => Scope,
  ) {
    const { ctename, ctequery, aliascolnames, ctematerialized, ...rest } = unwrap(node, 'CommonTableExpr');
    refuseRest(rest);
    this.name = readName(ctename).text;
    this.place = place;
    this.body = required(ctequery, 'a WITH query');
    this.columnNames = aliascolnames;
    this.location = rest.location;
    this.mayRecur = mayRecur;
    this.clauseScope = clauseScope;
    this.isMaterialized = ctematerialized === 'CTEMaterializeAlways';
    this.isInlined = ctematerialized === 'CTEMaterializeNever';
  }

  /** `level` is the reader's. A fresh copy is bound inside that level, so that its own reads seem to be no one else's. */
  read(level: number, location: number | undefined): Relation {
    if (this.readSelf) return this.readSelf(location);
    const bound = this.bindOnce();
    if (bound === RETURNS_NOTHING) throw unsupported(`Reading "${this.name}", which has no RETURNING,`);
    return this.isInlined ? this.bind(level) : share(this.clauseScope().binder.context, bound);
  }

  bindOnce(): Relation {
    if (this.bound) return this.bound;
    const { binder, level } = this.clauseScope();
    const readsBefore = binder.reads;
    this.bound = rowWriteOf(this.body) ? this.bindWrite() : this.bind(level);
    if (this.isBesideWrites && this.bound !== RETURNS_NOTHING) {
      this.isInlined = false;
      this.bound = sameForAllSteps(this.bound, binder);
    }
    const isCorrelated = binder.levelReadSince(readsBefore, level - 1) !== undefined;
    this.isInlined = isCorrelated || (this.isInlined && !hasVolatileCall(this.bound.plan));
    return this.bound;
  }

  private scopeAt(level: number): Scope {
    return { ...this.clauseScope(), level, visibleWithQueries: this.mayRecur ? Infinity : this.place };
  }

  private bindWrite(): Relation {
    const scope = this.scopeAt(this.clauseScope().level);
    this.readSelf = () => {
      throw new QuoinError('invalid_recursion', `"${this.name}" is a write, and so cannot read itself.`);
    };
    const returned = at(scope, this.location, () => scope.binder.byKind.write(this.body, innerScope(scope)));
    this.readSelf = undefined;
    return returned ? this.named(returned) : RETURNS_NOTHING;
  }

  private bind(level: number): Relation {
    const scope = this.scopeAt(level);
    const query = queryOf(this.body, 'WITH');
    const { withClause, ...body } = query;
    const asUnion = this.mayRecur ? asPlainUnion(body) : undefined;
    this.readSelf = () => {
      throw new QuoinError(
        'invalid_recursion',
        `"${this.name}" can read itself only after the UNION of "anchor UNION [ALL] step".`,
      );
    };
    const relation = at(scope, this.location, () =>
      asUnion ? this.bindUnion(asUnion, bindWith(withClause, innerScope(scope))) : this.named(bindQuery(query, scope)),
    );
    this.readSelf = undefined;
    return this.isMaterialized ? fenced(relation) : relation;
  }

  private named(relation: Relation): Relation {
    return renameColumns(relation, this.columnNames, this.name);
  }

  /** The step is bound against the anchor's types, and again if it widens them. */
  private bindUnion({ all, larg, rarg }: SetQuery, scope: Scope): Relation {
    const { binder } = scope;
    const { context } = binder;
    const anchor = this.named(bindQuery(larg, scope));
    const id = binder.recursionCount++;
    let types = anchor.outputs.map(({ column }) => roomy(column.type));
    const newOutputs = (): Relation['outputs'] =>
      anchor.outputs.map(({ name }, place) => ({ name, column: context.newColumn(name, types[place]) }));

    for (let tries = 0; tries < TYPING_TRIES; tries++) {
      let working: Relation | undefined;
      // An inlined WITH query binds one reference several times.
      const references = new Set<number | undefined>();
      this.readSelf = (location) => {
        if (references.add(location).size > 1)
          throw new QuoinError('invalid_recursion', `The recursive query "${this.name}" can read itself only once.`);
        // Like an outer column, the working table changes from round to round.
        binder.noteRead(scope.level);
        const outputs = newOutputs();
        working = {
          plan: { kind: 'workingTable', recursionId: id, columns: outputs.map(({ column }) => column) },
          outputs,
        };
        return working;
      };
      const step = bindQuery(rarg, scope);
      if (!working) return union([anchor, step], all, context);
      const widened = commonColumnTypes([working, step], 'UNION').map(roomy);
      if (widened.every((type, place) => typeKey(type) === typeKey(types[place]))) {
        const outputs = newOutputs();
        const [first, next] = [anchor, step].map((part) => toBranch(castColumns(part, types, context)));
        const columns = outputs.map(({ column }) => column);
        return { plan: { kind: 'recursion', id, columns, anchor: first, step: next, distinct: !all }, outputs };
      }
      types = widened;
    }
    throw unsupported('A column whose type widens in each round of a recursion', 'Cast it in the first query.');
  }
}

/** A DECIMAL may gain digits in every round, so it gets all there are. */
function roomy(type: SqlType): SqlType {
  return type.kind === 'decimal' ? decimal(MAX_DECIMAL_DIGITS, type.scale) : type;
}

/** Each step of a write is a query of its own, so one that might give other rows a second time is kept for them all. */
function sameForAllSteps(relation: Relation, { writes, context }: Binder): Relation {
  if (givesSameRows(relation.plan)) return relation;
  const columns = columnsOf(relation);
  const given = writes.stage({ rows: writes.addQuery(relation.plan, columns), draws: [] }, columns);
  const outputs = relation.outputs.map(({ name, column }) => ({ name, column: freshColumn(column, context) }));
  return {
    plan: writes.scanInto(
      given,
      outputs.map(({ column }) => column),
    ),
    outputs,
  };
}
