import { dirname, relative, sep } from 'node:path';
import { foldCase } from '../../core/names.ts';
import { formatValue } from '../../core/types/format-value.ts';
import { parseValue } from '../../core/types/parse-value.ts';
import { BIGINT, BOOLEAN, DATE, type SqlType, TEXT, TIMESTAMP } from '../../core/types/sql-type.ts';
import { byteStringsOf, nullVector, vectorOf } from '../../core/vectors/build.ts';
import type { Vector } from '../../core/vectors/vector.ts';
import { inputError, type SourceBatch, type SourceColumn } from '../../formats/source-batch.ts';
import { inferredDecimal } from '../../formats/widen.ts';

/* The columns that `key=value` folders give, as Hive, Spark, pyarrow and DuckDB write them. */

const NULL_VALUES = ['__HIVE_DEFAULT_PARTITION__', 'NULL'];
export const PARTITION_FOLDER = /^([^=]+)=(.*)$/s;

type Keys = ReadonlyMap<string, string | null>;

/** A `%` that starts no escape stands for itself. */
function unescaped(text: string): string {
  return text.replace(/(?:%[\da-f]{2})+/gi, (escapes) => {
    const decoded = Buffer.from(escapes.replaceAll('%', ''), 'hex').toString();
    return decoded.includes('\ufffd') ? escapes : decoded;
  });
}

/** The folders that the program itself runs in say nothing about the data. */
function keysOf(path: string): Keys {
  const keys = new Map<string, string | null>();
  for (const folder of relative('.', dirname(path)).split(sep)) {
    const match = PARTITION_FOLDER.exec(folder);
    if (!match) continue;
    const [key, value] = [unescaped(match[1]), NULL_VALUES.includes(match[2]) ? null : unescaped(match[2])];
    if (keys.has(key) && keys.get(key) !== value)
      throw inputError(`The folders of "${path}" give "${key}" two values.`);
    keys.set(key, value);
  }
  return keys;
}

/** The first type in which every value prints as its folder spells it, so `month=01` stays TEXT. */
function typeOf(texts: readonly string[]): SqlType {
  const printsAlike = (text: string, type: SqlType): boolean => {
    try {
      return formatValue(parseValue(text, type), type) === text;
    } catch {
      return false;
    }
  };
  const fraction = /^-?\d+\.(\d{1,18})$/.exec(texts[0] ?? '')?.[1];
  const decimals = fraction ? [inferredDecimal(0, fraction.length)] : [];
  const candidates = texts.length > 0 ? [BIGINT, ...decimals, BOOLEAN, DATE, TIMESTAMP] : [];
  return candidates.find((type) => texts.every((text) => printsAlike(text, type))) ?? TEXT;
}

function repeated(text: string | null, type: SqlType, rowCount: number): Vector {
  if (text === null) return nullVector(rowCount, type);
  if (type.kind === 'text') {
    return { layout: 'dictionary', width: 1, values: new Uint8Array(rowCount), dictionary: byteStringsOf([text]) };
  }
  const one = vectorOf([parseValue(text, type)], type);
  const values = new Uint8Array(rowCount * one.values.length);
  Buffer.from(values.buffer).fill(one.values);
  return { ...one, values };
}

/** The partition columns of one load's files. */
export class Partitions {
  private readonly keysByPath: ReadonlyMap<string, Keys>;
  private readonly types = new Map<string, SqlType>();
  /** The keys that have one value in all the files. */
  private readonly constant = new Set<string>();
  /** The file being read, with the folded names of the columns that it has shown. */
  private file?: { readonly path: string; readonly names: Set<string> };

  constructor(paths: readonly string[]) {
    this.keysByPath = new Map(paths.map((path) => [path, keysOf(path)]));
    const allKeys = [...this.keysByPath.values()];
    for (const name of new Set(allKeys.flatMap((keys) => [...keys.keys()]))) {
      const values = new Set(allKeys.map((keys) => keys.get(name)));
      this.types.set(name, typeOf([...values].filter((value) => typeof value === 'string')));
      if (values.size === 1) this.constant.add(name);
    }
  }

  has(name: string): boolean {
    return [...this.types.keys()].some((key) => foldCase(key) === foldCase(name));
  }

  /**
   * Adds a file's partition columns to a batch of its rows. A column inside the file wins over a folder. An append
   * names the table's columns, since it may read one partition into a table that was made without its key.
   */
  addTo(batch: SourceBatch, path: string | undefined, tableNames?: readonly string[]): SourceBatch {
    const keys = path === undefined ? undefined : this.keysByPath.get(path);
    if (path === undefined || !keys?.size) return batch;
    if (this.file?.path !== path) this.file = { path, names: new Set() };
    const inFile = this.file.names;
    for (const { name } of batch.columns) inFile.add(foldCase(name));
    const isUnwanted = (key: string): boolean =>
      this.constant.has(key) && tableNames?.every((name) => foldCase(name) !== foldCase(key)) === true;
    const columns: SourceColumn[] = [...batch.columns];
    const notes = [...batch.notes];
    for (const [name, text] of keys) {
      const type = this.types.get(name) ?? TEXT;
      if (isUnwanted(name)) notes.push(`The table has no column "${name}", so the folder of that name gives none.`);
      else if (inFile.has(foldCase(name)))
        notes.push(`Column "${name}" is read from the files, not from their folders' names.`);
      else columns.push({ name, type, vector: repeated(text, type, batch.rowCount), isInferred: true });
    }
    return { ...batch, columns, notes };
  }
}
