// How the names of tables and columns are read and matched.

/** A name as the user wrote it. Unless it was quoted, it matches whatever its case. */
export interface Name {
  readonly text: string;
  readonly quoted: boolean;
}

interface Named {
  readonly name: string;
}

/** Reads a name from the parse tree, where it stands as it was typed, with any quotes. */
export function readName(token = ''): Name {
  if (!token.startsWith('"')) return { text: token, quoted: false };
  return { text: token.slice(1, -1).replaceAll('""', '"'), quoted: true };
}

export function quoteName(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

export function foldCase(name: string): string {
  return name.toLowerCase();
}

/** The items that a name may mean: those spelled exactly so, or else those that differ only in case. */
export function matchName<T extends Named>(items: readonly T[], name: Name): readonly T[] {
  const exact = items.filter((item) => item.name === name.text);
  if (exact.length > 0 || name.quoted) return exact;
  const folded = foldCase(name.text);
  return items.filter((item) => foldCase(item.name) === folded);
}

/** A list that is searched by name many times. */
export class NameIndex<T extends Named> {
  readonly items: readonly T[];
  private byFoldedName: Map<string, T[]> | undefined;

  constructor(items: readonly T[]) {
    this.items = items;
  }

  match(name: Name): readonly T[] {
    this.byFoldedName ??= this.index();
    const candidates = this.byFoldedName.get(foldCase(name.text));
    return candidates ? matchName(candidates, name) : [];
  }

  private index(): Map<string, T[]> {
    const index = new Map<string, T[]>();
    for (const item of this.items) {
      const key = foldCase(item.name);
      const known = index.get(key);
      if (known) known.push(item);
      else index.set(key, [item]);
    }
    return index;
  }
}

/** Longer names get no suggestion, since comparing two costs the product of their lengths. */
const LONGEST_SUGGESTED = 128;

/** The candidate that the name is most likely a slip for, if any is close. */
export function nearestName(name: string, candidates: Iterable<string>): string | undefined {
  if (name.length > LONGEST_SUGGESTED) return;
  const wanted = foldCase(name);
  let nearest: string | undefined;
  let least = Math.floor(wanted.length / 3) + 1;
  let containing: string | undefined;
  for (const candidate of candidates) {
    const folded = foldCase(candidate);
    if (wanted.length > 2 && (folded.endsWith(wanted) || folded.startsWith(wanted))) containing ??= candidate;
    if (Math.abs(folded.length - wanted.length) >= least) continue;
    const distance = editDistance(wanted, folded);
    if (distance < least) [nearest, least] = [candidate, distance];
  }
  return nearest ?? containing;
}

/** A sentence to append to a message, with its leading space, or nothing. */
export function suggestName(name: string, candidates: Iterable<string>): string {
  const nearest = nearestName(name, candidates);
  return nearest === undefined ? '' : ` Did you mean "${nearest}"?`;
}

/** Insertions, deletions, replacements and swaps of neighbours each count one. */
function editDistance(a: string, b: string): number {
  let beforeLast: number[] = [];
  let last = Array.from({ length: b.length + 1 }, (_, j) => j);
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      row[j] = Math.min(last[j] + 1, row[j - 1] + 1, last[j - 1] + (a[i - 1] === b[j - 1] ? 0 : 1));
      const swapped = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      if (swapped) row[j] = Math.min(row[j], beforeLast[j - 2] + 1);
    }
    [beforeLast, last] = [last, row];
  }
  return last[b.length];
}
