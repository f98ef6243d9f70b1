import type { SchemaTree } from 'hyparquet';
import { jsonArrayText, jsonObjectText } from '../../core/types/jsonb.ts';
import { BYTEA, JSONB } from '../../core/types/sql-type.ts';
import { countNulls } from '../../core/vectors/bitmap.ts';
import { nullVector, vectorOf } from '../../core/vectors/build.ts';
import { spreadRows } from '../../core/vectors/null-rows.ts';
import { valueAt } from '../../core/vectors/read.ts';
import { rowCountOf } from '../../core/vectors/slice.ts';
import { jsonbOfMap, jsonbOfRows } from '../json-text.ts';
import type { TypedVector } from '../source-batch.ts';
import { joinLevels, levelCountOf, validityOfLevels } from './levels.ts';
import { isWrapper, wrongRowCount } from './lists.ts';
import type { Leaf } from './pages.ts';
import { damagedVariant, VariantDecoder } from './variant.ts';

/* Rebuilds rows from a column's leaves and their definition and repetition levels, as the Dremel paper describes. */

interface Cursor {
  readonly definitions: Int32Array;
  readonly repetitions: Int32Array;
  readonly values: TypedVector;
  level: number;
  value: number;
}

interface Depth {
  readonly definition: number;
  readonly repetition: number;
}

type Read<T = string> = () => T;

/** `leaves` are those under `column`, in the schema's order. A nested column becomes JSONB. */
export function assembleColumn(
  column: SchemaTree,
  leaves: readonly Leaf[],
  rowCount: number,
  notes: Set<string>,
): TypedVector {
  if (column.element.type !== undefined && column.element.repetition_type !== 'REPEATED')
    return withNulls(leaves[0], rowCount);
  const read = new Assembler(leaves, notes).field(column, { definition: 0, repetition: 0 });
  const documents = Array.from({ length: rowCount }, () => read() ?? null);
  return { type: JSONB, vector: vectorOf(documents, JSONB) };
}

function withNulls({ values, definitions }: Leaf, rowCount: number): TypedVector {
  const valueCount = rowCountOf(values.vector);
  if (valueCount === rowCount) return values;
  if (levelCountOf(definitions) !== rowCount) throw wrongRowCount();
  if (valueCount === 0 || values.type.kind === 'null') return { ...values, vector: nullVector(rowCount, values.type) };
  const validity = validityOfLevels(definitions);
  if (rowCount - countNulls(validity, rowCount) !== valueCount) throw wrongRowCount();
  return { ...values, vector: spreadRows(values.vector, validity, rowCount) };
}

class Assembler {
  private readonly cursors: readonly Cursor[];
  private readonly notes: Set<string>;
  /** How many leaves have been given to a field. */
  private assigned = 0;

  constructor(leaves: readonly Leaf[], notes: Set<string>) {
    this.notes = notes;
    this.cursors = leaves.map(({ definitions, repetitions, values }) => ({
      definitions: joinLevels(definitions),
      repetitions: joinLevels(repetitions),
      values,
      level: 0,
      value: 0,
    }));
  }

  /** Reads a field's next occurrence in its parent, which is at `outer`. */
  field(node: SchemaTree, outer: Depth): Read<string | undefined> {
    const contents = (depth: Depth): Read => this.contents(node, depth);
    if (node.element.repetition_type !== 'REPEATED') return this.optional(node, outer, contents);
    const items = this.repeated(outer, contents);
    return () => jsonArrayText(items());
  }

  /** Inside a document, an absent field is JSON's null. */
  private member(node: SchemaTree, outer: Depth): Read {
    const read = this.field(node, outer);
    return () => read() ?? 'null';
  }

