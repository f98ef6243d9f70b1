import { QuoinError } from '../../../core/errors.ts';
import type { FunctionRequest, UserFunction } from '../../../core/user-function.ts';
import { FUNCTIONS } from '../../../engine/execution/function-catalog.ts';
import { bindStatement } from '../../../planner/bind/statement.ts';
import { checkNameIsFree, typesOfFunction, withUserFunction } from '../../../planner/bind/user-functions.ts';
import { PlanContext } from '../../../planner/context.ts';
import { StatementInputs } from '../../../planner/prepare/statement-inputs.ts';
import { fromFailure } from '../../failure.ts';
import { digestOfModule } from '../../functions/module-file.ts';
import type { RunEnd } from '../../processor.ts';
import type { CallContext } from '../call-context.ts';
import { nextRunId } from '../scheduling/dispatch.ts';

let definitionCount = 0;

/** Defines a function for the whole database, once a PP has imported it. A failure leaves any earlier definition as it was. */
export async function defineFunction(context: CallContext, request: FunctionRequest): Promise<void> {
  const { services, session, task } = context;
  const { name, path, exportName } = request;
  if (session.isScoped) {
    throw new QuoinError('READ_ONLY', 'A function belongs to the whole database, so a scope cannot define one.');
  }
  checkNameIsFree(request, FUNCTIONS, (call) => {
    const evaluator = { fold: () => [], trySample: () => undefined };
    const inputs = {
      catalog: session.snapshot,
      parameters: [],
      startMillis: 0,
      callMillis: 0,
      evaluator,
      computed: new Map(),
    };
    return bindStatement(call, new StatementInputs(inputs), new PlanContext(FUNCTIONS, evaluator));
  });
  const types = typesOfFunction(request);
  const id = `${name}(definition ${++definitionCount})`;
  const definition = { id, name, path, exportName, ...types, digest: await task.waitFor(digestOfModule(request)) };
  await tryImport(context, definition);
  task.commit();
  services.useFunctions(withUserFunction(services.functions, definition, request));
}

/** A module may hang or end its thread as it loads, so this takes a PP apart, as an unbounded job does. */
async function tryImport({ services, task }: CallContext, definition: UserFunction): Promise<void> {
  const [runner] = services.team.takeApart(1);
  const runId = nextRunId();
  const ended = new Promise<RunEnd>((resolve) =>
    runner.startImport(runId, definition, ({ end }) => end && resolve(end)),
  );
  try {
    const end = await task.waitFor(ended);
    if (end.kind === 'failed') throw fromFailure(end.failure);
  } finally {
    runner.stop(runId);
  }
}
