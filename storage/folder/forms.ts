// A form says how a value is written as JSON in a stored database. Every name on the disk is spelled out in a form, so
// renaming something in the code changes no file, and a field that is added does not compile until it has a form.

import { QuoinError } from '../../core/errors.ts';
import type { FolderFiles } from './files.ts';

export interface Form<T> {
  readonly write: (value: T) => unknown;
  readonly read: (json: unknown) => T;
}

/** A name that only a later release could have written. */
class UnknownName extends Error {}

/** Reads JSON whose checksum was right. */
export function readForm<T>(form: Form<T>, json: Buffer, files: FolderFiles, name: string): T {
  try {
    return form.read(JSON.parse(json.toString()));
  } catch (error) {
    if (error instanceof UnknownName) throw tooNew(files, name, error.message);
    throw files.damaged(name, (error as Error).message);
  }
}

export function tooNew(files: FolderFiles, name: string, what: string): QuoinError {
  const advice = 'which this release of Quoin does not know. Open it with a newer one.';
  return new QuoinError('STORAGE', `The file "${files.pathOf(name)}" has ${what}, ${advice}`);
}

export function writeForm<T>(form: Form<T>, value: T): Buffer {
  return Buffer.from(JSON.stringify(form.write(value)));
}

function plain<T>(what: string, accepts: (json: unknown) => boolean): Form<T> {
  return {
    write: (value) => value,
    read(json) {
      if (!accepts(json)) throw new Error(`${what} is missing`);
      return json as T;
    },
  };
}

export const TEXT = plain<string>('a text', (json) => typeof json === 'string');
export const FLAG = plain<boolean>('a flag', (json) => typeof json === 'boolean');
export const WHOLE = plain<number>('a whole number', Number.isSafeInteger);
const ARRAY = plain<unknown[]>('a list', Array.isArray);
const OBJECT = plain<Record<string, unknown>>('an object', (json) => typeof json === 'object' && json !== null);

/** These two are texts, since JSON has no large integers and no infinity. */
export const BIG: Form<bigint> = { write: String, read: (json) => BigInt(TEXT.read(json)) };
export const FLOAT: Form<number> = { write: String, read: (json) => Number(TEXT.read(json)) };

/** Left out of an object, and null in a list. */
export function optional<T>({ write, read }: Form<T>): Form<T | undefined> {
  return {
    write: (value) => (value === undefined ? undefined : write(value)),
    read: (json) => (json === undefined || json === null ? undefined : read(json)),
  };
}

export function list<T>({ write, read }: Form<T>): Form<readonly T[]> {
  return { write: (values) => values.map(write), read: (json) => ARRAY.read(json).map(read) };
}

/** A text as it is, or something else in its form. */
export function textOr<T extends object>({ write, read }: Form<T>): Form<string | T> {
  return {
    write: (value) => (typeof value === 'string' ? value : write(value)),
    read: (json) => (typeof json === 'string' ? json : read(json)),
  };
}

/** One of some choices, each with its name on the disk. */
export function tag<T extends string>(what: string, names: Readonly<Record<T, string>>): Form<T> {
  const choices = new Map(Object.entries<string>(names).map(([choice, name]) => [name, choice as T]));
  return {
    write: (choice) => names[choice],
    read(json) {
      const choice = choices.get(TEXT.read(json));
      if (choice === undefined) throw new UnknownName(`the ${what} ${JSON.stringify(json)}`);
      return choice;
    },
  };
}

export function oneOfNumbers<T extends number>(what: string, choices: readonly T[]): Form<T> {
  return {
    write: (choice) => choice,
    read(json) {
      if (!choices.includes(WHOLE.read(json) as T)) throw new UnknownName(`the ${what} ${json}`);
      return json as T;
    },
  };
}

type KeyOfAny<T> = T extends unknown ? keyof T : never;
type FieldOfAny<T, K> = T extends unknown ? (K extends keyof T ? T[K] : undefined) : never;
type Fields<T> = { readonly [K in KeyOfAny<T>]: readonly [name: string, form: Form<FieldOfAny<T, K>>] | 'not stored' };

/** An object, or a union of them: for each field that any has, its name on the disk and its form. */
export function record<T extends object>(fields: Fields<T>): Form<T> {
  const stored = Object.entries(fields as Record<string, readonly [string, Form<unknown>] | 'not stored'>).flatMap(
    ([key, field]) => (field === 'not stored' ? [] : { key, name: field[0], form: field[1] }),
  );
  const names = new Set(stored.map(({ name }) => name));
  return {
    write(value) {
      const json: Record<string, unknown> = {};
      for (const { key, name, form } of stored) json[name] = form.write(value[key as keyof T]);
      return json;
    },
    read(json) {
      const given = OBJECT.read(json);
      const value: Record<string, unknown> = {};
      for (const { key, name, form } of stored) {
        const field = form.read(given[name]);
        if (field !== undefined) value[key] = field;
      }
      for (const name in given) if (!names.has(name)) throw new UnknownName(`the field ${JSON.stringify(name)}`);
      return value as T;
    },
  };
}