  private optional<T>(node: SchemaTree, outer: Depth, contents: (depth: Depth) => Read<T>): Read<T | undefined> {
    if (node.element.repetition_type !== 'OPTIONAL') return contents(outer);
    const depth = { ...outer, definition: outer.definition + 1 };
    const { read, skipIfAbsent } = this.within(depth, () => contents(depth));
    return () => (skipIfAbsent() ? undefined : read());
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
    if (children.length === 0) return this.leaf(jsonReader);
    if (element.logical_type?.type === 'VARIANT') return this.variant(node, depth);
    const [inner] = children;
    const annotation = element.logical_type?.type ?? element.converted_type;
    const wrapsRepeated = children.length === 1 && inner.element.repetition_type === 'REPEATED';
    const isMap = annotation === 'MAP' || annotation === 'MAP_KEY_VALUE';
    if (wrapsRepeated && isMap && inner.children.length === 2) {
      const entries = this.repeated(depth, (at) => {
        const [key, value] = inner.children.map((child) => this.member(child, at));
        return () => [key(), value()] as const;
      });
      return () => jsonbOfMap(entries());
    }
    if (wrapsRepeated && (annotation === 'LIST' || isMap)) {
      const items = this.repeated(depth, (at) =>
        isWrapper(inner, node) ? this.member(inner.children[0], at) : this.contents(inner, at),
      );
      return () => jsonArrayText(items());
    }
    const members = children.map((child) => [child.element.name, this.member(child, depth)] as const);
    return () => jsonObjectText(new Map(members.map(([name, read]) => [name, read()])));
  }

  private variant(node: SchemaTree, depth: Depth): Read {
    const read = this.shredded(node, depth, new VariantDecoder(this.notes));
    return () => read() ?? 'null';
  }

  /**
   * A VARIANT, or a part of one. What has the usual type may be shredded into the columns of `typed_value`, and the rest
   * is encoded in `value`. An object may have members in both. With neither, it is a member that the object lacks.
   */
  private shredded(node: SchemaTree, depth: Depth, decoder: VariantDecoder): Read<string | undefined> {
    const parts: { metadata?: Read<Uint8Array | undefined>; value?: Read<Uint8Array | undefined> } = {};
    let typed: Read<string | Map<string, string> | undefined> | undefined;
    for (const child of node.children) {
      const { name, type } = child.element;
      if (name === 'typed_value') typed = this.optional(child, depth, (at) => this.typedValue(child, at, decoder));
      else if ((name !== 'metadata' && name !== 'value') || type !== 'BYTE_ARRAY') throw damagedVariant();
      else parts[name] = this.optional(child, depth, () => this.leaf(bytesReader));
    }
    return () => {
      const metadata = parts.metadata?.();
      if (metadata) decoder.useKeys(metadata);
      const [value, shreds] = [parts.value?.(), typed?.()];
      if (typeof shreds === 'object')
        return jsonObjectText(value ? new Map([...decoder.members(value), ...shreds]) : shreds);
      if (value && shreds !== undefined) throw damagedVariant();
      return value ? decoder.json(value) : shreds;
    };
  }

  /** Gives an object as its members, since the encoded value may have more. */
  private typedValue(node: SchemaTree, depth: Depth, decoder: VariantDecoder): Read<string | Map<string, string>> {
    const { element, children } = node;
    const part = (group: SchemaTree, outer: Depth): Read<string | undefined> =>
      this.optional(group, outer, (at) => this.shredded(group, at, decoder));
    if (children.length === 0) return this.leaf(jsonReader);
    if ((element.logical_type?.type ?? element.converted_type) === 'LIST') {
      const items = this.repeated(depth, (at) => part(children[0].children[0], at));
      return () => jsonArrayText(items().map((item) => item ?? 'null'));
    }
    const members = children.map((child) => [child.element.name, part(child, depth)] as const);
    return () => {
      const present = new Map<string, string>();
      for (const [name, read] of members) {
        const json = read();
        if (json !== undefined) present.set(name, json);
      }
      return present;
    };
  }

  private leaf<T>(readerOf: (values: TypedVector) => (index: number) => T): Read<T> {
    const cursor = this.cursors[this.assigned++];
    const [valueCount, read] = [rowCountOf(cursor.values.vector), readerOf(cursor.values)];
    return () => {
      if (cursor.value >= valueCount) throw wrongRowCount();
      cursor.level++;
      return read(cursor.value++);
    };
  }
}

function jsonReader(values: TypedVector): (index: number) => string {
  const texts = jsonbOfRows(values);
  return (index) => texts[index];
}

function bytesReader({ vector }: TypedVector): (index: number) => Uint8Array {
  return (index) => valueAt(vector, BYTEA, index) as Uint8Array;
}
