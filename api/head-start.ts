// For the command, which imports this before anything else. It is no part of the package's exports.
export { startSpareUmThread } from '../workers/um-thread.ts';
