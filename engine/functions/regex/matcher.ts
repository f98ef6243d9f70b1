import { nextIndex } from '../text/utf8.ts';
import type { Automaton, AutomatonState } from './automaton.ts';
import type { Dissection, Part } from './dissection.ts';
import type { Regex } from './regex.ts';
import { type Pattern, repeated } from './tree.ts';

// Matches in JavaScript, for a pattern that is not a constant or is too large for tables. search.ts is the same in Wasm.

/** Where the whole match starts and ends, then where each group does: at -1 if it took no part. */
export type Match = readonly number[];

const NOWHERE = -1;

/**
 * Keeps a search for all matches linear. A scan that reaches a point of the text in a state that an earlier scan had
 * there can find nothing new, and stops (Reps, "Maximal-munch tokenization in linear time"). To save memory, states are
 * noted only at checkpoints.
 */
class Trail {
  /** Checkpoints lie this many characters apart, and each has this many bytes: a bit for each place of the pattern. */
  private readonly stride: number;
  private bits: Uint8Array | undefined;

  constructor(
    automaton: Automaton,
    private readonly start: number,
    private readonly end: number,
  ) {
    this.stride = 2 ** Math.max(5, Math.ceil(Math.log2(automaton.placeCount / 8)));
  }

  /** Notes a step from one index to the next. */
  wasTaken(from: number, to: number, { places }: AutomatonState): boolean {
    const checkpoint = (to - this.start) & -this.stride;
    if (checkpoint <= from - this.start) return false;
    this.bits ??= new Uint8Array(this.end - this.start + this.stride);
    let isKnown = true;
    for (const place of places) {
      const [byte, bit] = [checkpoint + (place >> 3), 1 << (place & 7)];
      isKnown &&= (this.bits[byte] & bit) !== 0;
      this.bits[byte] |= bit;
    }
    return isKnown;
  }
}

interface Scan {
  readonly takesShortest: boolean;
  /** Whether the match may end at an index. */
  readonly mayEnd?: (index: number) => boolean;
  readonly trail?: Trail;
}

/** One regular expression at work on one text. */
export class Matcher {
  constructor(
    private readonly regex: Regex,
    private readonly text: string,
  ) {}

  test(): boolean {
    const automaton = this.regex.automatonOf(this.regex.anywhere);
    return this.endOfMatch(automaton, 0, this.text.length, { takesShortest: true }) !== NOWHERE;
  }

  /** The matches that start at `from` or later, with the groups that `dissection` finds. */
  *matches(from: number, dissection?: Dissection): Generator<Match> {
    const { regex, text } = this;
    const automaton = regex.automatonOf(regex.pattern);
    const scan = { takesShortest: regex.takesShortest, trail: new Trail(automaton, 0, text.length) };
    for (let start = from; start <= (regex.isAnchored ? 0 : text.length); ) {
      const end = this.endOfMatch(automaton, start, text.length, scan);
      if (end !== NOWHERE) {
        const match = [start, end];
        for (let group = 0; group < regex.groupCount; group++) match.push(NOWHERE, NOWHERE);
        this.dissect(dissection, start, end, match);
        yield match;
      }
      start = end > start ? end : nextIndex(text, start);
    }
  }

  private symbolAt(index: number): number {
    return this.regex.alphabet.symbolOf(
      index >= 0 && index < this.text.length ? this.text.codePointAt(index) : undefined,
    );
  }

  private indexBefore(index: number): number {
    return index >= 2 && nextIndex(this.text, index - 2) === index ? index - 2 : index - 1;
  }

  /** Where a match that starts at `start` ends, at `limit` or before. */
  private endOfMatch(automaton: Automaton, start: number, limit: number, scan: Scan): number {
    let state = automaton.startAfter(this.symbolAt(this.indexBefore(start)));
    let end = NOWHERE;
    for (let index = start; ; ) {
      const { accepts, to } = automaton.move(state, this.symbolAt(index));
      if (accepts && (scan.mayEnd?.(index) ?? true)) {
        if (scan.takesShortest) return index;
        end = index;
      }
      if (index >= limit || to.places.length === 0) return end;
      const next = nextIndex(this.text, index);
      if (scan.trail?.wasTaken(index, next, to)) return end;
      state = to;
      index = next;
    }
  }

  /** Tells for each index from `start` on whether the pattern matches from there to `end`. */
  private startsOf(pattern: Pattern, start: number, end: number): (index: number) => boolean {
    const automaton = this.regex.automatonOf(pattern, 'backward');
    const isStart = new Uint8Array(end - start + 1);
    let state = automaton.startAfter(this.symbolAt(end));
    for (let index = end; index >= start && state.places.length > 0; ) {
      const previous = this.indexBefore(index);
      const { accepts, to } = automaton.move(state, this.symbolAt(previous));
      isStart[index - start] = Number(accepts);
      state = to;
      index = previous;
    }
    return (index) => isStart[index - start] === 1;
  }

  private fills({ pattern }: Part, start: number, end: number): boolean {
    return this.endOfMatch(this.regex.automatonOf(pattern), start, end, { takesShortest: false }) === end;
  }

  private dissect(dissection: Dissection | undefined, start: number, end: number, match: number[]): void {
    if (dissection?.kind === 'group') {
      match.splice(2 * dissection.number, 2, start, end);
      this.dissect(dissection.inner, start, end, match);
    } else if (dissection?.kind === 'split') {
      const { left, right } = dissection;
      const scan = { takesShortest: left.preference === 'shortest', mayEnd: this.startsOf(right.pattern, start, end) };
      const middle = this.endOfMatch(this.regex.automatonOf(left.pattern), start, end, scan);
      this.dissect(left.dissection, start, middle, match);
      this.dissect(right.dissection, middle, end, match);
    } else if (dissection?.kind === 'choice') {
      this.dissect(dissection.branches.find((branch) => this.fills(branch, start, end))?.dissection, start, end, match);
    } else if (dissection?.kind === 'rounds') {
      const { round } = dissection;
      if (start < end) this.dissect(round.dissection, this.startOfLastRound(dissection, start, end), end, match);
      else if (round.preference !== 'shortest' && this.fills(round, start, end))
        this.dissect(round.dissection, start, end, match);
    }
  }

  private startOfLastRound(
    { round, most, anyRounds }: Dissection & { kind: 'rounds' },
    start: number,
    end: number,
  ): number {
    const automaton = this.regex.automatonOf(round.pattern);
    const unlimited = Number.isFinite(most)
      ? undefined
      : { startsRest: this.startsOf(anyRounds, start, end), trail: new Trail(automaton, start, end) };
    let from = start;
    for (let left = most - 1; left > 0; left--) {
      const startsRest = unlimited?.startsRest ?? this.startsOf(repeated(round.pattern, 0, left), from, end);
      const to = this.endOfMatch(automaton, from, end, {
        takesShortest: round.preference === 'shortest',
        mayEnd: (index) => index > from && startsRest(index),
        trail: unlimited?.trail,
      });
      if (to === end) break;
      from = to;
    }
    return from;
  }
}
