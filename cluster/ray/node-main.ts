// The program that each node's actor starts. Its one argument is the node's options.
import { createNodeService } from '../node/service.ts';
import { buildVersion } from './program.ts';
import { serveActor } from './serve-actor.ts';

serveActor(createNodeService(JSON.parse(process.argv[2])), buildVersion());
