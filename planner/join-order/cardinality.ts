import { required } from '../../core/errors.ts';
import { type ColumnEstimate, equated, type RowsEstimate } from '../estimate/column-estimate.ts';
import type { Estimator } from '../estimate/estimator.ts';
import { estimateExpr } from '../estimate/expression.ts';
import { type KeyPair, keySelectivity, Matching } from '../estimate/join-estimate.ts';
import { selectivityOf } from '../estimate/selectivity.ts';
import { splitConditions } from '../logical/join-keys.ts';
import type { Join } from '../logical/plan.ts';
import { includes, indexesOf, overlaps, type RelationSet, setOf } from './relation-set.ts';
import type { JoinBlock } from './relations.ts';

/** An equality class, with the estimate of its column in each set of its relations that has been asked for. */
interface KeyClass {
  readonly relations: RelationSet;
  readonly columns: Map<RelationSet, ColumnEstimate>;
}

/** What an attached relation's join does to each left row, wherever it is placed. */
export interface Effect {
  /** The share of left rows that are kept. */
  readonly kept: number;
  /** The right rows that agree with one left row on the keys. Undefined if there are no keys. */
  readonly matchesPerRow?: number;
}

/** Estimates joins of a block's relations with the estimator's formulas, without building plans for them. */
export class Cardinality {
  readonly relationRows: readonly number[];
  /** For each relation that is attached. */
  readonly effects: readonly (Effect | undefined)[];
  private readonly classesOf: KeyClass[][];
  private readonly predicates: readonly { readonly needs: RelationSet; readonly share: number }[];

  constructor({ relations, classes, predicates, owners }: JoinBlock, estimator: Estimator) {
    const inputs = relations.map(({ plan }) => estimator.estimate(plan));
    this.relationRows = inputs.map(({ rows }) => rows);
    const all: RowsEstimate = {
      rows: Math.max(...this.relationRows),
      column: (id) => inputs[owners.get(id) ?? 0].column(id),
    };
    this.effects = relations.map(
      ({ attachment }, index) => attachment && effectOf(attachment.join, all, inputs[index]),
    );
    this.predicates = predicates.map(({ expr, needs }) => ({ needs, share: selectivityOf([expr], all) }));
    this.classesOf = relations.map(() => []);
    for (const { members, relations: set } of classes) {
      const keyClass: KeyClass = { relations: set, columns: new Map() };
      for (const { relation, expr } of members) {
        keyClass.columns.set(setOf(relation), estimateExpr(expr, inputs[relation]));
        this.classesOf[relation].push(keyClass);
      }
    }
  }

  /** The share of pairs that agree on every class that spans two sets. It is quickest with the smaller set second. */
  keyShare(a: RelationSet, b: RelationSet): number {
    const spanning: KeyClass[] = [];
    const pairs: KeyPair[] = [];
    for (const index of indexesOf(b)) {
      for (const keyClass of this.classesOf[index]) {
        if (!overlaps(keyClass.relations, a) || spanning.includes(keyClass)) continue;
        spanning.push(keyClass);
        pairs.push({
          left: columnIn(keyClass, keyClass.relations & a),
          right: columnIn(keyClass, keyClass.relations & b),
        });
      }
    }
    return keySelectivity(pairs);
  }

  /** The share of rows that pass the predicates which joining two sets makes it possible to test. */
  predicateShare(a: RelationSet, b: RelationSet): number {
    let product = 1;
    for (const { needs, share } of this.predicates) if (isFirstCovered(needs, a, b)) product *= share;
    return product;
  }
}

/** Whether the join of two sets is the lowest that has all of `needs`. */
export function isFirstCovered(needs: RelationSet, a: RelationSet, b: RelationSet): boolean {
  return overlaps(needs, a) && overlaps(needs, b) && includes(a | b, needs);
}

function columnIn(keyClass: KeyClass, set: RelationSet): ColumnEstimate {
  let column = keyClass.columns.get(set);
  if (!column) {
    const first = set & -set;
    column = equated(required(keyClass.columns.get(first), 'a key column'), columnIn(keyClass, set ^ first));
    keyClass.columns.set(set, column);
  }
  return column;
}

function effectOf(join: Join, left: RowsEstimate, right: RowsEstimate): Effect {
  const matching = new Matching(splitConditions(join), left, right);
  const matchesPerRow = matching.hasKeys ? right.rows * matching.keyShare : undefined;
  if (join.type === 'semi') return { kept: matching.matchedShare('left'), matchesPerRow };
  return { kept: join.type === 'anti' ? matching.unmatchedShare('left') : 1, matchesPerRow };
}
