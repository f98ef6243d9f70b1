import type { Node } from 'libpg-query';
import type { ColumnDefinition } from '../../../../core/columns.ts';
import { QuoinError } from '../../../../core/errors.ts';
import type { Sequence } from '../../../../core/table-rules.ts';
import { parseValue } from '../../../../core/types/parse-value.ts';
import { BIGINT, type SqlType, typeName } from '../../../../core/types/sql-type.ts';
import { nodeAs, unsupported, unwrap } from '../../../parse/tree.ts';

// The sequences of serial and identity columns.

const BITS: Partial<Record<SqlType['kind'], bigint>> = { smallint: 16n, integer: 32n, bigint: 64n };

/** `cache`, `sequence_name` and the logging ones change nothing that can be seen here. */
const OPTIONS = /^(start|restart|increment|minvalue|maxvalue|cycle|generated|cache|sequence_name|(un)?logged)$/;

/** By name, each option's value, if it has one. */
export type SequenceOptions = ReadonlyMap<string, Node | undefined>;

export function readSequenceOptions(nodes: readonly Node[] = []): SequenceOptions {
  const options = new Map<string, Node | undefined>();
  for (const { defname = '', arg } of nodes.map((node) => unwrap(node, 'DefElem'))) {
    const word = defname.toUpperCase();
    if (options.has(defname)) throw new QuoinError('SYNTAX', `The option ${word} is given twice.`);
    if (!OPTIONS.test(defname)) throw unsupported(`The option ${word} of an identity column`);
    options.set(defname, arg);
  }
  return options;
}

function boundsOf({ name, type }: ColumnDefinition): { least: bigint; greatest: bigint } {
  const bits = BITS[type.kind];
  if (bits) return { least: -(1n << (bits - 1n)), greatest: (1n << (bits - 1n)) - 1n };
  throw invalid(
    `The column "${name}" is numbered by a sequence, so it must be SMALLINT, INTEGER or BIGINT, not ${typeName(type)}.`,
  );
}

/** A new sequence, which is like `old` in all that the options leave open. */
export function sequenceFor(column: ColumnDefinition, options: SequenceOptions, old?: Sequence): Sequence {
  const { least, greatest } = boundsOf(column);
  const read = (option: string, kept: bigint | undefined, usual: bigint): bigint =>
    (options.has(option) ? numberOf(options.get(option)) : kept) ?? usual;
  const step = read('increment', old?.step, 1n);
  if (step === 0n) throw invalid('INCREMENT must not be zero.');
  const min = read('minvalue', old?.min, step > 0n ? 1n : least);
  const max = read('maxvalue', old?.max, step > 0n ? greatest : -1n);
  if (min < least || max > greatest || min >= max) {
    throw invalid(`MINVALUE ${min} must be less than MAXVALUE ${max}, and both must fit ${typeName(column.type)}.`);
  }
  const start = read('start', old?.start, step > 0n ? min : max);
  const next = read('restart', old?.next, start);
  for (const value of options.has('restart') ? [start, next] : [start]) {
    if (value < min || value > max) throw invalid(`The sequence cannot start at ${value}, outside ${min} to ${max}.`);
  }
  const cycles = options.has('cycle') ? nodeAs(options.get('cycle'), 'Boolean')?.boolval : old?.cycles;
  return { start, step, min, max, cycles: cycles ?? false, next };
}

/** A limit that was the old type's own becomes the new type's. */
export function retypedSequence(sequence: Sequence, from: ColumnDefinition, to: ColumnDefinition): Sequence {
  const [before, after] = [boundsOf(from), boundsOf(to)];
  const min = sequence.min === before.least ? after.least : sequence.min;
  const max = sequence.max === before.greatest ? after.greatest : sequence.max;
  return sequenceFor(to, new Map(), { ...sequence, min, max });
}

function numberOf(node: Node | undefined): bigint | undefined {
  if (!node) return undefined;
  const text = nodeAs(node, 'Float')?.fval ?? String(unwrap(node, 'Integer').ival ?? 0);
  return parseValue(text, BIGINT) as bigint;
}

function invalid(message: string): QuoinError {
  return new QuoinError('invalid_parameter_value', message);
}
