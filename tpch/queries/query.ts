import { createHash } from 'node:crypto';
import { QuoinError } from '../../api/index.ts';
import { MODULUS, RandomStream } from '../random.ts';
import { checkScale } from '../scale.ts';
import { SUBSTITUTIONS } from './parameters.ts';
import { TEMPLATES } from './templates.ts';

export interface TpchQueryOptions {
  /** The scale of the data, 1 by default. Only Q11 depends on it. */
  readonly scale?: number;
  /** Draws the parameters at random, by the specification's rules. The same seed gives the same query. */
  readonly seed?: number;
}

/** The number and title of each of the 22 queries. */
export const TPCH_QUERIES: readonly { readonly number: number; readonly title: string }[] = TEMPLATES.map(
  ({ title }, index) => ({ number: index + 1, title }),
);

/**
 * The SQL of a TPC-H query, with the validation parameters unless there is a seed.
 *
 * @example
 * const result = await db.query(tpchQuery(6, { seed: 42 }));
 */
export function tpchQuery(number: number, { scale = 1, seed }: TpchQueryOptions = {}): string {
  if (!Number.isInteger(number) || number < 1 || number > TEMPLATES.length) {
    throw new QuoinError('INPUT', `TPC-H has queries 1 to ${TEMPLATES.length}; there is no query ${String(number)}.`);
  }
  checkScale(scale);
  const substitution = SUBSTITUTIONS[number - 1];
  const values =
    seed === undefined ? substitution.validation(scale) : substitution.draw(streamFor(seed, number), scale);
  return TEMPLATES[number - 1].text
    .trim()
    .replace(/:(\d+)/g, (_, position: string) => String(values[Number(position) - 1]));
}

/** Hashed, because neighbouring seeds would give neighbouring first draws. */
function streamFor(seed: number, query: number): RandomStream {
  if (!Number.isFinite(seed)) throw new QuoinError('INPUT', `A seed must be a finite number, not ${String(seed)}.`);
  const hash = createHash('sha256').update(`${seed} ${query}`).digest().readUInt32LE();
  return new RandomStream(1 + (hash % (MODULUS - 1)));
}
