import { Worker } from 'node:worker_threads';
import { permissionFlags } from './permission-flags.ts';

/** Deep enough for the parser and the planner to reach the stated limits on nesting. */
const UM_STACK_MB = 16;

let spare: Worker | undefined;

/** A thread that loads the UM's code, and then waits for its first message, a `UmStartup`. */
export function takeUmThread(): Worker {
  const thread = spare ?? startThread();
  spare = undefined;
  return thread;
}

/** Starts the next database's UM now, so that it loads while this thread does. */
export function startSpareUmThread(): void {
  // A thread that fails is forgotten. Opening the database then starts another, and reports why that one fails.
  const forget = (): void => {
    spare = undefined;
  };
  try {
    spare = startThread().on('error', forget);
    spare.unref();
  } catch {
    forget();
  }
}

function startThread(): Worker {
  // This path also holds from `api/` and `cli/`, where the build puts this code.
  return new Worker(new URL('../workers/um/start.cjs', import.meta.url), {
    name: 'quoin UM',
    // The host's loaders and preloads would only slow our threads down, and some of its flags stop them from starting.
    // The UM's bundle requires ES modules, which is Node's default but which some hosts switch off.
    // Node calls the way in which our threads collect garbage experimental.
    execArgv: ['--experimental-require-module', '--disable-warning=ExperimentalWarning', ...permissionFlags()],
    resourceLimits: { stackSizeMb: UM_STACK_MB },
  });
}
