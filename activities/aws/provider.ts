import type { Provider } from '../provisioning/provider.ts';
import { ensureBalancer, removeBalancers } from './balancer.ts';
import { eraseBootData } from './boot-data.ts';
import { ensureMachine, findMachines, removeMachine, sendBootData } from './instances.ts';
import { ensureNetwork } from './network.ts';
import { preflight } from './preflight.ts';
import { openSession, type SessionInput } from './session.ts';
import { removeNetwork } from './teardown.ts';

export async function withAws<T>(
  input: SessionInput,
  work: (provider: Provider) => Promise<T>,
): Promise<T> {
  const aws = await openSession(input);
  try {
    return await work({
      preflight: () => preflight(aws),
      ensureNetwork: () => ensureNetwork(aws),
      ensureEndpoint: () => ensureBalancer(aws),
      ensureMachine: (machine, image) => ensureMachine(aws, machine, image),
      sendBootData: (machine, cloudConfig) => sendBootData(aws, machine, cloudConfig),
      eraseBootData: (machine) => eraseBootData(aws, machine),
      findMachines: () => findMachines(aws),
      removeMachine: (machine) => removeMachine(aws, machine),
      removeEndpoint: () => removeBalancers(aws),
      removeNetwork: () => removeNetwork(aws),
    });
  } finally {
    aws.close();
  }
}
