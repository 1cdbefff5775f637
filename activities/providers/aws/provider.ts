import type { PlatformStatus } from '../../../src/clusters/platform.ts';
import { required } from '../../../src/common/failures.ts';
import type { PlatformClient, Provider, ProviderInput } from '../contract.ts';
import { ensureBalancer, removeBalancers } from './balancer.ts';
import { eraseBootData } from './boot-data.ts';
import { findImage } from './images.ts';
import {
  checkMachine,
  ensureMachine,
  fetchConsoleOutput,
  findMachines,
  leaveBalancer,
  rejoinBalancer,
  removeMachine,
  sendBootData,
} from './instances.ts';
import { listKeptVolumes } from './kept-volumes.ts';
import { ensureNetwork } from './network.ts';
import { describeNodes } from './node-template.ts';
import { checkLaunch, preflight } from './preflight.ts';
import { probeAccount } from './probe.ts';
import { openSession, type AwsSession } from './session.ts';
import { removeNetwork } from './teardown.ts';

export const awsClient: PlatformClient = { withProvider, probeAccount };

async function withProvider<T>(
  input: ProviderInput,
  work: (provider: Provider) => Promise<T>,
): Promise<T> {
  const aws = await openSession(input);
  try {
    return await work({
      preflight: () => preflight(aws),
      ensureNetwork: () => ensureNetwork(aws),
      ensureEndpoint: () => ensureBalancer(aws),
      findImage: async (_group, earlier) =>
        required((await findImage(aws, earlier)).ImageId, "the image's id"),
      describeNodes: (group) => describeNodes(aws, group),
      checkLaunch: (machine, image) => checkLaunch(aws, machine, image),
      ensureMachine: (machine, image) => ensureMachine(aws, machine, image),
      sendBootData: (machine, cloudConfig) => sendBootData(aws, machine, cloudConfig),
      checkMachine: (machine) => checkMachine(aws, machine),
      fetchConsoleOutput: (machine) => fetchConsoleOutput(aws, machine),
      eraseBootData: (machine) => eraseBootData(aws, machine),
      findMachines: () => findMachines(aws),
      completeDescription: (status, previous) => completeDescription(aws, status, previous),
      leaveBalancer: (master) => leaveBalancer(aws, master),
      rejoinBalancer: (master) => rejoinBalancer(aws, master),
      removeMachine: (machine) => removeMachine(aws, machine),
      removeEndpoint: () => removeBalancers(aws),
      removeNetwork: () => removeNetwork(aws),
      listKeptVolumes: () => listKeptVolumes(aws),
    });
  } finally {
    aws.close();
  }
}

/** The first description's tags stay, because tags that the hub gained later are not on the older resources. */
function completeDescription(
  { fleetSettings }: AwsSession,
  status: PlatformStatus,
  previous: PlatformStatus | undefined,
): PlatformStatus {
  const { resourceTags } = previous?.aws ?? fleetSettings;
  return { ...status, aws: { ...fleetSettings, resourceTags, ...status.aws } };
}
