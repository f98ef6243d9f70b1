// Binds JSON_EXISTS, JSON_VALUE and JSON_QUERY, and the parts that JSON_TABLE shares with them.

import type { JsonBehavior, JsonFuncExpr, JsonValueExpr, Node } from 'libpg-query';
import { QuoinError } from '../../../core/errors.ts';
import { ANSWER, type Call, type Question } from '../../../core/jsonpath/questions.ts';
import {
  BOOLEAN,
  INTEGER,
  isDocument,
  JSONB,
  JSONPATH,
  type SqlType,
  TEXT,
  typeName,
} from '../../../core/types/sql-type.ts';
import { caseOf } from '../../logical/construct.ts';
import { compare, type Expr, literal } from '../../logical/expr.ts';
import { blame } from '../../parse/excerpt.ts';
import { nodesIn, refuseRest, unsupported, unwrap } from '../../parse/tree.ts';
import { readTypeName, resolveType } from '../../parse/type-name.ts';
import { canCast } from '../../typing/casts.ts';
import { castTo } from '../../typing/coercion.ts';
import { isUnknown, isUntyped, settle } from '../../typing/untyped.ts';
import { callFunction, callInternal } from '../call.ts';
import { inClause, type Scope } from '../scope.ts';
import { bindExpr, bindRepeated } from './expression.ts';
import { convertAtResolution } from './time-resolution.ts';

export type Clauses = Pick<JsonFuncExpr, 'wrapper' | 'quotes' | 'on_empty' | 'on_error'>;

/** A question for the engine, and the way from its answer to the value. */
export interface BoundQuestion {
  readonly question: Question;
  valueFrom(answer: () => Expr): Expr;
}

const FORMS = {
  JSON_EXISTS_OP: 'exists',
  JSON_VALUE_OP: 'value',
  JSON_QUERY_OP: 'query',
  JSON_TABLE_OP: 'query',
} as const;
const USUAL_TYPES = { exists: BOOLEAN, value: TEXT, query: JSONB } as const;

export const nameOfJsonFunction = ({ op = 'JSON_EXISTS_OP' }: JsonFuncExpr): string => `json_${FORMS[op]}`;

export function bindJsonFunction(node: JsonFuncExpr, scope: Scope): Expr {
  const {
    op = 'JSON_EXISTS_OP',
    context_item,
    pathspec,
    passing,
    output,
    wrapper,
    quotes,
    on_empty,
    on_error,
    ...rest
  } = node;
  refuseRest(rest);
  const form = FORMS[op];
  const type = output ? resolveType(readTypeName(output.typeName)) : USUAL_TYPES[form];
  if (isJsonFormat(output?.returning?.format)) {
    if (form === 'value') throw new QuoinError('SYNTAX', 'JSON_VALUE cannot return FORMAT JSON.');
    requireJsonText(type);
  }
  const subject = nameOfJsonFunction(node).toUpperCase();
  const { question, valueFrom } = bindQuestion(form, type, subject, { wrapper, quotes, on_empty, on_error }, scope);
  return valueFrom(bindAsking('json_answer', question, context_item, pathspec, passing, scope));
}

export function isJsonFormat(format: JsonValueExpr['format']): boolean {
  return format?.format_type === 'JS_FORMAT_JSON';
}

export function requireJsonText(type: SqlType): void {
  if (type.kind === 'bytea') throw unsupported('FORMAT JSON with BYTEA', 'Use TEXT, with convert_to or convert_from.');
  if (type.kind !== 'text' && !isDocument(type))
    throw new QuoinError('TYPE', `FORMAT JSON needs text, not ${typeName(type)}.`);
}

/** The call of an engine function that runs a path over a document. It may be used more than once. */
export function bindAsking<Asked>(
  name: string,
  asked: Asked,
  document: JsonValueExpr | undefined,
  path: Node | undefined,
  passing: readonly Node[] = [],
  scope: Scope,
): () => Expr {
  const { context } = scope.binder;
  const variables = passing.map((node) => unwrap(node, 'JsonArgument'));
  const names = variables.map(({ name = '' }) => name);
  const call: Call<Asked> = { asked, variables: names };
  const [json, pathValue, ...values] = [document?.raw_expr, path, ...variables.map(({ val }) => val?.raw_expr)].map(
    (node) => bindRepeated(node, scope),
  );
  const variableAt = (value: () => Expr, index: number): Expr => {
    if (isJsonFormat(variables[index].val?.format)) return readAs(value(), JSONB, 'FORMAT JSON');
    const expr = settle(value());
    if (expr.type.kind === 'date' || expr.type.kind.startsWith('time')) return expr;
    return expr.type.kind === 'null' ? castTo(expr, JSONB) : callFunction(context, 'to_jsonb', [expr]);
  };
  return () =>
    callInternal(context, name, [
      readAs(json(), JSONB, 'The document'),
      readAs(pathValue(), JSONPATH, 'The path'),
      literal(JSON.stringify(call), TEXT),
      ...values.map(variableAt),
    ]);
}

