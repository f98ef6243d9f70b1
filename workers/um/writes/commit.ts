import type { CallContext } from '../call-context.ts';
import type { Draft } from '../catalog/draft.ts';
import { StatementRun } from '../statements/statement-run.ts';
import { checkWholeReference } from './references.ts';
import type { Writing } from './writing.ts';

/** Runs `work` as one of a session's writes, in its turn. It can be cancelled until all that it owes is checked. */
export function writeIn<T>({ services, session, task }: CallContext, work: (draft: Draft) => Promise<T>): Promise<T> {
  return session.write(task, async (draft) => {
    const answer = await work(draft);
    if (draft.owesChecks && !session.isTransaction) {
      await StatementRun.admit(services, task, draft.snapshot, [], (run) => checkDeferredReferences({ run, draft }));
    }
    task.commit();
    return answer;
  });
}

async function checkDeferredReferences(writing: Writing): Promise<void> {
  for (const child of writing.draft.snapshot.tables) {
    for (const rule of child.rules.references) if (rule.isDeferred) await checkWholeReference(writing, { child, rule });
  }
}
