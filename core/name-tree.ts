// An immutable map from names, in which a change makes one new path and shares all the rest. Every node holds an entry,
// and each bit of a name's hash in turn chooses the side to go on with, so nothing needs balancing.

export interface NameNode<Value> {
  readonly name: string;
  readonly value: Value;
  readonly sides: readonly [NameTree<Value>, NameTree<Value>];
}

export type NameTree<Value> = NameNode<Value> | undefined;

export function valueAt<Value>(tree: NameTree<Value>, name: string): Value | undefined {
  let node = tree;
  for (let path = hashOf(name); node && node.name !== name; path = rotated(path)) node = node.sides[path & 1];
  return node?.value;
}

export function withValue<Value>(tree: NameTree<Value>, name: string, value: Value): NameTree<Value> {
  return changedAt(tree, name, hashOf(name), (old) => ({ name, value, sides: old?.sides ?? [undefined, undefined] }));
}

export function withoutName<Value>(tree: NameTree<Value>, name: string): NameTree<Value> {
  return changedAt(tree, name, hashOf(name), (old) => old && withoutRoot(old));
}

/** In no order. */
export function valuesIn<Value>(tree: NameTree<Value>, values: Value[] = []): Value[] {
  if (!tree) return values;
  values.push(tree.value);
  for (const side of tree.sides) valuesIn(side, values);
  return values;
}

/** Up to `most` values. `barren` remembers the parts that gave none, so a value that fails the test must always fail it. */
export function search<Value>(
  tree: NameTree<Value>,
  isWanted: (value: Value) => boolean,
  most: number,
  barren: WeakSet<object>,
): Value[] {
  const values: Value[] = [];
  const visit = (node: NameTree<Value>): void => {
    if (!node || values.length >= most || barren.has(node)) return;
    const before = values.length;
    if (isWanted(node.value)) values.push(node.value);
    node.sides.forEach(visit);
    if (values.length === before) barren.add(node);
  };
  visit(tree);
  return values;
}

function changedAt<Value>(
  node: NameTree<Value>,
  name: string,
  path: number,
  change: (old: NameTree<Value>) => NameTree<Value>,
): NameTree<Value> {
  if (!node || node.name === name) return change(node);
  const [left, right] = node.sides;
  const changed = changedAt(node.sides[path & 1], name, rotated(path), change);
  return { name: node.name, value: node.value, sides: path & 1 ? [left, changed] : [changed, right] };
}

/** Any entry may move up its own path. */
function withoutRoot<Value>({ sides: [left, right] }: NameNode<Value>): NameTree<Value> {
  if (left) return { name: left.name, value: left.value, sides: [withoutRoot(left), right] };
  return right && { name: right.name, value: right.value, sides: [undefined, withoutRoot(right)] };
}

function rotated(path: number): number {
  return (path >>> 1) | (path << 31);
}

/** FNV-1a, with its high bits folded into the low ones, which are read first. */
function hashOf(name: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < name.length; index++) hash = Math.imul(hash ^ name.charCodeAt(index), 0x01000193);
  return hash ^ (hash >>> 16);
}