function readAs(expr: Expr, type: SqlType, place: string): Expr {
  const { kind } = expr.type;
  if (isUnknown(expr) || kind === 'text' || kind === type.kind || (kind === 'json' && type === JSONB))
    return castTo(expr, type);
  throw new QuoinError('cannot_coerce', `${place} needs ${typeName(type)} or TEXT, not ${typeName(expr.type)}.`);
}

const ALLOWED = {
  exists: ['ERROR', 'TRUE', 'FALSE', 'UNKNOWN'],
  value: ['ERROR', 'NULL', 'DEFAULT'],
  query: ['ERROR', 'NULL', 'EMPTY ARRAY', 'EMPTY OBJECT', 'DEFAULT'],
};
const WRITTEN: Readonly<Record<string, string>> = {
  TRUE: 'true',
  FALSE: 'false',
  'EMPTY ARRAY': '[]',
  'EMPTY OBJECT': '{}',
};

export function behaviourOf({ btype }: JsonBehavior): string {
  return String(btype).replace('JSON_BEHAVIOR_', '').replace('_', ' ');
}

export function bindQuestion(
  form: Question['form'],
  type: SqlType,
  subject: string,
  clauses: Clauses,
  scope: Scope,
): BoundQuestion {
  const { context } = scope.binder;
  const wrapper = ({ JSW_CONDITIONAL: 'conditional', JSW_UNCONDITIONAL: 'always' } as const)[clauses.wrapper as string];
  const omitsQuotes = clauses.quotes === 'JS_QUOTES_OMIT';
  if (wrapper && omitsQuotes) throw new QuoinError('SYNTAX', 'OMIT QUOTES does not go with WITH WRAPPER.');
  const converted = (expr: Expr): Expr =>
    convertAtResolution(expr, type, context, (plain) => castTo(expr, plain, 'fail'));
  const fallback = (behaviour: JsonBehavior | undefined, event: string): Expr | 'error' => {
    const word = behaviour ? behaviourOf(behaviour) : form === 'exists' && event === 'ERROR' ? 'FALSE' : undefined;
    if (word !== undefined && !ALLOWED[form].includes(word)) {
      const message = `ON ${event} of ${subject} takes ${ALLOWED[form].join(', ')}, not ${word}.`;
      throw blame(new QuoinError('SYNTAX', message), behaviour?.location);
    }
    if (word === 'ERROR') return 'error';
    if (behaviour?.expr) return converted(bindDefault(behaviour.expr, type, scope));
    const text = word === 'EMPTY ARRAY' && type.kind === 'array' ? '{}' : (WRITTEN[word ?? ''] ?? null);
    return converted(
      form === 'exists' && type.kind === 'integer' && text
        ? literal(BigInt(text === 'true'), INTEGER)
        : literal(text, TEXT),
    );
  };
  const fallbacks = { empty: fallback(clauses.on_empty, 'EMPTY'), error: fallback(clauses.on_error, 'ERROR') };
  const [failsOnEmpty, failsOnError] = [fallbacks.empty === 'error', fallbacks.error === 'error'];
  const valueFrom = (answer: () => Expr): Expr => {
    const markless = callInternal(context, 'json_answer_text', [answer()]);
    const value = converted(markless);
    const branches = (['empty', 'error'] as const).flatMap((event) => {
      const result = fallbacks[event];
      const isGiven =
        (event === 'empty' ? clauses.on_empty : clauses.on_error) || (form === 'exists' && event === 'error');
      return result === 'error' || !isGiven ? [] : [compare('=', answer(), literal(ANSWER[event], TEXT)), result];
    });
    return branches.length === 0 ? value : caseOf(value.type, [...branches, value]);
  };
  return { question: { form, type, wrapper, omitsQuotes, failsOnEmpty, failsOnError, subject }, valueFrom };
}

function bindDefault(node: Node, type: SqlType, scope: Scope): Expr {
  const [stray] = [...nodesIn(node, 'ColumnRef'), ...nodesIn(node, 'SubLink')];
  if (stray) throw blame(new QuoinError('TYPE', 'A DEFAULT here cannot read a column or a subquery.'), stray.location);
  const expr = bindExpr(node, inClause(scope, 'a DEFAULT'));
  if (isUntyped(expr) || canCast(expr.type, type)) return expr;
  throw new QuoinError(
    'cannot_coerce',
    `Cannot cast the DEFAULT, of type ${typeName(expr.type)}, to ${typeName(type)}.`,
  );
}
