// Binds JSON_TABLE. The engine gives all the rows of a document as one JSON array, which is unnested.

import type { JsonTable, JsonTableColumn, JsonTablePathSpec, Node } from 'libpg-query';
import { QuoinError } from '../../../core/errors.ts';
import type { Question, RowPattern } from '../../../core/jsonpath/questions.ts';
import { canonicalPath } from '../../../core/jsonpath/write.ts';
import { checkLimit, LIMITS } from '../../../core/limits.ts';
import { foldCase, readName } from '../../../core/names.ts';
import { INTEGER, isDocument, type SqlType, typeName } from '../../../core/types/sql-type.ts';
import { type Expr, literal } from '../../logical/expr.ts';
import { refuseRest, unsupported, unwrap } from '../../parse/tree.ts';
import { readTypeName, resolveType } from '../../parse/type-name.ts';
import { castTo } from '../../typing/coercion.ts';
import { oneRow, projectAs, type Relation } from '../build-plan.ts';
import { callFunction, callInternal } from '../call.ts';
import { behaviourOf, bindAsking, bindQuestion, isJsonFormat, requireJsonText } from '../expressions/json-path.ts';
import { at, type Scope } from '../scope.ts';
import { planUnnest } from './unnest.ts';

interface Output {
  readonly name: string;
  valueFrom(answer: () => Expr): Expr;
}

export function bindJsonTable(table: JsonTable, scope: Scope): Relation {
  const { context_item, pathspec, passing, columns, on_error, alias: _exposed, lateral: _implied, ...rest } = table;
  refuseRest(rest);
  const { context } = scope.binder;
  const onError = on_error ? behaviourOf(on_error) : 'EMPTY ARRAY';
  if (onError !== 'ERROR' && onError !== 'EMPTY ARRAY')
    throw new QuoinError('SYNTAX', 'ON ERROR of JSON_TABLE takes ERROR or EMPTY.');
  const reader = new PatternReader(onError === 'ERROR', scope);
  const pattern = reader.pattern(pathspec, columns);
  checkLimit(reader.outputs.length, LIMITS.columns, 'columns in a JSON_TABLE');
  const rows = bindAsking('json_table_rows', pattern, context_item, pathspec?.string, passing, scope)();
  const { plan, values } = planUnnest(oneRow(), [callInternal(context, 'jsonb_array_elements', [rows])], context);
  const items = reader.outputs.map(({ name, valueFrom }, place) => ({
    name,
    expr: valueFrom(() => callFunction(context, '->>', [values[0], literal(BigInt(place), INTEGER)])),
  }));
  return projectAs(context, plan, items);
}

class PatternReader {
  /** As in PostgreSQL, a level's own columns come before its nested ones, wherever they are written. */
  readonly outputs: Output[] = [];
  private readonly names = new Set<string>();

  constructor(
    private readonly failsOnError: boolean,
    private readonly scope: Scope,
  ) {}

  pattern(spec: JsonTablePathSpec | undefined, nodes: readonly Node[] = []): RowPattern {
    if (spec?.name) this.claim(spec.name);
    const all = nodes.map((node) => unwrap(node, 'JsonTableColumn'));
    if (all.filter(({ coltype }) => coltype === 'JTC_FOR_ORDINALITY').length > 1) {
      throw new QuoinError('SYNTAX', 'A path of JSON_TABLE can have only one column FOR ORDINALITY.');
    }
    const own = all.filter(({ coltype }) => coltype !== 'JTC_NESTED');
    return {
      path: this.pathIn(spec, '$'),
      columns: own.map((column) => at(this.scope, column.location, () => this.column(column))),
      nested: all
        .filter((column) => !own.includes(column))
        .map(({ pathspec, columns }) => this.pattern(pathspec, columns)),
      failsOnError: this.failsOnError,
    };
  }

  private column(column: JsonTableColumn): RowPattern['columns'][number] {
    const { text: name, quoted } = readName(column.name);
    // As in PostgreSQL, a name without quotes stands for a key in lower case.
    const key = quoted ? name : name.replace(/[A-Z]+/g, foldCase);
    this.claim(key);
    if (column.coltype === 'JTC_FOR_ORDINALITY') {
      const { context } = this.scope.binder;
      this.outputs.push({
        name,
        valueFrom: (answer) => castTo(callInternal(context, 'json_answer_text', [answer()]), INTEGER),
      });
      return 'ordinality';
    }
    const type = resolveType(readTypeName(column.typeName));
    const { question, valueFrom } = bindQuestion(
      formOf(column, type),
      type,
      `the column "${name}"`,
      column,
      this.scope,
    );
    this.outputs.push({ name, valueFrom });
    return { ...question, path: this.pathIn(column.pathspec, `$.${JSON.stringify(key)}`) };
  }

  private pathIn(spec: JsonTablePathSpec | undefined, usual: string): string {
    if (!spec?.string) return usual;
    const text = unwrap(spec.string, 'A_Const').sval?.sval ?? '';
    return at(this.scope, spec.location, () => canonicalPath(text));
  }

  private claim(name: string): void {
    if (this.names.has(name)) throw new QuoinError('duplicate_alias', `JSON_TABLE has the name "${name}" twice.`);
    this.names.add(name);
  }
}

function formOf({ coltype, format, wrapper, quotes }: JsonTableColumn, type: SqlType): Question['form'] {
  if (coltype === 'JTC_EXISTS') {
    if (isDocument(type) || ['boolean', 'integer', 'text'].includes(type.kind)) return 'exists';
    throw unsupported(`An EXISTS column of type ${typeName(type)}`, 'Use BOOLEAN.');
  }
  if (isJsonFormat(format)) requireJsonText(type);
  const hasClauses = isJsonFormat(format) || [wrapper, quotes].some((clause) => clause && !clause.endsWith('UNSPEC'));
  return hasClauses || isDocument(type) || type.kind === 'array' ? 'query' : 'value';
}
