import { writeBackup } from '../../../storage/folder/backup.ts';
import { SYSTEM_DISK } from '../../../storage/folder/system-disk.ts';
import type { CallContext } from '../call-context.ts';
import { contentsOf } from './lasting.ts';

/** A backup is a read: it stores one snapshot, and writes go on meanwhile. */
export function backup({ services, session, task }: CallContext, path: string): Promise<void> {
  return session.read(({ snapshot }) => writeBackup(SYSTEM_DISK, path, contentsOf(snapshot, services.versions), task));
}
