// Cuts a SQL text where its transactions end, as PostgreSQL does with a simple query.

import type { Node } from 'libpg-query';
import { QuoinError } from '../../../core/errors.ts';
import type { ParsedStatement } from '../../../planner/parse/parse.ts';
import { nodeAs, unsupported, unwrap } from '../../../planner/parse/tree.ts';
import { readOnlyTransaction } from '../writes/commit.ts';

/** A SAVEPOINT, ROLLBACK TO or RELEASE, as the method of the draft that does it. */
export interface SavepointStep {
  readonly action: 'addSavepoint' | 'rollBackTo' | 'releaseSavepoint';
  readonly name: string;
}

/** Statements that commit together. Those before a BEGIN belong to its transaction. */
export interface Segment {
  readonly steps: readonly (ParsedStatement | SavepointStep)[];
  readonly rollsBack: boolean;
}

const SAVEPOINT_ACTIONS: Readonly<Record<string, SavepointStep['action'] | undefined>> = {
  TRANS_STMT_SAVEPOINT: 'addSavepoint',
  TRANS_STMT_ROLLBACK_TO: 'rollBackTo',
  TRANS_STMT_RELEASE: 'releaseSavepoint',
};

export function isStatement(step: ParsedStatement | SavepointStep): step is ParsedStatement {
  return 'tree' in step;
}

/** There is at least one, and only a lone one can be empty. `inTransaction` if the call is made on one. */
export function segmentsOf(statements: readonly ParsedStatement[], inTransaction: boolean): Segment[] {
  const segments: Segment[] = [];
  let steps: (ParsedStatement | SavepointStep)[] = [];
  let hasBegun = false;
  let isReadOnly = false;
  for (const statement of statements) {
    const control = nodeAs(statement.tree, 'TransactionStmt');
    const setting = nodeAs(statement.tree, 'VariableSetStmt');
    const action = SAVEPOINT_ACTIONS[control?.kind ?? ''];
    if (setting?.kind === 'VAR_SET_MULTI' && setting.name === 'TRANSACTION') {
      isReadOnly = readOnlyIn(setting.args) ?? isReadOnly;
      if (inTransaction && isReadOnly) {
        throw unsupported('SET TRANSACTION READ ONLY in an open transaction', 'Ask for that when you begin it.');
      }
    } else if (!control) {
      if (isReadOnly && statement.writes) throw readOnlyTransaction();
      steps.push(statement);
    } else if (action) {
      if (!hasBegun && !inTransaction) throw needsTransaction('A savepoint');
      steps.push({ action, name: control.savepoint_name ?? '' });
    } else if (control.kind?.includes('PREPARE')) {
      throw unsupported('Two-phase commit');
    } else if (inTransaction) {
      throw new QuoinError(
        'active_sql_transaction',
        'This SQL runs in a transaction that it cannot begin or end. Leave out BEGIN, COMMIT and ROLLBACK, or use a SAVEPOINT.',
      );
    } else if (control.kind === 'TRANS_STMT_BEGIN' || control.kind === 'TRANS_STMT_START') {
      hasBegun = true;
      isReadOnly = readOnlyIn(control.options) ?? isReadOnly;
    } else {
      if (control.chain && !hasBegun) throw needsTransaction('AND CHAIN');
      if (steps.length > 0) segments.push({ steps, rollsBack: control.kind === 'TRANS_STMT_ROLLBACK' });
      steps = [];
      if (!control.chain) hasBegun = isReadOnly = false;
    }
  }
  if (hasBegun) {
    throw new QuoinError(
      'UNSUPPORTED',
      'This SQL leaves a transaction open, so none of it was run. End it with COMMIT in the same text, ' +
        'or use db.transaction(async (tx) => …) for one that spans calls.',
    );
  }
  return steps.length > 0 || segments.length === 0 ? [...segments, { steps, rollsBack: false }] : segments;
}

/** Undefined if the modes do not say. Any isolation level is met, since writers take turns. */
function readOnlyIn(modes: readonly Node[] = []): boolean | undefined {
  const mode = modes
    .map((node) => unwrap(node, 'DefElem'))
    .findLast(({ defname }) => defname === 'transaction_read_only');
  return mode && unwrap(mode.arg, 'A_Const').ival?.ival === 1;
}

function needsTransaction(what: string): QuoinError {
  return new QuoinError('no_active_sql_transaction', `${what} can only be used in a transaction.`);
}
