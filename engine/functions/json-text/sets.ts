// The parts of a JSON text as arrays, which the binder unnests.

import { packArray } from '../../../core/types/array.ts';
import type { SqlType } from '../../../core/types/sql-type.ts';
import { arrayOf, JSON_TYPE, TEXT } from '../../../core/types/sql-type.ts';
import { hosted, scalar } from '../define.ts';
import type { ScalarFunction } from '../definition.ts';
import { contentOf, membersOfText, partsOfText, readable, requireKindOfText } from './parts.ts';

const elements = (json: string): string[] => partsOfText(requireKindOfText(json, 'array'));
const members = (json: string): [string, string][] => membersOfText(requireKindOfText(readable(json), 'object'));

function parts(name: string, item: SqlType, partsOf: (json: string) => (string | null)[]): ScalarFunction {
  return scalar(
    name,
    ['json'],
    arrayOf(item),
    hosted((json: string) => packArray(partsOf(json), item)),
  );
}

export const JSON_TEXT_SETS: readonly ScalarFunction[] = [
  parts('json_array_elements', JSON_TYPE, elements),
  parts('json_array_elements_text', TEXT, (json) => elements(readable(json)).map(contentOf)),
  parts('json_object_keys', TEXT, (json) => members(json).map(([key]) => key)),
  parts('json_each', JSON_TYPE, (json) => members(json).map(([, value]) => value)),
  parts('json_each_text', TEXT, (json) => members(json).map(([, value]) => contentOf(value))),
];
