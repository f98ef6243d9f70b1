// A table's rules as they must be after a rename.

import type { ReferenceRule, StoredExpression, TableRules } from '../../../core/table-rules.ts';
import type { RelationKey } from '../../../planner/catalog.ts';
import { sameKey } from '../../../planner/relations.ts';

/** For one of the table's own columns. */
export function withRenamedColumn(rules: TableRules, from: string, to: string): TableRules {
  const rename = (column: string): string => (column === from ? to : column);
  const renameIn = (expression: StoredExpression): StoredExpression =>
    expression.map((piece) => (typeof piece === 'string' ? piece : { column: rename(piece.column) }));
  return {
    keys: rules.keys.map((key) => ({
      ...key,
      parts: key.parts.map((part) => (typeof part === 'string' ? rename(part) : renameIn(part))),
      where: key.where && renameIn(key.where),
    })),
    checks: rules.checks.map((check) => ({ ...check, condition: renameIn(check.condition) })),
    references: rules.references.map((rule) => ({
      ...rule,
      columns: rule.columns.map(rename),
      setOnDelete: rule.setOnDelete?.map(rename),
    })),
    defaults: rules.defaults.map((rule) => ({ ...rule, column: rename(rule.column) })),
    indexes: rules.indexes.map((index) => ({ ...index, columns: index.columns.map(rename) })),
  };
}

export function withRenamedParent(rules: TableRules, parent: RelationKey, to: string): TableRules {
  return mapReferencesTo(rules, parent, (rule) => ({ ...rule, parent: { ...rule.parent, name: to } }));
}

export function withRenamedParentColumn(rules: TableRules, parent: RelationKey, from: string, to: string): TableRules {
  return mapReferencesTo(rules, parent, (rule) => ({
    ...rule,
    parentColumns: rule.parentColumns.map((column) => (column === from ? to : column)),
  }));
}

/** Gives the same object if no foreign key refers to `parent`. */
function mapReferencesTo(
  rules: TableRules,
  parent: RelationKey,
  map: (rule: ReferenceRule) => ReferenceRule,
): TableRules {
  if (!rules.references.some((rule) => sameKey(rule.parent, parent))) return rules;
  return { ...rules, references: rules.references.map((rule) => (sameKey(rule.parent, parent) ? map(rule) : rule)) };
}
