import { log, workflowInfo } from '@temporalio/workflow';
import { ownerKubeconfigName, registeredName } from '../../src/api/names.ts';
import type { Machine } from '../../src/api/provisioned-cluster.ts';
import type { Report } from '../../src/api/status.ts';
import type { Blocker } from '../../src/clusters/maintenance/observed-state.ts';
import { countOf } from '../../src/common/text.ts';
import type { Subject } from '../../temporal/contract.ts';
import { startOver } from '../runtime/failures.ts';
import { FINISHED, runLifecycle, type Finished, type Pass } from '../runtime/lifecycle.ts';
import { cloudActivity, localActivity } from './activities.ts';
import { createMachines, removeMachines } from './machine.ts';
import { change, mend } from './maintenance.ts';

type ClusterPass = Pass<'ProvisionedCluster'>;

/** A cluster, from its network to its removal. Every step finds what an earlier run left. */
export const provisionedCluster = (subject: Subject<'ProvisionedCluster'>): Promise<void> =>
  runLifecycle(subject, { converge, finalize: tearDown });

async function converge(pass: ClusterPass): Promise<Report> {
  const { precondition } = pass;
  const isHandedOver = await localActivity('Check whether it is already built').isHandedOver(
    precondition,
  );
  if (isHandedOver) return lookAfter(pass);
  await build(pass);
  await handOver(pass);
  // The first look at the machines is what later changes start from.
  return reportOn(pass, (await mend(pass)).hold);
}

async function lookAfter(pass: ClusterPass): Promise<Report> {
  const { precondition } = pass;
  const { runId, firstExecutionRunId, continuedFromExecutionRunId } = workflowInfo();
  const wasReset = runId !== firstExecutionRunId && !continuedFromExecutionRunId;
  const { isExpired, isRestored, needsRefresh, halt } = await localActivity(
    'See what is due',
  ).situationOf(precondition, wasReset);
  if (isRestored && halt) return halt;
  if (isExpired) {
    await cloudActivity('Check that its machines are those on record').surveyMachines(precondition);
    await pass.progress('Expired', 'Its lifetime is over, so it is being deleted');
    await localActivity('Delete it').deleteExpiredCluster(precondition);
    throw startOver();
  }
  if (needsRefresh) {
    await refresh(pass);
    await handOver(pass);
  } else {
    await cloudActivity('Update the kubeconfig').ensureCredentials(precondition);
    await localActivity('Publish the kubeconfig').publishKubeconfig(precondition);
  }

  const mended = await mend(pass);
  if (halt) return halt;
  if (!mended.hasChanges) return reportOn(pass, mended.hold);
  const hold = await change(pass);
  if (hold?.reason !== 'Unreachable') await handOver(pass);
  return reportOn(pass, hold);
}

async function handOver({ precondition }: ClusterPass): Promise<void> {
  await cloudActivity('Describe it in an Infrastructure').describeCluster(precondition);
  await localActivity('Publish the kubeconfig').publishKubeconfig(precondition);
  await localActivity('Register it with the fleet').register(precondition);
}

function reportOn(
  { precondition: { name, namespace } }: ClusterPass,
  hold: Blocker | undefined,
): Report {
  if (hold) return { state: 'NotReady', reason: hold.reason, message: hold.message };
  return {
    state: 'Ready',
    reason: 'Provisioned',
    message: `Registered as Cluster ${registeredName(name, namespace)}; its kubeconfig is in Secret ${ownerKubeconfigName(name)}`,
  };
}

