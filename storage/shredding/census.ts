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
/** Of two that hold as many values, the first is chosen. */
const TYPES = [TEXT, BOOLEAN, INTEGER, BIGINT, NUMERIC];

/** What the sampled documents have at one path. */
class Tally {
  readonly children = new Map<string, Tally>();
  /** The values other than null, and their bytes. */
  count = 0;
  private bytes = 0;
  private readonly fits = new Map<SqlType['kind'], number>();
  private readonly strings = new Set<string>();

  constructor(readonly path: readonly string[]) {}

  add(tape: Buffer, node: TapeNode): void {
    if (node.kind === NODE.null) return;
    const size = node.end - node.start;
    this.count++;
    this.bytes += size;
    if (node.kind === NODE.string && size <= RECURRING_BYTES) this.strings.add(textIn(tape, node));
    for (const { kind } of typesHolding(tape, node)) this.fits.set(kind, (this.fits.get(kind) ?? 0) + 1);
  }

  fitting({ kind }: SqlType): number {
    return this.fits.get(kind) ?? 0;
  }

  get isCompact(): boolean {
    const recurs = 2 * this.strings.size <= this.count && 2 * this.fitting(TEXT) >= this.count;
    return this.bytes <= this.count * (recurs ? RECURRING_BYTES : SHORT_BYTES);
  }
}

function typesHolding(tape: Buffer, node: TapeNode): readonly SqlType[] {
  if (node.kind === NODE.string) return [TEXT];
  if (node.kind === NODE.true || node.kind === NODE.false) return [BOOLEAN];
  if (node.kind !== NODE.number || node.end - node.start > MOST_DIGITS + '-.'.length) return [];
  const [whole, fraction = ''] = textIn(tape, node).replace('-', '').split('.');
  const holders = whole.length <= MOST_DIGITS - MOST_SCALE && fraction.length <= MOST_SCALE ? [NUMERIC] : [];
  if (fraction || whole.length > MOST_DIGITS) return holders;
  return Number(whole) < 2 ** 31 ? [INTEGER, BIGINT, ...holders] : [BIGINT, ...holders];
}

function talliesOf(documents: readonly Buffer[]): Tally[] {
  const root = new Tally([]);
  const tallies: Tally[] = [];
  for (const tape of documents) {
    let membersLeft = MOST_MEMBERS;
    const visit = (parent: Tally, object: TapeNode): void => {
      for (const [keyNode, value] of membersIn(tape, object)) {
        if (membersLeft-- <= 0 || keyNode.end - keyNode.start > LONGEST_KEY) return;
        const key = textIn(tape, keyNode);
        let tally = parent.children.get(key);
        if (!tally) {
          if (LIKE_AN_INDEX.test(key)) continue;
          tally = new Tally([...parent.path, key]);
          parent.children.set(key, tally);
          tallies.push(tally);
        }
        tally.add(tape, value);
        if (value.kind === NODE.object && tally.path.length < MOST_STEPS) visit(tally, value);
      }
    };
    visit(root, nodeAt(tape, 0));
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
