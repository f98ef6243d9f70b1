import type { Format } from './format.ts';
import type { Writer } from './writer.ts';

interface Registration {
  readonly extensions: readonly string[];
  /** Matches the first bytes of a file, read as Latin-1, when its name says nothing. The first format to match wins. */
  readonly signature?: RegExp;
  /** Its reader seeks, so it cannot be gzipped as a whole. */
  readonly isBinary?: boolean;
  readonly load: () => Promise<Format>;
}

/** Every file format. Each is imported on first use, since most bring a large library. */
export const FORMATS = {
  parquet: {
    extensions: ['.parquet', '.pq'],
    signature: /^PAR[1E]\W/,
    isBinary: true,
    load: async () => (await import('./parquet/format.ts')).PARQUET,
  },
  arrow: {
    extensions: ['.arrow', '.arrows', '.feather', '.ipc'],
    signature: /^(?:ARROW1\0|\xff{4})/,
    isBinary: true,
    load: async () => (await import('./arrow/format.ts')).ARROW,
  },
  json: {
    extensions: ['.json'],
    signature: /^(?:\xef\xbb\xbf)?\s*(?:\[\s*(?:[{\]]|$)|\{\s*["}])/,
    load: async () => (await import('./json/format.ts')).JSON_LINES,
  },
  jsonl: {
    extensions: ['.jsonl', '.ndjson'],
    load: async () => (await import('./json/format.ts')).JSON_LINES,
  },
  csv: {
    extensions: ['.csv', '.tsv', '.tbl'],
    signature: /^/,
    load: async () => (await import('./csv/format.ts')).CSV,
  },
} as const satisfies Record<string, Registration>;

export type FormatName = keyof typeof FORMATS;

export const FORMAT_NAMES = Object.keys(FORMATS) as readonly FormatName[];

/** The last extension in lower case, not counting `.gz`. */
export function extensionOf(path: string): string {
  return /\.[^./\\]+$/.exec(path.toLowerCase().replace(/\.gz$/, ''))?.[0] ?? '';
}

export function formatOfPath(path: string): FormatName | undefined {
  return FORMAT_NAMES.find((name) => (FORMATS[name] as Registration).extensions.includes(extensionOf(path)));
}

export function mayBeGzipped(name: FormatName): boolean {
  return !(FORMATS[name] as Registration).isBinary;
}

export function formatOfContents(head: string): FormatName {
  return FORMAT_NAMES.find((name) => (FORMATS[name] as Registration).signature?.test(head)) ?? 'csv';
}

/** Every format that can be saved. Each is imported on first use. */
export const WRITERS = {
  parquet: async () => (await import('./parquet/write/writer.ts')).PARQUET_WRITER,
  arrow: async () => (await import('./arrow/writer.ts')).arrowWriter('file'),
  arrows: async () => (await import('./arrow/writer.ts')).arrowWriter('stream'),
  json: async () => (await import('./json/writer.ts')).JSON_ARRAY_WRITER,
  jsonl: async () => (await import('./json/writer.ts')).JSON_LINES_WRITER,
  csv: async () => (await import('./csv/writer.ts')).CSV_WRITER,
} as const satisfies Record<string, () => Promise<Writer>>;

export type SaveFormat = keyof typeof WRITERS;
