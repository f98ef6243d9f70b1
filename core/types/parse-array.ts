import { QuoinError } from '../errors.ts';
import { checkJsHeap, JS_BYTES_PER_TERM } from '../js-heap.ts';
import { checkLimit, LIMITS } from '../limits.ts';
import { quoteText } from './value-errors.ts';

/** Reads PostgreSQL's text for an array of one dimension: `{1,"a b",NULL}`. */
export function parseArray(text: string): (string | null)[] {
  const malformed = (): QuoinError =>
    new QuoinError('invalid_text_representation', `${quoteText(text)} is not an array. Write it like '{1,2,3}'.`);
  const trimmed = text.trim();
  if (!trimmed.startsWith('{') || !trimmed.endsWith('}')) throw malformed();
  const list = `${trimmed.slice(1, -1).trim()},`;
  if (list === ',') return [];
  if (list.startsWith('{')) throw new QuoinError('UNSUPPORTED', 'An array of several dimensions is not supported.');
  const element = /\s*"((?:[^"\\]|\\.)*)"\s*,|((?:[^"\\{},]|\\.)+),/sy;
  const elements: (string | null)[] = [];
  while (element.lastIndex < list.length) {
    const [, quoted, bare] = element.exec(list) ?? [];
    const written = quoted ?? (bare?.trim() || undefined);
    if (written === undefined) throw malformed();
    const isNull = quoted === undefined && written.toUpperCase() === 'NULL';
    elements.push(isNull ? null : written.replace(/\\(.)/gs, '$1'));
    checkLimit(elements.length, LIMITS.listItems, 'values in an array');
  }
  checkJsHeap(elements.length * JS_BYTES_PER_TERM, 'An array');
  return elements;
}
