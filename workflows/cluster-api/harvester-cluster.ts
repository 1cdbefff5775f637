import type { Report } from '../../src/api/status.ts';
import type {
  HarvesterClusterDetails,
  ProvisioningStep,
} from '../../src/cluster-api/harvester-cluster/status.ts';
import type { Subject } from '../../temporal/contract.ts';
import { isStepFailure, toStalledReport } from '../runtime/failures.ts';
import { FINISHED, runLifecycle, type Finished, type Pass } from '../runtime/lifecycle.ts';
import { harvesterActivity, localActivity } from './activities.ts';

type ClusterPass = Pass<'HarvesterCluster'>;

/** Creates what a Cluster of Cluster API needs on Harvester before it can have machines. */
export const harvesterCluster = (subject: Subject<'HarvesterCluster'>): Promise<void> =>
  runLifecycle(subject, { converge: provision, finalize: remove });

async function provision(pass: ClusterPass): Promise<Report<HarvesterClusterDetails>> {
  const { precondition, inputs } = pass;
  if (!inputs.isOwned) {
    return {
      state: 'NotReady',
      reason: 'WaitingForOwner',
      message:
        'Waiting for a Cluster of Cluster API to own this HarvesterCluster; without Cluster API, write a ClusterClaim instead',
    };
  }
  let step: ProvisioningStep | undefined;
  let warning: string | undefined;
  const begin = async (next: ProvisioningStep, reason: string, message: string): Promise<void> => {
    step = next;
    // A running cluster is only checked, and stays Ready meanwhile.
    if (!inputs.hasEndpoint) await pass.progress(reason, message, { step });
  };

  try {
    await begin('HarvesterConnectionReady', 'Connecting', 'Connecting to Harvester');
    await harvesterActivity('Connect to Harvester').connectToHarvester(precondition);
    await begin('TargetNamespaceReady', 'CreatingNamespace', 'Creating the target namespace');
    await harvesterActivity('Create the target namespace').ensureTargetNamespace(precondition);
    if (inputs.hasInlinePool) {
      await begin('CustomIPPoolCreated', 'CreatingPool', 'Creating the address pool');
      await harvesterActivity('Create the address pool').ensureAddressPool(precondition);
    }
    if (inputs.hasVmPools) {
      await begin('VMIPPoolReady', 'PreparingPools', "Preparing the VMs' address pools");
      await harvesterActivity("Prepare the VMs' address pools").ensureVmPools(precondition);
    }
    if (inputs.wantsCloudProviderConfig) {
      await begin(
        'CloudProviderConfigReady',
        'WritingConfig',
        "Writing the cloud provider's config",
      );
      await harvesterActivity("Write the cloud provider's config").writeCloudProviderConfig(
        precondition,
      );
    }
    await begin('LoadBalancerReady', 'CreatingBalancer', 'Creating the load balancer');
    warning = await harvesterActivity('Create the load balancer').ensureHarvesterBalancer(
      precondition,
    );
  } catch (error) {
    if (!isStepFailure(error)) throw error;
    return { ...toStalledReport(error), details: { step } };
  }
  const details = { hasControlPlaneVm: inputs.controlPlaneVms > 0 };
  return {
    state: 'Ready',
    reason: 'Provisioned',
    message: `The load balancer has its address${warning ? `, but ${warning}` : ''}`,
    details,
  };
}

async function remove(pass: ClusterPass): Promise<Finished> {
  const { precondition } = pass;
  const hasCreatedAnything = await localActivity(
    'Check whether anything was created',
  ).checkIfAnythingCreated(precondition);
  if (!hasCreatedAnything) return FINISHED;
  await pass.progress('RemovingBalancer', 'Removing the load balancer');
  await harvesterActivity('Remove the load balancer').removeHarvesterBalancer(precondition);
  await harvesterActivity('Remove the address pools that Slipway created').removeAddressPool(
    precondition,
  );
  await harvesterActivity("Remove the cloud provider's access").removeCloudProviderAccess(
    precondition,
  );
  return FINISHED;
}
