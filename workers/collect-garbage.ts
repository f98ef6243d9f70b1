import { measureMemory } from 'node:vm';

/**
 * Runs a full collection on this thread. Shared memory is freed only when every thread that held it has collected, and it
 * adds almost no pressure to do so. Measuring collects without a V8 flag. The inspector would too, but its collection also
 * drops the optimized code of every class that has no instance just then.
 */
export async function collectGarbage(): Promise<void> {
  await measureMemory({ execution: 'eager' });
}
