/** A value with no SQL type yet. Numbers travel as their shortest decimal text, which keeps 0.1 exact, and objects as JSON. */
export type ScalarParameter =
  | { readonly kind: 'null' }
  | { readonly kind: 'boolean' | 'number' | 'bigint' | 'string' | 'json'; readonly text: string }
  | { readonly kind: 'date'; readonly epochMillis: number }
  | { readonly kind: 'bytes'; readonly bytes: Uint8Array };

/** The value of a `$n`, as plain data that can cross threads. */
export type Parameter = ScalarParameter | { readonly kind: 'array'; readonly items: readonly ScalarParameter[] };

/** Text that is equal for equal parameters. */
export function parameterKey(parameter: Parameter): string {
  if (parameter.kind === 'array') return JSON.stringify(parameter.items.map(parameterKey));
  if (parameter.kind === 'bytes') return `bytes ${Buffer.from(parameter.bytes).toString('latin1')}`;
  return `${parameter.kind} ${'text' in parameter ? parameter.text : 'epochMillis' in parameter ? parameter.epochMillis : ''}`;
}

/** An array or an object as JSON text. */
export function jsonOfParameter(parameter: Parameter): string {
  switch (parameter.kind) {
    case 'array':
      return `[${parameter.items.map(jsonOfParameter)}]`;
    case 'null':
      return 'null';
    case 'date':
      return JSON.stringify(new Date(parameter.epochMillis));
    case 'bytes':
      return JSON.stringify(`\\x${Buffer.from(parameter.bytes).toString('hex')}`);
    case 'string':
      return JSON.stringify(parameter.text);
    case 'number':
      return Number.isFinite(Number(parameter.text)) ? parameter.text : `"${parameter.text}"`;
    default:
      return parameter.text;
  }
}
