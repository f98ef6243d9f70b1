import { WRITERS } from '../../../formats/registry.ts';
import { toQuoinError } from '../../failure.ts';
import type { Answers, Request } from '../../protocol.ts';
import type { CallContext } from '../call-context.ts';
import type { Draft } from '../catalog/draft.ts';
import { type SaveJob, SaveSink } from './save-sink.ts';
import { Script } from './script.ts';
import { StreamTarget } from './stream-target.ts';

/** How often a save that has had rows starts over after losing a PP. */
const MAX_LOST_WORKERS = 2;

/** Until somebody has seen its bytes, a save can start over: when a PP dies, or a column turns out to need text. */
export async function save(
  context: CallContext,
  { sql, file, settings }: Extract<Request, { kind: 'save' }>,
): Promise<Answers['save']> {
  const { services, task } = context;
  const script = new Script(context, sql);
  const job: Omit<SaveJob, 'writer'> = { settings, textColumns: new Set() };
  let lostWorkers = 0;
  const worthAnotherTry = new Set<unknown>();
  const saveOnce = async (draft: Draft): Promise<Answers['save']> => {
    const textColumnCount = job.textColumns.size;
    const writer = await WRITERS[settings.format]();
    const { FileTarget } = await import('../../save/file-target.ts');
    const target = file ? await FileTarget.open(file, () => task.commit()) : new StreamTarget(services, task);
    const sink = new SaveSink(services, task, { ...job, writer }, target);
    try {
      await script.run(draft, sink);
      await sink.finish();
      return { rowCount: sink.rowCount };
    } catch (error) {
      const isLost = toQuoinError(error).code === 'WORKER_LOST' && sink.rowCount > 0;
      const mayHelp = job.textColumns.size > textColumnCount || (isLost && ++lostWorkers <= MAX_LOST_WORKERS);
      if (mayHelp && target.isUnseen) worthAnotherTry.add(error);
      throw error;
    } finally {
      await sink.close();
    }
  };
  // The snapshot is taken before any wait, so the save sees nothing of the calls that follow it.
  return script.within(saveOnce, (error) => worthAnotherTry.delete(error));
}
