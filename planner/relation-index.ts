import { required } from '../core/errors.ts';
import { type NameTree, valueAt, valuesIn, withoutName, withValue } from '../core/name-tree.ts';
import { foldCase } from '../core/names.ts';
import type { RelationFacts, RelationKey } from './catalog.ts';

export interface ListedRelation {
  readonly relation: RelationFacts;
  /** Rises with each relation that is added. */
  readonly place: number;
}

/** The ways in which a relation can mention a name besides its own. */
type Mention = 'parent' | 'rule' | 'former source';

const TEMPORARY = 'temporary';

/** An immutable set of tables and views, in the order of their creation. No change or search visits them all. */
export class RelationIndex {
  static readonly EMPTY: RelationIndex = new RelationIndex(undefined, undefined, 0);
  private listed: readonly RelationFacts[] | undefined;

  private constructor(
    readonly tree: NameTree<ListedRelation>,
    /** For each tag, the ids of the relations that have it. */
    private readonly tagged: NameTree<NameTree<string>>,
    private readonly nextPlace: number,
  ) {}

  static of(relations: readonly RelationFacts[]): RelationIndex {
    return relations.reduce((index, relation) => index.with(relation), RelationIndex.EMPTY);
  }

  get all(): readonly RelationFacts[] {
    this.listed ??= inOrder(valuesIn(this.tree));
    return this.listed;
  }

  get temporaries(): RelationFacts[] {
    return this.withTag(TEMPORARY);
  }

  /** Whatever the case of its name. */
  at(key: RelationKey): RelationFacts | undefined {
    return valueAt(this.tree, idOf(key))?.relation;
  }

  /**
   * The tables with a foreign key to this `parent`, or with a `rule` of this name in this schema; or the views that have
   * followed a `former source` away from this name.
   */
  mentioning(mention: Mention, key: RelationKey): RelationFacts[] {
    return this.withTag(tagOf(mention, key));
  }

  /** With the relation in place of any that has its key. */
  with(relation: RelationFacts): RelationIndex {
    const id = idOf(relation);
    const old = valueAt(this.tree, id);
    const tree = withValue(this.tree, id, { relation, place: old?.place ?? this.nextPlace });
    return new RelationIndex(tree, this.retagged(id, old?.relation, relation), this.nextPlace + 1);
  }

  without(key: RelationKey): RelationIndex {
    const id = idOf(key);
    return new RelationIndex(withoutName(this.tree, id), this.retagged(id, this.at(key), undefined), this.nextPlace);
  }

  private withTag(tag: string): RelationFacts[] {
    const ids = valuesIn(valueAt(this.tagged, tag));
    return inOrder(ids.map((id) => required(valueAt(this.tree, id), 'a tagged relation')));
  }

  private retagged(id: string, old?: RelationFacts, next?: RelationFacts): NameTree<NameTree<string>> {
    const [before, after] = [new Set(old && tagsOf(old)), new Set(next && tagsOf(next))];
    let { tagged } = this;
    for (const tag of [...before, ...after]) {
      if (before.has(tag) && after.has(tag)) continue;
      const ids = valueAt(tagged, tag);
      const changed = after.has(tag) ? withValue(ids, id, id) : withoutName(ids, id);
      tagged = changed ? withValue(tagged, tag, changed) : withoutName(tagged, tag);
    }
    return tagged;
  }
}

function idOf({ name, temporary }: RelationKey): string {
  return `${temporary ? 't' : 'p'}${foldCase(name)}`;
}

function tagOf(mention: Mention, key: RelationKey): string {
  return `${mention} ${idOf(key)}`;
}

function tagsOf(relation: RelationFacts): string[] {
  const { temporary } = relation;
  const tags = temporary ? [TEMPORARY] : [];
  if ('sql' in relation) {
    for (const { home, moved } of relation.sources) if (moved) tags.push(tagOf('former source', home));
    return tags;
  }
  const { keys, checks, references, indexes } = relation.rules;
  for (const { name } of [...keys, ...checks, ...references, ...indexes]) tags.push(tagOf('rule', { name, temporary }));
  for (const { parent } of references) tags.push(tagOf('parent', parent));
  return tags;
}

function inOrder(listed: ListedRelation[]): RelationFacts[] {
  return listed.sort((a, b) => a.place - b.place).map(({ relation }) => relation);
}
