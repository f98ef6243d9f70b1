// What the binder tells the engine of a JSON_EXISTS, JSON_VALUE, JSON_QUERY or JSON_TABLE. It travels as JSON, in a constant.

import type { SqlType } from '../types/sql-type.ts';

/** What to make of a path's items. */
export interface Question {
  readonly form: 'exists' | 'value' | 'query';
  readonly type: SqlType;
  readonly wrapper?: 'always' | 'conditional';
  readonly omitsQuotes?: boolean;
  /** ERROR ON EMPTY and ERROR ON ERROR. Otherwise the answer says which it was, and the query has its own default. */
  readonly failsOnEmpty: boolean;
  readonly failsOnError: boolean;
  /** For messages: the function or the column. */
  readonly subject: string;
}

/** An answer is NULL, or a text that starts with one of these. A value's text follows its mark. */
export const ANSWER = { value: '=', empty: 'E', error: 'X' } as const;

export interface Call<Asked> {
  readonly asked: Asked;
  /** Of the arguments of PASSING, which follow. */
  readonly variables: readonly string[];
}

/** The columns that JSON_TABLE fills for each item of a path, in order, and then those of its nested paths. */
export interface RowPattern {
  readonly path: string;
  readonly columns: readonly ('ordinality' | (Question & { readonly path: string }))[];
  readonly nested: readonly RowPattern[];
  readonly failsOnError: boolean;
}
