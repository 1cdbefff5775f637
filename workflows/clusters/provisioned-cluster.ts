import { log } from '@temporalio/workflow';
import { ownerKubeconfigName, registeredName } from '../../src/api/names.ts';
import type { Machine } from '../../src/api/provisioned-cluster.ts';
import type { Report } from '../../src/api/status.ts';
import type { Blocker } from '../../src/clusters/maintenance/actions.ts';
import type { Idle } from '../../src/clusters/maintenance/next-step.ts';
import { QUORUM_LOST } from '../../src/clusters/maintenance/outage.ts';
import type { Problem } from '../../src/common/failures.ts';
import { countOf } from '../../src/common/text.ts';
import type { Subject } from '../../temporal/contract.ts';
import { isStepFailure, toStalledReport } from '../runtime/failures.ts';
import {
  FINISHED,
  mustStartOver,
  runLifecycle,
  START_OVER,
  type Finished,
  type Pass,
  type StartOver,
} from '../runtime/lifecycle.ts';
import { cloudActivity, localActivity } from './activities.ts';
import { createMachines, removeMachines } from './machine.ts';
import { addWorkers, applySpec, remediate } from './maintenance.ts';
import { followRestore } from './restore.ts';

type ClusterPass = Pass<'ProvisionedCluster'>;

/** About a minute and a half. */
const FETCH_ATTEMPTS = 8;

/** Looks after a cluster from the creation of its network to its removal. Every step finds what an earlier run left. */
export const provisionedCluster = (subject: Subject<'ProvisionedCluster'>): Promise<void> =>
  runLifecycle(subject, { converge, finalize: tearDown });

async function converge(pass: ClusterPass): Promise<Report | StartOver> {
  const refusal = await findRefusal(pass);
  if (refusal) return { state: 'Stalled', ...refusal };
  const isBuilt = await localActivity('Check whether the cluster is already built').checkIfBuilt(
    pass.precondition,
  );
  if (isBuilt) return maintain(pass);
  await build(pass);
  await handOver(pass);
  // The first health check records the state that later changes start from. The named pools are the first such change.
  const health = await remediate(pass);
  return mustStartOver(health) ? health : followSpec(pass, health);
}

const findRefusal = ({ precondition }: ClusterPass): Promise<Problem | undefined> =>
  localActivity("Check the cluster's id and account").findRefusal(precondition);

async function maintain(pass: ClusterPass): Promise<Report | StartOver> {
  const { precondition } = pass;
  const due = await localActivity('Check what work is due').findDueWork(
    precondition,
    pass.wasReset,
  );
  if (due.isExpired) {
    await deleteExpired(pass);
    return START_OVER;
  }
  const restoreOutcome = await followRestore(pass, due);
  if (restoreOutcome) return restoreOutcome;
  if (due.isRestored && due.earlierStall) return due.earlierStall;
  if (due.needsRefresh && due.mayBeDown) {
    // A refresh would try to reach a dead cluster for twenty minutes, and hide what is wrong with it.
    const health = await remediate(pass);
    if (mustStartOver(health)) return health;
    if (hasLostQuorum(health)) return reportOn(pass, health.blocker);
  }
  let fetchFailure: Report | undefined;
  if (due.needsRefresh) {
    await refresh(pass);
    if (due.missingWorkersVersion) {
      // An add-on's webhook may refuse its objects until it has a worker to run on.
      const workers = await addWorkers(pass, due.missingWorkersVersion);
      if (mustStartOver(workers)) return workers;
    }
    fetchFailure = await refreshAddons(pass);
    await handOver(pass);
  } else {
    await cloudActivity('Update the kubeconfig').ensureCredentials(precondition);
    await localActivity('Publish the kubeconfig').publishKubeconfig(precondition);
  }

  const health = await remediate(pass);
  if (mustStartOver(health)) return health;
  if (due.earlierStall && !hasLostQuorum(health)) return due.earlierStall;
  return followSpec(pass, health, fetchFailure);
}

