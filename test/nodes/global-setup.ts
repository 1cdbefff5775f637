import { createAwsAccount, startAws } from '../../src/sandbox/aws.ts';
import { SandboxFolder } from '../../src/sandbox/folder.ts';
import { freePort } from '../../src/sandbox/ports.ts';
import { sandboxUp } from '../../src/sandbox/sandbox.ts';
import { findPrograms } from '../../src/toolchain/programs.js';
import { createNetwork } from './network.ts';

/** It needs no teardown: everything that it starts ends with the namespaces of `run.ts`. */
export default async function setup(project) {
  const root = process.env.SLIPWAY_NODES_FOLDER;
  if (!root) throw new Error('run these tests with "npm run test:nodes", which isolates them');
  await createNetwork();
  const folder = new SandboxFolder(root);
  project.provide('sandbox', folder.root);

  // The clouds come afterwards, so that the sandbox's own booter never learns of their machines.
  await sandboxUp(folder, { members: 0, clouds: [] });
  folder.info = { ...folder.info, aws: { endpoint: `http://127.0.0.1:${await freePort()}` } };
  await startAws(folder, (await findPrograms(['moto_server'])).moto_server);
  const hub = folder.client('hub');
  await createAwsAccount(folder, hub);
  hub.close();
}
