import type { Cost, SizedOperand } from './call-costs.ts';

/** More than any limit, and yet a number that sums and products keep finite. */
const ENDLESS: Cost = { steps: 2 ** 53, bytes: 2 ** 32 };
const LONGEST_STUDIED = 1024;
const STEPS_PER_VISIT = 20;
/** `.keyvalue()` wraps each member in an object, and a quotient has more digits than its operands. */
const GROWTH = 16;
/** These can make thousands of digits of a few characters, and a pattern's states can far outnumber its characters. */
const EXPLOSIVE = /\.(?:number|decimal|double)\(|like_regex .*\{/;

/**
 * Of a function whose arguments start with a document and a path. Each character of the path may visit every byte, and
 * again for each byte whenever the path goes back to the root, descends, or compares two lists. Each comma in a subscript may
 * double the items.
 */
export function costOfPath([, { constant: path }]: readonly SizedOperand[], total: number): Cost {
  if (typeof path !== 'string' || path.length > LONGEST_STUDIED || EXPLOSIVE.test(path)) return ENDLESS;
  const count = (pattern: RegExp): number => path.match(pattern)?.length ?? 0;
  const rounds = Math.max(count(/\$/g) - 1, 0) + count(/\.\*\*/g) + (count(/@/g) > 1 ? 1 : 0);
  const visits = 2 ** count(/,/g) * total ** (1 + rounds);
  return {
    steps: Math.min((STEPS_PER_VISIT * path.length + total / 8) * visits, ENDLESS.steps),
    bytes: Math.min(GROWTH ** (1 + count(/\.keyvalue/g)) * visits, ENDLESS.bytes),
  };
}

/** Its columns have paths of their own. */
export const costOfJsonTable = (): Cost => ENDLESS;
