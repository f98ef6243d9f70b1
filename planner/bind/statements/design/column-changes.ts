import type { ColumnDef, Constraint } from 'libpg-query';
import type { ColumnDefinition } from '../../../../core/columns.ts';
import { QuoinError } from '../../../../core/errors.ts';
import { matchName, type Name, readName } from '../../../../core/names.ts';
import { columnsOfKey, columnsReadBy, defaultRuleOf, sequenceOf } from '../../../../core/table-rules.ts';
import { typeName } from '../../../../core/types/sql-type.ts';
import type { RelationFacts } from '../../../catalog.ts';
import { type Expr, isLiteral } from '../../../logical/expr.ts';
import { unsupported } from '../../../parse/tree.ts';
import type { AlteredRows } from '../../../statement.ts';
import { castsOnAssignment } from '../../../typing/coercion.ts';
import { isUntyped } from '../../../typing/untyped.ts';
import type { Draw } from '../../../write-plan.ts';
import { projectAs } from '../../build-plan.ts';
import { asCondition, bindExpr } from '../../expressions/expression.ts';
import { at, inClause, NO_NAMES } from '../../scope.ts';
import type { Target } from '../change.ts';
import { bindStoredExpression, defaultValueOf } from '../stored-values.ts';
import { storeIn } from '../target.ts';
import type { Alteration } from './alteration.ts';
import { addColumn, typeOfColumn } from './columns.ts';
import { viewsUsing } from './dependent-views.ts';
import { requireComparable } from './foreign-keys.ts';
import { retypedSequence } from './sequences.ts';
import { refuseSubqueries } from './stored-expression.ts';
import type { TableDesign } from './table-design.ts';

/** Where a column of the altered table gets its values. */
interface ColumnSource {
  /** Over the table's old row. */
  readonly expr: Expr;
  /** The old column that it is, unchanged. */
  readonly place?: number;
  readonly sequence?: Draw['sequence'];
}

/** Adds, drops and retypes the columns of one table, and works out what becomes of its rows. */
export class ColumnChanges {
  private readonly design: TableDesign;
  /** One for each of the design's columns. */
  private readonly sources: ColumnSource[];
  private readonly retyped = new Set<string>();
  private readonly droppedWithViews = new Set<string>();

  constructor(
    private readonly target: Target,
    private readonly alteration: Alteration,
  ) {
    this.design = alteration.designOf(target.table);
    this.sources = target.columns.map((expr, place) => ({ expr, place }));
  }

  /** Returns the column's constraints, for the caller to add. */
  add(definition: ColumnDef, ifNotExists: boolean): Constraint[] {
    const { design } = this;
    return at(design.scope, definition.location, () => {
      const [clash] = matchName(design.columns, readName(definition.colname));
      if (clash && ifNotExists) return [];
      if (clash) throw new QuoinError('duplicate_column', `"${design.key.name}" already has a column "${clash.name}".`);
      const constraints = addColumn(definition, design);
      const place = design.columns.length - 1;
      const sequence = sequenceOf(design.rules, design.columns[place].name);
      this.sources.push({ expr: defaultValueOf(design, place, design.scope).expr, sequence });
      return constraints;
    });
  }

  /** The table's own rules that involve the column go with it. */
  drop(written: Name, ifExists: boolean, cascades: boolean): void {
    const { design, alteration } = this;
    if (ifExists && matchName(design.columns, written).length === 0) return;
    const place = design.placeOf(written);
    const [{ name }] = design.columns.splice(place, 1);
    this.sources.splice(place, 1);
    const { keys, checks, references, defaults, indexes } = design.rules;
    design.rules = {
      keys: keys.filter((key) => !columnsOfKey(key).includes(name)),
      checks: checks.filter(({ condition }) => !columnsReadBy(condition).includes(name)),
      references: references.filter(({ columns }) => !columns.includes(name)),
      defaults: defaults.filter(({ column }) => column !== name),
      indexes: indexes.filter(({ columns }) => !columns.includes(name)),
    };
    for (const { child, rule } of alteration.referencesTo(design.key)) {
      if (rule.parentColumns.includes(name)) alteration.dropDependent(child, rule, name, cascades);
    }
    if (cascades) this.droppedWithViews.add(name);
  }

