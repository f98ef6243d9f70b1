import type { Node, SelectStmt, WithClause } from 'libpg-query';
import { QuoinError } from '../../../core/errors.ts';
import { type Name, NameIndex, readName } from '../../../core/names.ts';
import { decimal, MAX_DECIMAL_DIGITS, type SqlType } from '../../../core/types/sql-type.ts';
import { typeKey } from '../../../core/types/text-type.ts';
import { hasVolatileCall } from '../../logical/properties.ts';
import { blame } from '../../parse/excerpt.ts';
import { refuseRest, unsupported, unwrap } from '../../parse/tree.ts';
import { fenced, type Relation, share } from '../build-plan.ts';
import { at, innerScope, type Scope } from '../scope.ts';
import { renameColumns } from './aliases.ts';
import { bindQuery, queryOf } from './query.ts';
import { asPlainUnion, castColumns, commonColumnTypes, type SetQuery, toBranch, union } from './set-operation.ts';

/** A step that is still widening its columns after this many tries widens them in every round. */
const TYPING_TRIES = 3;

/** The scope with the queries of a WITH clause in view. All are bound, so that an unused one still has its errors. */
export function bindWith(clause: WithClause | undefined, scope: Scope): Scope {
  if (!clause) return scope;
  const { ctes = [], recursive = false, ...rest } = clause;
  refuseRest(rest);
  const queries = ctes.map((node, place) => new WithQuery(node, place, recursive, () => whole));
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
  private readonly query: SelectStmt;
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

  constructor(node: Node, place: number, mayRecur: boolean, clauseScope: () => Scope) {
    const { ctename, ctequery, aliascolnames, ctematerialized, ...rest } = unwrap(node, 'CommonTableExpr');
    refuseRest(rest);
    this.name = readName(ctename).text;
    this.place = place;
    this.query = queryOf(ctequery, 'WITH');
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
    return this.isInlined ? this.bind(level) : share(this.clauseScope().binder.context, bound);
  }

  bindOnce(): Relation {
    if (this.bound) return this.bound;
    const { binder, level } = this.clauseScope();
    const readsBefore = binder.reads;
    this.bound = this.bind(level);
    const isCorrelated = binder.levelReadSince(readsBefore, level - 1) !== undefined;
    this.isInlined = isCorrelated || (this.isInlined && !hasVolatileCall(this.bound.plan));
    return this.bound;
  }

  private bind(level: number): Relation {
    const scope = { ...this.clauseScope(), level, visibleWithQueries: this.mayRecur ? Infinity : this.place };
    const { withClause, ...body } = this.query;
    const asUnion = this.mayRecur ? asPlainUnion(body) : undefined;
    this.readSelf = () => {
      throw new QuoinError(
        'invalid_recursion',
        `"${this.name}" can read itself only after the UNION of "anchor UNION [ALL] step".`,
      );
    };
    const relation = at(scope, this.location, () =>
      asUnion
        ? this.bindUnion(asUnion, bindWith(withClause, innerScope(scope)))
        : this.named(bindQuery(this.query, scope)),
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
