// Chooses the paths to shred, by what a sample of the documents has.

import { NODE } from '../../core/json/tape.ts';
import { membersIn, nodeAt, type TapeNode, textIn } from '../../core/json/walk.ts';
import { BIGINT, BOOLEAN, INTEGER, NUMERIC, type SqlType, TEXT } from '../../core/types/sql-type.ts';
import { MOST_DIGITS, MOST_SCALE } from './extract.ts';

export interface TypedPath {
  readonly path: readonly string[];
  readonly type: SqlType;
}

export interface ChosenPath extends TypedPath {
  /** Some sampled value is not of the type. */
  readonly hasMisfits: boolean;
}

const MOST_PATHS = 24;
const MOST_STEPS = 4;
const LONGEST_KEY = 64;
/** Of one document, which bounds the work on one that is a large map. */
const MOST_MEMBERS = 256;
/** The share of the documents that a path needs to be shredded, and to stay so. */
const [NEW_SHARE, KEPT_SHARE] = [1 / 20, 1 / 100];
/** A shred repeats its values' bytes, so on average they must be short, or else recur and so be held once. */
const [SHORT_BYTES, RECURRING_BYTES] = [16, 128];
const LIKE_AN_INDEX = /^\s*[+-]?\d+$/;
const [MINUS, POINT, ZERO] = Buffer.from('-.0');
/** Of two that hold as many values, the first is chosen. */
const TYPES = [TEXT, BOOLEAN, INTEGER, BIGINT, NUMERIC];

/** Tells strings apart without decoding them. Two that it confuses only spoil an estimate. */
function hashOf(tape: Buffer, { start, end }: TapeNode): number {
  let hash = 0;
  for (let at = start; at < end; at++) hash = Math.imul(hash ^ tape[at], 0x01000193) + 1;
  return hash >> 1;
}

/** What the sampled documents have at one path. */
class Tally {
  /** By their keys' hashes. A key that cannot be shredded has none. */
  readonly children = new Map<number, Tally | undefined>();
  /** The values other than null, and their bytes. */
  count = 0;
  private bytes = 0;
  private readonly fits = { text: 0, boolean: 0, integer: 0, bigint: 0, numeric: 0 };
  private readonly strings = new Set<number>();

  constructor(readonly path: readonly string[]) {}

  add(tape: Buffer, node: TapeNode): void {
    if (node.kind === NODE.null) return;
    const size = node.end - node.start;
    this.count++;
    this.bytes += size;
    if (node.kind === NODE.string) {
      this.fits.text++;
      if (size <= RECURRING_BYTES) this.strings.add(hashOf(tape, node));
    } else if (node.kind === NODE.true || node.kind === NODE.false) this.fits.boolean++;
    else if (node.kind === NODE.number && size <= MOST_DIGITS + '-.'.length) this.addNumber(tape, node);
  }

  fitting({ kind }: SqlType): number {
    return this.fits[kind as keyof Tally['fits']];
  }

  get isCompact(): boolean {
    const recurs = 2 * this.strings.size <= this.count && 2 * this.fits.text >= this.count;
    return this.bytes <= this.count * (recurs ? RECURRING_BYTES : SHORT_BYTES);
  }

  private addNumber(tape: Buffer, { start, end }: TapeNode): void {
    const first = tape[start] === MINUS ? start + 1 : start;
    let [point, value] = [first, 0];
    while (point < end && tape[point] !== POINT) value = 10 * value + tape[point++] - ZERO;
    if (point - first <= MOST_DIGITS - MOST_SCALE && end - point - 1 <= MOST_SCALE) this.fits.numeric++;
    if (point < end || point - first > MOST_DIGITS) return;
    this.fits.bigint++;
    if (value < 2 ** 31) this.fits.integer++;
  }
}

function talliesOf(documents: readonly Buffer[]): Tally[] {
  const root = new Tally([]);
  const tallies: Tally[] = [];
  let membersLeft = 0;
  const visit = (tape: Buffer, parent: Tally, object: TapeNode): void => {
    for (const [keyNode, value] of membersIn(tape, object)) {
      if (membersLeft-- <= 0 || keyNode.end - keyNode.start > LONGEST_KEY) return;
      const hash = hashOf(tape, keyNode);
      if (!parent.children.has(hash)) {
        const key = textIn(tape, keyNode);
        const added = LIKE_AN_INDEX.test(key) ? undefined : new Tally([...parent.path, key]);
        parent.children.set(hash, added);
        if (added) tallies.push(added);
      }
      const tally = parent.children.get(hash);
      tally?.add(tape, value);
      if (tally && value.kind === NODE.object && tally.path.length < MOST_STEPS) visit(tape, tally, value);
    }
  };
  for (const tape of documents) {
    membersLeft = MOST_MEMBERS;
    visit(tape, root, nodeAt(tape, 0));
  }
  return tallies;
}

const leadsTo = (a: readonly string[], b: readonly string[]): boolean => a.every((key, step) => key === b[step]);

/**
 * The paths worth shredding, of which none leads to another. The `current` ones are favoured, since a new shred means
 * reading every document again.
 */
export function choosePaths(documents: readonly Buffer[], current: readonly TypedPath[]): ChosenPath[] {
  const candidates = talliesOf(documents).flatMap((tally) => {
    const { path, count } = tally;
    if (count < KEPT_SHARE * documents.length || !tally.isCompact) return [];
    const best = TYPES.reduce((a, b) => (tally.fitting(b) > tally.fitting(a) ? b : a));
    const old = current.find((other) => other.path.length === path.length && leadsTo(other.path, path))?.type;
    const stays = old !== undefined && tally.fitting(old) >= (1 - KEPT_SHARE) * tally.fitting(best);
    const type = stays ? old : best;
    const fitting = tally.fitting(type);
    const isWorthIt = fitting > 0 && 2 * fitting >= count && (stays || fitting >= NEW_SHARE * documents.length);
    return isWorthIt ? { path, type, hasMisfits: fitting < count, worth: stays ? 2 * fitting : fitting } : [];
  });
  const chosen: ChosenPath[] = [];
  for (const candidate of candidates.sort((a, b) => b.worth - a.worth)) {
    const overlaps = chosen.some(({ path }) => leadsTo(path, candidate.path) || leadsTo(candidate.path, path));
    if (!overlaps && chosen.length < MOST_PATHS) chosen.push(candidate);
  }
  return chosen;
}
