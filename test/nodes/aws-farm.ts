import { cloudAccounts } from '../../src/api/cloud-account.ts';
import { omit } from '../../src/common/json.ts';
import { awsEnvironment } from '../../src/sandbox/platforms/aws.ts';
import { awsMachines } from '../../src/sandbox/simulator/platforms/aws-machines.ts';
import { folder, hub } from '../support/sandbox/sandbox.ts';
import { accountSpecFor } from './account.ts';
import { startFarm } from './farm.ts';

/** A farm for the instances of the sandbox's AWS account. */
export async function startAwsFarm(signal) {
  const { endpoint } = folder.info.aws;
  const farm = await startFarm({
    folder,
    listMachines: awsMachines(hub, endpoint, signal),
    loopbackPorts: [Number(new URL(endpoint).port)],
    // Credentials in place of an instance profile. The stub must know the endpoint by itself.
    environment: omit(awsEnvironment(endpoint), 'AWS_ENDPOINT_URL'),
  });
  await hub.patch(cloudAccounts, { name: 'aws' }, { spec: accountSpecFor(farm) });
  return farm;
}
