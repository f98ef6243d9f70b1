import { QuoinError } from '../core/errors.ts';
import type { FunctionRequest } from '../core/user-function.ts';
import { BOOLEAN_RULE, checkOptions, describe, folderOf, isPath, QUERY_RULES, type Rules } from './options.ts';

/**
 * Where a function of your own is, and its SQL types.
 *
 * @example
 * await db.defineFunction('host_of', { module: './host.mjs', export: 'host', args: ['text'], returns: 'text' });
 */
export interface FunctionDefinition {
  /** A path, from the current folder, or a `file:` URL. Each thread that runs the function imports it. */
  readonly module: string | URL;
  /** `'default'` unless given. */
  readonly export?: string;
  readonly args: readonly string[];
  readonly returns: string;
  /** The function is also called for NULL arguments, which otherwise give NULL. */
  readonly nulls?: boolean;
  /** It may give another result for the same arguments, so each row gets a call of its own. */
  readonly volatile?: boolean;
  /** Aborting it stops the wait for the module to load. */
  readonly signal?: AbortSignal;
  /** Limits the wait for the module to load, and not the function's calls. */
  readonly timeoutMs?: number;
}

const MOST_ARGUMENTS = 100;
const LONGEST_NAME = 63;
const isWord = (value: unknown): boolean => typeof value === 'string' && value !== '' && value.length <= 1000;

/** `import.meta.resolve` gives a URL as a string. */
function locationOf(module: unknown): unknown {
  return typeof module === 'string' && /^[a-z][a-z\d+.-]+:/i.test(module) && URL.canParse(module)
    ? new URL(module)
    : module;
}

const RULES: Rules<FunctionDefinition> = {
  module: ["a file's path, or its file: URL", (value) => isPath(locationOf(value))],
  export: ["an export's name", isWord],
  args: [
    `an array of up to ${MOST_ARGUMENTS} SQL types, such as ['text', 'integer']`,
    (value) => Array.isArray(value) && value.length <= MOST_ARGUMENTS && Array.from(value).every(isWord),
  ],
  returns: ["a SQL type, such as 'text'", isWord],
  nulls: BOOLEAN_RULE,
  volatile: BOOLEAN_RULE,
  signal: QUERY_RULES.signal,
  timeoutMs: QUERY_RULES.timeoutMs,
};

export function readDefinition(name: unknown, definition: unknown): FunctionRequest {
  if (typeof name !== 'string' || !/^[\p{L}_][\p{L}\p{M}\d_]*$/u.test(name) || Buffer.byteLength(name) > LONGEST_NAME) {
    const wanted = `a letter or _, then letters, digits or _, in up to ${LONGEST_NAME} bytes`;
    throw new QuoinError('INPUT', `A function's name must be ${wanted}, not ${describe(name)}.`);
  }
  if (typeof definition === 'function') {
    const advice = 'Export it from a module, and pass { module, export, args, returns }.';
    throw new QuoinError('INPUT', `A function cannot be sent to other threads. ${advice}`);
  }
  const given = checkOptions(definition, RULES);
  const needed = <Key extends keyof FunctionDefinition>(key: Key): NonNullable<FunctionDefinition[Key]> => {
    const value = given[key] as FunctionDefinition[Key] | undefined;
    if (value === undefined) throw new QuoinError('INPUT', `The definition of ${name} needs ${key}: ${RULES[key][0]}.`);
    return value;
  };
  return {
    name,
    path: folderOf(locationOf(needed('module'))),
    exportName: given.export ?? 'default',
    args: [...needed('args')],
    returns: needed('returns'),
    nulls: given.nulls === true,
    volatile: given.volatile === true,
  };
}
