import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { SandboxFolder } from '../../../src/sandbox/folder.ts';
import { sandboxDown, sandboxUp } from '../../../src/sandbox/sandbox.ts';
import { cacheFolder } from '../../../src/toolchain/cache.js';

/** The tests are short of CPU. Every process that they start inherits these settings. */
const LOW_CPU_ENV = {
  // A dozen Go servers would waste time on garbage collection and idle threads.
  GOGC: '400',
  GOMAXPROCS: '1',
  // Tests kill processes and never the machine, so a write need not reach the disk.
  ETCD_UNSAFE_NO_FSYNC: 'true',
  // Each command would strip and compile the same sources again.
  NODE_COMPILE_CACHE: join(cacheFolder(), 'compiled'),
};

export const newSandboxFolder = () =>
  new SandboxFolder(mkdtempSync(join(tmpdir(), 'slipway-test-')));

export function startSandbox(folder, options) {
  Object.assign(process.env, LOW_CPU_ENV);
  return sandboxUp(folder, options);
}

/** The teardown function for a global setup to return. */
export function teardownOf(folder) {
  // The sandbox's processes are detached, so an interrupted run must stop them itself.
  process.prependOnceListener('SIGINT', () => void sandboxDown(folder));
  return async () => {
    await sandboxDown(folder);
    console.log(`The sandbox's logs are in ${folder.path('logs')}`);
  };
}
