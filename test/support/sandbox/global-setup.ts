// Starts the sandbox that a project asks for with `onSandbox` of test/vitest.shared.ts.
import { CLOUDS, SandboxFolder } from '../../../src/sandbox/folder.ts';
import { findVcsim } from '../../../src/toolchain/vcsim.ts';
import { hasReferenceData, installCrds, NO_REFERENCE_DATA } from '../reference-data.ts';
import { recordSkip } from '../skips.ts';
import { newSandboxFolder, startSandbox, teardownOf } from './start.ts';

/** The folders of this run's sandboxes, by their options. Projects that ask for the same one share it. */
const started = new Map();

export default async function setup(project) {
  const options = project.getProvidedContext().sandboxOptions;
  const key = JSON.stringify(options);
  if (started.has(key)) {
    project.provide('sandbox', started.get(key));
    return undefined;
  }

  const borrowed = process.env.SLIPWAY_TEST_SANDBOX;
  const folder = borrowed ? new SandboxFolder(borrowed) : newSandboxFolder();
  const clouds = await availableOf(options.clouds ?? CLOUDS);
  const teardown = borrowed ? undefined : teardownOf(folder);
  if (borrowed) checkFits(folder, options.members, clouds);
  else await startSandbox(folder, { members: options.members, clouds });
  if (clouds.includes('harvester')) await installHarvesterCrds(folder);
  started.set(key, folder.root);
  project.provide('sandbox', folder.root);
  return teardown;
}

async function availableOf(clouds) {
  try {
    if (clouds.includes('vsphere')) await findVcsim();
    return [...clouds];
  } catch (error) {
    recordSkip('Everything on vSphere', error.message.split('\n')[0]);
    return clouds.filter((cloud) => cloud !== 'vsphere');
  }
}

function checkFits({ root, info }, members, clouds) {
  if (info.members.length === members && clouds.every((cloud) => info.clouds.includes(cloud))) {
    return;
  }
  throw new Error(
    `the sandbox in ${root} does not fit these tests; start one with --members ${members} --clouds ${clouds.join()}`,
  );
}

/** The real schemas make the Harvester stand-in refuse what a real Harvester would. */
async function installHarvesterCrds(folder) {
  if (!hasReferenceData) {
    recordSkip('The real schemas of Harvester and Cluster API', NO_REFERENCE_DATA);
    return;
  }
  const harvester = folder.client('harvester');
  await installCrds(harvester, 'harvester-side-crds');
  harvester.close();
}