async function build(pass: ClusterPass): Promise<void> {
  const { precondition } = pass;
  await cloudActivity('Choose the image').chooseImage(precondition);
  const groundwork = pass.inputs.networkName;
  if (groundwork) {
    await pass.progress('CreatingNetwork', `Creating the ${groundwork}`);
    await cloudActivity(`Create the ${groundwork}`).ensureNetwork(precondition);
    await pass.progress('CreatingBalancer', 'Creating the load balancer');
  }
  await cloudActivity(
    groundwork ? 'Create the load balancer' : 'Reserve the virtual address',
  ).ensureEndpoint(precondition);
  await pass.progress('CreatingKeys', 'Creating the certificate authorities');
  await cloudActivity('Create the certificate authorities').ensureCredentials(precondition);

  const machines = await cloudActivity('Plan the machines').surveyMachines(precondition);
  await removeMachines(
    precondition,
    machines.filter(({ phase }) => phase === 'Failed'),
  );
  const wanted = (role: Machine['role']): typeof machines =>
    machines.filter((machine) => machine.role === role && machine.phase !== 'Failed');
  // One master at a time, because each changes etcd's membership.
  for (const [index, master] of wanted('master').entries()) {
    await pass.progress(
      'CreatingMasters',
      `Creating master ${index + 1} of ${wanted('master').length}`,
    );
    await createMachines(precondition, [master]);
  }
  await pass.progress('CreatingWorkers', `Creating ${countOf(wanted('worker').length, 'worker')}`);
  await createMachines(precondition, wanted('worker'));

  await pass.progress('InstallingAddons', 'Installing the add-ons');
  await cloudActivity('Install the add-ons').installAddons(precondition);
  await pass.progress('AwaitingNodes', 'Waiting for the nodes to become Ready');
  await cloudActivity('Wait for the nodes to become Ready').awaitReadyNodes(precondition);
}

/** Follows a change of the account, or rebuilds a lost status. It never makes or removes a machine. */
async function refresh(pass: ClusterPass): Promise<void> {
  const { precondition } = pass;
  await pass.progress('Refreshing', 'Bringing it up to date with its account');
  const groundwork = pass.inputs.networkName;
  if (groundwork) await cloudActivity(`Update the ${groundwork}`).ensureNetwork(precondition);
  await cloudActivity("Find the API server's address").ensureEndpoint(precondition);
  await cloudActivity('Find the machines').surveyMachines(precondition);
  await cloudActivity('Update the kubeconfig').ensureCredentials(precondition);
  await cloudActivity('If it was restored, compare it with its backup').compareWithBackup(
    precondition,
  );
  await cloudActivity('Update the add-ons').installAddons(precondition);
}

async function tearDown(pass: ClusterPass): Promise<Report | Finished> {
  const { precondition } = pass;
  if (pass.inputs.isUnconfirmed) {
    const target = `provisionedcluster/${precondition.name} -n ${precondition.namespace}`;
    return {
      state: 'Stalled',
      reason: 'DeletionUnconfirmed',
      message: `It was deleted without a confirmation, so the cluster runs on; "slipway delete ${target}" destroys it, and "slipway detach" lets go of it`,
    };
  }
  await pass.progress('Unregistering', 'Taking the cluster out of the fleet');
  await localActivity('Unregister it from the fleet').unregister(precondition);
  if (pass.inputs.isDetached) {
    await localActivity("Erase the hub's keys").eraseOwnCredentials(precondition);
    return {
      ...FINISHED,
      leftBehind: `Detached: it runs on, and Secret ${ownerKubeconfigName(precondition.name)} still opens it`,
    };
  }
  const trouble = await cloudActivity('Delete its LoadBalancer Services').removeServiceBalancers(
    precondition,
  );
  if (trouble) {
    log.warn('LoadBalancer Services were not deleted; their balancers are removed by tag instead', {
      trouble,
    });
  }

  const machines = await cloudActivity('Find the machines').surveyMachines(precondition);
  await pass.progress('RemovingMachines', `Removing ${countOf(machines.length, 'machine')}`);
  await removeMachines(precondition, machines);
  const groundwork = pass.inputs.networkName;
  if (groundwork) {
    await pass.progress('RemovingBalancer', 'Removing the load balancers');
    await cloudActivity('Remove the load balancers').removeEndpoint(precondition);
    await pass.progress('RemovingNetwork', `Removing the ${groundwork}`);
    await cloudActivity(`Remove the ${groundwork}`).removeNetwork(precondition);
  }
  await localActivity('Erase the keys and kubeconfigs').eraseCredentials(precondition);
  return FINISHED;
}
