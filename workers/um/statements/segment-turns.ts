import type { CallContext } from '../call-context.ts';
import type { Draft } from '../catalog/draft.ts';
import { writeIn } from '../writes/commit.ts';
import { isStatement, type Segment } from './segments.ts';

/** Whether it writes, or moves the savepoints of a transaction that outlasts the call. */
export function changesSession({ steps }: Segment, inTransaction: boolean): boolean {
  return steps.some((step) => (isStatement(step) ? step.writes : inTransaction));
}

/** Gives each segment of one call its draft: a read's, or a write's in its turn. */
export class SegmentTurns {
  /** What the last segment left, whose temporary tables and views last as long as the call. */
  private previous: Draft | undefined;

  constructor(private readonly context: CallContext) {}

  take<T>(segment: Segment, endsCall: boolean, work: (draft: Draft) => Promise<T>): Promise<T> {
    const { session, task } = this.context;
    const run = async (draft: Draft): Promise<T> => {
      for (const relation of this.previous?.snapshot.own.temporaries ?? []) draft.put(relation);
      const own = draft.fork();
      try {
        const answer = await work(segment.rollsBack ? own : draft);
        if (!endsCall && !session.isPrivate) this.keep(draft.fork());
        return answer;
      } finally {
        own.release();
      }
    };
    if (!changesSession(segment, session.isTransaction)) return session.read(run);
    if (changesSession(segment, false)) return writeIn(this.context, run, endsCall);
    // Even a read-only transaction may have savepoints.
    return session.write(task, async (draft) => {
      const answer = await run(draft);
      task.commit();
      return answer;
    });
  }

  release(): void {
    this.keep(undefined);
  }

  private keep(draft: Draft | undefined): void {
    this.previous?.release();
    this.previous = draft;
  }
}
