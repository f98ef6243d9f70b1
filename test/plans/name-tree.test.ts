import { expect, test } from 'vitest';
import { type NameTree, valueAt, valuesIn, withoutName, withValue } from '../../core/name-tree.ts';

test('a name tree agrees with a Map, and its earlier states stay as they were', () => {
  const states: [NameTree<number>, Map<string, number>][] = [];
  const expected = new Map<string, number>();
  let tree: NameTree<number>;
  for (let step = 0, seed = 1; step < 5000; step++) {
    seed = (seed * 48_271) % 2_147_483_647;
    const name = `t${seed % 499}`;
    if (step % 3 === 0) {
      tree = withoutName(tree, name);
      expected.delete(name);
    } else {
      tree = withValue(tree, name, step);
      expected.set(name, step);
    }
    if (step % 500 === 499) states.push([tree, new Map(expected)]);
  }
  const names = Array.from({ length: 499 }, (_, number) => `t${number}`);
  for (const [state, map] of states) {
    expect(names.map((name) => valueAt(state, name))).toEqual(names.map((name) => map.get(name)));
    expect(valuesIn(state).sort()).toEqual([...map.values()].sort());
  }
});
