// Replaces the compiler's output for each thread's entry points with a bundle. Node takes over a millisecond to load
// each module, and the UM has some two hundred, so this halves the time from `import` to the first answer.
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';

/** Entry points of one folder share their chunks, so that they agree on classes such as `QuoinError`. */
const ENTRY_POINTS: Readonly<Record<string, readonly string[]>> = {
  api: ['index.ts', 'hooks.ts', 'kysely.ts'],
  'workers/um': ['main.ts'],
  'workers/pp': ['main.ts'],
};

async function bundle(folder: string, files: readonly string[]): Promise<void> {
  const outdir = join('dist', folder);
  for (const file of readdirSync(outdir)) if (file.startsWith('chunk-')) rmSync(join(outdir, file));
  await build({
    entryPoints: files.map((file) => join(folder, file)),
    outdir,
    // Chunks stay in their entry point's folder, since they find the other threads' files from there.
    chunkNames: 'chunk-[hash]',
    bundle: true,
    splitting: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
  });
}

await Promise.all(Object.entries(ENTRY_POINTS).map(([folder, files]) => bundle(folder, files)));
// The compiler must not take the bundles for its own output, and leave them in place when their sources change.
rmSync('dist/build.tsbuildinfo', { force: true });
