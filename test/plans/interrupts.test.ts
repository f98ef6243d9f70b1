import { expect, test } from 'vitest';
import { explainPlan } from '../../planner/explain/explain.ts';
import { interruptibly } from '../../planner/interrupts.ts';
import { PreparedQueries } from '../../planner/prepare/prepared-queries.ts';
import { RelationIndex } from '../../planner/relation-index.ts';
import { bindSelect, madeUpTable } from '../support/planning.ts';

const tables = [madeUpTable('t', 1000, { a: 'int', b: 'int' })];
const joins = Array.from({ length: 8 }, (_, n) => `join t t${n} on t${n}.a = t.b + ${n}`);
const text = `select (select max(a) from t u where u.b = t.a) from t ${joins.join(' ')}`;

function plan(cache) {
  const { query, context } = bindSelect(text, tables);
  return cache.plan(query, { own: RelationIndex.of(tables) }, context, { joinMode: 'auto', shares: 1 }).plan;
}

test('planning can be stopped at many points, and leaves nothing half made', () => {
  const cache = new PreparedQueries(() => undefined);
  const stop = new Error('stop');
  let stops = 0;
  const isStoppedAt = (checks) => {
    let left = checks;
    const throwIfCancelled = () => {
      if (left-- === 0) throw stop;
    };
    try {
      interruptibly({ throwIfCancelled }, () => plan(cache));
      return false;
    } catch (error) {
      expect(error).toBe(stop);
      return true;
    }
  };
  while (isStoppedAt(stops)) stops++;
  expect(stops).toBeGreaterThan(10);
  expect(explainPlan(plan(cache)).text).toBe(explainPlan(plan(new PreparedQueries(() => undefined))).text);
});
