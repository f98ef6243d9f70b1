import { QuoinError } from '../core/errors.ts';
import type { LoadProgress } from '../workers/load-host.ts';
import type { Answers, CallEvent, QueryProgress, Request } from '../workers/protocol.ts';
import { SHARED_SESSION } from '../workers/protocol.ts';
import type { PendingCall, UmClient } from '../workers/um-client.ts';
import { type Deadline, throwIfAborted, watchDeadline } from './deadline.ts';
import { describe } from './options.ts';
import { isInsideWriteOn } from './transaction-callbacks.ts';

export interface CallOptions extends Deadline {
  readonly onProgress?: ((progress: QueryProgress) => void) | ((progress: LoadProgress) => void);
}

/** The way from a database, or from one of its scopes, to its session at the UM. */
export class SessionLink {
  readonly client: UmClient;
  protected session: number;
  private closing: Promise<void> | undefined;

  constructor(client: UmClient, session: number) {
    this.client = client;
    this.session = session;
  }

  /** Starts a call. Its progress goes to `onProgress`, and its other events to `onEvent`. */
  start<R extends Request>(
    request: R,
    options: CallOptions,
    onEvent?: (event: CallEvent) => void,
  ): PendingCall<Answers[R['kind']]> {
    if (this.closing) {
      throw new QuoinError('CLOSED', `The ${this.session === SHARED_SESSION ? 'database' : 'scope'} is closed.`);
    }
    throwIfAborted(options);
    const onAnyEvent = (event: CallEvent): void => {
      if (event.kind !== 'queryProgress' && event.kind !== 'loadProgress') return void onEvent?.(event);
      const fail = (cause: unknown): void => call.cancel(callbackError(cause));
      try {
        const outcome: unknown = options.onProgress?.(event.progress as QueryProgress & LoadProgress);
        if (outcome instanceof Promise) outcome.catch(fail);
      } catch (cause) {
        fail(cause);
      }
    };
    const call = this.client.start(this.session, request, onAnyEvent, isInsideWriteOn(this));
    return call;
  }

  /** Waits for a call's answer, and cancels it at its deadline. */
  async finish<Answer>(call: PendingCall<Answer>, deadline: Deadline): Promise<Answer> {
    const stopWatching = watchDeadline(deadline, call.cancel);
    try {
      return await this.client.keepAlive(call.outcome);
    } catch (error) {
      // The error was made in a message handler. From here the stack leads back to the user's own `await`.
      Error.captureStackTrace(error as Error);
      throw error;
    } finally {
      stopWatching();
    }
  }

  ask<R extends Request>(request: R, options: CallOptions = {}): Promise<Answers[R['kind']]> {
    return this.finish(this.start(request, options), options);
  }

  close(): Promise<void> {
    this.closing ??= this.session === SHARED_SESSION ? this.client.close() : this.client.closeScope(this.session);
    return this.closing;
  }
}

export function callbackError(cause: unknown): QuoinError {
  const thrown = cause instanceof Error ? cause.message : describe(cause);
  return new QuoinError('INPUT', `The onProgress callback threw: ${thrown}`, { cause });
}
