const SYSTEM_REASONS: Readonly<Record<string, string>> = {
  ENOENT: 'there is no such file or folder',
  ENOTDIR: 'there is no such file or folder',
  EISDIR: 'it is a folder',
  EACCES: 'permission is denied',
  ERR_ACCESS_DENIED: "Node's permission model denies it. Grant its folder with --allow-fs-read and --allow-fs-write",
  EFBIG: 'the file is larger than the system allows',
  ENOSPC: 'the disk is full',
};

/** Why a file call failed, in plain words, if the cause is a common one. */
export function systemReasonOf(error: unknown): string | undefined {
  return SYSTEM_REASONS[(error as NodeJS.ErrnoException).code ?? ''];
}
