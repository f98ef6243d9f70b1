/**
 * VARCHAR(n) and CHAR(n) are TEXT to the engine: the binder turns their rules into calls. A CHAR(n) value is held
 * without its trailing spaces, so it is compared, hashed, sorted and stored like any text, and is padded only where the
 * spaces would show. Where two lengths mix, as in `coalesce(code, 'none')`, the type is a CHAR without a length, whose
 * values keep their own spaces and are trimmed to be compared.
 */

import { INTEGER, type SqlType, type TextType } from '../../core/types/sql-type.ts';
import {
  firstCharacters,
  holdsPadding,
  modifiersOf,
  typeKey,
  withinLength,
  withoutPadding,
} from '../../core/types/text-type.ts';
import { type Expr, exprKey, literal } from '../logical/expr.ts';
import { mapLiteral } from '../prepare/run-literals.ts';

/** Calls the strict function of the engine that takes just these kinds of argument. */
export function exactCall(name: string, args: readonly Expr[], type: SqlType, canFail = false): Expr {
  const id = `${name}(${args.map((arg) => arg.type.kind).join()})`;
  return { kind: 'call', fn: { id, name, strict: true, makesNulls: false, volatile: false, canFail }, type, args };
}

/** The same value under another text type. */
export function relabeled(expr: Expr, type: TextType): Expr {
  const isSame = typeKey(expr.type) === typeKey(type) && (!type.isExplicit || isExplicit(expr));
  if (isSame) return expr;
  if (expr.kind !== 'literal') return { kind: 'cast', type, args: [expr] };
  return mapLiteral(expr, 'relabel', type, ({ value }) => literal(value, type));
}

/** Whether a COLLATE in the expression itself chose its collation. That of a column is only implied. */
export function isExplicit({ kind, type }: Expr): boolean {
  return kind !== 'column' && kind !== 'subquery' && modifiersOf(type).isExplicit === true;
}

/** A type for what is computed from the expression, with its collation. */
export function derivedFrom(expr: Expr, form?: TextType['form'], length?: number): TextType {
  return { kind: 'text', form, length, collation: modifiersOf(expr.type).collation, isExplicit: isExplicit(expr) };
}

/** The type that a quoted literal takes beside a text. It is not cut to that one's length. */
export const withoutLength = (type: SqlType): TextType => ({ kind: 'text', form: modifiersOf(type).form });

/** Makes the call, or at once its result for a literal, of which a long INSERT has many. */
function folded(call: Expr, compute: (text: string) => string): Expr {
  const [text] = call.args;
  if (text.kind !== 'literal') return call;
  return mapLiteral(text, exprKey(call), call.type, ({ value }) =>
    literal(value === null ? null : compute(String(value)), call.type),
  );
}

const countOf = (length: number): Expr => literal(BigInt(length), INTEGER);

export function trimmed(expr: Expr): Expr {
  const { form, length } = modifiersOf(expr.type);
  if (form === 'char' && length !== undefined) return expr;
  return folded(exactCall('rtrim', [expr], derivedFrom(expr)), withoutPadding);
}

/** The value as TEXT has it: a CHAR loses its trailing spaces. */
export function unpadded(expr: Expr): Expr {
  return holdsPadding(expr.type) ? trimmed(expr) : expr;
}

/** The value as it is shown: a CHAR(n) has n characters. */
export function padded(expr: Expr): Expr {
  const { form, length } = modifiersOf(expr.type);
  if (form !== 'char' || length === undefined) return expr;
  const call = exactCall('rpad', [expr, countOf(length)], derivedFrom(expr, 'char'));
  return folded(call, (text) => text + ' '.repeat(length - [...text].length));
}

function cut(expr: Expr, length: number): Expr {
  return folded(exactCall('left', [expr, countOf(length)], derivedFrom(expr)), (text) => firstCharacters(text, length));
}

function checked(expr: Expr, length: number, type: TextType): Expr {
  return folded(exactCall('within_length', [expr, countOf(length)], type, true), (text) => withinLength(text, type));
}

/** What a conversion does with a text that is too long: a cast cuts it, and storing it fails. */
export type Excess = 'cut' | 'fail';

/** Converts between two text types. */
export function convertText(expr: Expr, to: TextType, excess: Excess): Expr {
  const { form, length } = to;
  if (holdsPadding(to)) return relabeled(padded(expr), to);
  let value = form === 'char' ? expr : unpadded(expr);
  if (length !== undefined && length < (modifiersOf(expr.type).length ?? Number.POSITIVE_INFINITY)) {
    value = excess === 'cut' ? cut(value, length) : checked(form === 'char' ? trimmed(value) : value, length, to);
  }
  return relabeled(form === 'char' ? trimmed(value) : value, to);
}

/** Two texts as they are compared. CHAR with anything but TEXT ignores the trailing spaces of both. */
export function comparedTexts(left: Expr, right: Expr): [Expr, Expr] {
  const prepare = comparesAsChar(left.type, right.type) ? trimmed : unpadded;
  return [prepare(left), prepare(right)];
}

export function comparesAsChar(a: SqlType, b: SqlType): boolean {
  const forms = [modifiersOf(a).form, modifiersOf(b).form];
  return forms.includes('char') && !forms.includes(undefined);
}

/** These see a CHAR's spaces in their first argument. */
const READS_PADDING = /^(?:i?like|!?~\*?|octet_length)$/;
/** These write values of any type as they are shown. */
const WRITES_PADDING = /^(?:concat|concat_ws|array_agg|format|to_jsonb?|jsonb_build_\w+)$/;
/** A pattern that ends in % and has no way to match a space. */
const BLIND_TO_PADDING = /^[^ _\\]*%$/;

/** The text at a place among a function's arguments, as the function takes it. */
export function textArgument(name: string, args: readonly Expr[], place: number, takesAnyType: boolean): Expr {
  const [text, pattern] = [args[place], args.at(1)];
  if (modifiersOf(text.type).form !== 'char') return text;
  if (takesAnyType) return WRITES_PADDING.test(name) ? padded(text) : text;
  if (place > 0 || !READS_PADDING.test(name)) return unpadded(text);
  const isBlind =
    name.endsWith('like') &&
    args.length === 2 &&
    pattern?.kind === 'literal' &&
    BLIND_TO_PADDING.test(String(pattern.value));
  return isBlind ? text : padded(text);
}
