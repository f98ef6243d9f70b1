import { parentPort } from 'node:worker_threads';
import { required } from '../../planner/errors.ts';
import { loadParser } from '../../planner/parse/parse.ts';
import type { UmStartup } from '../protocol.ts';

// V8 compiles the parser on other threads while this one loads the rest. Calls wait in the port meanwhile.
const [, { Coordinator }] = await Promise.all([loadParser(), import('./coordinator.ts')]);
const port = required(parentPort ?? undefined, 'the port to the calling thread');
port.once('message', (startup: UmStartup) => new Coordinator(port, startup));
