import { createLogger } from '../../src/common/log.ts';
import { CLOUDS, SandboxFolder } from '../../src/sandbox/folder.ts';
import { createAwsAccount, startAws } from '../../src/sandbox/platforms/aws.ts';
import {
  createHarvesterAccount,
  startHarvester,
  untilHarvesterIsAvailable,
} from '../../src/sandbox/platforms/harvester.ts';
import { createVsphereAccount, startVsphere } from '../../src/sandbox/platforms/vsphere.ts';
import { freePort } from '../../src/sandbox/processes/ports.ts';
import { sandboxUp } from '../../src/sandbox/sandbox.ts';
import { simulateKubelets } from '../../src/sandbox/simulator/kubernetes/kubelets.ts';
import { findPrograms } from '../../src/toolchain/programs.js';
import { findVcsim } from '../../src/toolchain/vcsim.ts';
import { createNetwork } from './network.ts';

/** There is no teardown, because every process ends with the namespaces of `run.ts`. */
export default async function setup(project) {
  const root = process.env.SLIPWAY_NODES_FOLDER;
  if (!root) throw new Error('run these tests with "npm run test:nodes", which isolates them');
  await createNetwork();
  const folder = new SandboxFolder(root);
  project.provide('sandbox', folder.root);

  // The clouds come afterwards, so that the sandbox's simulator does not boot their machines.
  await sandboxUp(folder, { members: 0, clouds: [] });
  const address = async () => `127.0.0.1:${await freePort()}`;
  folder.info = {
    ...folder.info,
    clouds: [...CLOUDS],
    aws: { endpoint: `http://${await address()}` },
  };
  await startAws(folder, (await findPrograms(['moto_server'])).moto_server);
  await startVsphere(folder, await findVcsim(), await address());
  await startHarvester(folder);
  const [hub, harvester] = [folder.client('hub'), folder.client('harvester')];
  for (const create of [createAwsAccount, createVsphereAccount, createHarvesterAccount]) {
    await create(folder, hub);
  }
  const started = new AbortController();
  simulateKubelets(harvester, createLogger('warn'), started.signal);
  await untilHarvesterIsAvailable(folder);
  started.abort();
  for (const client of [hub, harvester]) client.close();
}
