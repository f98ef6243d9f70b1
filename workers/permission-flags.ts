import { resolve } from 'node:path';
import { parseArgs } from 'node:util';

const FILE_SCOPES: Readonly<Record<string, string>> = { 'allow-fs-read': 'fs.read', 'allow-fs-write': 'fs.write' };

/**
 * A thread that is given flags of its own leaves Node's permission model. These put it under the model again, with the
 * files that the host may reach and no others. Its own threads inherit them.
 */
export function permissionFlags(): string[] {
  if (!process.permission) return [];
  const { tokens } = parseArgs({
    args: process.execArgv,
    options: Object.fromEntries(Object.keys(FILE_SCOPES).map((name) => [name, { type: 'string' as const }])),
    strict: false,
    tokens: true,
  });
  const grants = tokens.flatMap((token) => {
    if (token.kind !== 'option' || token.value === undefined) return [];
    const scope = FILE_SCOPES[token.name.replaceAll('_', '-')];
    // A relative path has come to name another file if the host has changed its folder since it started.
    const stillHolds = scope && (token.value === '*' || process.permission.has(scope, resolve(token.value)));
    return stillHolds ? [`--${token.name}=${token.value}`] : [];
  });
  const model = process.allowedNodeEnvironmentFlags.has('--permission') ? '--permission' : '--experimental-permission';
  // The host has had Node's warnings about these flags.
  return [model, '--allow-worker', '--no-warnings', ...grants];
}