  retype(written: Name, definition: ColumnDef): void {
    const { design, target } = this;
    const { raw_default: using, location } = definition;
    const scope = inClause({ ...design.scope, names: target.names }, 'USING');
    at(scope, location, () => {
      const place = design.placeOf(written);
      const old = design.columns[place];
      if (this.retyped.has(old.name)) throw unsupported(`Changing the type of "${old.name}" twice in one statement`);
      const column = { ...old, type: typeOfColumn(definition), isInferred: false };
      if (using) refuseSubqueries(using, 'USING');
      else if (!castsOnAssignment(old.type, column.type)) {
        const [from, to] = [old.type, column.type].map(typeName);
        throw new QuoinError(
          'TYPE',
          `"${old.name}" is ${from}, which becomes ${to} only by a cast. Write one after USING.`,
        );
      }
      const isUnchanged = !using && JSON.stringify(old.type) === JSON.stringify(column.type);
      design.columns[place] = column;
      if (isUnchanged) return;
      this.sources[place] = { expr: storeIn(column, using ? bindExpr(using, scope) : this.sources[place].expr, scope) };
      this.retyped.add(old.name);
      this.retypeDefault(old, column);
    });
  }

  /** The rules that involve a retyped column must still bind, and its new values must keep them. */
  recheckRetyped(): void {
    const { design, alteration, retyped } = this;
    const isRetyped = (columns: readonly string[]): boolean => columns.some((column) => retyped.has(column));
    const names = design.names();
    for (const check of design.rules.checks.filter(({ condition }) => isRetyped(columnsReadBy(condition)))) {
      asCondition(bindStoredExpression(check.condition, names, design.scope), 'CHECK');
      design.unproven.add(check);
    }
    for (const key of design.rules.keys.filter((rule) => isRetyped(columnsOfKey(rule)))) {
      design.checkTypesOf(key);
      for (const part of key.parts) bindStoredExpression(part, names, design.scope);
      if (key.where) asCondition(bindStoredExpression(key.where, names, design.scope), 'An index');
      design.unproven.add(key);
    }
    for (const rule of design.rules.references.filter(({ columns }) => isRetyped(columns))) {
      requireComparable(rule, design.columns, alteration.columnsOf(rule.parent));
      design.unproven.add(rule);
    }
    for (const { child, rule } of alteration.referencesTo(design.key)) {
      if (!isRetyped(rule.parentColumns)) continue;
      requireComparable(rule, alteration.columnsOf(child), design.columns);
      alteration.designOf(child).unproven.add(rule);
    }
  }

  rows(): AlteredRows {
    const { design, sources, target } = this;
    // A NULL may be only in a deleted row. Writing the table again tells, and leaves no such row behind.
    const isStored = ({ expr, place }: ColumnSource, index: number): boolean =>
      place === undefined
        ? isLiteral(expr, null) && !design.columns[index].notNull
        : !design.columns[index].notNull || target.table.columns[place].nullCount === 0;
    if (sources.every(isStored)) return { kind: 'kept', places: sources.map(({ place }) => place) };
    const items = sources.map(({ expr }, place) => ({ name: design.columns[place].name, expr }));
    const draws = sources.flatMap(({ sequence }, place) =>
      sequence ? { column: items[place].name, sequence, place } : [],
    );
    return { kind: 'computed', query: projectAs(design.scope.binder.context, target.plan, items), draws };
  }

  viewsToDrop(): RelationFacts[] {
    return viewsUsing(this.target.table, this.droppedWithViews, this.design.scope);
  }

  private retypeDefault(old: ColumnDefinition, column: ColumnDefinition): void {
    const { design } = this;
    const rule = defaultRuleOf(design.rules, column.name);
    if (!rule) return;
    if ('sequence' in rule) {
      design.setDefault(column.name, { ...rule, sequence: retypedSequence(rule.sequence, old, column) });
      return;
    }
    const value = bindStoredExpression(rule.expression, NO_NAMES, design.scope);
    // A quoted default was a value of the old type, and must not be read afresh as one of the new.
    const type = isUntyped(value) ? old.type : value.type;
    if (!castsOnAssignment(type, column.type)) {
      const message = `The default of "${column.name}" cannot become ${typeName(column.type)}. Add DROP DEFAULT to the statement.`;
      throw new QuoinError('TYPE', message);
    }
    if (!isUntyped(value) || old.type.kind === column.type.kind) return;
    design.setDefault(column.name, {
      ...rule,
      expression: ['cast(', ...rule.expression, ` as ${typeName(old.type)})`],
    });
  }
}
