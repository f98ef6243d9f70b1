// The parts of a document as arrays, which the binder unnests.

import { QuoinError } from '../../../core/errors.ts';
import { packArray } from '../../../core/types/array.ts';
import { jsonObjectText } from '../../../core/types/jsonb.ts';
import { arrayOf, JSONB, type SqlType, TEXT } from '../../../core/types/sql-type.ts';
import { hosted, NEVER_FAILS, scalar } from '../define.ts';
import type { ScalarFunction } from '../definition.ts';
import { asText, itemsOf, type JsonKind, kindOf, membersOf } from './document.ts';

function requireKind(json: string, wanted: JsonKind): string {
  if (kindOf(json) === wanted) return json;
  throw new QuoinError(
    'invalid_parameter_value',
    `A JSON ${wanted} is needed here, but one value is a JSON ${kindOf(json)}. Test with jsonb_typeof first.`,
  );
}

const elements = (json: string): string[] => itemsOf(requireKind(json, 'array'));
const members = (json: string): [string, string][] => [...membersOf(requireKind(json, 'object'))];

const mergeObjects = (json: string): string => jsonObjectText(new Map(elements(json).flatMap(members)));

function parts(name: string, item: SqlType, partsOf: (json: string) => (string | null)[]): ScalarFunction {
  const list = (json: string): Uint8Array => packArray(partsOf(json), item);
  return scalar(name, ['jsonb'], arrayOf(item), hosted(list));
}

export const JSON_SETS: readonly ScalarFunction[] = [
  scalar('jsonb_object_agg', ['jsonb'], JSONB, hosted(mergeObjects), NEVER_FAILS),
  parts('jsonb_array_elements', JSONB, elements),
  parts('jsonb_array_elements_text', TEXT, (json) => elements(json).map(asText)),
  parts('jsonb_object_keys', TEXT, (json) => members(json).map(([key]) => key)),
  parts('jsonb_each', JSONB, (json) => members(json).map(([, value]) => value)),
  parts('jsonb_each_text', TEXT, (json) => members(json).map(([, value]) => asText(value))),
];
