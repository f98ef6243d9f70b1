import { setTimeout as sleep } from 'node:timers/promises';
import type { MessagePort } from 'node:worker_threads';
import { QuoinError, required } from '../../core/errors.ts';
import { sendRows } from '../batch-buffers.ts';
import { BACKGROUND_SLOT, CancelFlags } from '../cancel-flags.ts';
import { Channel } from '../channel.ts';
import { toFailure } from '../failure.ts';
import {
  CLOSE_GRACE_MS,
  type FromUm,
  type LastRows,
  type Request,
  SHARED_SESSION,
  type Stats,
  type ToUm,
  type UmStartup,
} from '../protocol.ts';
import { Wakeup } from '../wakeup.ts';
import type { CallContext } from './call-context.ts';
import { Session } from './catalog/session.ts';
import { Snapshot } from './catalog/snapshot.ts';
import { Rehearsal } from './rehearsal/rehearsal.ts';
import { Services } from './services.ts';
import { defineFunction } from './statements/define-call.ts';
import { rulesOf } from './statements/rules-call.ts';
import { save } from './statements/save-call.ts';
import { explain, query, schema } from './statements/sql-calls.ts';
import type { FolderJournal } from './stored/folder-journal.ts';
import { Task } from './task.ts';
import { Transactions } from './transactions.ts';
import { load } from './writes/load-call.ts';
import { tidyUp } from './writes/upkeep.ts';
import { UpkeepTimer } from './writes/upkeep-timer.ts';

/** Starting threads takes the cores for a while, so until a job needs the PPs they wait for a lull this long. */
const PP_START_DELAY_MS = 50;

const QUERYING: ReadonlySet<Request['kind']> = new Set(['query', 'stream', 'explain', 'save', 'runStage']);

/** The user module. It owns the catalog, takes calls from the calling thread, and gives the bulk work to the PPs. */
export class Coordinator {
  private readonly flags: CancelFlags;
  private readonly services: Services;
  private readonly caller: Channel<FromUm, ToUm>;
  private readonly upkeep: UpkeepTimer;
  private readonly rehearsal: Rehearsal;
  private readonly sessions = new Map<number, Session>();
  private readonly tasks = new Map<number, Task>();
  private readonly taskEnds = new Wakeup();
  private readonly transactions = new Transactions({
    add: (session) => this.addSession(session),
    tasksOf: (sessionId) => this.tasksOf(sessionId),
    close: (sessionId) => this.closeSession(sessionId, this.tasksOf(sessionId)),
  });
  private lastSessionId = SHARED_SESSION;
  private journal: FolderJournal | undefined;
  /** Starts the PPs. Each call that ends sets it back. */
  private lull: NodeJS.Timeout | undefined;

  constructor(port: MessagePort, { settings, cancelFlags }: UmStartup) {
    this.flags = new CancelFlags(cancelFlags);
    this.services = new Services(settings, this.flags);
    const { versions, team } = this.services;
    this.sessions.set(SHARED_SESSION, Session.open(versions, new Snapshot(versions)));
    this.upkeep = new UpkeepTimer(this.services, this.sessions, (sessionId, failures) =>
      this.inBackground(sessionId, (context) => tidyUp(context, failures)),
    );
    this.rehearsal = new Rehearsal(this.services, this.flags);
    this.caller = new Channel(port, (message) => this.handle(message));
    this.lull = setTimeout(() => {
      if (this.tasks.size > 0) return;
      this.lull = undefined;
      team.startAll();
    }, PP_START_DELAY_MS);
  }

  private handle(message: ToUm): void {
    const { slot } = message;
    if (message.kind === 'call') {
      const task = new Task(slot, message.session, this.flags, this.caller);
      task.isInsideWrite = message.isInsideWrite === true;
      task.transactionMillis = this.transactions.startMillisOf(message.session);
      void this.serve(task, message.request);
    } else if (message.kind === 'cancel') this.tasks.get(slot)?.noticeCancel();
    else this.tasks.get(slot)?.onInput?.(message.input);
  }

  private async serve(task: Task, request: Request): Promise<void> {
    const { slot } = task;
    this.tasks.set(slot, task);
    try {
      task.throwIfCancelled();
      const session = this.sessions.get(task.sessionId);
      if (!session) throw new QuoinError('CLOSED', 'The scope is closed.');
      const answer = await this.answer({ services: this.services, session, task }, request);
      const batches = request.kind === 'query' || request.kind === 'stream' ? (answer as LastRows).batches : [];
      // Serializing a plan would repeat each shared node for each of its readers, and so double it at each level.
      if (request.kind === 'explain' || request.kind === 'runStage')
        this.caller.sendWithBuffers({ kind: 'done', slot, answer });
      else sendRows(this.caller, { kind: 'done', slot, answer }, batches);
    } catch (error) {
      this.caller.send({ kind: 'failed', slot, failure: toFailure(error) });
    }
    this.end(task);
    this.lull?.refresh();
    this.upkeep.noteCall(task.sessionId);
    this.transactions.noteCall(task.sessionId);
  }

