// The tables on the nodes: how each is loaded, and loaded again on a node that has been restarted.

import type { LoadOptions } from '../api/load/options.ts';
import { callbackError } from '../api/session-link.ts';
import { QuoinError, required } from '../core/errors.ts';
import { matchName, suggestName } from '../core/names.ts';
import type { NamedType } from '../formats/source-batch.ts';
import type { Sharding } from '../planner/catalog.ts';
import type { ShareFacts } from '../workers/cluster-protocol.ts';
import { toQuoinError } from '../workers/failure.ts';
import type { LoadSpec } from '../workers/load/protocol.ts';
import type { LoadResult } from '../workers/protocol.ts';
import { despiteLostNodes, Job } from './job.ts';
import type { NodeAnswers, SourceFile } from './messages.ts';
import type { Parcel, Transport } from './transport.ts';

/** With neither option, a table is replicated if it takes no more memory than this. */
const SMALL_TABLE_BYTES = 2 * 2 ** 20;
/** A share is dealt out in slices of about this size, so that a node never holds much of it twice. */
const SLICE_BYTES = 8 * 2 ** 20;

export interface Layout {
  readonly partitionBy?: readonly string[];
  readonly replicated?: boolean;
}

/** How a table is partitioned. */
interface Dealing {
  /** The id of a node's share of the files, until that has been dealt out. */
  readonly staged: number;
  readonly columns: readonly NamedType[];
  readonly keyPlaces: readonly number[];
  readonly sliceCount: number;
}

/** All that it takes to get the same shares again. */
interface Recipe {
  readonly files: readonly SourceFile[];
  readonly spec: LoadSpec;
  readonly readsAll: boolean;
  readonly isReplicated?: boolean;
  readonly dealing?: Dealing;
}

export interface LoadedShares {
  readonly sharding: Sharding;
  readonly shares: readonly ShareFacts[];
  readonly result: LoadResult;
}

export class ClusterTables {
  private readonly recipes = new Map<number, Recipe>();
  private readonly restoring = new Map<string, Promise<void>>();
  private idCount = 0;

  constructor(private readonly transport: Transport) {}

  /** Loads a table under an id of its own. If it fails, it leaves nothing on the nodes. */
  async load(
    spec: LoadSpec,
    layout: Layout,
    options: Pick<LoadOptions, 'signal' | 'onProgress'>,
  ): Promise<LoadedShares> {
    const used: number[] = [];
    const attempt = async (job: Job): Promise<LoadedShares & { recipe: Recipe }> => {
      if (used.length > 0) await this.drop(used);
      const [id, staged] = [++this.idCount, ++this.idCount];
      used.push(id, staged);
      return this.loadAs(job, { id, staged, spec, layout }, options.onProgress);
    };
    try {
      const { recipe, ...loaded } = await despiteLostNodes(this.transport, attempt, options);
      this.recipes.set(loaded.sharding.id, recipe);
      return loaded;
    } catch (error) {
      if (used.length > 0) await this.drop(used);
      throw error;
    }
  }

  /** A node that cannot be told has lost the shares anyway. */
  async drop(ids: readonly number[]): Promise<void> {
    for (const id of ids) this.recipes.delete(id);
    const job = new Job(this.transport);
    await job.run(() => Promise.allSettled(job.nodes.map((node) => job.ask(node, { kind: 'drop', ids }))));
  }

  /** Queries that find the same share missing wait for one load, which goes on if they are cancelled. */
  async restore(node: number, ids: readonly number[]): Promise<void> {
    for (const id of ids) {
      const key = `${node} ${id}`;
      const restored =
        this.restoring.get(key) ??
        despiteLostNodes(this.transport, (job) => this.reload(job, node, id)).finally(() => this.restoring.delete(key));
      this.restoring.set(key, restored);
      await restored;
    }
  }

  private async loadAs(
    job: Job,
    { id, staged, spec, layout }: { id: number; staged: number; spec: LoadSpec; layout: Layout },
    onProgress: LoadOptions['onProgress'],
  ): Promise<LoadedShares & { recipe: Recipe }> {
    const { partitionBy, replicated } = layout;
    const files = await job.ask(0, { kind: 'findFiles', patterns: spec.paths ?? [] });
    const first = partitionBy ? staged : id;
    const { recipe, result } = await readFiles(job, first, { files, spec, readsAll: false, isReplicated: replicated });
    const totalBytes = files.reduce((sum, { size }) => sum + size, 0);
    // As in a database, it is not waited for, since it may itself wait for a later load.
    const report = async (): Promise<void> => onProgress?.({ rows: result.rowCount, bytes: totalBytes, totalBytes });
    report().catch((cause: unknown) => job.cancel(callbackError(cause)));
    const describe = (node: number): Promise<ShareFacts> => job.ask(node, { kind: 'describeShare', id: first });
    const shares = replicated ? [await describe(0)] : await job.onEachNode(describe);
    if (!partitionBy) {
      const isSmall =
        replicated === undefined && shares.reduce((sum, { bytes }) => sum + bytes, 0) <= SMALL_TABLE_BYTES;
      if (isSmall) return this.loadAs(job, { id, staged, spec, layout: { replicated: true } }, undefined);
      return { recipe, result, shares, sharding: { id, isReplicated: replicated === true } };
    }
    const columns = shares[0].columns.map(({ name, type }) => ({ name, type }));
    const keyPlaces = partitionBy.map((name) => placeOfColumn(columns, name));
    const sliceCount = Math.ceil(Math.max(1, ...shares.map(({ bytes }) => bytes)) / SLICE_BYTES);
    const dealing = { staged, columns, keyPlaces, sliceCount };
    const dealt = (await job.onEachNode((node) => deal(job, node, dealing))).flat();
    await job.onEachNode((node) => store(job, node, id, columns, dealt));
    return {
      recipe: { ...recipe, dealing },
      result,
      shares,
      sharding: { id, isReplicated: false, partitionBy: keyPlaces },
    };
  }

