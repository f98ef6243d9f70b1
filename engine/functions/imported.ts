import { HOSTED } from './define.ts';
import type { HostFunction, Implementation } from './definition.ts';

/** The functions of the user's own that this thread has imported, by id. The UM imports none, and so can run none. */
export const IMPORTED_FUNCTIONS: Map<string, HostFunction> = new Map();

/** All that generating a call of one needs to know. */
export const USER_CALL: Implementation = { specialize: () => HOSTED };
