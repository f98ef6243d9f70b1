import type { RandomStream } from '../random.ts';
import * as words from '../words.ts';

type Parameters = readonly (string | number)[];

export interface Substitution {
  /** The values that the TPC's published answers are for. */
  validation(scale: number): Parameters;
  /** Random values, by the specification's rules. */
  draw(random: RandomStream, scale: number): Parameters;
}

function rule(validation: Parameters, draw: Substitution['draw']): Substitution {
  return { validation: () => validation, draw };
}

function different<T>(random: RandomStream, count: number, choices: readonly T[]): T[] {
  const picked = new Set<T>();
  while (picked.size < count) picked.add(random.pick(choices));
  return [...picked];
}

function range(low: number, high: number): number[] {
  return Array.from({ length: high - low + 1 }, (_, index) => low + index);
}

/** The first day of one of the `count` months that begin with the given one. */
function month(random: RandomStream, year: number, first: number, count: number): string {
  return new Date(Date.UTC(year, first - 1 + random.uniform(0, count - 1))).toISOString().slice(0, 10);
}

function year(random: RandomStream): string {
  return `${random.uniform(1993, 1997)}-01-01`;
}

/** Q11's share of the total stock, without an exponent so that it is a DECIMAL in every engine. */
function stockShare(scale: number): string {
  return (0.0001 / scale).toFixed(10).replace(/0+$/, '');
}

/** The substitution parameters of each query, in the order of their numbers in its template. */
export const SUBSTITUTIONS: readonly Substitution[] = [
  rule([90], (r) => [r.uniform(60, 120)]),
  rule([15, 'BRASS', 'EUROPE'], (r) => [r.uniform(1, 50), r.pick(words.METALS), r.pick(words.REGIONS)]),
  rule(['BUILDING', '1995-03-15'], (r) => [
    r.pick(words.SEGMENTS),
    `1995-03-${String(r.uniform(1, 31)).padStart(2, '0')}`,
  ]),
  rule(['1993-07-01'], (r) => [month(r, 1993, 1, 58)]),
  rule(['ASIA', '1994-01-01'], (r) => [r.pick(words.REGIONS), year(r)]),
  rule(['1994-01-01', '0.06', 24], (r) => [year(r), `0.0${r.uniform(2, 9)}`, r.uniform(24, 25)]),
  rule(['FRANCE', 'GERMANY'], (r) => different(r, 2, words.NATIONS)),
  rule(['BRAZIL', 'AMERICA', 'ECONOMY ANODIZED STEEL'], (r) => {
    const nation = r.uniform(0, words.NATIONS.length - 1);
    return [words.NATIONS[nation], words.REGIONS[words.REGION_OF_NATION[nation]], r.pick(words.TYPES)];
  }),
  rule(['green'], (r) => [r.pick(words.COLORS)]),
  rule(['1993-10-01'], (r) => [month(r, 1993, 2, 24)]),
  {
    // Above scale 1 no part reaches the validation share, so there it shrinks as the random one does.
    validation: (scale) => ['GERMANY', stockShare(Math.max(1, scale))],
    draw: (r, scale) => [r.pick(words.NATIONS), stockShare(scale)],
  },
  rule(['MAIL', 'SHIP', '1994-01-01'], (r) => [...different(r, 2, words.SHIP_MODES), year(r)]),
  rule(['special', 'requests'], (r) => [
    r.pick(['special', 'pending', 'unusual', 'express']),
    r.pick(['packages', 'requests', 'accounts', 'deposits']),
  ]),
  rule(['1995-09-01'], (r) => [month(r, 1993, 1, 60)]),
  rule(['1996-01-01'], (r) => [month(r, 1993, 1, 58)]),
  rule(['Brand#45', 'MEDIUM POLISHED', 49, 14, 23, 45, 19, 3, 36, 9], (r) => [
    r.pick(words.BRANDS),
    r.pick(words.TYPE_PREFIXES),
    ...different(r, 8, range(1, 50)),
  ]),
  rule(['Brand#23', 'MED BOX'], (r) => [r.pick(words.BRANDS), r.pick(words.CONTAINERS)]),
  rule([300], (r) => [r.uniform(312, 315)]),
  rule(['Brand#12', 'Brand#23', 'Brand#34', 1, 10, 20], (r) => [
    ...range(1, 3).map(() => r.pick(words.BRANDS)),
    r.uniform(1, 10),
    r.uniform(10, 20),
    r.uniform(20, 30),
  ]),
  rule(['forest', '1994-01-01', 'CANADA'], (r) => [r.pick(words.COLORS), year(r), r.pick(words.NATIONS)]),
  rule(['SAUDI ARABIA'], (r) => [r.pick(words.NATIONS)]),
  rule([13, 31, 23, 29, 30, 18, 17], (r) => different(r, 7, range(10, 34))),
];
