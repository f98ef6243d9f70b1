// A node process's side of the socket to its actor (python/actor.py).
import { type OnReadOpts, Socket, type SocketConstructorOpts } from 'node:net';
import { toFailure } from '../../workers/failure.ts';
import type { NodeService } from '../transport.ts';
import { FrameReader, writeFrame } from './frames.ts';

type FromActor = { readonly kind: 'call'; readonly id: number } | { readonly kind: 'signal' };

const STANDARD_INPUT = 0;

/** Answers calls until the socket closes, and then ends the process. */
export function serveActor(service: NodeService, version: string): void {
  async function answer(id: number, [request, ...inputs]: readonly Uint8Array[]): Promise<void> {
    try {
      const { reply, outputs } = await service.handle(request, inputs);
      writeFrame(socket, { id }, [reply, ...outputs]);
    } catch (error) {
      writeFrame(socket, { id, failure: toFailure(error) });
    }
  }
  const reader = new FrameReader<FromActor>((header, buffers) => {
    if (header.kind === 'call') void answer(header.id, buffers);
    else service.signal(buffers[0]);
  });
  const options: SocketConstructorOpts & { onread: OnReadOpts } = {
    fd: STANDARD_INPUT,
    onread: {
      buffer: () => reader.space,
      callback(count) {
        reader.filled(count);
        return true;
      },
    },
  };
  const socket = new Socket(options);
  // A node holds nothing that outlasts it, and an ordinary exit would wait for its busy threads.
  const die = (): void => void process.kill(process.pid, 'SIGKILL');
  socket.on('end', die).on('error', die);
  writeFrame(socket, { version });
}
