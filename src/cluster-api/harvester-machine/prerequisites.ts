import type { Problem } from '../../common/failures.ts';
import type { InputsBeforeVm } from './inputs.ts';

/** What Cluster API must still do before the VM can be created. Undefined if nothing is missing. */
export function missingPrerequisite(inputs: InputsBeforeVm): Problem | undefined {
  const { ownerName, clusterName, bootstrapSecretName } = inputs;
  if (!ownerName) {
    return {
      reason: 'WaitingForOwner',
      message: 'Waiting for a Machine of Cluster API to own this HarvesterMachine',
    };
  }
  if (!clusterName || !inputs.hasHarvesterCluster) {
    return {
      reason: 'WaitingForCluster',
      message: `Waiting for the Cluster of Machine ${ownerName}, and for the HarvesterCluster that it refers to`,
    };
  }
  if (!inputs.isInfrastructureReady) {
    return {
      reason: 'WaitingForCluster',
      message: `Waiting for the infrastructure of Cluster ${clusterName}`,
    };
  }
  if (!inputs.bootstrapSecretVersion) {
    const where = bootstrapSecretName ? `, in Secret ${bootstrapSecretName}` : '';
    return {
      reason: 'WaitingForBootstrapData',
      message: `Waiting for the bootstrap data of Machine ${ownerName}${where}`,
    };
  }
  return undefined;
}
