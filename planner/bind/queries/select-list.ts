import type { Node } from 'libpg-query';
import { QuoinError, required } from '../../../core/errors.ts';
import { checkLimit, LIMITS } from '../../../core/limits.ts';
import { type Name, NameIndex, readName } from '../../../core/names.ts';
import { type Expr, exprKey } from '../../logical/expr.ts';
import { nodeAs, refuseRest, syntaxKey, unwrap } from '../../parse/tree.ts';
import { bindExpr, readColumnRef } from '../expressions/expression.ts';
import { fieldsOfRow, starredRow } from '../rows/row-syntax.ts';
import type { Collectors } from '../scope.ts';
import { at, type Field, findField, findQualifier, findWholeRow, NO_NAMES, readField, type Scope } from '../scope.ts';
import { defaultColumnName } from './column-name.ts';

/** One column of a select list: an expression, or one of the fields that a star stands for. */
export interface SelectItem {
  readonly name: string;
  readonly location: number | undefined;
  readonly node?: Node;
  /** The place of the field that it takes from its node's row, for `(row).*`. */
  readonly part?: number;
  readonly starred?: { readonly field: Field; readonly owner: Scope };
}

/** A select list with its stars expanded and its columns named, which GROUP BY and ORDER BY may refer to. */
export class SelectList {
  readonly items: readonly SelectItem[];
  private readonly byName: NameIndex<SelectItem>;
  private readonly scope: Scope;

  /** `spareCollectors` makes ones to throw away, for an expression that is bound only to learn its type. */
  constructor(targets: readonly Node[] | undefined, scope: Scope, spareCollectors = (): Collectors => ({})) {
    const items: SelectItem[] = [];
    for (const target of targets ?? []) {
      const { name, val, ...rest } = unwrap(target, 'ResTarget');
      at(scope, rest.location, () => {
        refuseRest(rest);
        items.push(...expand(required(val, 'a select item'), name, rest.location, scope, spareCollectors));
        checkLimit(items.length, LIMITS.columns, 'columns in a select list');
      });
    }
    this.items = items;
    this.byName = new NameIndex(items);
    this.scope = scope;
  }

  bind({ node, starred, part, location }: SelectItem, scope: Scope): Expr {
    if (node && part !== undefined) return fieldsOfRow(bindExpr(starredRow(node), scope), scope)[part].expr;
    if (!starred) return bindExpr(node, scope);
    return readField(scope, starred.field, starred.owner === this.scope ? scope : starred.owner, location);
  }

  /** The item that a key refers to by its position or by its name, if it does. */
  itemMeantBy(key: Node, clause: string): SelectItem | undefined {
    const constant = nodeAs(key, 'A_Const');
    if (constant) {
      const { ival, ...rest } = constant;
      if (!ival) throw new QuoinError('SYNTAX', `A constant in ${clause} must be the position of a column.`);
      refuseRest(rest);
      const item = this.items[(ival.ival ?? 0) - 1];
      if (item) return item;
      throw new QuoinError(
        'undefined_select_position',
        `${clause} position ${ival.ival ?? 0} is not in the select list.`,
      );
    }
    const name = bareName(key);
    const matches = name ? this.byName.match(name) : [];
    if (matches.length > 1 && new Set(matches.map((item) => this.identityOf(item))).size > 1) {
      throw new QuoinError(
        'ambiguous_column',
        `${clause} "${name?.text}" is ambiguous: several columns have that name.`,
      );
    }
    return matches[0];
  }

  /** The item that is written just like the key. That finds a subquery or `random()`, which no bound copy equals. */
  itemWrittenAs(key: Node): SelectItem | undefined {
    if ('ColumnRef' in key) return;
    const written = syntaxKey(key);
    return this.items.find(({ node }) => node && syntaxKey(node) === written);
  }

  private identityOf({ node, starred, part }: SelectItem): string {
    if (node && part !== undefined) return `${syntaxKey(node)} ${part}`;
    if (starred) return exprKey(starred.field.expr);
    const reference = nodeAs(node, 'ColumnRef');
    const { qualifier, name } = reference ? readColumnRef(reference) : {};
    return name && (qualifier || !findWholeRow(this.scope, name))
      ? exprKey(findField(this.scope, qualifier, name).field.expr)
      : syntaxKey(required(node, 'an item'));
  }
}

/** The name, if the node is a column without a qualifier. */
export function bareName(node: Node): Name | undefined {
  const reference = nodeAs(node, 'ColumnRef');
  return reference?.fields?.length === 1 ? readColumnRef(reference).name : undefined;
}

function expand(
  node: Node,
  alias: string | undefined,
  location: number | undefined,
  scope: Scope,
  spareCollectors: () => Collectors,
): SelectItem[] {
  const row = starredRow(node);
  if (row) {
    const trial = { ...scope, collectors: spareCollectors() };
    return fieldsOfRow(bindExpr(row, trial), trial).map(({ name }, part) => ({ name, location, node, part }));
  }
  const reference = 'ColumnRef' in node ? readColumnRef(node.ColumnRef) : undefined;
  if (!reference || reference.name) {
    return [{ name: alias === undefined ? defaultColumnName(node, scope) : readName(alias).text, node, location }];
  }
  if (!reference.qualifier && scope.names === NO_NAMES) throw new QuoinError('SYNTAX', 'SELECT * needs a FROM clause.');
  const { table, owner } = reference.qualifier
    ? findQualifier(scope, reference.qualifier)
    : { table: scope.names, owner: scope };
  return table.fields.items.map((field) => ({ name: field.name, location, starred: { field, owner } }));
}
