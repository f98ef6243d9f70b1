import { describe, expect, it } from 'vitest';
import { checkPlan } from '../../planner/physical/check.ts';
import { planQuery, type QueryPlan } from '../../planner/plan-query.ts';
import { bindSelect, madeUpTable } from '../support/planning.ts';

const TABLES = [
  madeUpTable('large', 1_000_000, { id: 'int', ref: 'int' }),
  madeUpTable('small', 100, { key: 'int', label: 'text' }),
];

function planOf(sql: string): QueryPlan {
  const { query, context } = bindSelect(sql, TABLES);
  const plan = planQuery(query, context, { joinMode: 'auto', shares: 1 });
  checkPlan(plan);
  return plan;
}

/** Checks the plan with other fields in the operator under its root. */
function checking(plan: QueryPlan, changed: object): () => void {
  return () => checkPlan({ ...plan, root: { ...plan.root, input: { ...plan.root.input, ...changed } } });
}

describe('the plan checker rejects', () => {
  it('a sort that does not deliver the order that is needed', () => {
    const plan = planOf('select id, ref from large order by id, ref desc');
    const { keys } = plan.root.input;
    expect(checking(plan, { keys: keys.slice(0, 1) })).toThrow(/order/);
    expect(checking(plan, { keys: keys.toReversed() })).toThrow(/order/);
    expect(checking(plan, { keys: keys.map((key) => ({ ...key, descending: false })) })).toThrow(/order/);
  });

  it('an operator that is placed apart from the rows that it streams', () => {
    const plan = planOf('select id, label from large join small on ref = key');
    expect(checking(plan, { large: { ...plan.root.input.large, runsOn: 'UM' } })).toThrow(/placed/);
  });

  it('work on the PPs in a centralized plan', () => {
    expect(() => checkPlan({ ...planOf('select id from large'), joinMode: 'centralized' })).toThrow(/centralized/);
  });

  it('a hash map that lacks a column', () => {
    expect(checking(planOf('select id, label from large join small on ref = key'), { smallColumns: [] })).toThrow(
      /label/,
    );
  });

  it('a fragment that runs before its input', () => {
    const plan = planOf('select id, label from large join small on ref = key');
    expect(() => checkPlan({ ...plan, fragments: plan.fragments.toReversed() })).toThrow(/before/);
  });
});
