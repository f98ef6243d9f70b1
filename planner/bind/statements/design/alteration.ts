import type { ColumnDefinition } from '../../../../core/columns.ts';
import { QuoinError, required } from '../../../../core/errors.ts';
import type { ConstraintRule, KeyRule, ReferenceRule, TableRules } from '../../../../core/table-rules.ts';
import { isKeyOn, NO_RULES } from '../../../../core/table-rules.ts';
import type { RelationKey, StoredTable } from '../../../catalog.ts';
import type { ParsedStatement } from '../../../parse/parse.ts';
import { isTable, referencesTo, relationAt } from '../../../relations.ts';
import type { TableChange } from '../../../statement.ts';
import type { Scope } from '../../scope.ts';
import { TableDesign, withoutRule } from './table-design.ts';

/** The tables that one statement redefines. Dropping a key or a table may take a foreign key from another. */
export class Alteration {
  private readonly designs = new Map<StoredTable, TableDesign>();

  constructor(
    private readonly statement: ParsedStatement,
    private readonly scope: Scope,
  ) {}

  designOf(table: StoredTable): TableDesign {
    const design = this.designs.get(table) ?? new TableDesign(table, this.statement, this.scope);
    this.designs.set(table, design);
    return design;
  }

  /** The foreign keys that refer to a table, with the statement's changes so far. */
  referencesTo(parent: RelationKey): { child: StoredTable; rule: ReferenceRule }[] {
    const { catalog } = this.scope.binder;
    return referencesTo(catalog, parent, this.designs);
  }

  columnsOf(key: RelationKey): readonly ColumnDefinition[] {
    const found = relationAt(this.scope.binder.catalog, key);
    const table = required(found && isTable(found) ? found : undefined, 'the table of a foreign key');
    return (this.designs.get(table) ?? table).columns;
  }

  dropKey(design: TableDesign, key: KeyRule, cascades: boolean): void {
    design.rules = withoutRule(design.rules, key);
    for (const { child, rule } of this.referencesTo(design.key)) {
      if (design.rules.keys.some((other) => isKeyOn(other, rule.parentColumns))) continue;
      this.dropDependent(child, rule, key.name, cascades);
    }
  }

  dropDependent(child: StoredTable, rule: ReferenceRule, needed: string, cascades: boolean): void {
    if (!cascades) {
      const message = `The foreign key "${rule.name}" of "${child.name}" depends on "${needed}". Drop it first, or add CASCADE.`;
      throw new QuoinError('dependent_objects_still_exist', message);
    }
    const design = this.designOf(child);
    design.rules = withoutRule(design.rules, rule);
  }

  /** In the order in which the tables were first touched. */
  changes(): TableChange[] {
    return [...this.designs].map(([table, { columns, rules, unproven }]) => ({
      table,
      columns,
      rules,
      unproven: onlyOf(rules, unproven),
      rows: { kind: 'kept', places: [...columns.keys()] },
    }));
  }
}

function onlyOf({ keys, checks, references }: TableRules, chosen: ReadonlySet<ConstraintRule>): TableRules {
  const isChosen = (rule: ConstraintRule): boolean => chosen.has(rule);
  return {
    ...NO_RULES,
    keys: keys.filter(isChosen),
    checks: checks.filter(isChosen),
    references: references.filter(isChosen),
  };
}
