import type { Report } from '../../src/api/status.ts';
import type { HarvesterClusterDetails, Stage } from '../../src/cluster-api/harvester-cluster.ts';
import type { Subject } from '../../temporal/contract.ts';
import { stalledBy } from '../runtime/failures.ts';
import { FINISHED, runLifecycle, type Finished, type Pass } from '../runtime/lifecycle.ts';
import { localActivity, onHarvester } from './activities.ts';

type ClusterPass = Pass<'HarvesterCluster'>;

/** What one of Cluster API's clusters needs on Harvester before it can have machines. */
export const harvesterCluster = (subject: Subject<'HarvesterCluster'>): Promise<void> =>
  runLifecycle(subject, { converge: provision, finalize: remove });

async function provision(pass: ClusterPass): Promise<Report<HarvesterClusterDetails>> {
  const { precondition, inputs } = pass;
  if (!inputs.isOwned) {
    return {
      state: 'NotReady',
      reason: 'WaitingForOwner',
      message:
        'Waiting for a Cluster of Cluster API to own it; without Cluster API, write a ClusterClaim instead',
    };
  }
  let stage: Stage | undefined;
  const enter = async (next: Stage, reason: string, message: string): Promise<void> => {
    stage = next;
    // A cluster that runs is only checked, and stays Ready meanwhile.
    if (!inputs.hasEndpoint) await pass.progress(reason, message, { stage });
  };

  try {
    await enter('HarvesterConnectionReady', 'Connecting', 'Connecting to Harvester');
    await onHarvester('Connect to Harvester').connectToHarvester(precondition);
    await enter('TargetNamespaceReady', 'CreatingNamespace', 'Creating the target namespace');
    await onHarvester('Create the target namespace').ensureTargetNamespace(precondition);
    if (inputs.hasInlinePool) {
      await enter('CustomIPPoolCreated', 'CreatingPool', 'Creating the address pool');
      await onHarvester('Create the address pool').ensureAddressPool(precondition);
    }
    if (inputs.wantsCloudProviderConfig) {
      await enter(
        'CloudProviderConfigReady',
        'WritingConfig',
        "Writing the cloud provider's config",
      );
      await onHarvester("Write the cloud provider's config").writeCloudProviderConfig(precondition);
    }
    await enter('LoadBalancerReady', 'CreatingBalancer', 'Creating the load balancer');
    await onHarvester('Create the load balancer').ensureHarvesterBalancer(precondition);
  } catch (error) {
    return { ...stalledBy(error), details: { stage } };
  }
  const details = { hasControlPlaneVm: inputs.hasControlPlaneVm };
  return {
    state: 'Ready',
    reason: 'Provisioned',
    message: 'The load balancer has its address',
    details,
  };
}

async function remove(pass: ClusterPass): Promise<Finished> {
  const { precondition } = pass;
  if (!(await localActivity('Check whether it made anything').hasMadeAnything(precondition))) {
    return FINISHED;
  }
  await pass.progress('RemovingBalancer', 'Removing the load balancer');
  await onHarvester('Remove the load balancer').removeHarvesterBalancer(precondition);
  await onHarvester('Remove the address pool, if it made one').removeAddressPool(precondition);
  await onHarvester("Remove the cloud provider's access").removeCloudProviderAccess(precondition);
  return FINISHED;
}
