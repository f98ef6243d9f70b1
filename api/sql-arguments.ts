import { QuoinError } from '../core/errors.ts';
import { checkJsHeap, JS_BYTES_PER_TERM } from '../core/js-heap.ts';
import { checkLimit, LIMITS } from '../core/limits.ts';
import type { Parameter } from '../core/types/parameter.ts';
import type { SqlText } from '../workers/protocol.ts';
import { checkOptions, describe, type QueryOptions, type Rules } from './options.ts';
import { toParameter } from './parameters.ts';
import { SqlFragment } from './sql.ts';

const JS_BYTES_PER_CHARACTER = 4;

/** The ways to pass SQL: text with an array of parameters, or a fragment, either followed by options. */
export type SqlArguments<Options> =
  [text: string, params?: readonly unknown[], options?: Options] | [fragment: SqlFragment, options?: Options];

export interface SqlCall<Options> {
  readonly sql: SqlText;
  readonly options: Partial<Options>;
}

/** Checks the arguments of a call, and copies its parameters so that the caller may go on to change them. */
export function readSqlArguments<Options extends QueryOptions>(
  args: readonly unknown[],
  rules: Rules<Options>,
): SqlCall<Options> {
  const [source, second, third] = args;
  const isFragment = source instanceof SqlFragment;
  const text = isFragment ? source.text : source;
  const values = isFragment ? source.values : (second ?? []);
  if (Array.isArray(source) && 'raw' in source) {
    throw new QuoinError('INPUT', 'This call is not a template tag. Write db.query(sql`select …`).');
  }
  if (typeof text !== 'string') {
    throw new QuoinError('INPUT', `The SQL must be a string or a sql\`…\` fragment, not ${describe(source)}.`);
  }
  if (isFragment && (third !== undefined || Array.isArray(second))) {
    throw new QuoinError('INPUT', 'A fragment carries its own parameters. Pass the options straight after it.');
  }
  if (!Array.isArray(values)) {
    throw new QuoinError(
      'INPUT',
      `The parameters must be an array, not ${describe(values)}. To pass only options, write (text, [], options).`,
    );
  }
  checkLimit(text.length, LIMITS.sqlBytes, 'bytes of SQL');
  checkLimit(values.length, LIMITS.parameters, 'parameters');
  const options = checkOptions(isFragment ? second : third, rules);
  const parameters = Array.from(values, toParameter);
  checkJsHeap(
    parameters.reduce((sum, parameter) => sum + jsBytesOf(parameter), 0),
    'The parameters',
  );
  return {
    sql: { text, parameters, readOnly: options.readOnly === true, wantsProgress: !!options.onProgress },
    options,
  };
}

/** What a parameter takes at the UM, whose JS heap is as large as this thread's and must never fill. */
function jsBytesOf(parameter: Parameter): number {
  if (parameter.kind === 'array')
    return parameter.items.reduce((sum, item) => sum + JS_BYTES_PER_TERM + jsBytesOf(item), 0);
  return 'text' in parameter ? JS_BYTES_PER_CHARACTER * parameter.text.length : 0;
}
