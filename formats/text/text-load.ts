import { QuoinError } from '../../core/errors.ts';
import { checkLimit, LIMITS } from '../../core/limits.ts';
import { NULL, type SqlType } from '../../core/types/sql-type.ts';
import { nullVector } from '../../core/vectors/build.ts';
import { type InputFile, inOrder, type ReadContext } from '../format.ts';
import type { Stretch } from '../share.ts';
import { inputError, type SourceBatch } from '../source-batch.ts';
import { blocksOf, type Opening, type TextBlock } from './blocks.ts';
import { TextFault } from './cells.ts';
import type { Conventions } from './conventions.ts';
import { lineOf, utf8ChunksOf } from './decode.ts';
import { mergeEvidence, noEvidence } from './evidence.ts';
import { type JudgedColumn, precedentOf, type Verdict, verdictOn } from './infer.ts';
import type { BlockFault, BlockResult, BlockTask, ColumnPlan } from './parse-block.ts';
import type { SharedBlock } from './shared-blocks.ts';
import { blocksInShare } from './shared-blocks.ts';

/** What tells CSV from JSON, on the UM. */
export interface TextSyntax<Layout> {
  readonly conventions: Conventions;
  /** The type of a column that has no values. */
  readonly emptyType: SqlType;
  /** `note` continues a sentence that starts with the file's name. */
  open(head: Uint8Array, isWhole: boolean, note: (text: string) => void): Opening<Layout> | undefined;
  /** Whether the layout hints that the decimal mark is a comma. */
  suspectsComma(layout: Layout): boolean;
}

interface Parsed<Layout> {
  readonly block: SharedBlock<Layout>;
  readonly plans: ReadonlyMap<string, ColumnPlan>;
  readonly result: BlockResult;
}

/**
 * Reads text files with types that fit all their rows. The first block gives a guess, under which the PPs parse the
 * rest. If a later block overturns how rows already stored were read, the pass goes on only to gather evidence, and
 * then the files are read again.
 */
export class TextLoad<Layout> {
  private readonly context: ReadContext;
  private readonly syntax: TextSyntax<Layout>;
  private readonly columns = new Map<string, JudgedColumn>();
  private readonly leftOut = new Set<string>();
  private verdicts = new Map<string, Verdict>();
  private plans = new Map<string, ColumnPlan>();
  private suspectsComma = false;
  /** How each column's stored rows were read. */
  private readonly stored = new Map<string, string>();
  private isOverturned = false;

  constructor(context: ReadContext, syntax: TextSyntax<Layout>) {
    this.context = context;
    this.syntax = syntax;
  }

  async run(): Promise<void> {
    const { context } = this;
    for (;;) {
      for await (const file of context.files()) await this.readFile(file);
      for (const [name, { doubt }] of this.verdicts) if (doubt) throw inputError(`Column "${name}" ${doubt}.`);
      if (!this.isOverturned) break;
      this.isOverturned = false;
      this.stored.clear();
    }
    for (const [name, plan] of this.plans) context.share?.noteReading(`column ${name}`, keyOf(plan));
    const type = this.syntax.emptyType;
    const empty = [...this.verdicts].filter(
      ([name, { reading }]) => reading.type.kind === 'null' && !context.inferredType(name),
    );
    await context.emit({
      rowCount: 0,
      columns: empty.map(([name]) => ({ name, type, isInferred: true, vector: nullVector(0, type) })),
      notes: [...this.verdicts].flatMap(([name, { notes }]) => notes.map((note) => `Column "${name}" ${note}`)),
    });
  }

  private async readFile(file: InputFile): Promise<void> {
    const { context, syntax } = this;
    const note = (text: string): void => context.note(`${file.name} ${text}`);
    const { encoding } = context.csv;
    const all = blocksOf(utf8ChunksOf(file, encoding), (head, isWhole) => syntax.open(head, isWhole, note));
    const blocks = context.share ? blocksInShare(all, file, context.share) : all;
    // Blocks sent before the first has been judged would all have to be sent again.
    const ahead = (): number => (this.plans.size === 0 ? 1 : 2 * context.threads);
    let skippedRows = 0;
    try {
      for await (const parsed of inOrder(blocks, ahead, (block) => this.parse(block))) {
        const result = await this.accept(parsed);
        context.free(result.bytes);
        skippedRows += result.skippedRows;
        for (const text of result.fileNotes ?? []) note(text);
      }
    } catch (error) {
      if (!(error instanceof TextFault)) throw error;
      const line = await lineOf(error, file, encoding);
      const { message } = error;
      const isAboutColumn = message.startsWith('column "');
      const place = `${file.name}, line ${line}${isAboutColumn ? ',' : ':'}`;
      throw new QuoinError(error.code, `${place} ${message}${message.endsWith('?') ? '' : '.'}`, { cause: error });
    }
    if (skippedRows > 0) note(`has ${skippedRows} empty ${skippedRows === 1 ? 'row' : 'rows'}, which were skipped.`);
  }

