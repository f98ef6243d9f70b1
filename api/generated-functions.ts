const MAX_CACHED_FUNCTIONS = 400;

/** By their bodies. */
const generated = new Map<string, unknown>();

/** A function made from text, or undefined if the host runs with --disallow-code-generation-from-strings. */
export function generateFunction<Generated>(parameters: readonly string[], body: string): Generated | undefined {
  if (!generated.has(body)) {
    if (generated.size >= MAX_CACHED_FUNCTIONS) generated.clear();
    try {
      generated.set(body, new Function(...parameters, body));
    } catch (error) {
      if (!(error instanceof EvalError)) throw error;
    }
  }
  return generated.get(body) as Generated | undefined;
}
