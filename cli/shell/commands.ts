import { Command, Option } from 'commander';
import stringWidth from 'string-width';
import { hooksOf } from '../../api/hooks.ts';
import { type Database, QuoinError } from '../../api/index.ts';
import { addLoadFlags, type LoadFlags } from '../flags.ts';
import { relationNamed } from '../inspect/describe.ts';
import { loadSources, STANDARD_INPUT, sourcesOf, type TableFiles, withHome } from '../load-files.ts';
import { EXPANDED_CHOICES, type Expanded, FORMAT_NAMES, type OutputFormatName } from '../output/formats.ts';
import { type OutputFlags, saveResult } from '../run-sql.ts';
import { onOneLine } from '../statements.ts';
import { counted, print, printable, remark } from '../terminal.ts';

/** What the dot commands read and change. */
export interface ShellState {
  /** The open transaction, if there is one. */
  readonly db: Database;
  format?: OutputFormatName;
  maxRows?: number;
  expanded?: Expanded;
  readonly flags: OutputFlags;
  /** The last statement, if it was a query that succeeded. */
  lastQuery?: string;
  timer: boolean;
  done: boolean;
}

interface DotCommand {
  readonly usage: string;
  readonly help: string;
  run(state: ShellState, args: readonly string[], signal: AbortSignal): Promise<void> | void;
}

function printPairs(pairs: readonly (readonly [string, string])[], indent = ''): Promise<void> {
  const width = pairs.reduce((widest, [left]) => Math.max(widest, stringWidth(printable(left))), 0);
  const padded = (text: string): string => text + ' '.repeat(width - stringWidth(text));
  return print(pairs.map(([left, right]) => `${indent}${padded(printable(left))}  ${printable(right)}\n`).join(''));
}

function oneOf<Choice extends string>(choices: readonly Choice[], args: readonly string[]): Choice {
  const choice = choices.find((known) => known === args.join(' '));
  if (choice === undefined) throw new QuoinError('INPUT', `Choose one of: ${choices.join(', ')}.`);
  return choice;
}

export async function loadAndReport(
  db: Database,
  sources: readonly TableFiles[],
  flags: LoadFlags,
  signal: AbortSignal,
): Promise<void> {
  const rowCounts = await loadSources(db, sources, flags, signal);
  for (const [index, { table }] of sources.entries()) remark(`Loaded ${table}: ${counted(rowCounts[index], 'row')}.`);
}

async function listTables({ db }: ShellState): Promise<void> {
  const relations = await db.schema();
  if (relations.length === 0) remark('There are no tables. Load one with .load FILE.');
  await printPairs(
    relations.map(({ name, columns, rowCount }) => [
      name,
      `${rowCount === undefined ? 'view' : counted(rowCount, 'row')}, ${counted(columns.length, 'column')}`,
    ]),
  );
}

async function describeTables({ db }: ShellState, names: readonly string[]): Promise<void> {
  const relations = await db.schema();
  for (const { name, columns } of names.length > 0 ? names.map((name) => relationNamed(relations, name)) : relations) {
    const { defaults, constraints, indexes, referencedBy, query } = await hooksOf(db).rulesOf(name);
    const fillers = new Map(defaults);
    await print(`${printable(name)}\n`);
    await printPairs(
      columns.map(({ name, type, notNull }) => [
        name,
        [type, notNull && 'NOT NULL', fillers.get(name)].filter(Boolean).join(' '),
      ]),
      '  ',
    );
    for (const [heading, rules] of Object.entries({
      Constraints: constraints,
      Indexes: indexes,
      'Referenced by': referencedBy,
    })) {
      if (rules.length === 0) continue;
      await print(`${heading}:\n`);
      await printPairs(rules, '  ');
    }
    if (query !== undefined) await print(`View of:\n  ${printable(onOneLine(query))}\n`);
  }
}

async function load({ db }: ShellState, args: readonly string[], signal: AbortSignal): Promise<void> {
  const command = addLoadFlags(new Command('.load').argument('<files...>').helpOption(false))
    .addOption(new Option('--mode <mode>').choices(['replace', 'append', 'create']))
    .configureOutput({ outputError: () => undefined })
    .exitOverride(({ message }) => {
      throw new QuoinError('INPUT', message.replace(/^error: /, '.load: '));
    })
    .parse(args, { from: 'user' });
  const sources = sourcesOf(command.args.map(withHome));
  if (sources.some(({ paths }) => paths.includes(STANDARD_INPUT)))
    throw new QuoinError('INPUT', 'The shell cannot load its own input.');
  await loadAndReport(db, sources, command.opts<LoadFlags>(), signal);
}

