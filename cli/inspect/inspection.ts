// DESCRIBE and SUMMARIZE, which are the command's own statements. Each becomes a query of the rows to print.

import { existsSync } from 'node:fs';
import { type Database, type QueryOptions, QuoinError } from '../../api/index.ts';
import type { LoadFlags } from '../flags.ts';
import { loadSources, STANDARD_INPUT, sourcesOf, withHome } from '../load-files.ts';
import { onOneLine, quoteName } from '../statements.ts';
import { describeColumns, describeRelation, findRelation, relationNamed } from './describe.ts';
import { summarize } from './summarize.ts';

export interface Inspection {
  readonly verb: 'describe' | 'summarize';
  /** A table or view, a file or a query, as it was written. */
  readonly subject: string;
}

const QUERY = /^(?:\(|(?:select|with|values|table)[\s(*])/i;

export function asInspection(statement: string): Inspection | undefined {
  // Most statements are not worth a scan.
  if (!/^(?:desc|summarize)/i.test(statement)) return undefined;
  const [, verb, subject] = /^(describe|desc|summarize)(?![\p{L}\d_$])\s*(.*)$/isu.exec(onOneLine(statement)) ?? [];
  if (verb === undefined) return undefined;
  return { verb: verb.toLowerCase() === 'summarize' ? 'summarize' : 'describe', subject };
}

/** Does the work, and gives a query that reads no table. */
export async function inspect(
  db: Database,
  { verb, subject }: Inspection,
  flags: LoadFlags & { readonly timeout?: number },
  signal: AbortSignal,
): Promise<string> {
  const options: QueryOptions = { signal, timeoutMs: flags.timeout };
  if (subject === '') {
    throw new QuoinError('SYNTAX', `${verb.toUpperCase()} takes a table, a file in single quotes, or a query.`);
  }
  const ofTable = async (on: Database, name: string): Promise<string> => {
    const relation = relationNamed(await on.schema(), name);
    return verb === 'describe' ? describeRelation(on, relation) : summarize(on, relation, options);
  };
  const written = subject.replace(/^table\s+(?=\S+$|".*"$)/i, '');
  if (QUERY.test(written)) {
    if (verb === 'describe') {
      const { columns } = await db.query(`select * from (${written}) as q limit 0`, [], { ...options, readOnly: true });
      return describeColumns(columns);
    }
    return inScope(db, async (scope) => {
      await scope.query(`create temp table ${quoteName(SUMMARIZED)} as ${written}`, [], options);
      return ofTable(scope, SUMMARIZED);
    });
  }
  const quoted = unquoted(written, "'");
  const name = quoted ?? unquoted(written, '"') ?? written.replace(/^public\./i, '');
  const isFile = quoted !== undefined || existsSync(withHome(name));
  if (!isFile || findRelation(await db.schema(), name)) return ofTable(db, name);
  if (name === STANDARD_INPUT) throw new QuoinError('INPUT', 'Name standard input as a table first: quoin s=- -c ….');
  return inScope(db, async (scope) => {
    const [source] = sourcesOf([withHome(name)]);
    await loadSources(scope, [{ ...source, named: true }], flags, signal);
    return ofTable(scope, source.table);
  });
}

const SUMMARIZED = 'the summarized query';

function unquoted(text: string, quote: string): string | undefined {
  if (text.length < 2 || !text.startsWith(quote) || !text.endsWith(quote)) return undefined;
  return text.slice(1, -1).replaceAll(quote + quote, quote);
}

/** What is loaded only to be looked at replaces no table, and is never stored. */
async function inScope(db: Database, work: (scope: Database) => Promise<string>): Promise<string> {
  const scope = await db.scope();
  return work(scope).finally(() => scope.close());
}
