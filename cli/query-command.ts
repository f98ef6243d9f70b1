import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { text } from 'node:stream/consumers';
import { Command, Option } from 'commander';
import { hooksOf } from '../api/hooks.ts';
import { type Database, QuoinError } from '../api/index.ts';
import { addEngineFlags, addLoadFlags, type EngineFlags, type LoadFlags, openDatabase, wholeNumber } from './flags.ts';
import { asInspection, inspect } from './inspect/inspection.ts';
import { interruptSignal } from './interrupt.ts';
import { loadSources, STANDARD_INPUT, sourcesOf, type TableFiles } from './load-files.ts';
import { EXPANDED_CHOICES, FORMAT_NAMES } from './output/formats.ts';
import { type OutputFlags, printResult, saveProfile, saveResult } from './run-sql.ts';
import { splitStatements } from './statements.ts';

// The `quoin` command: it loads files, and runs SQL or opens the shell.

interface Flags extends EngineFlags, LoadFlags, OutputFlags {
  readonly command?: string;
  readonly db?: string;
  readonly output?: string;
  readonly profile?: string;
}

const EXAMPLES = `
Examples:
  quoin sales.csv -c 'select region, sum(amount) from sales group by 1'
  quoin s='logs/*.parquet' -c 'select * from s where status >= 500' -o errors.csv
  cat sales.csv | quoin sales=- -c 'select count(*) from sales'
  quoin sales.csv            opens a shell
  quoin --db shop            opens a shell on a stored database
  quoin tpch --help          runs the TPC-H queries`;

function commandLine(): Command {
  const { version } = createRequire(import.meta.url)('../../package.json');
  const command = new Command('quoin')
    .description('Runs SQL over Parquet, Arrow, CSV and JSON files. Each file becomes a table named after it.')
    .usage('[FILE | NAME=FILE]... [options]')
    .argument('[files...]')
    .version(version)
    .option(
      '-c, --command <sql>',
      'the SQL to run; without it, standard input is read or a shell opens',
      (sql: string, earlier?: string) => (earlier ? `${earlier}\n;\n${sql}` : sql),
    )
    .option('--db <folder>', 'open or create a stored database, which keeps what is loaded and written')
    .addOption(
      new Option('-f, --format <format>', 'by default, table on a terminal and csv in a pipe').choices(FORMAT_NAMES),
    )
    .addOption(
      new Option('-o, --output <file>', 'write the result in the format that the extension names').conflicts('format'),
    )
    .option('--profile <file.html>', 'also draw the plan, and where its time went')
    .option('--max-rows <n>', 'the most rows in a table; 40 on a terminal', wholeNumber)
    .addOption(
      new Option('--expanded <when>', 'show a table vertically; auto does if the terminal is too narrow').choices(
        EXPANDED_CHOICES,
      ),
    )
    .option('--no-escape-formulas', 'in CSV, leave text that a spreadsheet would run as it is')
    .option('--timeout <ms>', 'cancel a query that takes longer', wholeNumber)
    .addHelpText('after', EXAMPLES);
  return addEngineFlags(addLoadFlags(command));
}

/** Naming a file must not cost a stored table all that was written to it. */
async function refuseToReplace(db: Database, sources: readonly TableFiles[]): Promise<void> {
  const taken = (await db.tables()).find(({ name }) => sources.some(({ table }) => table === name));
  if (!taken) return;
  await db.close();
  const advice =
    "Leave the file out, give it another name with NAME=FILE, or replace the table with the shell's .load.";
  throw new QuoinError('duplicate_table', `The database already has a table "${taken.name}". ${advice}`);
}

/** If the script ends in DESCRIBE or SUMMARIZE, this runs it, and gives a query of the rows to show. Otherwise, the script. */
async function afterInspecting(db: Database, script: string, flags: Flags, signal: AbortSignal): Promise<string> {
  if (!/desc|summarize/i.test(script)) return script;
  const { complete, rest } = splitStatements(script);
  const statements = rest === '' ? complete : [...complete, rest];
  const inspection = asInspection(statements.pop() ?? '');
  if (statements.some(asInspection)) {
    throw new QuoinError('INPUT', 'Only the last result is printed, so DESCRIBE or SUMMARIZE must come last.');
  }
  if (!inspection) return script;
  if (statements.length > 0) await db.query(statements.join(';'), [], { signal, timeoutMs: flags.timeout });
  return inspect(db, inspection, flags, signal);
}

async function runOnce(db: Database, sources: readonly TableFiles[], script: string, flags: Flags): Promise<void> {
  const signal = interruptSignal();
  await loadSources(db, sources, flags, signal);
  const sql = await afterInspecting(db, script, flags, signal);
  let isWrite = false;
  if (flags.output === undefined) isWrite = (await printResult(db, sql, flags, signal)) !== undefined;
  else await saveResult(db, flags.output, sql, flags, signal);
  if (flags.profile === undefined) return;
  if (isWrite) throw new QuoinError('INPUT', '--profile runs the last statement again, so that must be a query.');
  const { complete, rest } = splitStatements(sql);
  await saveProfile(db, flags.profile, { sql: rest || (complete.at(-1) ?? '') }, signal);
}

export async function runQueryCommand(args: readonly string[]): Promise<void> {
  const command = commandLine().parse(args, { from: 'user' });
  const flags = command.opts<Flags>();
  const straySql = command.args.find(
    (arg) => /^\s*(select|with|explain|describe|summarize)\s/i.test(arg) && !existsSync(arg),
  );
  if (straySql) throw new QuoinError('INPUT', `"${straySql}" is not a file. To run it, put -c before it.`);
  const sources = sourcesOf(command.args);
  const loadsInput = sources.some(({ paths }) => paths.includes(STANDARD_INPUT));
  const interactive = flags.command === undefined && process.stdin.isTTY;
  if (flags.command === undefined && loadsInput) {
    throw new QuoinError('INPUT', 'Standard input holds a table, so give the SQL with -c.');
  }
  if (interactive && (flags.output ?? flags.profile) !== undefined) {
    throw new QuoinError('INPUT', '-o and --profile need a query. Give one with -c.');
  }
  const sql = interactive ? undefined : (flags.command ?? (await text(process.stdin)));
  if (sql?.trim() === '')
    throw new QuoinError('INPUT', 'There is no SQL to run. Give it with -c or on standard input; see --help.');

  const db = await openDatabase(flags, flags.db);
  if (flags.db !== undefined) await refuseToReplace(db, sources);
  try {
    await hooksOf(db).claimSession();
    if (sql === undefined) await (await import('./shell/shell.ts')).runShell(db, sources, flags);
    else await runOnce(db, sources, sql, flags);
  } finally {
    await db.close();
    // A load that failed may have left standard input open, which would keep the process alive.
    if (loadsInput) process.stdin.destroy();
  }
}
