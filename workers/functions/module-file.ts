import { QuoinError } from '../../core/errors.ts';
import type { FunctionRequest } from '../../core/user-function.ts';

/** A fingerprint of the file that holds a function's module. */
export async function digestOfModule({ name, path }: Pick<FunctionRequest, 'name' | 'path'>): Promise<string> {
  const { readFile, stat } = process.getBuiltinModule('node:fs/promises');
  try {
    // Reading a pipe might never end.
    if (!(await stat(path)).isFile()) throw new Error('it is not a file');
    return process.getBuiltinModule('node:crypto').hash('sha256', await readFile(path));
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    const reason = code === 'ENOENT' ? 'there is no such file' : message;
    throw new QuoinError('INPUT', `Cannot read ${path}, the module of the function ${name}: ${reason}.`);
  }
}
