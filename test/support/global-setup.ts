import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { SandboxFolder } from '../../src/sandbox/folder.ts';
import { sandboxDown, sandboxUp } from '../../src/sandbox/sandbox.ts';

/** SLIPWAY_TEST_SANDBOX names a running sandbox of three members to use instead of a new one. */
export default async function setup(project) {
  const borrowed = process.env.SLIPWAY_TEST_SANDBOX;
  const folder = new SandboxFolder(borrowed ?? mkdtempSync(join(tmpdir(), 'slipway-test-')));
  project.provide('sandbox', folder.root);
  if (borrowed) return undefined;
  await sandboxUp(folder, { members: 3, clouds: ['aws'] });
  // The sandbox's processes are detached, so an interrupted run must stop them itself.
  process.prependOnceListener('SIGINT', () => void sandboxDown(folder));
  return async () => {
    await sandboxDown(folder);
    console.log(`The sandbox's logs are in ${folder.path('logs')}`);
  };
}
