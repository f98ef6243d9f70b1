/**
 * A collation is a label on a text's type, which only the binder reads. Wherever it decides a result, the binder calls
 * for it: text is ordered by way of `collated(text, locale)`, a value of another type, so nothing that relies on the
 * order of a text's bytes can be misled.
 */

import { QuoinError } from '../../core/errors.ts';
import { COLLATED, type Collation, collationNamed, DEFAULT_COLLATION } from '../../core/types/collation.ts';
import { arrayOf, BOOLEAN, type SqlType, TEXT, type TextType } from '../../core/types/sql-type.ts';
import { holdsPadding, modifiersOf } from '../../core/types/text-type.ts';
import { type Call, type Expr, literal } from '../logical/expr.ts';
import { derivedFrom, exactCall, isExplicit, relabeled } from './text.ts';
import { isUntyped } from './untyped.ts';

/** The label where columns with different collations meet. It is an error only if a result depends on it. */
const UNDECIDED = '?';

type Label = Pick<TextType, 'collation' | 'isExplicit'>;

/** The collation of what is computed from these. A COLLATE overrules that of a column, and any overrules the default. */
export function commonCollation(operands: readonly Expr[]): Label {
  const exprs = operands.map((expr) => (expr.type.kind === 'array' ? { ...expr, type: expr.type.item } : expr));
  const labelled = exprs.filter(({ type }) => modifiersOf(type).collation !== undefined);
  if (labelled.length === 0) return {};
  const namesOf = (some: readonly Expr[]): (string | undefined)[] => [
    ...new Set(some.map(({ type }) => modifiersOf(type).collation)),
  ];
  const [collation, rival] = namesOf(labelled.filter(isExplicit));
  if (rival) throw new QuoinError('collation_mismatch', `COLLATE "${collation}" conflicts with COLLATE "${rival}".`);
  if (collation) return { collation, isExplicit: true };
  const implied = namesOf(labelled).filter((name) => name !== DEFAULT_COLLATION);
  return { collation: implied.length > 1 ? UNDECIDED : implied.at(0) };
}

/** The type in which texts meet. As in PostgreSQL it has the form of the first, and a length only if all have that. */
export function commonTextType(exprs: readonly Expr[]): TextType {
  const { form, length } = modifiersOf(
    exprs.find((expr) => expr.type.kind === 'text' && !isUntyped(expr))?.type ?? TEXT,
  );
  const isShared = exprs.every(({ type }) => modifiersOf(type).form === form && modifiersOf(type).length === length);
  return { kind: 'text', form, length: isShared ? length : undefined, ...commonCollation(exprs) };
}

function nameOf({ collation = DEFAULT_COLLATION }: Label): string {
  if (collation !== UNDECIDED) return collation;
  const message = 'These texts have different collations. Choose one with COLLATE.';
  throw new QuoinError('indeterminate_collation', message);
}

const rulesOf = (label: Label): Collation => collationNamed(nameOf(label));

/** What has the order of the text under the collation. */
export function inCollationOrder(text: Expr, label: Label = modifiersOf(text.type)): Expr {
  const { locale } = rulesOf(label);
  return locale ? exactCall('collated', [text, literal(locale, TEXT)], COLLATED) : text;
}

/**
 * For `min`, `greatest` and their like: a form of the value that is in its order, and from which `fromRanked` gets it
 * back. A CHAR's spaces become NULs meanwhile, which come before every character.
 */
export function toRanked(expr: Expr): Expr {
  if (expr.type.kind !== 'text') return expr;
  return inCollationOrder(holdsPadding(expr.type) ? exactCall('hide_padding', [expr], expr.type) : expr);
}

export function fromRanked(ranked: Expr, type: TextType): Expr {
  const text = ranked.type.kind === 'text' ? relabeled(ranked, type) : exactCall('uncollated', [ranked], type);
  return holdsPadding(type) ? exactCall('show_padding', [text], type) : text;
}

/** The type of a text's `min` or `max`. PostgreSQL has them only for TEXT and CHAR. */
export function extremeType(text: Expr): TextType {
  const { form, length } = modifiersOf(text.type);
  return form === 'char' ? derivedFrom(text, form, length) : derivedFrom(text);
}

/** The type of a function's result, with the collation of its arguments. */
export function withCollationOf(args: readonly Expr[], type: SqlType): SqlType {
  if (type.kind === 'array') return arrayOf(withCollationOf(args, type.item));
  const { collation, isExplicit } = commonCollation(args);
  const isSame = collation === undefined && modifiersOf(type).collation === undefined;
  if (type.kind !== 'text' || isSame) return type;
  const labelled: TextType = { ...modifiersOf(type), collation, isExplicit };
  return labelled;
}

const CHANGES_CASE = /^(?:upper|lower|initcap)$/;
const TAKES_REGEX = /^(?:!?~\*?|regexp_\w+|substring)\(text,text\b/;

/** The call as the collation of its arguments has it done. */
export function underCollation(call: Call): Expr {
  const { fn, args, type } = call;
  if (type.kind === 'text' && (fn.name === 'greatest' || fn.name === 'least')) {
    const ranked = args.map(toRanked);
    return fromRanked({ ...call, args: ranked, type: ranked[0].type }, modifiersOf(type));
  }
  const label = commonCollation(args);
  const readsLetters =
    label.collation && (CHANGES_CASE.test(fn.name) || fn.name === 'ilike' || TAKES_REGEX.test(fn.id));
  const letters = readsLetters ? rulesOf(label).letters : undefined;
  if (!letters) return call;
  const inCase = (name: string, text: Expr, result: SqlType): Expr =>
    exactCall(name, [text, literal(nameOf(label), TEXT)], result);
  if (CHANGES_CASE.test(fn.name)) return inCase(fn.name, args[0], type);
  if (fn.name === 'ilike')
    return exactCall(
      'like',
      [...args.slice(0, 2).map((text) => inCase('lower', text, TEXT)), ...args.slice(2)],
      BOOLEAN,
    );
  const isSimilar = fn.name === 'substring' && args.length === 3;
  return letters === 'ascii' && !isSimilar
    ? { ...call, args: args.with(1, exactCall('ascii_regex', [args[1]], TEXT)) }
    : call;
}
