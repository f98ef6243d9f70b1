import type { QuoinError } from '../core/errors.ts';
import { inputError, reasonOf } from './source-batch.ts';

const SYSTEM_REASONS: Readonly<Record<string, string>> = {
  ENOENT: 'there is no such file or folder',
  ENOTDIR: 'there is no such file or folder',
  EISDIR: 'it is a folder',
  EACCES: 'permission is denied',
  ERR_ACCESS_DENIED: "Node's permission model denies it. Grant its folder with --allow-fs-read and --allow-fs-write",
  EFBIG: 'the file is larger than the system allows',
  ENOSPC: 'the disk is full',
};

/** `action` is like `read "a.csv"`. */
export function fileError(action: string, error: unknown): QuoinError {
  const reason = SYSTEM_REASONS[(error as NodeJS.ErrnoException).code ?? ''] ?? reasonOf(error);
  return inputError(`Cannot ${action}: ${reason}.`, error);
}
