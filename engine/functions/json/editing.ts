// More ways to change a JSONB value: inserting, assigning to a subscript, and removing several keys.

import { QuoinError } from '../../../core/errors.ts';
import { checkLimit } from '../../../core/limits.ts';
import { unpackArray } from '../../../core/types/array.ts';
import { itemsOf, jsonArrayText, jsonObjectText } from '../../../core/types/jsonb.ts';
import { JSONB, TEXT } from '../../../core/types/sql-type.ts';
import { quoteText } from '../../../core/types/value-errors.ts';
import { hosted, scalar } from '../define.ts';
import type { ScalarFunction } from '../definition.ts';
import { isContainer, isIndex, kindOf, membersOf } from './document.ts';
import { editPath } from './operations.ts';

type Step = string | null;

/** How many nulls an assignment may add to reach its place in an array. */
const WIDEST_GAP = 1_000_000;

const stepsOf = (path: Uint8Array): Step[] => unpackArray(path, TEXT) as Step[];

function requireStep(step: Step): string {
  if (step !== null) return step;
  throw new QuoinError('null_value_not_allowed', 'No step of a path may be NULL.');
}

/** Counted from the start, and so negative if it is before the first element. */
function placeOf(step: string, elements: readonly string[]): number {
  if (isIndex(step)) return Number(step) + (Number(step) < 0 ? elements.length : 0);
  throw new QuoinError(
    'invalid_text_representation',
    `The step ${quoteText(step)} of a path is not an index of an array.`,
  );
}

function inserted(json: string, path: readonly Step[], value: string, goesAfter: boolean): string {
  if (path.length === 0) return json;
  const [step, deeper] = [requireStep(path[0]), path.slice(1)];
  if (!isContainer(json)) return json;
  if (kindOf(json) === 'object') {
    const members = membersOf(json);
    const old = members.get(step);
    if (deeper.length > 0)
      return old ? jsonObjectText(members.set(step, inserted(old, deeper, value, goesAfter))) : json;
    if (old)
      throw new QuoinError(
        'invalid_parameter_value',
        `The key ${quoteText(step)} exists already. Use jsonb_set to replace it.`,
      );
    return jsonObjectText(members.set(step, value));
  }
  const elements = itemsOf(json);
  const place = placeOf(step, elements);
  if (deeper.length === 0)
    return jsonArrayText(elements.toSpliced(place < 0 ? 0 : place + Number(goesAfter), 0, value));
  return elements[place]
    ? jsonArrayText(elements.with(place, inserted(elements[place], deeper, value, goesAfter)))
    : json;
}

function requireContainer(json: string): string {
  if (isContainer(json)) return json;
  throw new QuoinError('invalid_parameter_value', `A JSON ${kindOf(json)} has no path to change.`);
}

const insert = hosted((json: string, path: Uint8Array, value: string, goesAfter: boolean = false) =>
  inserted(requireContainer(json), stepsOf(path), value, goesAfter),
);

function setLax(
  json: Step,
  path: Uint8Array | null,
  value: Step,
  creates: boolean | null = true,
  ifNull: Step = 'use_json_null',
): Step {
  if (json === null || path === null || creates === null) return null;
  const set = (given: string): string =>
    editPath(json, path, (old) => (old !== undefined || creates ? given : undefined));
  if (value !== null && ifNull !== null) return set(value);
  if (ifNull === 'use_json_null') return set('null');
  if (ifNull === 'delete_key') return editPath(json, path, () => undefined);
  if (ifNull === 'return_target') return json;
  if (ifNull === 'raise_exception')
    throw new QuoinError('null_value_not_allowed', 'The new value for jsonb_set_lax is NULL.');
  const choices = "'use_json_null', 'delete_key', 'return_target' or 'raise_exception'";
  throw new QuoinError('invalid_parameter_value', `The null_value_treatment of jsonb_set_lax must be ${choices}.`);
}

/** Unlike `jsonb_set`, it makes what the path lacks, and fills an array with nulls up to the place. */
function assigned(json: string | undefined, path: readonly string[], value: string): string {
  if (path.length === 0) return value;
  const [step, deeper] = [path[0], path.slice(1)];
  const container = requireContainer(json ?? (isIndex(step) ? '[]' : '{}'));
  if (kindOf(container) === 'object') {
    const members = membersOf(container);
    return jsonObjectText(members.set(step, assigned(members.get(step), deeper, value)));
  }
  const elements = itemsOf(container);
  const place = json === undefined ? Math.max(Number(step), 0) : placeOf(step, elements);
  if (place < 0)
    throw new QuoinError('invalid_parameter_value', `The subscript ${step} is before the start of its array.`);
  checkLimit(place - elements.length, WIDEST_GAP, 'nulls before a new element of a JSON array');
  elements[place] = assigned(elements[place], deeper, value);
  return jsonArrayText(Array.from(elements, (element) => element ?? 'null'));
}

function withoutKeys(json: string, keys: Uint8Array): string {
  const unwanted = new Set(stepsOf(keys));
  if (kindOf(json) === 'object')
    return jsonObjectText(new Map([...membersOf(json)].filter(([key]) => !unwanted.has(key))));
  if (kindOf(json) !== 'array')
    throw new QuoinError('invalid_parameter_value', `Cannot delete from a JSON ${kindOf(json)}.`);
  return jsonArrayText(
    itemsOf(json).filter((element) => kindOf(element) !== 'string' || !unwanted.has(JSON.parse(element))),
  );
}

const LAX_PARAMETERS = ['jsonb', 'text[]', 'jsonb', 'boolean', 'text'] as const;

export const JSON_EDITING: readonly ScalarFunction[] = [
  scalar('jsonb_insert', ['jsonb', 'text[]', 'jsonb'], JSONB, insert),
  scalar('jsonb_insert', ['jsonb', 'text[]', 'jsonb', 'boolean'], JSONB, insert),
  ...[3, 4, 5].map((count) =>
    scalar('jsonb_set_lax', LAX_PARAMETERS.slice(0, count), JSONB, hosted(setLax), { strict: false, makesNulls: true }),
  ),
  scalar('-', ['jsonb', 'text[]'], JSONB, hosted(withoutKeys)),
];

/** What `SET document[…] = value` becomes. */
export const JSON_ASSIGNMENT: ScalarFunction = scalar(
  'jsonb_assign',
  ['jsonb', 'text[]', 'jsonb'],
  JSONB,
  hosted((json: string, path: Uint8Array, value: string) => assigned(json, stepsOf(path).map(requireStep), value)),
);
