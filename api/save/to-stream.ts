import { Readable, Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { QuoinError } from '../../core/errors.ts';
import { inputError, reasonOf } from '../../formats/source-batch.ts';
import type { Answers, Request } from '../../workers/protocol.ts';
import { watchDeadline } from '../deadline.ts';
import type { QueryOptions } from '../options.ts';
import type { SessionLink } from '../session-link.ts';

export type SaveStream = NodeJS.WritableStream | WritableStream<Uint8Array>;

/** By shape, since a stream may come from a polyfill or from another realm. */
export function isSaveStream(target: unknown): target is SaveStream {
  const { getWriter, write, on, end } = Object(target) as Record<string, unknown>;
  return typeof getWriter === 'function' || [write, on, end].every((method) => typeof method === 'function');
}

function nodeStreamOf(target: SaveStream): NodeJS.WritableStream {
  if ('getWriter' in target) {
    if (target.locked) throw inputError('Cannot write to the stream: it is locked to another writer.');
    return Writable.fromWeb(target);
  }
  if (target.writable === false) throw inputError('Cannot write to the stream: it has ended or been destroyed.');
  return target;
}

/** Pipes a save into a stream, which is ended if the save succeeds and destroyed if it fails. */
export async function saveToStream(
  link: SessionLink,
  target: SaveStream,
  request: Extract<Request, { kind: 'save' }>,
  options: QueryOptions,
): Promise<Answers['save']> {
  const stream = nodeStreamOf(target);
  const source = new Readable({ read: () => {} });
  let stopWatching: (() => void) | undefined;
  // A stalled stream may never settle, so whatever fails first ends the wait.
  const saved = new Promise<Answers['save']>((resolve, reject) => {
    const piped = pipeline(source, stream).catch((cause: unknown) => {
      throw inputError(`Cannot write to the stream: ${reasonOf(cause)}.`, cause);
    });
    piped.catch(reject);
    const call = link.start(request, options, (event) => event.kind === 'bytes' && source.push(event.bytes));
    source.on('data', ({ length }: Buffer) => call.send({ kind: 'taken', bytes: length }));
    const stop = (reason: QuoinError): void => {
      call.cancel(reason);
      reject(reason);
    };
    piped.catch(stop);
    stopWatching = watchDeadline(options, stop);
    const end = async (answer: Answers['save']): Promise<void> => {
      source.push(null);
      await piped;
      resolve(answer);
    };
    call.outcome.then(end).catch(reject);
  });
  try {
    return await link.client.keepAlive(saved);
  } catch (error) {
    source.destroy(error as QuoinError);
    throw error;
  } finally {
    stopWatching?.();
  }
}
