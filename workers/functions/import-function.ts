// Imports a function of the user's own on a PP, and wraps it so that kernels can call it.

import { realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import { inspect, types } from 'node:util';
import { QuoinError } from '../../core/errors.ts';
import { typeName } from '../../core/types/sql-type.ts';
import type { UserFunction } from '../../core/user-function.ts';
import type { HostFunction } from '../../engine/functions/definition.ts';
import { IMPORTED_FUNCTIONS } from '../../engine/functions/imported.ts';
import { UserCodeError } from '../failure.ts';
import type { HeapGauge } from '../heap-gauge.ts';
import { argumentReader, resultWriter } from './conversions.ts';
import { digestOfModule } from './module-file.ts';

type Body = (...args: unknown[]) => unknown;

export async function importFunction(definition: UserFunction, gauge: HeapGauge): Promise<void> {
  const { id, name, path, exportName } = definition;
  if (IMPORTED_FUNCTIONS.has(id)) return;
  gauge.enter();
  const exports = await importModule(definition).finally(() => gauge.leave());
  // Node finds only some of a CommonJS module's exports by name. All are on its default.
  const holder: Record<string, unknown> = exportName in exports ? exports : Object(exports.default);
  const body = Object.hasOwn(holder, exportName) ? holder[exportName] : undefined;
  const subject = `Cannot define ${name}: the export "${exportName}" of ${path}`;
  if (body === undefined) {
    throw new QuoinError('INPUT', `${subject} is missing. It has: ${Object.keys(exports).join(', ') || 'none'}.`);
  }
  if (typeof body !== 'function') throw new QuoinError('INPUT', `${subject} is ${shown(body)}, not a function.`);
  if (types.isAsyncFunction(body) || types.isGeneratorFunction(body)) {
    throw new QuoinError('INPUT', `${subject} is async or a generator, but a function must return its value at once.`);
  }
  IMPORTED_FUNCTIONS.set(id, hostFor(definition, body as Body, gauge));
}

async function importModule(definition: UserFunction): Promise<Record<string, unknown>> {
  const { name, path, digest } = definition;
  if ((await digestOfModule(definition)) !== digest) {
    throw new QuoinError('INPUT', `${path} has changed since the function ${name} was defined. Define it again.`);
  }
  try {
    // Node keeps an ES module under its URL and a CommonJS one under its path, and either may be of an older file.
    delete createRequire(path).cache[realpathSync(path)];
    return await import(`${pathToFileURL(path).href}?${digest}`);
  } catch (cause) {
    const message = `Importing ${path}, the module of the function ${name}, failed: ${reasonOf(cause)}`;
    throw new UserCodeError('INPUT', message, { cause });
  }
}

function hostFor({ name, args, returns }: UserFunction, body: Body, gauge: HeapGauge): HostFunction {
  const readers = args.map((type, index) => argumentReader(type, `argument ${index + 1} of ${name}`));
  const write = resultWriter(returns);
  const call = (values: readonly unknown[]): unknown => {
    gauge.enter();
    try {
      return body(...values);
    } catch (cause) {
      throw new UserCodeError('external_routine_exception', `The function ${name} threw: ${reasonOf(cause)}`, {
        cause,
      });
    } finally {
      gauge.leave();
    }
  };
  return (values) => {
    const result = call(values.map((value, index) => (value === null ? null : readers[index](value))));
    try {
      if (!types.isPromise(result)) return write(result);
      // A rejection that nobody handles would end the thread.
      result.catch(() => {});
      throw new Error('it must return its value at once.');
    } catch (error) {
      const what = types.isPromise(result) ? 'a promise' : shown(result);
      const message = `The function ${name} returned ${what}, which is no ${typeName(returns)}: ${reasonOf(error)}`;
      const isOfValue = error instanceof QuoinError && error.code === 'DATA';
      throw new QuoinError('external_routine_exception', message, isOfValue ? { sqlState: error.sqlState } : {});
    }
  };
}

const LONGEST_REASON = 2000;

function reasonOf(thrown: unknown): string {
  const reason = types.isNativeError(thrown) ? thrown.message : thrown;
  return typeof reason === 'string' ? reason.slice(0, LONGEST_REASON) : shown(reason);
}

function shown(value: unknown): string {
  const brief = { depth: 0, maxArrayLength: 3, maxStringLength: 40, breakLength: Infinity, customInspect: false };
  return inspect(value, brief).slice(0, 100);
}
