import { type Command, InvalidArgumentError, Option } from 'commander';
import { Database, type LoadOptions, QuoinError } from '../api/index.ts';
import { FORMAT_NAMES } from '../api/load/options.ts';

export function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

export function number(text: string): number {
  if (text.trim() === '' || !Number.isFinite(Number(text))) throw new InvalidArgumentError('It must be a number.');
  return Number(text);
}

function collect(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

export interface EngineFlags {
  readonly workers?: number;
  readonly memoryLimit?: string;
}

export function addEngineFlags(command: Command): Command {
  return command
    .optionsGroup('Engine:')
    .option('--workers <n>', 'worker threads; by default, one for each core', wholeNumber)
    .option('--memory-limit <size>', 'for tables and queries together, such as 2GB');
}

export function openDatabase({ workers, memoryLimit }: EngineFlags, path?: string): Promise<Database> {
  return Database.open({ path, workers, memoryLimit }).catch(rethrowInTermsOfFlags);
}

type CsvOptions = NonNullable<LoadOptions['csv']>;

const CSV_OPTIONS: readonly (keyof CsvOptions)[] = [
  'delimiter',
  'quote',
  'escape',
  'comment',
  'header',
  'skip',
  'encoding',
  'nulls',
  'dateFormat',
  'decimal',
  'thousands',
  'padRows',
  'unescapeFormulas',
  'strict',
];

export interface LoadFlags extends CsvOptions {
  readonly mode?: LoadOptions['mode'];
  readonly inputFormat?: LoadOptions['format'];
  readonly schema?: readonly (readonly [column: string, type: string])[];
  readonly columns?: readonly string[];
}

/** Commas inside parentheses, as in `DECIMAL(12,2)`, separate nothing. */
function columnTypes(text: string, earlier: LoadFlags['schema'] = []): LoadFlags['schema'] {
  const pairs = text.split(/,(?![^(]*\))/).map((pair) => {
    const [, column, type] = /^(.+)[=:](.+)$/.exec(pair) ?? [];
    if (!type) throw new InvalidArgumentError('Write it as column=TYPE, such as zip=TEXT.');
    return [column.trim(), type.trim()] as const;
  });
  return [...earlier, ...pairs];
}

/** One flag for each option of `db.load` but `mode`, which only the shell has a use for. */
export function addLoadFlags(command: Command): Command {
  return command
    .optionsGroup('Loading:')
    .addOption(
      new Option('--input-format <format>', "the files' format, where it cannot be told").choices(FORMAT_NAMES),
    )
    .option('--schema <column=TYPE>', "a column's type, or a table.column's; may be repeated", columnTypes)
    .option('--columns <list>', 'load only these columns', (list: string) => list.split(/, */))
    .optionsGroup('Loading CSV:')
    .option('--delimiter <character>', 'between fields; \\t is a tab', (text: string) => text.replace('\\t', '\t'))
    .option('--quote <character>', 'around fields')
    .option('--escape <character>', 'before a quote inside a quoted field')
    .option('--comment <character>', 'starts a line to skip')
    .option('--header', 'the first line names the columns')
    .option('--no-header', 'the first line is data')
    .option('--skip <n>', 'lines to skip at the top', wholeNumber)
    .option('--encoding <name>', 'such as utf-16le or windows-1252')
    .option('--nulls <text>', 'a field that stands for NULL; may be repeated', collect)
    .option('--date-format <format>', 'such as DD/MM/YYYY')
    .option('--decimal <character>', 'the decimal mark')
    .option('--thousands <character>', 'the thousands separator')
    .option('--pad-rows', 'fill short rows with NULLs')
    .option('--unescape-formulas', "read '=1+1 in quotes as =1+1")
    .option('--no-unescape-formulas', 'keep such apostrophes')
    .option('--strict', 'clean nothing away');
}

/** The options for one of `tables`. A column written as `table.column` concerns that table alone. */
export function loadOptionsOf(flags: LoadFlags, table: string, tables: readonly string[]): LoadOptions {
  const own = (column: string): string[] => {
    const owner = tables.find((name) => column.startsWith(`${name}.`));
    return owner === undefined ? [column] : owner === table ? [column.slice(owner.length + 1)] : [];
  };
  const schema = flags.schema?.flatMap(([column, type]) => own(column).map((name) => [name, type]));
  const columns = flags.columns?.flatMap(own);
  const csv = CSV_OPTIONS.filter((option) => flags[option] !== undefined).map((option) => [option, flags[option]]);
  return {
    mode: flags.mode,
    format: flags.inputFormat,
    schema: schema?.length ? Object.fromEntries(schema) : undefined,
    columns: columns?.length ? columns : undefined,
    csv: csv.length > 0 ? Object.fromEntries(csv) : undefined,
  };
}

function flagFor(option: string): string {
  return `--${option.replace(/[A-Z]/g, '-$&').toLowerCase()}`;
}

/** The library's messages advise setting its options. This names the flags that stand for them instead. */
export function inTermsOfFlags(message: string): string {
  return message
    .replace(/set csv\.header to (true|false)/g, (_, value) => `use ${value === 'true' ? '--header' : '--no-header'}`)
    .replace(/(?<=^| )csv\.(\w+)/g, (mention, option) => (CSV_OPTIONS.includes(option) ? flagFor(option) : mention))
    .replace(/(?<=^The option |\b(?:[Rr]aise|Lower) )(?:workers|memoryLimit|columns|nodes)\b/g, flagFor)
    .replace(/^The option path\b/, 'The option --db')
    .replaceAll('`format`', '--input-format')
    .replace(/`(schema|columns)`/g, '--$1');
}

export function rethrowInTermsOfFlags(error: unknown): never {
  throw error instanceof QuoinError ? new QuoinError(error.code, inTermsOfFlags(error.message)) : error;
}
