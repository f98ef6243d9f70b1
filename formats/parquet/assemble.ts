import type { SchemaTree } from 'hyparquet';
import { jsonArrayText, jsonObjectText } from '../../core/types/jsonb.ts';
import { JSONB } from '../../core/types/sql-type.ts';
import { allValid, nullVector, setNull, vectorOf } from '../../core/vectors/build.ts';
import { rowCountOf, takeRows, takeStrings } from '../../core/vectors/slice.ts';
import { jsonbOfMap, jsonbOfRows } from '../json-text.ts';
import { inputError, type TypedVector } from '../source-batch.ts';
import { joinLevels } from './levels.ts';
import type { Leaf } from './pages.ts';

/* Rebuilds rows from a column's leaves and their definition and repetition levels, as the Dremel paper describes. */

interface Cursor {
  readonly definitions: Int32Array;
  readonly repetitions: Int32Array;
  readonly texts: readonly string[];
  level: number;
  value: number;
}

interface Depth {
  readonly definition: number;
  readonly repetition: number;
}

type Read<T = string> = () => T;

function wrongRowCount(): Error {
  return inputError('it has more or fewer values than its row group has rows');
}

/** `leaves` are those under `column`, in the schema's order. A nested column becomes JSONB. */
export function assembleColumn(column: SchemaTree, leaves: readonly Leaf[], rowCount: number): TypedVector {
  if (column.element.type !== undefined && column.element.repetition_type !== 'REPEATED')
    return withNulls(leaves[0], rowCount);
  const read = new Assembler(leaves).field(column, { definition: 0, repetition: 0 });
  const documents = Array.from({ length: rowCount }, read).map((json) => (json === 'null' ? null : json));
  return { type: JSONB, vector: vectorOf(documents, JSONB) };
}

function withNulls({ values, definitions }: Leaf, rowCount: number): TypedVector {
  const valueCount = rowCountOf(values.vector);
  if (valueCount === rowCount) return values;
  const levels = joinLevels(definitions);
  if (levels.length !== rowCount) throw wrongRowCount();
  if (valueCount === 0 || values.type.kind === 'null') return { ...values, vector: nullVector(rowCount, values.type) };
  const places = new Int32Array(rowCount);
  const validity = allValid(rowCount);
  for (let row = 0, next = 0; row < rowCount; row++) {
    if (levels[row] === 1) places[row] = next++;
    else setNull(validity, row);
  }
  const { vector } = values;
  const spread =
    vector.layout === 'bytes' ? { ...vector, ...takeStrings(vector, places, validity) } : takeRows(vector, places);
  return { ...values, vector: { ...spread, validity } };
}

class Assembler {
  private readonly cursors: readonly Cursor[];
  /** How many leaves have been given to a field. */
  private assigned = 0;

  constructor(leaves: readonly Leaf[]) {
    this.cursors = leaves.map(({ definitions, repetitions, values }) => ({
      definitions: joinLevels(definitions),
      repetitions: joinLevels(repetitions),
      texts: jsonbOfRows(values),
      level: 0,
      value: 0,
    }));
  }

  /** Reads a field's next occurrence in its parent, which is at `outer`. */
  field(node: SchemaTree, outer: Depth): Read {
    const { repetition_type: kind } = node.element;
    if (kind === 'REPEATED') {
      const items = this.repeated(outer, (depth) => this.contents(node, depth));
      return () => jsonArrayText(items());
    }
    if (kind !== 'OPTIONAL') return this.contents(node, outer);
    const depth = { ...outer, definition: outer.definition + 1 };
    const { read, skipIfAbsent } = this.within(depth, () => this.contents(node, depth));
    return () => (skipIfAbsent() ? 'null' : read());
  }

  private repeated<T>(outer: Depth, item: (depth: Depth) => Read<T>): Read<T[]> {
    const depth = { definition: outer.definition + 1, repetition: outer.repetition + 1 };
    const { read, skipIfAbsent, first } = this.within(depth, () => item(depth));
    return () => {
      const items: T[] = [];
      if (skipIfAbsent()) return items;
      do items.push(read());
      while (first.repetitions[first.level] === depth.repetition);
      return items;
    };
  }

  /** Builds a reader, and finds the leaves that it takes. Where the field is absent, each has one level to pass. */
  private within<T>(depth: Depth, build: () => Read<T>): { read: Read<T>; skipIfAbsent: Read<boolean>; first: Cursor } {
    const start = this.assigned;
    const read = build();
    const cursors = this.cursors.slice(start, this.assigned);
    const [first] = cursors;
    const skipIfAbsent = (): boolean => {
      if (first.level >= first.definitions.length) throw wrongRowCount();
      if (first.definitions[first.level] >= depth.definition) return false;
      for (const cursor of cursors) cursor.level++;
      return true;
    };
    return { read, skipIfAbsent, first };
  }

  private contents(node: SchemaTree, depth: Depth): Read {
    const { element, children } = node;
    if (children.length === 0) return this.leaf();
    const [inner] = children;
    const annotation = element.logical_type?.type ?? element.converted_type;
    const wrapsRepeated = children.length === 1 && inner.element.repetition_type === 'REPEATED';
    const isMap = annotation === 'MAP' || annotation === 'MAP_KEY_VALUE';
    if (wrapsRepeated && isMap && inner.children.length === 2) {
      const entries = this.repeated(depth, (at) => {
        const [key, value] = inner.children.map((child) => this.field(child, at));
        return () => [key(), value()] as const;
      });
      return () => jsonbOfMap(entries());
    }
    if (wrapsRepeated && (annotation === 'LIST' || isMap)) {
      const items = this.repeated(depth, (at) =>
        isWrapper(inner, node) ? this.field(inner.children[0], at) : this.contents(inner, at),
      );
      return () => jsonArrayText(items());
    }
    const members = children.map((child) => [child.element.name, this.field(child, depth)] as const);
    return () => jsonObjectText(new Map(members.map(([name, read]) => [name, read()])));
  }

  private leaf(): Read {
    const cursor = this.cursors[this.assigned++];
    return () => {
      if (cursor.value >= cursor.texts.length) throw wrongRowCount();
      cursor.level++;
      return cursor.texts[cursor.value++];
    };
  }
}

/** Whether a list's repeated group only wraps its element. In older files the group is the element. */
function isWrapper({ element, children }: SchemaTree, list: SchemaTree): boolean {
  const isOldStyle = element.name === 'array' || element.name === `${list.element.name}_tuple`;
  return children.length === 1 && children[0].element.repetition_type !== 'REPEATED' && !isOldStyle;
}