const hasLostQuorum = ({ blocker }: Pick<Idle, 'blocker'>): boolean =>
  blocker?.reason === QUORUM_LOST;

async function followSpec(
  pass: ClusterPass,
  health: Idle,
  fetchFailure?: Report,
): Promise<Report | StartOver> {
  if (!health.differsFromSpec) return reportOn(pass, health.blocker, fetchFailure);

  const result = await applySpec(pass);
  if (mustStartOver(result)) return result;
  if (result.blocker?.reason !== 'Unreachable' && !hasLostQuorum(result)) await handOver(pass);
  return reportOn(pass, result.blocker, fetchFailure);
}

async function deleteExpired(pass: ClusterPass): Promise<void> {
  const { precondition } = pass;
  // If the platform has other machines, the object comes from a backup and the deletion is refused.
  await cloudActivity('Check that status lists every machine').recordMachines(precondition);
  await pass.progress('Expired', "The cluster's lifetime is over, so Slipway is deleting it");
  await localActivity('Delete the ProvisionedCluster').deleteExpiredCluster(precondition);
}

/** Gives the cluster to its owner and to the fleet. */
async function handOver({ precondition }: ClusterPass): Promise<void> {
  await cloudActivity('Describe the cluster in an Infrastructure').describeCluster(precondition);
  await localActivity('Publish the kubeconfig').publishKubeconfig(precondition);
  await localActivity('Register the cluster with the fleet').register(precondition);
}

function reportOn(
  { precondition: { name, namespace } }: ClusterPass,
  blocker: Blocker | undefined,
  fetchFailure?: Report,
): Report {
  if (blocker?.reason === QUORUM_LOST) {
    return { state: 'Stalled', reason: blocker.reason, message: blocker.message };
  }
  if (fetchFailure) return fetchFailure;
  if (blocker) return { state: 'NotReady', reason: blocker.reason, message: blocker.message };
  return {
    state: 'Ready',
    reason: 'Provisioned',
    message: `Registered as Cluster ${registeredName(name, namespace)}; its kubeconfig is in Secret ${ownerKubeconfigName(name)}`,
  };
}

async function build(pass: ClusterPass): Promise<void> {
  const { precondition } = pass;
  for (const name of pass.inputs.sourceAddons ?? []) await fetchAddon(pass, name);
  await cloudActivity('Render and check the add-ons').checkAddons(precondition);
  await cloudActivity('Choose the image').chooseImage(precondition);
  const { networkName } = pass.inputs;
  if (networkName) await pass.progress('CreatingNetwork', `Creating the ${networkName}`);
  await cloudActivity(
    networkName ? `Create the ${networkName}` : 'Prepare the platform',
  ).ensureNetwork(precondition);
  if (networkName) await pass.progress('CreatingBalancer', 'Creating the load balancer');
  await cloudActivity(
    networkName ? 'Create the load balancer' : 'Reserve the virtual address',
  ).ensureEndpoint(precondition);
  await pass.progress('CreatingKeys', 'Creating the certificate authorities');
  await cloudActivity('Create the certificate authorities').ensureCredentials(precondition);

  const machines = await cloudActivity('Plan the machines').recordMachines(precondition);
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
  await cloudActivity('Render and install the add-ons').installAddons(precondition);
  await pass.progress('AwaitingNodes', 'Waiting for the nodes to become Ready');
  await cloudActivity('Wait for the nodes to become Ready').awaitReadyNodes(precondition);
  await cloudActivity("Issue the owner's and the hub's credentials").grantAccess(precondition);
}

