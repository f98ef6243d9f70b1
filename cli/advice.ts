import { type Database, QuoinError } from '../api/index.ts';
import { rethrowInTermsOfFlags } from './flags.ts';
import { isPlainName, quoteName, wordsOf } from './statements.ts';

/** A database, or a cluster, which has no views. */
export type Queryable = Pick<Database, 'query' | 'stream' | 'explain' | 'save' | 'tables'> &
  Partial<Pick<Database, 'schema'>>;

/** The tables and columns that the SQL names without quotes, although they need them. Files often have such names. */
async function reservedNamesIn(db: Queryable, sql: string): Promise<string[]> {
  const words = new Set(wordsOf(sql.toLowerCase()));
  const names = (await (db.schema?.() ?? db.tables())).flatMap(({ name, columns }) => [
    name,
    ...columns.map((column) => column.name),
  ]);
  const reserved: string[] = [];
  for (const name of new Set(names)) {
    if (!isPlainName(name) || !words.has(name.toLowerCase())) continue;
    // Only the parser knows which words it reserves.
    await db.explain(`select 1 from (select 1) as ${name}`).catch(() => reserved.push(name));
  }
  return reserved;
}

/** Throws a statement's error again, with what a user of the command can do about it. */
export async function rethrowWithAdvice(db: Queryable, sql: string, error: unknown): Promise<never> {
  if (!(error instanceof QuoinError)) throw error;
  if (error.code === 'OUT_OF_MEMORY') rethrowInTermsOfFlags(error);
  const reserved = error.code === 'SYNTAX' ? await reservedNamesIn(db, sql) : [];
  if (reserved.length === 0) throw error;
  const advice = `A name that SQL reserves needs double quotes: ${reserved.map(quoteName).join(', ')}.`;
  throw new QuoinError(error.code, `${error.message}\n${advice}`);
}
