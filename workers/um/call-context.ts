import type { Session } from './catalog/session.ts';
import type { Services } from './services.ts';
import type { Task } from './task.ts';

/** What a call runs in. */
export interface CallContext {
  readonly services: Services;
  readonly session: Session;
  readonly task: Task;
}
