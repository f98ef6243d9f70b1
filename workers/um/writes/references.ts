import { placesOf } from '../../../core/columns.ts';
import { QuoinError } from '../../../core/errors.ts';
import { quoteName } from '../../../core/names.ts';
import type { ReferenceAction, ReferenceRule } from '../../../core/table-rules.ts';
import type { StoredTable } from '../../../planner/catalog.ts';
import { referencesTo } from '../../../planner/relations.ts';
import { lastRowsOf, takeColumns } from '../../../storage/read-rows.ts';
import { idsOfLastRows } from '../../../storage/row-ids.ts';
import type { StoredBatch, TableVersion } from '../../../storage/table-version.ts';
import { mixedNulls } from './checks.ts';
import type { GivenKeys, Reference } from './reference-sql.ts';
import { actionOn, childrenOfGiven, givenKeyNames, keysWithoutParent, mixesNulls, orphans } from './reference-sql.ts';
import type { TableEdit } from './table-edit.ts';
import { mayChange } from './table-edit.ts';
import type { Writing } from './writing.ts';
import { excerpt, firstRowOf, GivenSink, queryOwn, tableSql } from './writing.ts';

/** Keys that a write has touched, which the store holds until the statement ends. */
interface TouchedKeys extends GivenKeys {
  /** `added` to the child, or `deleted` or `changed` in the parent. */
  readonly how: 'added' | 'deleted' | 'changed';
}

/** Throws if any row of the child lacks its parent. */
export async function checkWholeReference(writing: Writing, reference: Reference): Promise<void> {
  const { child, rule } = reference;
  // `checkRows` has seen to the others.
  const isMixed = rule.isDeferred && mixesNulls(rule);
  const mixed =
    isMixed &&
    (await firstRowOf(writing, `select ${rule.columns.map(quoteName)} from ${tableSql(child)} where ${isMixed}`));
  if (mixed) throw mixedNulls(`A row of "${child.name}" with (${rule.columns.join(', ')}) = ${mixed}`, rule);
  const key = await firstRowOf(writing, orphans(reference));
  if (key) throw violation(reference, key, 'added');
}

/**
 * Enforces foreign keys for one statement. First come the actions, which may call for more. Then, with every change
 * made, the keys that were touched are checked.
 */
export class ReferenceKeeper {
  private readonly toActOn: TouchedKeys[] = [];
  private readonly toCheck: TouchedKeys[] = [];
  private readonly held = new Set<TableVersion>();

  constructor(private readonly writing: Writing) {}

  /** Must come while the draft still has the table as it was. */
  async note(table: StoredTable, edit: TableEdit): Promise<void> {
    const { version, addedRows, deletion } = edit;
    for (const rule of table.rules.references) {
      if (addedRows === 0 || !mayChange(edit, rule.columns)) continue;
      this.queue({
        child: table,
        rule,
        how: 'added',
        keys: this.keysIn(version, lastRowsOf(version, addedRows), rule, rule.columns),
      });
    }
    for (const { child, rule } of deletion ? referencesTo(this.writing.draft.snapshot, table) : []) {
      if (deletion?.count) {
        this.queue({
          child,
          rule,
          how: 'deleted',
          keys: this.keysIn(deletion.version, deletion.removedRows(), rule, rule.parentColumns),
        });
      }
      if (deletion && addedRows > 0 && rule.parentColumns.some((column) => edit.assigned.includes(column))) {
        this.queue({ child, rule, how: 'changed', keys: await this.changedKeys(deletion.version, edit, rule) });
      }
    }
  }

  /** `write` runs SQL over the rows that it is given, and notes its edits here. */
  async settle(write: (sql: string, rows: TableVersion) => Promise<unknown>): Promise<void> {
    for (let touched = this.toActOn.shift(); touched; touched = this.toActOn.shift()) {
      const areChanged = touched.how === 'changed';
      if (actionOf(touched) === 'restrict') {
        const key = await firstRowOf(this.writing, childrenOfGiven(touched, areChanged), this.lend(touched.keys));
        if (key) throw violation(touched, key, 'restricted');
      } else {
        await write(actionOn(touched, areChanged), this.lend(touched.keys));
      }
      if (!this.toCheck.includes(touched)) this.drop(touched.keys);
    }
    for (const touched of this.toCheck) await this.check(touched);
  }

