import type { FunctionBuilder, Label, Variable } from '../../../wasm/function-builder.ts';
import { type I32, i32, i64 } from '../../../wasm/scalars.ts';
import { allowInterruptIfLong } from '../../runtime/interrupts.ts';
import type { Emitter } from '../definition.ts';
import { findBytes } from '../search.ts';
import { afterCharacter, type Bytes, between, endOf } from '../text/utf8.ts';
import { type Dissection, onlyFor, type Part } from './dissection.ts';
import type { Regex } from './regex.ts';
import { chooseEnd, FOUND, findAny, findMatch, GAVE_UP, markEnds, NOT_FOUND } from './scans.ts';
import { alphabetTable, MOST_SYMBOLS, stateTable } from './tables.ts';
import { headOf, type Pattern, requiredText } from './tree.ts';

// Generated code that finds the matches of a constant pattern, and their groups.

/** A group's text. It is empty and NULL if the group took no part in the match. */
export type Group = Bytes & { readonly isNull: I32 };

/** Beyond these, making the tables would take longer than most queries. */
const MOST_PARTS = 2000;
const MOST_AUTOMATA = 48;
const LEAST_STRIDE = 16;
/** A shorter one is in most texts. */
const MIN_REQUIRED_BYTES = 3;
/** For a scan from one start, which needs no trail: its checkpoints lie farther apart than any text is long. */
const NO_TRAIL: readonly [trail: I32, stride: I32] = [i32(0), i32(1 << 31)];

/** How many automata a dissection takes. Groups that repeat are left to the host. */
function automataFor(dissection: Dissection | undefined): number {
  const forParts = (parts: readonly Part[]): number =>
    parts.reduce((sum, part) => sum + 1 + automataFor(part.dissection), 0);
  switch (dissection?.kind) {
    case undefined:
      return 0;
    case 'group':
      return automataFor(dissection.inner);
    case 'split':
      return forParts([dissection.left, dissection.right]);
    case 'choice':
      return forParts(dissection.branches);
    case 'rounds':
      return dissection.most === 1 ? forParts([dissection.round]) : Number.POSITIVE_INFINITY;
  }
}

/** Whether generated code can find the matches, and these of their groups. */
export function canSearch(regex: Regex, groups: readonly number[]): boolean {
  if (regex.size > MOST_PARTS || regex.alphabet.size > MOST_SYMBOLS) return false;
  return automataFor(onlyFor(groups, regex.dissection)) <= MOST_AUTOMATA;
}

/** Generates the search of a text for a constant pattern. It jumps to `giveUp` at a state that its tables lack. */
export class Search {
  private readonly f: FunctionBuilder;
  private readonly alphabet: I32;
  private readonly end: I32;
  /** The start and the end of each wanted group of the match being visited. Group 0 is the whole of it. */
  private readonly edges = new Map<number, readonly Variable<I32>[]>();

  constructor(
    private readonly emitter: Emitter,
    private readonly regex: Regex,
    private readonly text: Bytes,
    private readonly giveUp: Label,
  ) {
    this.f = emitter.f;
    this.alphabet = emitter.constantBytes(alphabetTable(regex.alphabet));
    this.end = this.f.let(endOf(text));
    allowInterruptIfLong(this.f, text.length);
  }

  hasMatch(): I32 {
    const { f } = this;
    const matches = f.variable(i32(0));
    this.ifPromising(() => {
      const [outcome] = f.call(findAny, ...this.scanOf(this.regex.anywhere));
      f.set(matches, this.decided(outcome).eq(FOUND));
    });
    return matches;
  }

  /** Visits the matches in order, until a jump to `stop`. */
  forEachMatch(groups: readonly number[], visit: (stop: Label) => void): void {
    this.ifPromising(() => this.visitMatches(groups, visit));
  }

  group(number: number): Group {
    const [start, end] = this.edges.get(number) ?? [];
    return { ...between(start, end), isNull: start.eq(NOT_FOUND) };
  }

  /** Looking for plain text is several times as quick as an automaton, and rules out most texts. */
  private ifPromising(search: () => void): void {
    const { f, emitter, regex } = this;
    const required = Buffer.from(regex.isAnchored ? '' : requiredText(regex.pattern));
    if (required.length < MIN_REQUIRED_BYTES) {
      search();
      return;
    }
    const [address, length] = [emitter.constantBytes(required), emitter.constantNumber(required.length)];
    f.if(f.call(findBytes, this.text.address, this.end, address, length)[0], search);
  }

