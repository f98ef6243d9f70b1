import { QuoinError } from '../../../core/errors.ts';
import { parsePath } from '../../../core/jsonpath/parse.ts';
import { type JsonPath, PATH_LIMITS } from '../../../core/jsonpath/tree.ts';
import { canonicalPath } from '../../../core/jsonpath/write.ts';
import { hosted } from '../define.ts';
import type { Implementation } from '../definition.ts';
import { regexOfTest } from './conditions.ts';

/** What an entry takes besides its text, counted in characters. */
const ENTRY_CHARACTERS = 256;

/** Keeps what recent texts gave, so that a thread reads a constant once and not for each row. */
export function remembering<T>(read: (text: string) => T): (text: string) => T {
  const known = new Map<string, T>();
  let characters = 0;
  return (text) => {
    let result = known.get(text);
    if (result !== undefined) return result;
    result = read(text);
    if (characters > PATH_LIMITS.characters / 8) {
      known.clear();
      characters = 0;
    }
    known.set(text, result);
    characters += text.length + ENTRY_CHARACTERS;
    return result;
  };
}

/** Parses a JSONPATH value. */
export const pathOf: (text: string) => JsonPath = remembering((text) => parsePath(text, regexOfTest));

/** A row's malformed path is DATA, as only that can wait to see whether a filter drops the row. */
export const PATH_FROM_TEXT: Implementation = hosted(
  remembering((text) => {
    try {
      return canonicalPath(text, regexOfTest);
    } catch (error) {
      if (!(error instanceof QuoinError) || error.code !== 'SYNTAX') throw error;
      throw new QuoinError('DATA', error.message, { sqlState: error.sqlState });
    }
  }),
);
