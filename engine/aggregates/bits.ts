import { asForm, intDatum } from '../values/datum.ts';
import { unlessEmpty } from './count.ts';
import { type AggregateFunction, overloads } from './definition.ts';

// The aggregates that combine their arguments bit by bit.

function bitwise(operator: 'and' | 'or' | 'xor', identity: bigint): AggregateFunction[] {
  const name = `bit_${operator}`;
  const plan: AggregateFunction['plan'] = (input, type) => {
    const bits = input.accumulate({
      name,
      words: [identity],
      operands: input.shapes,
      add: (_, state, [operand]) => state.set(0, state.int(0)[operator](asForm('int', operand).value)),
      merge: (_, state, other) => state.set(0, state.int(0)[operator](other.int(0))),
    });
    return unlessEmpty(input, type, (_, group) => intDatum(bits(group).int(0)));
  };
  return overloads(name, ['smallint', 'integer', 'bigint'], ([{ type }]) => type, plan);
}

export const BITS: readonly AggregateFunction[] = [...bitwise('and', -1n), ...bitwise('or', 0n), ...bitwise('xor', 0n)];
