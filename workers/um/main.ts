import { parentPort } from 'node:worker_threads';
import { required } from '../../core/errors.ts';
import { loadParser } from '../../planner/parse/parse.ts';
import type { UmStartup } from '../protocol.ts';

const port = required(parentPort ?? undefined, 'the port to the calling thread');
// V8 compiles the parser on other threads while this one loads the rest. Calls wait in the port meanwhile.
void Promise.all([loadParser(), import('./coordinator.ts')]).then(([, { Coordinator }]) =>
  port.once('message', (startup: UmStartup) => new Coordinator(port, startup)),
);
