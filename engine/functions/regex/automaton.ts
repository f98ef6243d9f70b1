import { type Alphabet, EDGE } from './alphabet.ts';
import { contains } from './characters.ts';
import type { Pattern, Repetition, Side } from './tree.ts';

/** A place in a pattern: a node of Thompson's nondeterministic automaton. Without a `test`, it only leads on. */
interface Place {
  readonly test?: Extract<Pattern, { kind: 'character' | 'assertion' }>;
  readonly next: number[];
}

/** All the places that the text so far can have led to. With none, no match can follow. */
export interface AutomatonState {
  readonly places: readonly number[];
  readonly before: Side;
  /** For each symbol, once it has been met. */
  readonly moves: (Move | undefined)[];
}

export interface Move {
  /** Whether a match ends just before the symbol. It takes the symbol to tell, because of `$` and `\y`. */
  readonly accepts: boolean;
  readonly to: AutomatonState;
}

const FINAL_PLACE = 0;
/** The states are forgotten when their places and moves come to this many. */
const MOST_REMEMBERED = 50_000;

/** A deterministic automaton that matches a pattern from a given start. Its states are made as texts reach them. */
export class Automaton {
  private readonly places: Place[] = [{ next: [] }];
  private readonly firstPlace: number;
  private hasAssertions = false;
  private readonly states = new Map<string, AutomatonState>();
  private startStates: (AutomatonState | undefined)[] = [];
  private remembered = 0;

  constructor(
    pattern: Pattern,
    readonly alphabet: Alphabet,
  ) {
    this.firstPlace = this.placeOf(pattern, FINAL_PLACE);
  }

  get placeCount(): number {
    return this.places.length;
  }

  startAfter(symbol: number): AutomatonState {
    const state = this.startStates[symbol] ?? this.stateOf([this.firstPlace], symbol);
    this.startStates[symbol] = state;
    return state;
  }

  move(state: AutomatonState, symbol: number): Move {
    return state.moves[symbol] ?? this.findMove(state, symbol);
  }

  private findMove(state: AutomatonState, symbol: number): Move {
    const [code, after] = [this.alphabet.examples[symbol], this.alphabet.sides[symbol]];
    const [reached, onward] = [new Set(state.places), new Set<number>()];
    // A Set's iterator also visits what is added on the way.
    for (const index of reached) {
      const { test, next } = this.places[index];
      if (test?.kind === 'character') {
        if (symbol !== EDGE && contains(test.set, code)) onward.add(next[0]);
      } else if (!test || test.holds(state.before, after)) for (const place of next) reached.add(place);
    }
    const places = [...onward].sort((a, b) => a - b);
    const move = { accepts: reached.has(FINAL_PLACE), to: this.stateOf(places, symbol) };
    state.moves[symbol] = move;
    return move;
  }

  private stateOf(places: readonly number[], symbol: number): AutomatonState {
    const before = this.hasAssertions && places.length > 0 ? this.alphabet.sides[symbol] : 'other';
    const key = `${before} ${places}`;
    const known = this.states.get(key);
    if (known) return known;
    this.remembered += places.length + this.alphabet.size;
    if (this.remembered > MOST_REMEMBERED) {
      this.states.clear();
      [this.startStates, this.remembered] = [[], 0];
    }
    const state: AutomatonState = { places, before, moves: new Array(this.alphabet.size) };
    this.states.set(key, state);
    return state;
  }

  private add(place: Place): number {
    return this.places.push(place) - 1;
  }

  /** Adds a pattern's places, which lead on to `next`, and gives the first. */
  private placeOf(pattern: Pattern, next: number): number {
    switch (pattern.kind) {
      case 'character':
      case 'assertion':
        this.hasAssertions ||= pattern.kind === 'assertion';
        return this.add({ test: pattern, next: [next] });
      case 'sequence':
        return pattern.parts.reduceRight((rest, part) => this.placeOf(part, rest), next);
      case 'choice':
        return this.add({ next: pattern.parts.map((part) => this.placeOf(part, next)) });
      case 'group':
        return this.placeOf(pattern.body, next);
      case 'repetition':
        return this.placeOfRepetition(pattern, next);
    }
  }

  private placeOfRepetition({ body, least, most }: Repetition, next: number): number {
    let first = next;
    if (Number.isFinite(most)) {
      for (let count = least; count < most; count++) first = this.add({ next: [this.placeOf(body, first), next] });
    } else {
      const loop = this.add({ next: [next] });
      const round = this.placeOf(body, loop);
      this.places[loop].next.push(round);
      first = least > 0 ? round : loop;
    }
    for (let count = Number.isFinite(most) ? 0 : 1; count < least; count++) first = this.placeOf(body, first);
    return first;
  }
}
