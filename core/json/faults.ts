import type { FunctionBuilder } from '../../wasm/function-builder.ts';
import { load } from '../../wasm/memory.ts';
import { routine } from '../../wasm/routine.ts';
import { I32, i32 } from '../../wasm/scalars.ts';
import { QuoinError } from '../errors.ts';
import { JSONB } from '../types/sql-type.ts';
import { invalidText } from '../types/value-errors.ts';
import { JSON_LIMITS } from './tape.ts';

/**
 * Why a text is refused. A routine that reads JSON returns two addresses: where it stopped reading, and where it
 * stopped writing. When it fails, the second is one of these instead, since nothing lies at such low addresses.
 */
export const FAULT = { syntax: 1, nul: 2, surrogate: 3, number: 4, depth: 5, zeros: 6, size: 7 } as const;

export const isFault = (written: I32): I32 => written.leU(FAULT.size);

export function failIf(f: FunctionBuilder, condition: I32, at: I32, fault: number): void {
  f.if(condition, () => f.return(at, i32(fault)));
}

/** Enough of a text's start for a message to quote. */
export const QUOTED_BYTES = 400;

/** The place in a text, counted in characters from 1, of the byte at `at`. */
export const characterAt = routine('jsonCharacterAt', [I32, I32, I32], [I32], (f, text, end, at) => {
  const place = f.variable(i32(1));
  f.forRange(text, at.minU(end), (byte) => f.increment(place, load.u8(byte).and(0xc0).ne(0x80)));
  f.return(place);
});

/** The error for a fault in a text, of which the start is enough. */
export function jsonError(fault: number, text: string, character: number): QuoinError {
  switch (fault) {
    case FAULT.depth:
      return new QuoinError('LIMIT', `JSON may be nested at most ${JSON_LIMITS.depth} levels deep.`);
    case FAULT.size:
      return new QuoinError('LIMIT', 'JSON may take at most 256 MiB.');
    case FAULT.zeros:
      return new QuoinError('LIMIT', 'JSONB writes numbers out in full, and their exponents may add at most 64 MiB.');
    case FAULT.nul:
      return invalidText(
        text,
        JSONB,
        `the \\u0000 at character ${character} cannot be stored`,
        'untranslatable_character',
      );
    case FAULT.surrogate:
      return invalidText(text, JSONB, `it has half of a surrogate pair at character ${character}`);
    case FAULT.number:
      return invalidText(
        text,
        JSONB,
        `the number at character ${character} is out of range`,
        'numeric_value_out_of_range',
      );
    default:
      return invalidText(text, JSONB, `it goes wrong at character ${character}`);
  }
}
