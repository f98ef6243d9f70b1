import { QuoinError } from '../../../core/errors.ts';
import { tablesOf } from '../../../planner/relations.ts';
import type { CallContext } from '../call-context.ts';
import type { Draft } from '../catalog/draft.ts';
import { StatementRun } from '../statements/statement-run.ts';
import { checkWholeReference } from './references.ts';
import type { Writing } from './writing.ts';

/**
 * Runs `work` as one of a session's writes, in its turn. It can be cancelled until all that it owes is checked, and
 * after that too unless it `endsCall`.
 */
export function writeIn<T>(
  { services, session, task }: CallContext,
  work: (draft: Draft) => Promise<T>,
  endsCall = true,
): Promise<T> {
  if (session.isReadOnly) return Promise.reject(readOnlyTransaction());
  return session.write(task, async (draft) => {
    const answer = await work(draft);
    if (draft.owesChecks && !session.isTransaction) {
      await StatementRun.admit(services, task, draft.snapshot, [], (run) => checkDeferredReferences({ run, draft }));
    }
    if (endsCall) task.commit();
    else task.throwIfCancelled();
    return answer;
  });
}

export function readOnlyTransaction(): QuoinError {
  return new QuoinError('READ_ONLY', 'This transaction is read-only, so it cannot change the database.');
}

async function checkDeferredReferences(writing: Writing): Promise<void> {
  for (const child of tablesOf(writing.draft.snapshot)) {
    for (const rule of child.rules.references) if (rule.isDeferred) await checkWholeReference(writing, { child, rule });
  }
}
