// Runs a command in a network namespace of its own, which is the only place where a test may start Ray.
// With --optional first, it says why if it cannot, and succeeds.
import { spawnSync } from 'node:child_process';

const isOptional = process.argv[2] === '--optional';
const command = process.argv.slice(isOptional ? 3 : 2);
const python = process.env.QUOIN_PYTHON || 'python3';

const asRoot = process.getuid?.() === 0 ? [] : ['--map-root-user'];
const ISOLATED = ['--net', ...asRoot, 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];
// This finds Ray without running any of it.
const FIND_RAY = 'import importlib.util, sys; sys.exit(importlib.util.find_spec("ray") is None)';

function obstacle(): string | undefined {
  if (spawnSync(python, ['-c', FIND_RAY]).status !== 0) {
    return `${python} has no Ray. Run \`pip install "ray==2.54.*"\`, or set QUOIN_PYTHON.`;
  }
  if (spawnSync('unshare', [...ISOLATED, 'true']).status !== 0) {
    return 'they need a network namespace of their own, which `unshare` and `ip` cannot make here.';
  }
  return undefined;
}

const reason = obstacle();
if (reason === undefined) {
  const env = { ...process.env, QUOIN_PYTHON: python };
  process.exitCode = spawnSync('unshare', [...ISOLATED, ...command], { stdio: 'inherit', env }).status ?? 1;
} else {
  console.log(`The tests on Ray were left out: ${reason}`);
  process.exitCode = isOptional ? 0 : 1;
}
