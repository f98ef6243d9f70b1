import { parentPort, workerData } from 'node:worker_threads';
import { required } from '../../planner/errors.ts';
import { loadParser } from '../../planner/parse/parse.ts';
import type { UmStartup } from '../protocol.ts';
import { Coordinator } from './coordinator.ts';

// Calls wait in the port until the coordinator listens.
await loadParser();
new Coordinator(required(parentPort ?? undefined, 'the port to the calling thread'), workerData as UmStartup);
