/** One measurement. It has a target if it has either bound. */
export interface Figure {
  readonly name: string;
  readonly value: number;
  readonly below?: number;
  readonly atLeast?: number;
}

/** Memory is level if the second half of a run peaks less than this much above the first. */
const LEVEL_GROWTH_PERCENT = 10;

export function isMet({
  value,
  below = Number.POSITIVE_INFINITY,
  atLeast = Number.NEGATIVE_INFINITY,
}: Figure): boolean {
  return value < below && value >= atLeast;
}

export function targetOf({ below, atLeast }: Figure): string | undefined {
  if (below !== undefined) return `under ${below}`;
  return atLeast === undefined ? undefined : `at least ${atLeast}`;
}

export function formatFigure(figure: Figure): string {
  const measured = `${figure.name}: ${figure.value.toLocaleString('en-US', { maximumFractionDigits: 1 })}`;
  const target = targetOf(figure);
  return target ? `${measured} (target ${target}: ${isMet(figure) ? 'met' : 'MISSED'})` : measured;
}

export function percentile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(share * values.length))];
}

/** The peak of each quarter of a run's samples, and whether they stay level. */
export function levelOf(megabytes: readonly number[]): Figure[] {
  const quarter = megabytes.length / 4;
  const peaks = [0, 1, 2, 3].map((index) => Math.max(...megabytes.slice(index * quarter, (index + 1) * quarter)));
  const growth = 100 * (Math.max(peaks[2], peaks[3]) / Math.max(peaks[0], peaks[1]) - 1);
  return [
    ...peaks.map((value, index) => ({ name: `peak MB in quarter ${index + 1}`, value })),
    { name: 'growth of the peak in the second half, %', value: growth, below: LEVEL_GROWTH_PERCENT },
  ];
}
