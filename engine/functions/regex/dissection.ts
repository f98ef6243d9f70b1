import { tooComplex } from './syntax.ts';
import { type Pattern, type Preference, type Repetition, repeated, sequenceOf } from './tree.ts';

// Finds what each group of a pattern matched, once the whole match is known.

/**
 * How a match is shared out among groups. PostgreSQL first finds the whole match, and then cuts it up from the left:
 * each part of the pattern takes the longest or shortest piece that leaves a match for the rest. So in `(a|ab)(c|bc)`
 * the first group of `abc` is `ab`, where Perl's is `a`. A part without groups needs no dissection.
 */
export type Dissection =
  | { readonly kind: 'group'; readonly number: number; readonly inner?: Dissection }
  | { readonly kind: 'split'; readonly left: Part; readonly right: Part }
  /** The first branch that matches the whole piece takes it. */
  | { readonly kind: 'choice'; readonly branches: readonly Part[] }
  /** Zero to `most` rounds, none of them empty. The last one sets the groups. */
  | { readonly kind: 'rounds'; readonly round: Part; readonly most: number; readonly anyRounds: Pattern };

export interface Part {
  readonly pattern: Pattern;
  readonly preference?: Preference;
  /** It holds both preferences. */
  readonly isMixed?: boolean;
  readonly dissection?: Dissection;
}

/** Neighbours count as one part unless one has a group, or their preferences clash. */
const standsAlone = ({ dissection, isMixed }: Part): boolean => isMixed || dissection !== undefined;
const clash = (a?: Preference, b?: Preference): boolean => a !== undefined && b !== undefined && a !== b;

function joined(left: Part, right: Part): Part {
  return {
    pattern: sequenceOf([left.pattern, right.pattern]),
    preference: left.preference ?? right.preference,
    isMixed: left.isMixed || right.isMixed || clash(left.preference, right.preference),
    dissection: (left.dissection ?? right.dissection) && { kind: 'split', left, right },
  };
}

const MOST_PIECES = 500;
const isNever = (pattern: Pattern): boolean => pattern.kind === 'repetition' && pattern.most === 0;

function partOfSequence(patterns: readonly Pattern[]): Part {
  const pieces: Part[] = [];
  let run: Pattern[] = [];
  let preference: Preference | undefined;
  const endRun = (): void => {
    if (run.length > 0) pieces.push({ pattern: sequenceOf(run), preference });
    [run, preference] = [[], undefined];
  };
  for (const part of patterns.filter((pattern) => !isNever(pattern)).map(partOf)) {
    if (standsAlone(part) || clash(preference, part.preference)) {
      endRun();
      pieces.push(part);
    } else {
      run.push(part.pattern);
      preference ??= part.preference;
    }
  }
  endRun();
  if (pieces.length > MOST_PIECES) throw tooComplex(`it has more than ${MOST_PIECES} groups and lazy parts in a row`);
  return pieces.length > 0 ? pieces.reduceRight((rest, piece) => joined(piece, rest)) : { pattern: sequenceOf([]) };
}

function partOfRepetition(pattern: Repetition): Part {
  const { least, most } = pattern;
  const round = partOf(pattern.body);
  const preference = pattern.preference ?? round.preference;
  const whole = { pattern, preference, isMixed: round.isMixed || clash(preference, round.preference) };
  if (!round.dissection || (least === 1 && most === 1)) return { ...whole, dissection: round.dissection };
  if (least > 0) {
    const earlierRounds = { pattern: repeated(pattern.body, least - 1, most - 1), preference };
    return { ...whole, dissection: { kind: 'split', left: earlierRounds, right: round } };
  }
  return { ...whole, dissection: { kind: 'rounds', round, most, anyRounds: pattern } };
}

/** A pattern's preference, and how to find its groups. */
export function partOf(pattern: Pattern): Part {
  switch (pattern.kind) {
    case 'character':
    case 'assertion':
      return { pattern };
    case 'sequence':
      return partOfSequence(pattern.parts);
    case 'repetition':
      return partOfRepetition(pattern);
    case 'group': {
      const body = partOf(pattern.body);
      return { ...body, pattern, dissection: { kind: 'group', number: pattern.number, inner: body.dissection } };
    }
    case 'choice': {
      const branches = pattern.parts.map(partOf);
      return {
        pattern,
        preference: 'longest',
        isMixed: branches.some(({ isMixed, preference }) => isMixed || preference === 'shortest'),
        dissection: branches.some(({ dissection }) => dissection) ? { kind: 'choice', branches } : undefined,
      };
    }
  }
}

/** Leaves out the work for groups that nobody reads. */
export function onlyFor(wanted: readonly number[], dissection: Dissection | undefined): Dissection | undefined {
  const pruned = (part: Part): Part => ({ ...part, dissection: onlyFor(wanted, part.dissection) });
  switch (dissection?.kind) {
    case undefined:
      return undefined;
    case 'group': {
      const inner = onlyFor(wanted, dissection.inner);
      return wanted.includes(dissection.number) ? { ...dissection, inner } : inner;
    }
    case 'split': {
      const [left, right] = [pruned(dissection.left), pruned(dissection.right)];
      return (left.dissection ?? right.dissection) && { kind: 'split', left, right };
    }
    case 'choice': {
      const branches = dissection.branches.map(pruned);
      return branches.some((branch) => branch.dissection) ? { kind: 'choice', branches } : undefined;
    }
    case 'rounds': {
      const round = pruned(dissection.round);
      return round.dissection && { ...dissection, round };
    }
  }
}
