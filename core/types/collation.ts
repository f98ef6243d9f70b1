import { QuoinError } from '../errors.ts';
import type { SqlType } from './sql-type.ts';

/** A way to order text and to change its case. Under each one, texts are equal only if their bytes are. */
export interface Collation {
  /** ICU's name for the language whose order it has. Without one, text is in the order of its bytes. */
  readonly locale?: string;
  /**
   * `ascii`: no other letter has a case or a class. `simple`: each character changes alone into one other.
   * `full`: Unicode's whole rules, by which ß becomes SS. Without a value, the same as text that has no collation.
   */
  readonly letters?: 'ascii' | 'simple' | 'full';
}

export const DEFAULT_COLLATION = 'default';

/** The type of a text that has been made ready to be ordered by a locale. No column or result has it. */
export const COLLATED = { kind: 'bytea', isCollated: true } as const;

export const isCollated = (type: SqlType): boolean => 'isCollated' in type;

const known = new Map<string, Collation>([
  [DEFAULT_COLLATION, {}],
  ['C.utf8', {}],
  ['C', { letters: 'ascii' }],
  ['POSIX', { letters: 'ascii' }],
  ['ucs_basic', { letters: 'ascii' }],
  ['pg_c_utf8', { letters: 'simple' }],
  ['pg_unicode_fast', { letters: 'full' }],
  ['unicode', { locale: 'und', letters: 'full' }],
  ['und-x-icu', { locale: 'und', letters: 'full' }],
]);

/** A language, and perhaps its script and its region. */
const ICU_NAME = /^([a-z]{2,3}(?:-[A-Z][a-z]{3})?(?:-[A-Z]{2}|-\d{3})?)-x-icu$/;

/** As in PostgreSQL, there is a collation for each locale that ICU has any data for. */
const isIcuLocale = (locale: string): boolean =>
  Intl.DateTimeFormat.supportedLocalesOf(locale).length > 0 &&
  new Intl.DateTimeFormat(locale).resolvedOptions().locale === locale;

export function collationNamed(name: string): Collation {
  const locale = ICU_NAME.exec(name)?.[1];
  if (!known.has(name) && locale && isIcuLocale(locale)) known.set(name, { locale, letters: 'full' });
  const collation = known.get(name);
  if (collation) return collation;
  const advice = 'Name a locale of ICU, as in "en-US-x-icu" or "und-x-icu", or use "C".';
  throw new QuoinError('undefined_object', `There is no collation "${name}". ${advice}`);
}

/** English has the root order. It stands by for a language without one of its own, or else the machine's locale would. */
export const collatorOf = (locale: string, options?: Intl.CollatorOptions): Intl.Collator =>
  new Intl.Collator([locale, 'en'], options);