  private visitMatches(groups: readonly number[], visit: (stop: Label) => void): void {
    const { f, emitter, regex, text } = this;
    const head = regex.takesShortest ? undefined : headOf(regex.pattern);
    const pattern = head ?? regex.pattern;
    const trail = this.emptyTrail(pattern);
    const dissection = onlyFor(groups, regex.dissection);
    const marks = dissection ? f.let(emitter.allocate(text.length.add(1))) : i32(0);
    const [from, lastStart] = [f.variable(text.address), regex.isAnchored ? text.address : this.end];
    const takesShortest = i32(Number(regex.takesShortest || head !== undefined));
    f.while(from.leU(lastStart), (stop) => {
      const [start, found] = f.call(findMatch, ...this.scanOf(pattern), from, lastStart, takesShortest, ...trail);
      const end = head ? this.end : found;
      f.jumpIf(this.decided(start).eq(NOT_FOUND), stop);
      for (const group of groups) this.edges.set(group, [f.variable(i32(NOT_FOUND)), f.variable(i32(NOT_FOUND))]);
      this.edges.set(0, [f.variable(start), f.variable(end)]);
      this.dissect(dissection, start, end, marks);
      visit(stop);
      f.set(from, end.eq(start).select(afterCharacter(end), end));
    });
  }

  private emptyTrail(pattern: Pattern): readonly [trail: I32, stride: I32] {
    const { f, emitter, regex } = this;
    if (regex.isAnchored) return NO_TRAIL;
    const { stateCount } = stateTable(regex.automatonOf(pattern));
    const stride = emitter.constantNumber(Math.max(LEAST_STRIDE, 2 ** Math.ceil(Math.log2(stateCount / 8))));
    const bytes = f.let(this.text.length.add(stride));
    const trail = f.let(emitter.allocate(bytes));
    f.forRange(0, bytes, (offset) => f.store(trail.add(offset), i64(0)), 8);
    return [trail, stride];
  }

  private scanOf(pattern: Pattern, direction?: 'backward'): [I32, I32, I32, I32] {
    const { bytes } = stateTable(this.regex.automatonOf(pattern, direction));
    return [this.alphabet, this.text.address, this.end, this.emitter.constantBytes(bytes)];
  }

  private decided(outcome: I32): I32 {
    this.f.jumpIf(outcome.eq(GAVE_UP), this.giveUp);
    return outcome;
  }

  private matchesFrom(pattern: Pattern, start: I32): I32 {
    const [found] = this.f.call(findMatch, ...this.scanOf(pattern), start, start, i32(1), ...NO_TRAIL);
    return this.decided(found).ne(NOT_FOUND);
  }

  private dissect(dissection: Dissection | undefined, start: I32, end: I32, marks: I32): void {
    const { f } = this;
    const endsOf = ({ pattern }: Part): [first: I32, last: I32] => {
      const [first, last] = f.call(markEnds, ...this.scanOf(pattern), start, end, marks);
      return [this.decided(first), last];
    };
    const fills = (part: Part): I32 => endsOf(part)[1].eq(end);
    if (dissection?.kind === 'group') {
      for (const [index, edge] of this.edges.get(dissection.number)?.entries() ?? []) f.set(edge, [start, end][index]);
      this.dissect(dissection.inner, start, end, marks);
    } else if (dissection?.kind === 'split') {
      const { left, right } = dissection;
      const [first, last] = endsOf(left);
      const middle = f.variable(left.preference === 'shortest' ? first : last);
      f.block((chosen) => {
        f.jumpIf(first.eq(last), chosen);
        const head = headOf(right.pattern);
        if (head) f.if(end.eq(this.end), () => f.jumpIf(this.matchesFrom(head, middle), chosen));
        const takesShortest = i32(Number(left.preference === 'shortest'));
        const scan = this.scanOf(right.pattern, 'backward');
        f.set(middle, this.decided(f.call(chooseEnd, ...scan, first, last, end, marks, takesShortest)[0]));
      });
      this.dissect(left.dissection, start, middle, marks);
      this.dissect(right.dissection, middle, end, marks);
    } else if (dissection?.kind === 'choice') {
      f.block((done) => {
        for (const branch of dissection.branches) {
          f.if(fills(branch), () => {
            this.dissect(branch.dissection, start, end, marks);
            f.jump(done);
          });
        }
      });
    } else if (dissection?.kind === 'rounds') {
      const { round } = dissection;
      const takesPart = f.variable(start.ne(end));
      if (round.preference !== 'shortest') f.if(takesPart.isZero(), () => f.set(takesPart, fills(round)));
      f.if(takesPart, () => this.dissect(round.dissection, start, end, marks));
    }
  }
}
