import type { QuoinError } from '../core/errors.ts';
import { systemReasonOf } from '../core/system-reasons.ts';
import { inputError, reasonOf } from './source-batch.ts';

/** `action` is like `read "a.csv"`. */
export function fileError(action: string, error: unknown): QuoinError {
  const reason = systemReasonOf(error) ?? reasonOf(error);
  return inputError(`Cannot ${action}: ${reason}.`, error);
}
