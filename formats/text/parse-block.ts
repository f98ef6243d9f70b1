import type { ErrorCode } from '../../core/errors.ts';
import { isDocument, NULL } from '../../core/types/sql-type.ts';
import { quoteText } from '../../core/types/value-errors.ts';
import { freeBuffers } from '../../core/vectors/free-buffers.ts';
import { buffersOf, rowBuffersOf } from '../../core/vectors/slice.ts';
import { type Workbench, withWorkbench } from '../../core/vectors/workbench.ts';
import type { CsvOptions } from '../csv/options.ts';
import type { Shipment } from '../format.ts';
import { givenRowsOf, type SourceBatch, type SourceColumn, withSurveys } from '../source-batch.ts';
import { type Cells, TextFault } from './cells.ts';
import type { Conventions } from './conventions.ts';
import { type Evidence, familyOf, Judge } from './evidence.ts';
import type { Reading } from './infer.ts';
import { type CellNotes, readCells } from './read-cells.ts';

export interface ColumnPlan {
  /** Absent for a column that is left out. */
  readonly reading?: Reading;
  /** Judge the cells even if they fit the reading. */
  readonly judges: boolean;
}

/** Whole records of a text file, in UTF-8, with the present best idea of how to read each column. */
export interface BlockTask<Layout> {
  readonly bytes: Uint8Array;
  readonly layout: Layout;
  readonly isFirst: boolean;
  readonly isLast: boolean;
  readonly conventions: Conventions;
  readonly plans: ReadonlyMap<string, ColumnPlan>;
}

export interface BlockFault {
  readonly position: number;
  readonly reason: string;
  readonly code: ErrorCode;
  readonly remedies: readonly CsvOptions[];
  /** Set when a cell does not fit its reading. Otherwise the syntax is at fault. */
  readonly column?: string;
}

export interface BlockResult {
  /** The block itself comes back, in case its columns must be read in another way. */
  readonly bytes: Uint8Array;
  /** Present if there are no faults. */
  readonly batch?: SourceBatch;
  readonly faults: readonly BlockFault[];
  readonly evidence: ReadonlyMap<string, Evidence>;
  readonly skippedRows: number;
  readonly fileNotes?: readonly string[];
}

export interface SplitColumn {
  readonly name: string;
  /** The families that the syntax leaves open, and whether it has arrays or objects. */
  readonly families: number;
  readonly isNested: boolean;
  /** The cells, as JSON or as the text that they stand for. Call it once. */
  cells(asJson: boolean): Cells;
  /** Whether a record lacks the column, where that differs from having NULL in it. */
  isLeftOut?(row: number): boolean;
}

export interface SplitBlock {
  readonly rowCount: number;
  readonly columns: readonly SplitColumn[];
  readonly skippedRows: number;
  /** Each continues a sentence that starts with the file's name. */
  readonly fileNotes?: readonly string[];
}

/** Splits a block's text, which is on the workbench. */
type Splitter = (text: Buffer, bench: Workbench) => SplitBlock;

const UNKNOWN_COLUMN: ColumnPlan = { reading: { type: NULL, isDeclared: false }, judges: true };

/** A PP's work on one block: it reads each column as planned, and judges those where that fails. */
export function parseBlock(task: BlockTask<unknown>, split: Splitter): Shipment<BlockResult> {
  const { bytes } = task;
  // Splitting undoes quotes in place, so it gets a copy.
  const found = withWorkbench((bench) =>
    readBlock(task, () => split(bench.bytes(bench.place(bytes), bytes.length), bench)),
  );
  const vectors = found.batch?.columns.map(({ vector }) => vector) ?? [];
  return { result: { ...found, bytes }, transfer: [bytes.buffer as ArrayBuffer, ...buffersOf(vectors)] };
}

function readBlock(task: BlockTask<unknown>, split: () => SplitBlock): Omit<BlockResult, 'bytes'> {
  const evidence = new Map<string, Evidence>();
  const faults: BlockFault[] = [];
  const notes = new Set<string>();
  const columns: SourceColumn[] = [];

  const readColumn = (column: SplitColumn, reading: Reading, judges: boolean): void => {
    const { name, families, isNested, isLeftOut } = column;
    const { type, isDeclared } = reading;
    const cells = column.cells(isDocument(type));
    const faultsBefore = faults.length;
    try {
      const isRuledOut = isNested ? type.kind !== 'jsonb' : familyOf(type) !== (familyOf(type) & families);
      if (isRuledOut && !isDeclared) throw new TextFault(0, 'it has values of several types');
      const changed: CellNotes = {};
      const vector = readCells(cells, reading, task.conventions, changed);
      columns.push({ name, type, isInferred: true, vector, given: isLeftOut && givenRowsOf(vector, isLeftOut) });
      if (changed.roundsNanoseconds) notes.add('Nanoseconds were rounded to microseconds.');
      if (changed.nullMarker) notes.add(`Column "${name}" has ${quoteText(changed.nullMarker)}, read as NULL.`);
    } catch (error) {
      faults.push({ ...faultOf(error), column: name });
    }
    if (!judges && faults.length === faultsBefore) return;
    const judge = new Judge(task.conventions, isDeclared ? familyOf(type) : families, isDeclared);
    judge.seeAll(cells);
    evidence.set(name, { ...judge.evidence, isNested });
  };

  try {
    const { rowCount, skippedRows, fileNotes, columns: splitColumns } = split();
    for (const column of splitColumns) {
      const { reading, judges } = task.plans.get(column.name) ?? UNKNOWN_COLUMN;
      if (reading) readColumn(column, reading, judges);
    }
    if (faults.length > 0) return { faults, evidence, skippedRows };
    const surveyed = withSurveys(columns);
    freeBuffers(rowBuffersOf(columns.map(({ vector }) => vector)));
    return {
      batch: { rowCount, columns: surveyed, notes: [...notes] },
      faults,
      evidence,
      skippedRows,
      fileNotes,
    };
  } catch (error) {
    return { faults: [faultOf(error)], evidence, skippedRows: 0 };
  }
}

function faultOf(error: unknown): BlockFault {
  if (!(error instanceof TextFault)) throw error;
  return { position: error.position, reason: error.message, code: error.code, remedies: error.remedies };
}
