import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CLOUDS, SandboxFolder } from '../../src/sandbox/folder.ts';
import { sandboxDown, sandboxUp } from '../../src/sandbox/sandbox.ts';
import { findVcsim } from '../../src/toolchain/vcsim.ts';
import { hasReferenceData, installCrds } from './reference-data.ts';

/**
 * SLIPWAY_TEST_SANDBOX names a running sandbox, of three members and all clouds, to use instead of a
 * new one. It is also how the second project finds the sandbox of the first.
 */
export default async function setup(project) {
  const borrowed = process.env.SLIPWAY_TEST_SANDBOX;
  const folder = new SandboxFolder(borrowed ?? mkdtempSync(join(tmpdir(), 'slipway-test-')));
  project.provide('sandbox', folder.root);
  if (!borrowed) await sandboxUp(folder, { members: 3, clouds: await availableClouds() });
  if (hasReferenceData) {
    const harvester = folder.client('harvester');
    await installCrds(harvester, 'harvester-side-crds');
    harvester.close();
  }
  if (borrowed) return undefined;
  process.env.SLIPWAY_TEST_SANDBOX = folder.root;
  // The sandbox's processes are detached, so an interrupted run must stop them itself.
  process.prependOnceListener('SIGINT', () => void sandboxDown(folder));
  return async () => {
    await sandboxDown(folder);
    console.log(`The sandbox's logs are in ${folder.path('logs')}`);
  };
}

async function availableClouds() {
  try {
    await findVcsim();
    return [...CLOUDS];
  } catch (error) {
    if (process.env.CI) throw error;
    console.warn(`The vSphere stories are skipped, since ${error.message}`);
    return CLOUDS.filter((cloud) => cloud !== 'vsphere');
  }
}
