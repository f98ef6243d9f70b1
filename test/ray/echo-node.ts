// A node that knows no SQL, for the tests of the transport. A request is JSON.
import { createHash } from 'node:crypto';
import { serveActor } from '../../cluster/ray/serve-actor.ts';
import { QuoinError } from '../../core/errors.ts';

export interface EchoRequest {
  /** The sizes of the outputs to make, each filled with this text. */
  readonly make?: readonly number[];
  readonly fill?: string;
  readonly hash?: boolean;
  readonly waitForSignal?: string;
  readonly fail?: boolean;
}

export interface EchoReply {
  readonly pid: number;
  readonly calls: number;
  readonly hashes: readonly string[];
}

let calls = 0;
const signals = new Map<string, { heard: Promise<void>; hear: () => void }>();

function signalNamed(name: string): { heard: Promise<void>; hear: () => void } {
  let hear = (): void => undefined;
  const heard = new Promise<void>((resolve) => {
    hear = resolve;
  });
  const signal = signals.get(name) ?? { heard, hear };
  signals.set(name, signal);
  return signal;
}

serveActor(
  {
    async handle(bytes, inputs) {
      const { make = [], fill, hash, waitForSignal, fail }: EchoRequest = JSON.parse(Buffer.from(bytes).toString());
      calls++;
      if (fail) throw new QuoinError('division_by_zero', 'Division by zero in “é”.');
      if (waitForSignal) await signalNamed(waitForSignal).heard;
      const hashes = hash ? inputs.map((input) => createHash('md5').update(input).digest('hex')) : [];
      const reply: EchoReply = { pid: process.pid, calls, hashes };
      return { reply: Buffer.from(JSON.stringify(reply)), outputs: make.map((size) => Buffer.alloc(size, fill)) };
    },
    signal: (message) => signalNamed(Buffer.from(message).toString()).hear(),
    close: async () => undefined,
  },
  'echo',
);
