import type { Database, Transaction } from '../../api/index.ts';
import { onOneLine } from '../statements.ts';
import { remark } from '../terminal.ts';

// Whatever these do not match goes to the engine, which reports its faults.
const MODE = /isolation level (serializable|repeatable read|read (un)?committed)|read (only|write)|(not )?deferrable/;
const BEGIN = new RegExp(
  `^(begin( work| transaction)?|start transaction)( (${MODE.source})(( ?, ?| )(${MODE.source}))*)?$`,
);
const END = /^(?<verb>commit|end|rollback|abort)( work| transaction)?( and no chain|(?<chain> and chain))?$/;

/** Lets a transaction span the shell's statements, each of which is a call of its own. */
export class ShellTransaction {
  private open: Transaction | undefined;
  private readOnly = false;

  constructor(private readonly db: Database) {}

  get isOpen(): boolean {
    return this.open !== undefined;
  }

  /** Where statements and dot commands go. */
  get target(): Database {
    return this.open ?? this.db;
  }

  /** Runs the statement if it begins or ends a transaction, and says whether it does. */
  async control(sql: string): Promise<boolean> {
    const words = onOneLine(sql).toLowerCase();
    const end = END.exec(words)?.groups;
    if (end) await this.end(end.verb === 'commit' || end.verb === 'end', end.chain !== undefined);
    else if (BEGIN.test(words)) await this.begin(words.lastIndexOf('read only') > words.lastIndexOf('read write'));
    else return false;
    return true;
  }

  async leave(): Promise<void> {
    if (!this.open) return;
    await this.open.rollback();
    remark('The open transaction was rolled back.');
  }

  private async begin(readOnly: boolean): Promise<void> {
    if (this.open) return void remark('A transaction is already open.');
    this.readOnly = readOnly;
    this.open = await this.db.begin({ readOnly });
  }

  private async end(commits: boolean, chains: boolean): Promise<void> {
    const { open } = this;
    if (!open) return void remark('No transaction is open.');
    this.open = undefined;
    await (commits ? open.commit() : open.rollback());
    remark(commits ? 'Committed.' : 'Rolled back.');
    if (chains) await this.begin(this.readOnly);
  }
}
