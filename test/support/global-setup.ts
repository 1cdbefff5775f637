import { CLOUDS, SandboxFolder } from '../../src/sandbox/folder.ts';
import { findVcsim } from '../../src/toolchain/vcsim.ts';
import { hasReferenceData, installCrds } from './reference-data.ts';
import { newFolder, startSandbox, teardownOf } from './sandboxes.ts';

/**
 * SLIPWAY_TEST_SANDBOX names a running sandbox, of three members and all clouds, to use instead of a
 * new one. It is also how `alone` finds the sandbox of `stories`.
 */
export default async function setup(project) {
  const borrowed = process.env.SLIPWAY_TEST_SANDBOX;
  const folder = borrowed ? new SandboxFolder(borrowed) : newFolder();
  project.provide('sandbox', folder.root);
  if (!borrowed) await startSandbox(folder, { members: 3, clouds: await availableClouds() });
  if (hasReferenceData) {
    const harvester = folder.client('harvester');
    await installCrds(harvester, 'harvester-side-crds');
    harvester.close();
  }
  if (borrowed) return undefined;
  process.env.SLIPWAY_TEST_SANDBOX = folder.root;
  return teardownOf(folder);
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
