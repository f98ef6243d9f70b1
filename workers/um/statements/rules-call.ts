// Puts the rules of a table into SQL's words, for the shell to show.

import { quoteName } from '../../../core/names.ts';
import {
  type DefaultRule,
  type KeyRule,
  plainColumnsOfKey,
  type ReferenceRule,
  type StoredExpression,
} from '../../../core/table-rules.ts';
import { isTable, isView } from '../../../planner/relations.ts';
import type { NamedRule, RulesInfo } from '../../protocol.ts';
import type { CallContext } from '../call-context.ts';

/** `name` is exactly that of a table or view. */
export function rulesOf({ session }: CallContext, name: string): RulesInfo {
  const { relations } = session.snapshot;
  const found = relations.find((relation) => relation.name === name);
  if (!found || isView(found)) {
    return { defaults: [], keyColumns: [], constraints: [], indexes: [], referencedBy: [], query: found?.sql };
  }
  const { keys, checks, references, defaults, indexes } = found.rules;
  const isToFound = ({ parent }: ReferenceRule): boolean =>
    parent.name === name && !parent.temporary === !found.temporary;
  return {
    defaults: defaults.map((rule) => [rule.column, defaultText(rule)]),
    keyColumns: keys.flatMap((key) => {
      const columns = plainColumnsOfKey(key) ?? [];
      if (key.kind === 'primary') return columns.map((column): NamedRule => [column, 'primary']);
      return columns.length === 1 ? [[columns[0], 'unique'] as const] : [];
    }),
    constraints: [
      ...keys.filter(({ kind }) => kind !== 'index').map(keyRule),
      ...checks.map(({ name, condition }): NamedRule => [name, `CHECK (${shown(condition)})`]),
      ...references.map((rule): NamedRule => [rule.name, referenceText(rule)]),
    ],
    indexes: [
      ...keys.filter(({ kind }) => kind === 'index').map(keyRule),
      ...indexes.map(({ name, columns }): NamedRule => [name, listed(columns)]),
    ],
    referencedBy: relations
      .filter(isTable)
      .flatMap((child) =>
        child.rules.references.filter(isToFound).map((rule): NamedRule => [child.name, referenceText(rule)]),
      ),
  };
}

function shown(part: StoredExpression | string): string {
  if (typeof part === 'string') return /^[a-z_][a-z\d_]*$/.test(part) ? part : quoteName(part);
  return part.map((piece) => (typeof piece === 'string' ? piece : shown(piece.column))).join('');
}

const listed = (parts: readonly (StoredExpression | string)[]): string => `(${parts.map(shown).join(', ')})`;
const joined = (...words: readonly (string | false | undefined)[]): string => words.filter(Boolean).join(' ');

function defaultText(rule: DefaultRule): string {
  if ('expression' in rule) return `DEFAULT ${shown(rule.expression)}`;
  return rule.identity ? `GENERATED ${rule.identity.toUpperCase()} AS IDENTITY` : 'SERIAL';
}

function keyRule({ name, kind, parts, where, nullsAreEqual }: KeyRule): NamedRule {
  const words = kind === 'primary' ? 'PRIMARY KEY' : 'UNIQUE';
  return [name, joined(words, nullsAreEqual && 'NULLS NOT DISTINCT', listed(parts), where && `WHERE ${shown(where)}`)];
}

function referenceText(rule: ReferenceRule): string {
  const { columns, parent, parentColumns, onUpdate, onDelete, setOnDelete } = rule;
  return joined(
    `FOREIGN KEY ${listed(columns)} REFERENCES ${shown(parent.name)} ${listed(parentColumns)}`,
    rule.matchesFully && 'MATCH FULL',
    onUpdate !== 'no action' && `ON UPDATE ${onUpdate.toUpperCase()}`,
    onDelete !== 'no action' && `ON DELETE ${onDelete.toUpperCase()}`,
    setOnDelete && listed(setOnDelete),
    rule.isDeferred && 'INITIALLY DEFERRED',
  );
}
