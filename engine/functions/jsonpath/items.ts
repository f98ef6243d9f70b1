// The items that a path works on.

import { checkJsHeap, joinIfRoom, NEGLIGIBLE_JS_BYTES } from '../../../core/js-heap.ts';
import { endOfValue } from '../../../core/types/json-text.ts';
import { isContainer, kindOf } from '../json/document.ts';
import { Datetime } from './datetime.ts';

/** A JSON scalar is its canonical text, so that a number keeps its digits. */
export type Item = string | Container | Datetime;

/** An array or an object, which is taken apart when it is first looked into, and only once. */
export class Container {
  readonly isArray: boolean;
  private parts: { readonly keys: string[]; readonly values: (string | Container)[] } | undefined;

  /** `origin` is the container that holds it, or the number that `keyvalue` knows a whole document by. */
  constructor(
    readonly json: string,
    readonly origin: Container | number,
  ) {
    this.isArray = json[0] === '[';
  }

  /** An object's keys, as JSON strings. */
  get keys(): readonly string[] {
    this.parts ??= this.split();
    return this.parts.keys;
  }

  get values(): readonly (string | Container)[] {
    this.parts ??= this.split();
    return this.parts.values;
  }

  member(key: string): Item | undefined {
    const index = this.keys.indexOf(key);
    return index < 0 ? undefined : this.values[index];
  }

  /** In canonical text, a comma or a colon has one space after it. */
  private split(): NonNullable<Container['parts']> {
    const { json } = this;
    const [keys, values]: [string[], (string | Container)[]] = [[], []];
    for (let start = 1; start < json.length - 1; ) {
      const end = endOfValue(json, start);
      const text = json.slice(start, end);
      if (json[end] === ':') keys.push(text);
      else values.push(itemOf(text, this));
      start = end + ', '.length;
    }
    return { keys, values };
  }
}

export function itemOf(json: string, origin: Container | number): string | Container {
  return isContainer(json) ? new Container(json, origin) : json;
}

export const isArray = (item: Item): item is Container & { isArray: true } => item instanceof Container && item.isArray;
export const isObject = (item: Item): item is Container & { isArray: false } =>
  item instanceof Container && !item.isArray;
export const isString = (item: Item): item is `"${string}"` => typeof item === 'string' && item[0] === '"';
export const isNumber = (item: Item): item is `${number}` => typeof item === 'string' && kindOf(item) === 'number';

export function jsonOf(item: Item): string {
  return typeof item === 'string' ? item : item instanceof Datetime ? `"${item.isoText}"` : item.json;
}

/** What `.type()` gives. */
export function typeOf(item: Item): string {
  return item instanceof Datetime ? item.typeName : kindOf(jsonOf(item));
}

const BYTES_PER_ITEM = 64;

/** Counts what is gathered, since a short path can give far more than its document holds. */
export class Gauge {
  private bytes = 0;
  private nextCheck = NEGLIGIBLE_JS_BYTES;

  add(characters: number): void {
    this.bytes += BYTES_PER_ITEM + 2 * characters;
    if (this.bytes < this.nextCheck) return;
    checkJsHeap(2 * this.bytes, 'The items of a JSON path');
    this.nextCheck = 2 * this.bytes;
  }
}

export function arrayOf(elements: readonly string[]): string {
  return `[${joinIfRoom(elements, ', ')}]`;
}
