import {
  extensionOf,
  FORMAT_NAMES,
  FORMATS,
  formatOfPath,
  mayBeGzipped,
  type SaveFormat,
  WRITERS,
} from '../../formats/registry.ts';
import { inputError } from '../../formats/source-batch.ts';
import { type CsvSettings, PARQUET_COMPRESSIONS, type SaveSettings } from '../../formats/writer.ts';
import {
  BOOLEAN_RULE,
  checkOptions,
  oneOf,
  QUERY_RULES,
  type QueryOptions,
  type Rule,
  type Rules,
} from '../options.ts';

/**
 * Options of `save`.
 *
 * @example
 * await db.save('report.csv', 'select * from orders', [], { csv: { delimiter: ';', bom: true } });
 */
export interface SaveOptions extends QueryOptions {
  /** By default, what the file's extension says. A stream needs it. `'arrows'` is Arrow's stream format. */
  readonly format?: SaveFormat;
  /** Whether CSV text that a spreadsheet would run as a formula is escaped. True by default. */
  readonly escapeFormulas?: boolean;
  readonly csv?: CsvSaveOptions;
  readonly parquet?: ParquetSaveOptions;
}

interface CsvSaveOptions {
  /** One ASCII character. By default a comma, or a tab for `.tsv` and `|` for `.tbl`. */
  readonly delimiter?: string;
  /** Whether the first line names the columns. True by default. */
  readonly header?: boolean;
  /** The text for NULL. By default, an empty field. */
  readonly nulls?: string;
  /** Starts the file with a byte order mark, by which Excel knows UTF-8. False by default. */
  readonly bom?: boolean;
}

interface ParquetSaveOptions {
  /** `'snappy'` by default. */
  readonly compression?: SaveSettings['parquet']['compression'] | 'uncompressed';
  /** 131,072 by default. */
  readonly rowGroupRows?: number;
}

const DELIMITERS: Readonly<Record<string, string>> = { '.tsv': '\t', '.tbl': '|' };
const SAVE_FORMATS = Object.keys(WRITERS);

const OBJECT_RULE: Rule = [
  'an object',
  (value) => typeof value === 'object' && value !== null && !Array.isArray(value),
];
const matching = (pattern: RegExp) => (value: unknown) => typeof value === 'string' && pattern.test(value);

export const SAVE_RULES: Rules<SaveOptions> = {
  ...QUERY_RULES,
  format: oneOf(SAVE_FORMATS),
  escapeFormulas: BOOLEAN_RULE,
  csv: OBJECT_RULE,
  parquet: OBJECT_RULE,
};

const CSV_RULES: Rules<CsvSaveOptions> = {
  delimiter: ['one ASCII character other than a quote or a line break', matching(/^[^"\r\n\u0080-\uffff]$/)],
  header: BOOLEAN_RULE,
  nulls: ['a string without quotes or line breaks', matching(/^[^"\r\n]*$/)],
  bom: BOOLEAN_RULE,
};

const PARQUET_RULES: Rules<ParquetSaveOptions> = {
  compression: oneOf([...PARQUET_COMPRESSIONS, 'uncompressed']),
  rowGroupRows: ['a whole number of at least 1', (value) => Number.isSafeInteger(value) && Number(value) >= 1],
};

/** Checks the options against each other, and fills in the defaults. A stream has no `path`. */
export function saveSettingsOf(options: SaveOptions, path: string | undefined): SaveSettings {
  const format = options.format ?? formatNamedBy(path);
  const isGzipped = /\.gz$/i.test(path ?? '');
  if (isGzipped && (format === 'arrows' || !mayBeGzipped(format))) {
    throw inputError(`Cannot write "${path}": only text formats can be gzipped. Leave out the .gz.`);
  }
  for (const group of ['csv', 'parquet'] as const) {
    if (options[group] && format !== group)
      throw inputError(`The option ${group} does not apply to the format ${format}.`);
  }
  const { compression = 'snappy', rowGroupRows } = checkOptions(options.parquet, PARQUET_RULES, 'parquet.');
  const parquet = { compression: compression === 'uncompressed' ? 'none' : compression, rowGroupRows } as const;
  return { format, isGzipped, csv: csvSettingsOf(options, extensionOf(path ?? '')), parquet };
}

function formatNamedBy(path: string | undefined): SaveFormat {
  if (path === undefined) throw inputError(`To save to a stream, give the option format: ${SAVE_FORMATS.join(', ')}.`);
  const format = extensionOf(path) === '.arrows' ? 'arrows' : formatOfPath(path);
  if (format) return format;
  const extensions = FORMAT_NAMES.map((name) => FORMATS[name].extensions[0]).join(', ');
  throw inputError(`Cannot tell a format from the name "${path}". End it with one of ${extensions}.`);
}

function csvSettingsOf({ csv, escapeFormulas = true }: SaveOptions, extension: string): CsvSettings {
  const given = checkOptions(csv, CSV_RULES, 'csv.');
  const { delimiter = DELIMITERS[extension] ?? ',', header = true, nulls = '', bom = false } = given;
  if (nulls.includes(delimiter)) throw inputError('csv.nulls must not hold the delimiter, since NULL is never quoted.');
  return { delimiter, header, nulls, bom, escapeFormulas };
}
