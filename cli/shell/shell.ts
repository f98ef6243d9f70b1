import { createInterface, type Interface } from 'node:readline';
import type { Database, RelationInfo } from '../../api/index.ts';
import type { LoadFlags } from '../flags.ts';
import { asInspection, inspect } from '../inspect/inspection.ts';
import type { TableFiles } from '../load-files.ts';
import { type OutputFlags, printResult } from '../run-sql.ts';
import { onOneLine, splitStatements } from '../statements.ts';
import { counted, duration, remark, reportError } from '../terminal.ts';
import { asDotCommand, DOT_COMMANDS, loadAndReport, runDotCommand, type ShellState } from './commands.ts';
import { complete } from './completion.ts';
import { HISTORY_SIZE, History } from './history.ts';
import { ShellTransaction } from './transaction.ts';

const PROMPT = 'quoin> ';
const IN_TRANSACTION = 'quoin*> ';
const CONTINUATION = '  ...> ';

class Shell {
  private readonly state: ShellState;
  private readonly flags: OutputFlags & LoadFlags;
  private readonly transaction: ShellTransaction;
  private readonly history = new History();
  /** The history as readline holds it. It would add each line, where whole statements are wanted. */
  private readonly recallable = [...this.history.entries];
  private readonly editor: Interface;
  private relations: readonly RelationInfo[] = [];
  private unfinished = '';
  private running?: AbortController;
  private inputEnded = false;
  /** Lines entered but not yet taken, and how many of those were entered before a Ctrl-C, which drops them. */
  private waitingLines = 0;
  private droppedLines = 0;

  constructor(db: Database, flags: OutputFlags & LoadFlags) {
    const transaction = new ShellTransaction(db);
    this.transaction = transaction;
    this.state = {
      get db() {
        return transaction.target;
      },
      flags,
      format: flags.format,
      maxRows: flags.maxRows,
      expanded: flags.expanded,
      timer: false,
      done: false,
    };
    this.flags = flags;
    this.editor = createInterface({
      input: process.stdin,
      output: process.stdout.isTTY ? process.stdout : process.stderr,
      history: this.recallable,
      historySize: HISTORY_SIZE,
      completer: (line: string) => complete(line, this.relations, [...DOT_COMMANDS.keys()]),
    });
    this.editor.on('SIGINT', () => this.interrupt());
    // After Ctrl-Z, readline leaves its input paused, and the process would end for want of work.
    this.editor.on('SIGCONT', () => this.editor.resume());
    this.editor.on('line', () => this.waitingLines++);
    this.editor.on('close', () => {
      this.inputEnded = true;
    });
  }

  async run(sources: readonly TableFiles[]): Promise<void> {
    // Taken first, so that lines typed during the load are kept.
    const lines = this.editor[Symbol.asyncIterator]();
    await this.attempt((signal) => loadAndReport(this.state.db, sources, this.flags, signal));
    remark('End SQL with a semicolon. Type .help for the commands, and Ctrl-D to leave.');
    this.prompt();
    for await (const line of lines) {
      this.waitingLines--;
      if (this.droppedLines > 0) {
        this.droppedLines--;
        continue;
      }
      await this.accept(line);
      if (this.state.done) break;
      this.prompt();
    }
    if (!this.state.done) remark('');
    await this.transaction.leave();
    this.editor.close();
  }

  private prompt(): void {
    if (this.inputEnded) return;
    this.recallable.splice(0, this.recallable.length, ...this.history.entries);
    const prompt = this.transaction.isOpen ? IN_TRANSACTION : PROMPT;
    this.editor.setPrompt(this.unfinished === '' ? prompt : CONTINUATION);
    this.editor.prompt(true);
  }

  private async accept(line: string): Promise<void> {
    const command = this.unfinished === '' && asDotCommand(line);
    if (command) {
      this.history.add(command);
      return this.attempt((signal) => runDotCommand(this.state, command, signal));
    }
    if (this.unfinished !== '' && !/;|\*\//.test(line)) {
      // This line can end nothing. Scanning all of a long paste again for each line would take quadratic time.
      this.unfinished += `${line}\n`;
      return;
    }
    const { complete: statements, rest } = splitStatements(`${this.unfinished}${line}\n`);
    this.unfinished = rest;
    if (statements.length === 0) return;
    this.history.add(statements.map((sql) => `${onOneLine(sql)};`).join(' '));
    await this.attempt(async (signal) => {
      for (const sql of statements) await this.execute(sql, signal);
    });
  }

  private async execute(statement: string, signal: AbortSignal): Promise<void> {
    const { db, format, maxRows, expanded, timer } = this.state;
    const start = performance.now();
    // After a failure, .save must not write the rows of some earlier query.
    this.state.lastQuery = undefined;
    if (await this.transaction.control(statement)) return;
    const inspection = asInspection(statement);
    const sql = inspection ? await inspect(db, inspection, this.flags, signal) : statement;
    const affectedRows = await printResult(
      db,
      sql,
      { ...this.flags, format, maxRows, expanded, maxRowsSetting: '.max-rows' },
      signal,
    );
    if (affectedRows === undefined) this.state.lastQuery = sql;
    else remark(affectedRows > 0 ? `Done: ${counted(affectedRows, 'row')}.` : 'Done.');
    if (timer) remark(`Time: ${duration(performance.now() - start)}`);
  }

  /** Runs work that Ctrl-C can cancel, and whose failure leaves the shell open. */
  private async attempt(work: (signal: AbortSignal) => Promise<void>): Promise<void> {
    this.running = new AbortController();
    await work(this.running.signal).catch(reportError);
    this.relations = await this.state.db.schema();
    this.running = undefined;
  }

  private interrupt(): void {
    this.droppedLines = this.waitingLines;
    this.unfinished = '';
    if (this.editor.line !== '') {
      this.editor.write(null, { ctrl: true, name: 'e' });
      this.editor.write(null, { ctrl: true, name: 'u' });
    }
    if (this.running) {
      this.running.abort();
      return;
    }
    remark('^C');
    this.prompt();
  }
}

/** Reads statements and dot commands from the terminal until the user leaves. */
export function runShell(db: Database, sources: readonly TableFiles[], flags: OutputFlags & LoadFlags): Promise<void> {
  return new Shell(db, flags).run(sources);
}
