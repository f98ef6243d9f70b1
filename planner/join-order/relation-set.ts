// Sets of the relations in a block of joins, as bits.

/** A set of relations, with a bit for the index of each. A bigint, since a join may have more than 64. */
export type RelationSet = bigint;

export function setOf(index: number): RelationSet {
  return 1n << BigInt(index);
}

export function includes(outer: RelationSet, inner: RelationSet): boolean {
  return (outer & inner) === inner;
}

export function overlaps(a: RelationSet, b: RelationSet): boolean {
  return (a & b) !== 0n;
}

export function isSingle(set: RelationSet): boolean {
  return set !== 0n && (set & (set - 1n)) === 0n;
}

/** The indexes in a set, in rising order. */
export function indexesOf(set: RelationSet): number[] {
  const indexes: number[] = [];
  for (let rest = set, base = 0; rest !== 0n; rest >>= 30n, base += 30) {
    for (let bits = Number(rest & 0x3fff_ffffn); bits !== 0; bits &= bits - 1) {
      indexes.push(base + 31 - Math.clz32(bits & -bits));
    }
  }
  return indexes;
}
