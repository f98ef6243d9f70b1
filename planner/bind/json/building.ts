/**
 * JSON is built as text: each value is written by `to_json`, and the pieces are joined by the text functions. So a row
 * is never made only to be taken apart, and the usual types stay in generated code.
 */

import { fault, QuoinError } from '../../../core/errors.ts';
import { isComposite, isDocument, JSONB, TEXT, typeName } from '../../../core/types/sql-type.ts';
import type { PlanContext } from '../../context.ts';
import { coalesce, onlyIf } from '../../logical/construct.ts';
import { type Expr, literal } from '../../logical/expr.ts';
import { castTo, isNumber } from '../../typing/coercion.ts';
import { settle } from '../../typing/untyped.ts';
import { callFunction, callInternal } from '../call.ts';
import { asBuiltRow } from '../rows/row-value.ts';

/** A string stands for itself. */
export type Piece = Expr | string;
export type Member = readonly [key: Expr, value: Expr];

/** What an object or an array does with NULL values and repeated keys. */
export interface Rules {
  readonly skipsNulls?: boolean;
  readonly needsUniqueKeys?: boolean;
}

const exprOf = (piece: Piece): Expr => (typeof piece === 'string' ? literal(piece, TEXT) : piece);

export class JsonBuilder {
  constructor(private readonly context: PlanContext) {}

  /** The value's JSON as TEXT, or NULL. */
  textOf(value: Expr): Expr {
    if (isDocument(value.type)) return castTo(settle(value), TEXT);
    const row = asBuiltRow(value);
    if (!row) return castTo(callFunction(this.context, 'to_json', [settle(value)]), TEXT);
    const members = row.fields.flatMap(({ name, expr }, place) => [
      `${place > 0 ? ',' : ''}${JSON.stringify(name)}:`,
      this.textOrNull(expr),
    ]);
    return onlyIf(row.isPresent, this.join('{', ...members, '}'));
  }

  textOrNull(value: Expr): Expr {
    return coalesce(this.textOf(value), exprOf('null'));
  }

  /** The value in a type that JSONB's own functions take. */
  forJsonb(value: Expr): Expr {
    if (value.type.kind === 'json') return castTo(value, JSONB);
    return isComposite(value.type) ? castTo(this.textOf(value), JSONB) : value;
  }

  /** A key is always a string. */
  keyText(key: Expr): Expr {
    const isBare = isNumber(requireScalarKey(key).type) || key.type.kind === 'boolean';
    const missing = fault('null_value_not_allowed', 'The key of a JSON object cannot be NULL.');
    return coalesce(this.textOf(isBare ? castTo(settle(key), TEXT) : key), {
      kind: 'raise',
      type: TEXT,
      args: [],
      fault: missing,
    });
  }

  /** `"key" : value`, or NULL for one that is skipped. */
  memberText([key, value]: Member, { skipsNulls }: Rules): Expr {
    if (!skipsNulls) return this.join(this.keyText(key), ' : ', this.textOrNull(value));
    return this.joinAll(this.keyText(key), ' : ', this.textOf(value));
  }

  array(values: readonly Expr[], { skipsNulls }: Rules = {}): Expr {
    return this.asJson(
      this.list(
        '[',
        values.map((value) => (skipsNulls ? this.textOf(value) : this.textOrNull(value))),
        ']',
      ),
    );
  }

  object(members: readonly Member[], rules: Rules = {}): Expr {
    const object = this.asJson(
      this.list(
        '{',
        members.map((member) => this.memberText(member, rules)),
        '}',
      ),
    );
    if (!rules.needsUniqueKeys) return object;
    return this.withUniqueKeys(
      object,
      this.list(
        '[',
        members.map(([key]) => this.keyText(key)),
        ']',
      ),
    );
  }

  /** `keys` is the text of an array of them, with those of skipped members. */
  withUniqueKeys(object: Expr, keys: Expr): Expr {
    return callInternal(this.context, 'json_with_unique_keys', [object, keys]);
  }

  /** For a text that needs no check. */
  asJson(text: Expr): Expr {
    return callInternal(this.context, 'as_json', [text]);
  }

  /** Passes over NULLs. */
  join(...pieces: readonly Piece[]): Expr {
    return callFunction(this.context, 'concat', pieces.map(exprOf));
  }

  /** NULL if any piece is. */
  joinAll(...pieces: readonly Piece[]): Expr {
    return pieces.map(exprOf).reduce((text, piece) => callFunction(this.context, '||', [text, piece]));
  }

  private list(opening: string, items: readonly Expr[], closing: string): Expr {
    if (items.length === 0) return exprOf(opening + closing);
    return this.join(opening, callFunction(this.context, 'concat_ws', [exprOf(', '), ...items]), closing);
  }
}

export function requireScalarKey(key: Expr): Expr {
  if (!isComposite(key.type) && !isDocument(key.type)) return key;
  throw new QuoinError(
    'invalid_parameter_value',
    `The key of a JSON object cannot be ${typeName(key.type)}. Cast it to TEXT.`,
  );
}

export function inPairs(name: string, args: readonly Expr[]): Member[] {
  if (args.length % 2 !== 0) throw new QuoinError('invalid_parameter_value', `${name} takes keys and values in turn.`);
  return Array.from({ length: args.length / 2 }, (_, index) => [args[2 * index], args[2 * index + 1]]);
}
