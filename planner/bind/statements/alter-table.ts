// Binds ALTER TABLE. As in PostgreSQL, its actions take effect kind by kind, in whatever order they are written.

import type { AlterTableCmd, AlterTableStmt, AlterTableType, Constraint } from 'libpg-query';
import { QuoinError } from '../../../core/errors.ts';
import { checkLimit, LIMITS } from '../../../core/limits.ts';
import { matchName, readName } from '../../../core/names.ts';
import type { ConstraintRule } from '../../../core/table-rules.ts';
import { constraintsOf } from '../../../core/table-rules.ts';
import type { ParsedStatement } from '../../parse/parse.ts';
import { nodeAs, refuseRest, refuseUnless, unsupported, unwrap } from '../../parse/tree.ts';
import { lookUpRelation } from '../../relations.ts';
import type { BoundStatement } from '../../statement.ts';
import { readRelationName } from '../queries/relation.ts';
import type { Scope } from '../scope.ts';
import { bindTarget } from './change.ts';
import { alterColumn } from './design/alter-column.ts';
import { Alteration } from './design/alteration.ts';
import { ColumnChanges } from './design/column-changes.ts';
import { addConstraints } from './design/constraints.ts';
import { type TableDesign, withoutRule } from './design/table-design.ts';

const PASSES: Partial<Record<AlterTableType, number>> = {
  AT_DropColumn: 0,
  AT_DropConstraint: 0,
  AT_DropNotNull: 0,
  AT_DropIdentity: 0,
  AT_AlterColumnType: 1,
  AT_AddColumn: 2,
  AT_AddConstraint: 2,
  AT_SetNotNull: 3,
  AT_ColumnDefault: 4,
  AT_AddIdentity: 4,
  AT_SetIdentity: 5,
  AT_AlterConstraint: 5,
  AT_ValidateConstraint: 5,
};
/** New constraints are added after this pass, when all their columns are there. */
const ADDING_PASS = 2;

function passOf({ subtype = 'AT_AddColumn', def }: AlterTableCmd): number {
  const pass = subtype === 'AT_ColumnDefault' && !def ? 0 : PASSES[subtype];
  if (pass !== undefined) return pass;
  const action = subtype.slice('AT_'.length).replace(/([a-z])([A-Z])/g, '$1 $2');
  throw unsupported(`The action ${action.toUpperCase()} of ALTER TABLE`);
}

export function bindAlterTable(statement: AlterTableStmt, parsed: ParsedStatement, scope: Scope): BoundStatement {
  const { relation, cmds = [], objtype, missing_ok, ...rest } = statement;
  refuseRest(rest);
  refuseUnless(objtype, 'OBJECT_TABLE', 'This ALTER, other than of a table,');
  if (missing_ok && !lookUpRelation(scope.binder.catalog, readRelationName(relation))) return { kind: 'nothing' };
  const target = bindTarget(relation, scope);
  const alteration = new Alteration(parsed, scope);
  const design = alteration.designOf(target.table);
  const columns = new ColumnChanges(target, alteration);
  const commands = cmds.map((node) => unwrap(node, 'AlterTableCmd')).sort((a, b) => passOf(a) - passOf(b));

  /** Returns the constraints that the action adds. */
  const act = (command: AlterTableCmd): Constraint[] => {
    const { subtype, name, def, behavior, missing_ok: isOptional = false, ...others } = command;
    refuseRest(others);
    const cascades = behavior === 'DROP_CASCADE';
    if (subtype === 'AT_AddColumn') return columns.add(unwrap(def, 'ColumnDef'), isOptional);
    if (subtype === 'AT_AddConstraint') return [unwrap(def, 'Constraint')];
    if (subtype === 'AT_DropColumn') columns.drop(readName(name), isOptional, cascades);
    else if (subtype === 'AT_AlterColumnType') columns.retype(readName(name), unwrap(def, 'ColumnDef'));
    else if (subtype === 'AT_DropConstraint') dropConstraint(command, design, alteration);
    else if (subtype === 'AT_ValidateConstraint') design.unproven.add(findConstraint(name, design));
    else if (subtype === 'AT_AlterConstraint') alterConstraint(command, design);
    else alterColumn(command, design);
    return [];
  };
  addConstraints(commands.filter((command) => passOf(command) <= ADDING_PASS).map(act), design);
  for (const command of commands) if (passOf(command) > ADDING_PASS) act(command);

  if (design.columns.length === 0) throw unsupported('A table without columns');
  checkLimit(design.columns.length, LIMITS.columns, 'columns in a table');
  columns.recheckRetyped();
  const [own, ...others] = alteration.changes();
  const changes = [{ ...own, rows: columns.rows() }, ...others];
  return { kind: 'alter', changes, dropped: columns.viewsToDrop() };
}

export function findConstraint(written: string | undefined, design: TableDesign): ConstraintRule {
  const name = readName(written);
  const [rule] = matchName(constraintsOf(design.rules), name);
  if (rule) return rule;
  const known = constraintsOf(design.rules).map((other) => `"${other.name}"`);
  const advice = known.length > 0 ? ` It has ${known.join(', ')}.` : '';
  throw new QuoinError('undefined_object', `"${design.key.name}" has no constraint "${name.text}".${advice}`);
}

function dropConstraint(
  { name, behavior, missing_ok }: AlterTableCmd,
  design: TableDesign,
  alteration: Alteration,
): void {
  if (missing_ok && matchName(constraintsOf(design.rules), readName(name)).length === 0) return;
  const rule = findConstraint(name, design);
  if ('parts' in rule) alteration.dropKey(design, rule, behavior === 'DROP_CASCADE');
  else design.rules = withoutRule(design.rules, rule);
}

function alterConstraint({ def }: AlterTableCmd, design: TableDesign): void {
  const { conname, alterDeferrability, initdeferred, alterEnforceability } = nodeAs(def, 'ATAlterConstraint') ?? {};
  if (alterEnforceability || !alterDeferrability)
    throw unsupported('This ALTER CONSTRAINT', 'Drop the constraint, and add it again.');
  const rule = findConstraint(conname, design);
  if (!('parent' in rule)) throw new QuoinError('wrong_object_type', `"${rule.name}" is not a foreign key.`);
  const changed = { ...rule, isDeferred: initdeferred };
  design.replace(rule, changed);
  // It may have been broken since the transaction began, and the commit would no longer look.
  if (rule.isDeferred) design.unproven.add(changed);
}
