/** The JSON type cannot be compared, and so cannot go everywhere. It and row values are made and read within one operation. */

import type { Operation } from './operations.ts';
import type { Type } from './tables.ts';

type Operations = Readonly<Partial<Record<Type, readonly Operation[]>>>;

const DOCUMENT =
  "json_build_object('n', {int}, 's', {text}, 'a', json_build_array({text}, null, {boolean}), 'n', {date})";
const CONTAINER = "jsonb_build_object('a', jsonb_build_array({int}, {jsonb}), 'o', jsonb_build_object('s', {text}))";

export const JSON_SCALARS: Operations = {
  int: [
    'json_array_length(json_array({int}, {text}, {date}))',
    '(row({int}, {text})).f1',
    "(to_json(json_populate_record(row(0, true), json_build_object('f1', {int}))) ->> 'f1')::int",
  ],
  text: [
    `${DOCUMENT}::text`,
    `(${DOCUMENT} ->> 'n')`,
    `(${DOCUMENT} #>> array['a', ({int} % 4)::text])`,
    `json_strip_nulls(${DOCUMENT}, {boolean})::text`,
    'json_typeof({jsonb}::json -> ({int} % 3))',
    'row_to_json(row({int}, {text}, row({timestamp}, {uuid}), {bytea}))::text',
    'to_json(array[row({text}, {timestamptz})])::text',
    "json_object('a': {int}, coalesce({text}, ''): {time} absent on null returning text)",
    'json_serialize(json_scalar({text}))',
    'row({text}, {boolean}, row({text}, {date}))::text',
    'to_json(case when {boolean} then row({text}, {int}) end)::text',
  ],
  boolean: [
    '({text} is json)',
    '({jsonb} is json object)',
    "({jsonb} ?| array[{text}, 's'])",
    "({jsonb} ?& array[{text}, 's'])",
    '(coalesce(row({numeric}, {text}), null) <= coalesce(row({numeric}, {text}), null))',
    '(case when {boolean} then row({int}, {text}) end is not null)',
  ],
  jsonb: [
    "({jsonb}::json -> 'o')::jsonb",
    'to_jsonb(row({numeric}, array[{text}], {jsonb}))',
    `jsonb_insert(${CONTAINER}, array['a', ({int} % 5)::text], {jsonb}, {boolean})`,
    `jsonb_set_lax(${CONTAINER}, '{o,s}', {jsonb}, {boolean}, 'delete_key')`,
    `(${CONTAINER} - array[{text}, 'o'])`,
    'jsonb_strip_nulls({jsonb}, {boolean})',
    "jsonb_object(array['a', {text}])",
  ],
};

export const JSON_AGGREGATES: Operations = {
  text: [
    'json_agg(@{text} order by $0)#::text',
    'json_agg_strict(@{int} order by $0 desc)#::text',
    'json_agg(row({int}, {text}) order by $0, $1)#::text',
    "json_object_agg(coalesce({text}, ''), {date} order by $0, $1)#::text",
  ],
};
