import type { Report } from '../src/domain/status.ts';
import type { HarvesterClusterDetails, Stage } from '../src/lifecycles/harvester-cluster.ts';
import type { Subject } from '../temporal/contract.ts';
import { stalledBy } from './failures.ts';
import { FINISHED, runLifecycle, type Finished, type Pass } from './lifecycle.ts';
import { onHarvester, quickly } from './steps.ts';

type ClusterPass = Pass<'HarvesterCluster'>;

/** What one of Cluster API's clusters needs on Harvester before it can have machines. */
export const harvesterCluster = (subject: Subject<'HarvesterCluster'>): Promise<void> =>
  runLifecycle(subject, { converge: provision, finalize: remove });

async function provision(pass: ClusterPass): Promise<Report<HarvesterClusterDetails>> {
  const { ticket, facts } = pass;
  if (!facts.isOwned) {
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
    if (!facts.hasEndpoint) await pass.progress(reason, message, { stage });
  };

  try {
    await enter('HarvesterConnectionReady', 'Connecting', 'Connecting to Harvester');
    await onHarvester('Connect to Harvester').connectToHarvester(ticket);
    await enter('TargetNamespaceReady', 'CreatingNamespace', 'Creating the target namespace');
    await onHarvester('Create the target namespace').ensureTargetNamespace(ticket);
    if (facts.hasInlinePool) {
      await enter('CustomIPPoolCreated', 'CreatingPool', 'Creating the address pool');
      await onHarvester('Create the address pool').ensureAddressPool(ticket);
    }
    if (facts.wantsCloudProviderConfig) {
      await enter(
        'CloudProviderConfigReady',
        'WritingConfig',
        "Writing the cloud provider's config",
      );
      await onHarvester("Write the cloud provider's config").writeCloudProviderConfig(ticket);
    }
    await enter('LoadBalancerReady', 'CreatingBalancer', 'Creating the load balancer');
    await onHarvester('Create the load balancer').ensureHarvesterBalancer(ticket);
  } catch (error) {
    return { ...stalledBy(error), details: { stage } };
  }
  const details = { hasControlPlaneVm: facts.hasControlPlaneVm };
  return {
    state: 'Ready',
    reason: 'Provisioned',
    message: 'The load balancer has its address',
    details,
  };
}

async function remove(pass: ClusterPass): Promise<Finished> {
  const { ticket } = pass;
  if (!(await quickly('Check whether it made anything').hasMadeAnything(ticket))) return FINISHED;
  await pass.progress('RemovingBalancer', 'Removing the load balancer');
  await onHarvester('Remove the load balancer').removeHarvesterBalancer(ticket);
  await onHarvester('Remove the address pool, if it made one').removeAddressPool(ticket);
  await onHarvester("Remove the cloud provider's access").removeCloudProviderAccess(ticket);
  return FINISHED;
}
