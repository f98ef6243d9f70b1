const COMPACT = new Intl.NumberFormat('en-US', { notation: 'compact', maximumSignificantDigits: 3 });
const WHOLE = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 });

export function rowCount(rows: number): string {
  return (rows < 100_000 ? WHOLE : COMPACT).format(rows);
}

export function milliseconds(ms: number): string {
  return `${ms.toFixed(ms < 10 ? 2 : ms < 100 ? 1 : 0)} ms`;
}

/** Fragments that follow each other get hues far apart, and never the red or orange that have other meanings. */
export function hueOf(fragment: number): number {
  return 60 + ((150 + 97 * fragment) % 254);
}
