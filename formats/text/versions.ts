/*
 * As numbers, the versions `1.1` and `1.10` are one value, and `3.9` is printed as `3.90`. Prices that were typed by hand
 * look just the same, so only the column's name can decide.
 */

/** What a column's cells have shown, as bits. */
const SIGN = {
  /** Such as `-1.5` or `1.05`. */
  unlikeVersion: 1,
  /** Such as `1.1`. */
  shortMinor: 2,
  /** Such as `1.11`. */
  longMinor: 4,
  /** Such as `1.10`. */
  roundMinor: 8,
} as const;
const MINORS = SIGN.shortMinor | SIGN.longMinor;
const VERSION_NAME = /(?:^|[^a-z])(?:version|ver|release|firmware)[^a-z]*(?:no\.?|number)?$/i;

/** The signs in one cell that reads as a number. */
export function versionSignsOf(text: string): number {
  const match = /^\d+(?:\.(\d+))?$/.exec(text);
  if (!match) return SIGN.unlikeVersion;
  const [, minor = ''] = match;
  if (minor.length < 2) return minor ? SIGN.shortMinor : 0;
  return (
    SIGN.longMinor | (minor.startsWith('0') ? SIGN.unlikeVersion : 0) | (minor.endsWith('0') ? SIGN.roundMinor : 0)
  );
}

/** Whether it is named as versions are, and has cells such as `1.1`. */
export function holdsVersions(name: string, signs: number): boolean {
  return (signs & MINORS) !== 0 && VERSION_NAME.test(name.replace(/(?<=[a-z])(?=[A-Z])/g, ' '));
}

/** Whether one scale for the column would make `3.90` of `3.9`. */
export function hasUnevenMinors(signs: number): boolean {
  return (signs & MINORS) === MINORS;
}

/** Whether it has cells such as `1.1` and `1.10`, and none that speaks against versions. */
export function mayMergeVersions(signs: number): boolean {
  return signs === (MINORS | SIGN.roundMinor);
}