  private async parse(block: SharedBlock<Layout>): Promise<Parsed<Layout>> {
    const { plans } = this;
    const { bytes, layout, isFirst, isLast } = block;
    const task: BlockTask<Layout> = { bytes, layout, isFirst, isLast, conventions: this.syntax.conventions, plans };
    return { block, plans, result: await this.context.run<BlockResult>(task, [bytes.buffer as ArrayBuffer]) };
  }

  /** Learns from a block, and stores its rows, reading them again if it has learnt better. */
  private async accept(first: Parsed<Layout>): Promise<BlockResult> {
    this.suspectsComma ||= this.syntax.suspectsComma(first.block.layout);
    for (let parsed = first; ; parsed = await this.parse({ ...first.block, bytes: parsed.result.bytes })) {
      const { block, plans, result } = parsed;
      this.learn(result);
      const isStale = (name: string): boolean => {
        const [then, now] = [plans.get(name), this.plans.get(name)];
        return (then !== now && keyOf(then) !== keyOf(now)) || (now?.judges === true && !result.evidence.has(name));
      };
      const fault = result.faults.find(({ column }) => column === undefined || !isStale(column));
      if (fault) this.concede(fault, block);
      else if (result.batch && !result.batch.columns.some(({ name }) => isStale(name))) {
        await this.store(result.batch, block.stretch);
        return result;
      }
    }
  }

  private learn({ evidence }: BlockResult): void {
    const { context } = this;
    for (const [name, found] of evidence) {
      if (!context.wants(name)) {
        this.leftOut.add(name);
        continue;
      }
      const column = this.columns.get(name) ?? {
        name,
        declared: context.declaredType(name),
        inferred: context.inferredType(name),
        evidence: noEvidence(this.syntax.conventions),
      };
      // A column's first cells were judged without its declared type, and are judged again with it.
      if (this.columns.has(name) || !column.declared) column.evidence = mergeEvidence(column.evidence, found);
      this.columns.set(name, column);
    }
    checkLimit(this.columns.size, LIMITS.columns, 'columns in a table');
    if (evidence.size > 0) this.decide();
  }

  /** A fault that no better reading avoids: a guessed type gives way to TEXT, and anything else ends the load. */
  private concede({ position, reason, code, remedies, column: name }: BlockFault, block: TextBlock<Layout>): void {
    const column = name === undefined ? undefined : this.columns.get(name);
    if (!column || column.declared || column.evidence.isNested || column.evidence.families === 0) {
      throw new TextFault(block.position + position, column ? `column "${name}": ${reason}` : reason, code, remedies);
    }
    column.evidence = { ...column.evidence, families: 0, hasValue: true };
    this.decide();
  }

  private decide(): void {
    const { conventions } = this.syntax;
    const precedent = precedentOf(this.columns.values(), conventions, this.suspectsComma);
    this.verdicts = new Map(
      [...this.columns].map(([name, column]) => [name, verdictOn(column, conventions, precedent)]),
    );
    this.plans = new Map([...this.leftOut].map((name) => [name, { judges: false }]));
    for (const [name, { reading, isOpen }] of this.verdicts) {
      const isUnjudged = reading.isDeclared && !this.columns.get(name)?.evidence.hasValue;
      this.plans.set(name, { reading, judges: isOpen || isUnjudged });
    }
    const isOverturned = [...this.stored].some(([name, key]) => key !== keyOf(this.plans.get(name)));
    if (isOverturned && !this.isOverturned) this.context.restart();
    this.isOverturned ||= isOverturned;
  }

  private async store(batch: SourceBatch, stretch: Stretch | undefined): Promise<void> {
    if (this.isOverturned) return;
    for (const { name, type } of batch.columns)
      if (type.kind !== 'null' && !this.stored.has(name)) this.stored.set(name, keyOf(this.plans.get(name)));
    await this.context.emit(batch, stretch);
  }
}

/** Equal for two plans that read a column alike. One that has no plan yet is read as NULLs. */
function keyOf(plan: ColumnPlan | undefined): string {
  return JSON.stringify(plan ? (plan.reading ?? null) : { type: NULL, isDeclared: false });
}
