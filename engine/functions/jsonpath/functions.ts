// `@?`, `@@` and the `jsonb_path_*` functions. The binder makes `jsonb_path_query` of `jsonb_path_query_array`.

import { QuoinError } from '../../../core/errors.ts';
import { BOOLEAN, JSONB, type SqlType } from '../../../core/types/sql-type.ts';
import type { Value } from '../../../core/types/value.ts';
import { hosted, scalar } from '../define.ts';
import type { ScalarFunction } from '../definition.ts';
import { faultIn, PathFault } from './faults.ts';
import { arrayOf, type Item, isObject, itemOf, jsonOf } from './items.ts';
import { pathOf } from './paths.ts';
import { type Surroundings, Walk } from './walk.ts';

/** `attempt` runs its work, and passes on a fault unless the call is silent. */
type Answer = (walk: Walk, attempt: (work: () => unknown) => void) => Value;

const exists: Answer = (walk, attempt) => {
  let answer: boolean | null = null;
  attempt(() => {
    answer = walk.exists();
  });
  return answer;
};

const fromItems =
  (read: (items: readonly Item[]) => Value): Answer =>
  (walk, attempt) => {
    const items: Item[] = [];
    let answer: Value = null;
    attempt(() => walk.collect(items));
    attempt(() => {
      answer = read(items);
    });
    return answer;
  };

const match = fromItems(([item, another]) => {
  if (another === undefined && (item === 'true' || item === 'false' || item === 'null')) return JSON.parse(item);
  throw new PathFault('singleton_sql_json_item_required', 'the result is not a single boolean.');
});

const ANSWERS: readonly (readonly [string, SqlType, Answer])[] = [
  ['exists', BOOLEAN, exists],
  ['match', BOOLEAN, match],
  ['query_array', JSONB, fromItems((items) => arrayOf(items.map(jsonOf)))],
  ['query_first', JSONB, fromItems((items) => (items.length > 0 ? jsonOf(items[0]) : null))],
];

const NO_VARIABLES: Surroundings = { variable: () => undefined, documentCount: 0, usesZones: false };

function surroundingsOf(json: string, usesZones: boolean): Surroundings {
  const variables = itemOf(json, 1);
  if (isObject(variables))
    return { variable: (name) => variables.member(JSON.stringify(name)), documentCount: 1, usesZones };
  throw new QuoinError(
    'invalid_parameter_value',
    `The variables of a JSON path must be an object, such as '{"min": 1}'.`,
  );
}

function loudly(work: () => unknown): void {
  const fault = faultIn(work);
  if (fault) throw fault.toError();
}

function overloads(name: string, type: SqlType, answer: Answer, usesZones: boolean): ScalarFunction[] {
  const implementation = hosted((json: string, path: string, variables?: string, isSilent?: boolean) => {
    const walk = new Walk(
      pathOf(path),
      itemOf(json, 0),
      surroundingsOf(variables ?? '{}', usesZones),
      isSilent === true,
    );
    return answer(walk, isSilent ? faultIn : loudly);
  });
  const parameters = ['jsonb', 'jsonpath', 'jsonb', 'boolean'] as const;
  return [2, 3, 4].map((count) => scalar(name, parameters.slice(0, count), type, implementation, { makesNulls: true }));
}

function operator(name: string, answer: Answer): ScalarFunction {
  const compute = (json: string, path: string): Value =>
    answer(new Walk(pathOf(path), itemOf(json, 0), NO_VARIABLES, true), faultIn);
  return scalar(name, ['jsonb', 'jsonpath'], BOOLEAN, hosted(compute), { makesNulls: true });
}

export const JSON_PATHS: readonly ScalarFunction[] = [
  operator('@?', exists),
  operator('@@', match),
  ...ANSWERS.flatMap(([name, type, answer]) => [
    ...overloads(`jsonb_path_${name}`, type, answer, false),
    ...overloads(`jsonb_path_${name}_tz`, type, answer, true),
  ]),
];