  /** A partition has rows of every share, which the node reads one after another, so that the others need no room. */
  private async reload(job: Job, node: number, id: number): Promise<void> {
    const recipe = required(this.recipes.get(id), "a table's files");
    const { dealing } = recipe;
    if (!dealing) await readShare(job, node, id, recipe, node);
    else {
      const dealt: Parcel[][] = [];
      for (const share of job.nodes) {
        await readShare(job, node, dealing.staged, recipe, share);
        const slices = await deal(job, node, dealing);
        job.free(slices.flatMap((parcels) => parcels.toSpliced(node, 1)));
        dealt.push(...slices);
      }
      await store(job, node, id, dealing.columns, dealt);
    }
    if (!this.recipes.has(id)) await this.drop([id]);
  }
}

function readShare(job: Job, node: number, id: number, recipe: Recipe, index: number): Promise<NodeAnswers['load']> {
  const { files, spec, readsAll, isReplicated } = recipe;
  const share = isReplicated ? undefined : { index, count: job.nodes.length, readsAll };
  return job.ask(node, { kind: 'load', id, files, spec: { ...spec, share } });
}

/**
 * Each node reads only its share, and infers types from that. Where they then disagree, or one finds a fault that more
 * rows might explain, each reads all the rows and keeps its share.
 */
async function readFiles(job: Job, id: number, recipe: Recipe): Promise<{ recipe: Recipe; result: LoadResult }> {
  const isFinal = recipe.readsAll || recipe.isReplicated;
  const loads = await job.onEachNode((node) =>
    readShare(job, node, id, recipe, node).catch((error: unknown) => {
      if (isFinal || !['INPUT', 'DATA', 'TYPE', 'LIMIT'].includes(toQuoinError(error).code)) throw error;
      return undefined;
    }),
  );
  const shares = loads.filter((load) => load !== undefined);
  const readings = new Set(shares.map(({ columns, readings }) => JSON.stringify([columns, readings])));
  if (shares.length < loads.length || readings.size > 1) {
    if (isFinal) throw new QuoinError('INPUT', 'The nodes read the files differently. Each must see the same files.');
    return readFiles(job, id, { ...recipe, readsAll: true });
  }
  const rowCount = recipe.isReplicated ? shares[0].rowCount : shares.reduce((sum, share) => sum + share.rowCount, 0);
  const notes = [...new Set(shares.flatMap((share) => share.notes))];
  return { recipe, result: { rowCount, columns: shares[0].columns, notes } };
}

/** Turns a node's share into parcels: for each slice, one for each node. */
async function deal(job: Job, node: number, { staged: id, keyPlaces, sliceCount }: Dealing): Promise<Parcel[][]> {
  const slices: Parcel[][] = [];
  for (let slice = 0; slice < sliceCount; slice++) {
    const request = { kind: 'dealShare', id, keyPlaces, nodeCount: job.nodes.length, slice, sliceCount } as const;
    slices.push((await job.call(node, request)).outputs.map(({ parcel }) => parcel));
  }
  await job.ask(node, { kind: 'drop', ids: [id] });
  return slices;
}

/** The slices come in the files' order, so a column that was sorted stays so. */
async function store(
  job: Job,
  node: number,
  id: number,
  columns: readonly NamedType[],
  slices: readonly Parcel[][],
): Promise<void> {
  const parcels = slices.map((parts) => parts[node]);
  await job.call(node, { kind: 'storeShare', id, columns }, parcels);
  job.free(parcels);
}

function placeOfColumn(columns: readonly NamedType[], text: string): number {
  const matches = matchName(columns, { text, quoted: false });
  if (matches.length === 1) return columns.indexOf(matches[0]);
  const near = suggestName(
    text,
    columns.map(({ name }) => name),
  );
  throw new QuoinError('INPUT', `The option partitionBy names a column "${text}", but the source has none.${near}`);
}