/** Follows a change of the account, or rebuilds a lost status. It never creates or removes a machine. */
async function refresh(pass: ClusterPass): Promise<void> {
  const { precondition } = pass;
  await pass.progress('Refreshing', 'Bringing the cluster up to date with its CloudAccount');
  const { networkName } = pass.inputs;
  await cloudActivity(
    networkName ? `Update the ${networkName}` : 'Prepare the platform',
  ).ensureNetwork(precondition);
  await cloudActivity("Find the API server's address").ensureEndpoint(precondition);
  await cloudActivity('Find the machines').recordMachines(precondition);
  await cloudActivity('Update the kubeconfig').ensureCredentials(precondition);
  await cloudActivity('After a restore, compare the spec with the cluster').compareWithBackup(
    precondition,
  );
}

/** Returns the report on an add-on that could not be fetched, and so was left as it is. */
async function refreshAddons(pass: ClusterPass): Promise<Report | undefined> {
  const fetchFailure = await tryToFetchAddons(pass);
  await cloudActivity('Render and update the add-ons').installAddons(pass.precondition);
  return fetchFailure;
}

const fetchAddon = ({ precondition }: ClusterPass, name: string): Promise<void> =>
  cloudActivity(`Fetch add-on ${name}, unless it is stored`, FETCH_ATTEMPTS).fetchAddon(
    precondition,
    name,
  );

/** Returns the first failure. A repository that is down must not hold up a repair or an upgrade. */
async function tryToFetchAddons(pass: ClusterPass): Promise<Report | undefined> {
  let failure: Report | undefined;
  for (const name of pass.inputs.sourceAddons ?? []) {
    try {
      await fetchAddon(pass, name);
    } catch (error) {
      if (!isStepFailure(error)) throw error;
      failure ??= toStalledReport(error);
    }
  }
  return failure;
}

async function tearDown(pass: ClusterPass): Promise<Report | Finished> {
  const { precondition } = pass;
  if (pass.inputs.isDeletionUnconfirmed) {
    const target = `provisionedcluster/${precondition.name} -n ${precondition.namespace}`;
    return {
      state: 'Stalled',
      reason: 'DeletionUnconfirmed',
      message: `The ProvisionedCluster was deleted without a confirmation, so the cluster keeps running; run "slipway delete ${target}" to destroy the cluster, or "slipway detach" to keep it without Slipway`,
    };
  }
  // Whatever has this object's id on the hub or on the platform belongs to another cluster.
  if (await findRefusal(pass)) return FINISHED;
  await pass.progress('Unregistering', 'Taking the cluster out of the fleet');
  await localActivity('Remove the autoscaler, if there is one').removeAutoscaler(precondition);
  await localActivity('Unregister the cluster from the fleet').unregister(precondition);
  if (pass.inputs.isDetached) {
    await localActivity("Erase the hub's keys").eraseHubCredentials(precondition);
    return {
      ...FINISHED,
      leftBehind: `The cluster is detached and keeps running; its kubeconfig is still in Secret ${ownerKubeconfigName(precondition.name)}`,
    };
  }
  const error = await cloudActivity(
    "Delete the cluster's LoadBalancer Services",
  ).removeServiceBalancers(precondition);
  if (error) {
    log.warn('LoadBalancer Services were not deleted; their balancers are removed by tag instead', {
      error,
    });
  }

  const machines = await cloudActivity('Find the machines').recordMachines(precondition);
  await pass.progress('RemovingMachines', `Removing ${countOf(machines.length, 'machine')}`);
  await removeMachines(precondition, machines);
  const { networkName } = pass.inputs;
  if (networkName) await pass.progress('RemovingBalancer', 'Removing the load balancers');
  await cloudActivity(
    networkName ? 'Remove the load balancers' : 'Release the virtual address',
  ).removeEndpoint(precondition);
  if (networkName) await pass.progress('RemovingNetwork', `Removing the ${networkName}`);
  await cloudActivity(
    networkName ? `Remove the ${networkName}` : 'Clean up the platform',
  ).removeNetwork(precondition);
  const leftBehind = await cloudActivity('List the volumes that stay').recordKeptVolumes(
    precondition,
  );
  await localActivity('Erase the keys and kubeconfigs').eraseAllCredentials(precondition);
  return { ...FINISHED, leftBehind };
}
