// The Python process through which a client reaches Ray (python/bridge.py), from its start to the removal of its folder.
import { type ChildProcess, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync } from 'node:fs';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { QuoinError } from '../../core/errors.ts';
import type { Failure } from '../../workers/failure.ts';
import type { CallResult } from '../transport.ts';
import { FrameReader, writeFrame } from './frames.ts';
import { type Program, packageFile } from './program.ts';

type ToBridge =
  | { readonly kind: 'call'; readonly id: number; readonly node: number; readonly parcels: readonly number[] }
  | { readonly kind: 'free'; readonly parcels: readonly number[] }
  | { readonly kind: 'signal'; readonly node: number };

export type FromBridge =
  | { readonly kind: 'ready'; readonly nodes: number }
  | { readonly kind: 'answer'; readonly id: number; readonly outputs: CallResult['outputs'] }
  | { readonly kind: 'failure'; readonly id: number; readonly failure: Failure }
  | { readonly kind: 'lost' | 'bug'; readonly id: number; readonly message: string }
  | { readonly kind: 'ended'; readonly message: string };

/** A Ray to start on this machine, or one that is running. */
export type RayPlace = { readonly nodes: number } | { readonly address: string };

const SHOWN_LOG_CHARACTERS = 2000;
/** How long the bridge may take to end Ray by itself. */
const END_MS = 5000;

const QUIET_RAY = {
  RAY_USAGE_STATS_ENABLED: '0',
  RAY_USAGE_STATS_REPORT_URL: '',
  // Otherwise Ray finds its own address by connecting a socket to a public one.
  RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER: '0',
  // A signal to a dead node fails, and nobody asks.
  RAY_IGNORE_UNHANDLED_ERRORS: '1',
  // This only silences a warning about GPUs, which would crowd the log that errors quote.
  RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO: '0',
};

/** Ray would try for 20 seconds with a wrong token, and wait a minute for a head that has died. */
const IMPATIENT_CLIENT = { RAY_NUM_REDIS_GET_RETRIES: '2', RAY_gcs_rpc_server_reconnect_timeout_s: '10' };

function environmentFor(place: RayPlace, folder: string): NodeJS.ProcessEnv {
  if ('address' in place) return { ...IMPATIENT_CLIENT, ...process.env, ...QUIET_RAY };
  // What is set for the user's own Ray, or for the client's Node, is not meant for these processes.
  const inherited = Object.entries(process.env).filter(([name]) => !/^(RAY_|NODE_OPTIONS$)/.test(name));
  const token = randomBytes(32).toString('hex');
  const own = { RAY_AUTH_MODE: 'token', RAY_AUTH_TOKEN: token, RAY_TMPDIR: folder, TMPDIR: folder };
  return { ...Object.fromEntries(inherited), ...QUIET_RAY, ...own };
}

function makeFolder(): string {
  try {
    return mkdtempSync(resolve(tmpdir(), 'quoin-'));
  } catch (cause) {
    throw new QuoinError('INPUT', `A cluster needs a temporary folder; set TMPDIR. ${(cause as Error).message}`, {
      cause,
    });
  }
}

export class Bridge {
  private readonly socket: Socket;
  private readonly exited: Promise<unknown>;
  private onMessage: (message: FromBridge, buffers: Uint8Array[]) => void = () => undefined;

  /** Listen to it before anything else is awaited. */
  static async start(python: string, place: RayPlace, program: Program): Promise<Bridge> {
    const folder = makeFolder();
    const log = openSync(join(folder, 'bridge.log'), 'a');
    // The bridge removes the folder, and its last words are wanted after that.
    const logReader = openSync(join(folder, 'bridge.log'), 'r');
    const clearUp = (): string => {
      const printed = readFileSync(logReader, 'utf8');
      for (const descriptor of [log, logReader]) closeSync(descriptor);
      rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
      return printed.trim().slice(-SHOWN_LOG_CHARACTERS);
    };
    const settings = JSON.stringify({ address: null, nodes: 0, ...place, folder, program });
    try {
      const child = spawn(python, ['-B', packageFile('cluster/ray/python/bridge.py'), settings], {
        env: environmentFor(place, folder),
        stdio: ['ignore', log, log, 'pipe'],
        // A group of its own can be ended at once, and does not hear the terminal's Ctrl-C.
        detached: true,
      });
      await once(child, 'spawn');
      return new Bridge(child, clearUp);
    } catch (cause) {
      clearUp();
      throw new QuoinError('INPUT', noPython(python, cause as Error), { cause });
    }
  }

  private constructor(
    private readonly child: ChildProcess,
    clearUp: () => string,
  ) {
    const reader = new FrameReader<FromBridge>((message, buffers) => this.onMessage(message, buffers));
    this.socket = child.stdio[3] as Socket;
    // A broken socket means that the bridge has exited, which is reported below.
    this.socket.on('data', (chunk) => reader.copy(chunk)).on('error', () => undefined);
    child.on('exit', () => this.killGroup());
    this.exited = once(child, 'close').then(([code, signal]) => {
      const printed = clearUp();
      const exit = `The bridge to Ray, run by ${child.spawnfile}, ended with ${signal ?? `status ${code}`}.`;
      this.onMessage({ kind: 'ended', message: `${exit}${printed && ` It printed:\n${printed}`}` }, []);
    });
  }

  /** The last message is always `ended`, and there may be several of those. */
  listen(onMessage: (message: FromBridge, buffers: Uint8Array[]) => void): void {
    this.onMessage = onMessage;
  }

  send(message: ToBridge, buffers?: readonly Uint8Array[]): void {
    if (this.socket.writable) writeFrame(this.socket, message, buffers);
  }

  /** An idle cluster, like an idle database, lets the program exit. */
  holdProcess(isBusy: boolean): void {
    for (const handle of [this.child, this.socket]) handle[isBusy ? 'ref' : 'unref']();
  }

  async end(): Promise<void> {
    this.holdProcess(true);
    this.socket.destroy();
    const timer = setTimeout(() => this.killGroup(), END_MS);
    await this.exited;
    clearTimeout(timer);
  }

  private killGroup(): void {
    try {
      process.kill(-Number(this.child.pid), 'SIGKILL');
    } catch {
      // None of the group is left.
    }
  }
}

function noPython(python: string, error: Error): string {
  return (
    `A cluster needs Python with Ray, and ${python} cannot be run (${error.message}). Install Python 3.10 or later and ` +
    'run `python3 -m pip install "ray==2.54.*"`, or name a Python in the option python or in QUOIN_PYTHON.'
  );
}
