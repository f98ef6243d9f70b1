// JSON_EXISTS, JSON_VALUE, JSON_QUERY and JSON_TABLE. They answer in text that is sure to be valid, which the query casts.

import { ANSWER, type Call, type Question, type RowPattern } from '../../../core/jsonpath/questions.ts';
import { stringOf } from '../../../core/types/json-text.ts';
import { formatArray, severalDimensions } from '../../../core/types/parse-array.ts';
import { parseValue } from '../../../core/types/parse-value.ts';
import { isDocument, JSONB, type SqlType, TEXT } from '../../../core/types/sql-type.ts';
import { withinLength } from '../../../core/types/text-type.ts';
import type { Value } from '../../../core/types/value.ts';
import { hosted, hostedWithTypes, scalar } from '../define.ts';
import type { ScalarFunction } from '../definition.ts';
import { Datetime } from './datetime.ts';
import { faultIn, PathFault, softly } from './faults.ts';
import { arrayOf, Container, Gauge, type Item, isArray, isString, itemOf, jsonOf } from './items.ts';
import { pathOf, remembering } from './paths.ts';
import { type Surroundings, Walk } from './walk.ts';

function answer(question: Question, root: Item, path: string, surroundings: Surroundings): string | null {
  const { form, type, subject } = question;
  const walk = new Walk(pathOf(path), root, surroundings, !question.failsOnError);
  let answered: string | null = ANSWER.error;
  const fault = faultIn(() => {
    if (form === 'exists') {
      const exists = walk.exists();
      answered = ANSWER.value + (type.kind === 'integer' ? Number(exists) : exists);
      return;
    }
    const items = walk.collect([]);
    const text = items.length === 0 ? undefined : (form === 'value' ? textOfValue : textOfQuery)(question, items);
    if (typeof text === 'string') softly(() => parseValue(withinLength(text, type), type));
    answered = text === undefined ? ANSWER.empty : text === null ? null : ANSWER.value + text;
  });
  if (fault && question.failsOnError) throw fault.toError();
  if (answered === ANSWER.empty && question.failsOnEmpty) {
    throw new PathFault('no_sql_json_item', `no item is found for ${subject}.`).toError();
  }
  return answered;
}

function textOfValue({ type, subject }: Question, [item, another]: readonly Item[]): string | null {
  if (another !== undefined)
    throw new PathFault('more_than_one_sql_json_item', `several items are found for ${subject}.`);
  if (item instanceof Container) {
    throw new PathFault(
      'sql_json_scalar_required',
      `an array or an object is found for ${subject}, which needs a scalar.`,
    );
  }
  if (item === 'null') return null;
  if (isDocument(type)) return jsonOf(item);
  if (item instanceof Datetime) return item.sqlText;
  // PostgreSQL writes a boolean as psql shows it.
  return item === 'true' || item === 'false' ? item[0] : isString(item) ? stringOf(item) : item;
}

function textOfQuery({ type, wrapper, omitsQuotes, subject }: Question, items: readonly Item[]): string {
  if (items.length > 1 && !wrapper) {
    throw new PathFault('more_than_one_sql_json_item', `several items are found for ${subject}. Add WITH WRAPPER.`);
  }
  const item = itemOf(wrapper === 'always' || items.length > 1 ? arrayOf(items.map(jsonOf)) : jsonOf(items[0]), 0);
  if (type.kind === 'array' && isArray(item)) return arrayText(item, type.item);
  return isString(item) && (omitsQuotes || type.kind === 'array') ? stringOf(item) : jsonOf(item);
}

function arrayText({ values }: Container, itemType: SqlType): string {
  if (values.length > 0 && isArray(values[0])) throw severalDimensions();
  const items = values.map((element) => {
    if (element === 'null') return null;
    const text = isString(element) && !isDocument(itemType) ? stringOf(element) : jsonOf(element);
    return softly(() => withinLength(text, itemType));
  });
  return formatArray({ items, lower: 1 });
}

const widthOf = ({ columns, nested }: RowPattern): number =>
  nested.reduce((sum, inner) => sum + widthOf(inner), columns.length);

/** Each row is its answers as JSON. A nested path repeats its parent's row, in which its siblings' columns are NULL. */
function rowsOf(pattern: RowPattern, root: Item, surroundings: Surroundings, gauge: Gauge): string[][] {
  const items: Item[] = [];
  const fault = faultIn(() => new Walk(pathOf(pattern.path), root, surroundings, !pattern.failsOnError).collect(items));
  if (fault && pattern.failsOnError) throw fault.toError();
  const nulls = (patterns: readonly RowPattern[]): string[] =>
    patterns.flatMap((other) => new Array(widthOf(other)).fill('null'));
  const { columns, nested } = pattern;
  return (fault ? [] : items).flatMap((item, index) => {
    const own = columns.map((column) =>
      JSON.stringify(
        column === 'ordinality' ? ANSWER.value + (index + 1) : answer(column, item, column.path, surroundings),
      ),
    );
    const rowWith = (...rest: readonly string[][]): string[] => {
      const row = own.concat(...rest);
      gauge.add(row.reduce((length, cell) => length + cell.length, 0));
      return row;
    };
    const rows = nested.flatMap((inner, place) => {
      const [before, after] = [nulls(nested.slice(0, place)), nulls(nested.slice(place + 1))];
      return rowsOf(inner, item, surroundings, gauge).map((row) => rowWith(before, row, after));
    });
    return rows.length > 0 ? rows : [rowWith(nulls(nested))];
  });
}

const readCall = remembering((json): Call<unknown> => JSON.parse(json));

/** Its arguments are the document, the path, the `Call`, and the variables' values, which are JSONB or times. */
function asking<Asked>(
  name: string,
  returns: SqlType,
  compute: (asked: Asked, root: Item, path: string, surroundings: Surroundings) => Value,
): ScalarFunction {
  const implementation = hostedWithTypes(([json, path, call, ...values], [, , , ...types]) => {
    if (json === null || path === null) return null;
    const { asked, variables } = readCall(call as string) as Call<Asked>;
    const items = values.map((value, index) =>
      typeof value === 'bigint'
        ? Datetime.ofSql(value, types[index])
        : itemOf((value as string | null) ?? 'null', index + 1),
    );
    const variable = (wanted: string): Item | undefined => items[variables.indexOf(wanted)];
    return compute(asked, itemOf(json as string, 0), path as string, {
      variable,
      documentCount: items.length,
      usesZones: true,
    });
  });
  return scalar(name, ['jsonb', 'jsonpath', 'any'], returns, implementation, {
    strict: false,
    makesNulls: true,
    variadic: true,
  });
}

const textOfAnswer = (answered: string): string | null => (answered[0] === ANSWER.value ? answered.slice(1) : null);

export const JSON_QUESTIONS: readonly ScalarFunction[] = [
  asking<Question>('json_answer', TEXT, answer),
  scalar('json_answer_text', ['text'], TEXT, hosted(textOfAnswer), { makesNulls: true, canFail: false }),
  asking<Omit<RowPattern, 'path'>>('json_table_rows', JSONB, (pattern, root, path, surroundings) =>
    arrayOf(rowsOf({ ...pattern, path }, root, surroundings, new Gauge()).map(arrayOf)),
  ),
];