  release(): void {
    for (const keys of this.held) this.drop(keys);
  }

  private queue(touched: TouchedKeys): void {
    this.writing.run.services.versions.adopt(touched.keys);
    this.held.add(touched.keys);
    const action = actionOf(touched);
    if (action !== 'no action') this.toActOn.push(touched);
    // The default may be the very key that has gone.
    if (action === 'no action' || action === 'set default') this.toCheck.push(touched);
  }

  /** The parent is asked first, since it has an index. It usually has every key, and then the child is not scanned. */
  private async check(touched: TouchedKeys): Promise<void> {
    const { writing } = this;
    const { rule, keys, how } = touched;
    if (rule.isDeferred && writing.draft.owesChecks) return;
    const { services } = writing.run;
    const suspects = await GivenSink.collect(services, keys.columns.slice(0, rule.columns.length), (sink) =>
      queryOwn(writing, keysWithoutParent(touched), this.lend(keys), sink),
    );
    const key = suspects.rowCount > 0 && (await firstRowOf(writing, childrenOfGiven(touched, false), suspects));
    if (key && rule.isDeferred) writing.draft.deferChecks();
    else if (key) throw violation(touched, key, how);
  }

  private keysIn(
    version: TableVersion,
    batches: readonly StoredBatch[],
    rule: ReferenceRule,
    columns: readonly string[],
  ): TableVersion {
    const keys = excerpt(this.writing, version, batches, columns);
    return { ...keys, columns: givenKeyNames(rule).map((name, part) => ({ ...keys.columns[part], name })) };
  }

  private changedKeys(
    base: TableVersion,
    { version, addedRows, replaced }: TableEdit,
    rule: ReferenceRule,
  ): Promise<TableVersion> {
    const places = placesOf(base.columns, rule.parentColumns);
    const names = [...givenKeyNames(rule), ...givenKeyNames(rule, 'n')];
    const columns = names.map((name, index) => ({ name, type: base.columns[places[index % places.length]].type }));
    const { services, task } = this.writing.run;
    return GivenSink.collect(services, columns, async (sink) => {
      const newIds = idsOfLastRows(version, addedRows);
      let first = 0;
      for (const oldIds of replaced) {
        const after = takeColumns(version, newIds.subarray(first, first + oldIds.length), places);
        sink.write({ rowCount: oldIds.length, columns: [...takeColumns(base, oldIds, places), ...after] });
        first += oldIds.length;
        await task.checkpoint();
      }
    });
  }

  /** Another version of the same rows, for a query to take over. */
  private lend(keys: TableVersion): TableVersion {
    return excerpt(this.writing, keys, keys.batches);
  }

  private drop(keys: TableVersion): void {
    this.held.delete(keys);
    this.writing.run.services.versions.release(keys.versionId);
  }
}

function actionOf({ rule, how }: TouchedKeys): ReferenceAction {
  return how === 'added' ? 'no action' : how === 'changed' ? rule.onUpdate : rule.onDelete;
}

function violation({ child, rule }: Reference, key: string, how: TouchedKeys['how'] | 'restricted'): QuoinError {
  const referring = `A row of "${child.name}" with (${rule.columns.join(', ')}) = ${key}`;
  const fault = how === 'added' ? `has no match in "${rule.parent.name}"` : `still refers to "${rule.parent.name}"`;
  const condition = how === 'restricted' ? 'restrict_violation' : 'foreign_key_violation';
  return new QuoinError(condition, `${referring} ${fault}, which violates the foreign key "${rule.name}".`, {
    constraint: rule.name,
  });
}
