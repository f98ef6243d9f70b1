// Replaces the compiler's output for each entry point with a bundle. Node takes over a millisecond to load
// each module, and the UM has some two hundred, so this halves the time from `import` to the first answer.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { build, type Plugin } from 'esbuild';

/** Entry points of one folder share their chunks, so that they agree on classes such as `QuoinError`. */
const ENTRY_POINTS: Readonly<Record<string, Record<string, string>>> = {
  api: {
    index: 'api/index.ts',
    hooks: 'api/hooks.ts',
    kysely: 'api/kysely.ts',
    drizzle: 'api/drizzle.ts',
    cluster: 'cluster/index.ts',
    'cluster-node': 'cluster/ray/node-main.ts',
  },
  cli: { main: 'cli/main.ts' },
  'workers/pp': { main: 'workers/pp/main.ts' },
};

/**
 * Importing one of Node's modules loads all that it would otherwise load lazily, and importing a CommonJS package first
 * scans its text for exports. Requiring them does neither.
 */
const REQUIRE_INSTEAD: Plugin = {
  name: 'require-instead',
  setup(bundler) {
    bundler.onResolve({ filter: /^(node:.*|commander)$/ }, ({ path, kind }) =>
      kind === 'import-statement' ? { path, namespace: 'required' } : { path, external: true },
    );
    bundler.onLoad({ filter: /./, namespace: 'required' }, ({ path }) => ({
      contents: `module.exports = require(${JSON.stringify(path)});`,
    }));
  },
};
const DEFINE_REQUIRE = `import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);`;

async function bundle(folder: string, entryPoints: Record<string, string>): Promise<void> {
  const outdir = join('dist', folder);
  for (const file of readdirSync(outdir)) if (file.startsWith('chunk-')) rmSync(join(outdir, file));
  await build({
    entryPoints,
    outdir,
    // Chunks stay in their entry point's folder, since they find the other threads' files from there.
    chunkNames: 'chunk-[hash]',
    bundle: true,
    splitting: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
    // A user's bundler may take in `api/`, and must see its imports.
    ...(folder !== 'api' && { plugins: [REQUIRE_INSTEAD], banner: { js: DEFINE_REQUIRE } }),
  });
}

/** The first answer waits for the UM, so it is one function with its bytecode, which `workers/um/start.cts` calls. */
async function bundleUm(): Promise<void> {
  const folder = 'dist/workers/um';
  const outfile = join(folder, 'bundle.js');
  await build({
    entryPoints: ['workers/um/main.ts'],
    outfile,
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'cjs',
    // Lazy imports stay lazy, as calls of `require`.
    supported: { 'dynamic-import': false },
    // When required, the usual entry point would load msgpackr's optional native part.
    alias: { 'msgpackr/pack': 'msgpackr/index-no-eval' },
    define: { 'import.meta.url': 'bundleUrl' },
    banner: { js: '(function (require, bundleUrl) { "use strict";' },
    footer: { js: '})' },
  });
  setFlagsFromString('--no-lazy');
  const script = new Script(readFileSync(outfile, 'utf8'), { filename: 'quoin/dist/workers/um/bundle.js' });
  // Bytecode is accepted only under the flags with which it was saved.
  setFlagsFromString('--lazy');
  const { version, platform, arch } = process;
  for (const file of readdirSync(folder)) if (file.endsWith('.bytecode')) rmSync(join(folder, file));
  writeFileSync(join(folder, `${version}-${platform}-${arch}.bytecode`), script.createCachedData());
}

await Promise.all([bundleUm(), ...Object.entries(ENTRY_POINTS).map(([folder, files]) => bundle(folder, files))]);
// The compiler must not take the bundles for its own output, and leave them in place when their sources change.
rmSync('dist/build.tsbuildinfo', { force: true });
