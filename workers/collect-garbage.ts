/**
 * Runs a full collection on this thread. Shared memory is freed only when every thread that held it has
 * collected, and it adds almost no pressure to do so. The inspector is the one way that needs no V8 flag.
 */
export async function collectGarbage(): Promise<void> {
  try {
    const { Session } = await import('node:inspector/promises');
    const session = new Session();
    session.connect();
    await session.post('HeapProfiler.collectGarbage');
    // Disconnecting while the inspector's callback is on the stack hangs the thread.
    await new Promise(setImmediate);
    session.disconnect();
  } catch {
    // The permission model denies the inspector, and some builds lack it. V8 then collects in its own time.
  }
}