  private end({ slot }: Task): void {
    this.tasks.delete(slot);
    this.taskEnds.notify();
    if (this.tasks.size === 0) this.services.settleAccounts();
  }

  /** Runs work of the UM's own as if it were a call, of which there is one at a time. */
  private async inBackground(sessionId: number, work: (context: CallContext) => Promise<void>): Promise<void> {
    const session = required(this.sessions.get(sessionId), 'a session');
    const task = new Task(BACKGROUND_SLOT, sessionId, this.flags);
    this.flags.reset(task.slot);
    this.tasks.set(task.slot, task);
    try {
      await work({ services: this.services, session, task });
    } finally {
      this.end(task);
    }
  }

  private answer(context: CallContext, request: Request): unknown {
    if (QUERYING.has(request.kind)) this.rehearsal.noteQuery();
    switch (request.kind) {
      case 'query':
      case 'stream':
        return query(context, request.sql, request.kind === 'stream');
      case 'explain':
        return explain(context, request.sql, request.analyze);
      case 'save':
        return save(context, request);
      case 'load':
        return this.rehearsal.around(load(context, request));
      case 'schema':
        return schema(context, request.withViews);
      case 'rules':
        return rulesOf(context, request.relation);
      case 'stats':
        return this.stats(context.task);
      case 'defineFunction':
        return defineFunction(context, request.definition);
      case 'openFolder':
        return this.rehearsal.around(this.openFolder(request.path));
      case 'checkpoint':
        return this.journal?.checkpoint();
      case 'backup':
        return import('./stored/backup-call.ts').then(({ backup }) => backup(context, request.path));
      case 'openScope':
        // A scope whose opening was reported as cancelled could never be closed.
        context.task.commit();
        return this.addSession(context.session.openScope());
      case 'transaction':
        return this.transactions.run(context, request.readOnly);
      case 'claimSession':
        context.session.isPrivate = true;
        return undefined;
      case 'close':
        return this.close(context);
      case 'setMemoryLimit':
        this.services.budget.limit = request.bytes;
        return this.services.heaps.freeIdle();
      case 'retune':
        return this.services.retune(request.joinMode, request.tuning);
      case 'runStage':
      case 'dealShare':
      case 'storeShare':
      case 'describeShare':
      case 'dropShares':
      case 'publishTable':
        return import('./stages/calls.ts').then(({ answerForCluster }) => answerForCluster(context, request));
      case 'killWorker':
        return this.services.team.kill(request.index);
    }
  }

  /** The first call to a stored database. Others never run that code. */
  private async openFolder(path: string): Promise<void> {
    const { FolderJournal } = await import('./stored/folder-journal.ts');
    const { journal, session } = await FolderJournal.open(this.services, path);
    this.journal = journal;
    this.sessions.set(SHARED_SESSION, session);
  }

  private async stats(asker: Task): Promise<Stats> {
    // The caller has been told that its cancelled queries are over, so they must not show here.
    await asker.waitFor(this.untilEnded([...this.tasks.values()].filter((task) => task !== asker && task.cancelled)));
    const { budget, heaps, admission, team, queryBytes } = this.services;
    const waitingWrites = [...this.sessions.values()].reduce((count, session) => count + session.waitingWrites, 0);
    return {
      tableBytes: budget.used('tables'),
      queryBytes,
      idleBytes: heaps.idleBytes,
      memoryLimit: budget.limit,
      running: admission.running,
      queued: admission.queued + waitingWrites,
      workers: team.size,
    };
  }

  /** The caller has cancelled the session's calls. Closing the database itself ends with the death of this thread. */
  private async close({ task: closer }: CallContext): Promise<void> {
    const { sessionId } = closer;
    const tasks = sessionId === SHARED_SESSION ? [...this.tasks.values()] : this.tasksOf(sessionId);
    await this.closeSession(
      sessionId,
      tasks.filter((task) => task !== closer),
    );
  }

  private addSession(session: Session): number {
    this.sessions.set(++this.lastSessionId, session);
    return this.lastSessionId;
  }

  private tasksOf(sessionId: number): Task[] {
    return [...this.tasks.values()].filter((task) => task.sessionId === sessionId);
  }

  private async closeSession(sessionId: number, own: readonly Task[]): Promise<void> {
    const session = required(this.sessions.get(sessionId), 'a session');
    this.sessions.delete(sessionId);
    for (const task of own) if (task.isBackground && this.flags.cancel(task.slot)) task.noticeCancel();
    const journal = sessionId === SHARED_SESSION ? this.journal : undefined;
    await Promise.race([this.untilEnded(own), ...(journal ? [sleep(CLOSE_GRACE_MS)] : [])]);
    await journal?.close();
    if (sessionId !== SHARED_SESSION) session.close();
  }

  private async untilEnded(tasks: readonly Task[]): Promise<void> {
    for (const task of tasks) while (this.tasks.get(task.slot) === task) await this.taskEnds.next();
  }
}
