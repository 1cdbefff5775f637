import type { WithProvider } from '../contract.ts';
import { ensureBalancer, removeBalancers } from './balancer.ts';
import { eraseBootData } from './boot-data.ts';
import {
  checkMachine,
  ensureMachine,
  findMachines,
  removeMachine,
  sendBootData,
} from './instances.ts';
import { ensureNetwork } from './network.ts';
import { checkLaunch, findImage, preflight } from './preflight.ts';
import { given } from './resources.ts';
import { openSession } from './session.ts';
import { removeNetwork } from './teardown.ts';

export const withAws: WithProvider = async (input, work) => {
  const aws = await openSession(input);
  try {
    return await work({
      preflight: () => preflight(aws),
      ensureNetwork: () => ensureNetwork(aws),
      ensureEndpoint: () => ensureBalancer(aws),
      findImage: async (_role, earlier) =>
        given((await findImage(aws, earlier)).ImageId, "the image's id"),
      checkLaunch: (machine, image) => checkLaunch(aws, machine, image),
      ensureMachine: (machine, image) => ensureMachine(aws, machine, image),
      sendBootData: (machine, cloudConfig) => sendBootData(aws, machine, cloudConfig),
      checkMachine: (machine) => checkMachine(aws, machine),
      eraseBootData: (machine) => eraseBootData(aws, machine),
      findMachines: () => findMachines(aws),
      removeMachine: (machine) => removeMachine(aws, machine),
      removeEndpoint: () => removeBalancers(aws),
      removeNetwork: () => removeNetwork(aws),
    });
  } finally {
    aws.close();
  }
};