async function save({ db, flags, lastQuery }: ShellState, args: readonly string[], signal: AbortSignal): Promise<void> {
  if (args.length !== 1) throw new QuoinError('INPUT', 'Name one file, as in .save result.parquet.');
  if (lastQuery === undefined) throw new QuoinError('INPUT', 'Run a query first. .save then writes all of its rows.');
  // A query may have a write in its WITH, which must not happen twice.
  await saveResult(db, withHome(args[0]), lastQuery, { ...flags, readOnly: true }, signal);
}

async function help(): Promise<void> {
  await printPairs([...DOT_COMMANDS].map(([name, command]) => [`${name} ${command.usage}`, command.help]));
  await print(
    '\nDESCRIBE and SUMMARIZE take a table, a quoted file or a query.\nEnd SQL with a semicolon. Tab completes names, and Ctrl-C cancels a query.\n',
  );
}

function setFormat(state: ShellState, args: readonly string[]): void {
  state.format = oneOf(FORMAT_NAMES, args);
}

function setMaxRows(state: ShellState, args: readonly string[]): void {
  if (!/^\d+$/.test(args.join(' '))) throw new QuoinError('INPUT', 'Give a whole number, as in .max-rows 100.');
  state.maxRows = Number(args[0]);
}

function setExpanded(state: ShellState, args: readonly string[]): void {
  state.expanded = args.length > 0 ? oneOf(EXPANDED_CHOICES, args) : state.expanded === 'on' ? 'off' : 'on';
  remark(`The vertical view is ${state.expanded}.`);
}

function setTimer(state: ShellState, args: readonly string[]): void {
  state.timer = args.length === 0 ? !state.timer : oneOf(['on', 'off'], args) === 'on';
  remark(`The timer is ${state.timer ? 'on' : 'off'}.`);
}

function quit(state: ShellState): void {
  state.done = true;
}

export const DOT_COMMANDS: ReadonlyMap<string, DotCommand> = new Map([
  ['.tables', { usage: '', help: 'list the tables and views', run: listTables }],
  ['.schema', { usage: '[TABLE]', help: 'show columns, defaults, constraints and indexes', run: describeTables }],
  ['.load', { usage: '[NAME=]FILE [flags]', help: "load files, with the command's flags or --mode append", run: load }],
  ['.save', { usage: 'FILE', help: 'run the last query again, and write all its rows to a file', run: save }],
  ['.format', { usage: 'FORMAT', help: `print results as ${FORMAT_NAMES.join(', ')}`, run: setFormat }],
  ['.max-rows', { usage: 'N', help: 'show up to N rows in a table', run: setMaxRows }],
  ['.expanded', { usage: '[on|off|auto]', help: 'show a row as a line for each column', run: setExpanded }],
  ['.timer', { usage: '[on|off]', help: 'show how long each statement takes', run: setTimer }],
  ['.help', { usage: '', help: 'show this list', run: help }],
  ['.quit', { usage: '', help: 'leave, as Ctrl-D does', run: quit }],
  ['.exit', { usage: '', help: 'the same', run: quit }],
]);

/** What people type from habit in other shells. None is a statement that Quoin runs. */
const SYNONYMS: ReadonlyMap<string, string> = new Map([
  ['exit', '.quit'],
  ['quit', '.quit'],
  ['\\q', '.quit'],
  ['help', '.help'],
  ['\\?', '.help'],
  ['show tables', '.tables'],
  ['\\d', '.tables'],
  ['\\dt', '.tables'],
]);

/** The same, for those that take arguments. */
const BACKSLASHED: ReadonlyMap<string, string> = new Map([
  ['\\save', '.save'],
  ['\\d', '.schema'],
  ['\\d+', '.schema'],
  ['\\x', '.expanded'],
]);

/** The dot command that a line is or stands for, if any. */
export function asDotCommand(line: string): string | undefined {
  const text = line.trim().replace(/;$/, '');
  const command = /^[.\\]/.test(text) ? text.replace(/^\S+/, (name) => BACKSLASHED.get(name) ?? name) : undefined;
  return SYNONYMS.get(text.toLowerCase()) ?? command;
}

/** Runs a line such as `.load "my sales.csv" --skip 2`. */
export async function runDotCommand(state: ShellState, line: string, signal: AbortSignal): Promise<void> {
  const words = line.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  const [name, ...args] = words.map((word) =>
    word.replace(
      /"((?:[^"]|"")*)"|'([^']*)'/g,
      (_, double?: string, single = '') => double?.replaceAll('""', '"') ?? single,
    ),
  );
  const command = DOT_COMMANDS.get(name);
  if (!command) throw new QuoinError('INPUT', `There is no command ${name}. .help lists them.`);
  await command.run(state, args, signal);
}
