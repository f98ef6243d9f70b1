import type { TruncateStmt } from 'libpg-query';
import { NO_RULES, type TableRules } from '../../../core/table-rules.ts';
import { refuseRest, unsupported, unwrap } from '../../parse/tree.ts';
import { referencesTo } from '../../relations.ts';
import type { BoundStatement, TableChange } from '../../statement.ts';
import type { Scope } from '../scope.ts';
import { findTable } from './target.ts';

export function bindTruncate(
  { relations = [], behavior, restart_seqs, ...rest }: TruncateStmt,
  scope: Scope,
): BoundStatement {
  refuseRest(rest);
  const tables = new Set(relations.map((node) => findTable(unwrap(node, 'RangeVar'), scope)));
  for (const table of tables) {
    for (const { child } of referencesTo(scope.binder.catalog, table)) {
      if (!tables.has(child) && behavior !== 'DROP_CASCADE') {
        const advice = `Truncate "${child.name}" in the same statement, or add CASCADE.`;
        throw unsupported(`Truncating "${table.name}" while a foreign key refers to it`, advice);
      }
      tables.add(child);
    }
  }
  const changes = [...tables].map((table): TableChange => {
    const rules = restart_seqs ? restarted(table.rules) : table.rules;
    return { table, columns: table.columns, rules, unproven: NO_RULES, rows: { kind: 'none' } };
  });
  return { kind: 'alter', changes };
}

/** The sequences are new ones, so that a rollback brings back the old with their numbers. */
function restarted(rules: TableRules): TableRules {
  if (!rules.defaults.some((rule) => 'sequence' in rule)) return rules;
  const defaults = rules.defaults.map((rule) =>
    'sequence' in rule ? { ...rule, sequence: { ...rule.sequence, next: rule.sequence.start } } : rule,
  );
  return { ...rules, defaults };
}
