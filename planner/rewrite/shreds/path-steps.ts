import { unpackArray } from '../../../core/types/array.ts';
import { TEXT } from '../../../core/types/sql-type.ts';
import type { Value } from '../../../core/types/value.ts';
import type { Expr } from '../../logical/expr.ts';

/** What an operator gives of the value that it finds: the value itself, as `->` does, or its text, as `->>` does. */
export type StepResult = 'document' | 'text';

const STEPS: Readonly<Record<StepResult, readonly string[]>> = {
  document: ['->', '#>', 'jsonb_extract_path'],
  text: ['->>', '#>>', 'jsonb_extract_path_text'],
};

/** If the expression takes a part out of a JSONB value by constant keys, a way to read those. */
export function keysOfStep(expr: Expr, result: StepResult): (() => string[] | undefined) | undefined {
  if (expr.kind !== 'call' || !STEPS[result].includes(expr.fn.name)) return undefined;
  const [document, ...others] = expr.args;
  const steps = others.filter((step) => step.kind === 'literal');
  if (document.type.kind !== 'jsonb' || steps.length < others.length) return undefined;
  return () => {
    const keys = expr.fn.name.startsWith('#') ? pathIn(steps[0].value) : steps.map(({ value }) => value);
    return keys?.every((key) => typeof key === 'string') ? keys : undefined;
  };
}

const pathIn = (path: Value): Value[] | undefined => (path instanceof Uint8Array ? unpackArray(path, TEXT) : undefined);
