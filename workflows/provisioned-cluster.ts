import { log, workflowInfo } from '@temporalio/workflow';
import type { Machine } from '../src/api/provisioned-cluster.ts';
import { ownerKubeconfigName, registeredName } from '../src/domain/names.ts';
import type { Report } from '../src/domain/status.ts';
import type { Hold } from '../src/domain/survey.ts';
import { count } from '../src/domain/text.ts';
import type { Subject } from '../temporal/contract.ts';
import { startOver } from './failures.ts';
import { FINISHED, runLifecycle, type Finished, type Pass } from './lifecycle.ts';
import { createMachines, removeMachines } from './machine.ts';
import { change, mend } from './maintenance.ts';
import { inCloud, quickly } from './steps.ts';

type ClusterPass = Pass<'ProvisionedCluster'>;

/** What a platform makes before the machines, in its own words. On vSphere, that is nothing. */
const GROUNDWORK = {
  AWS: 'network',
  vSphere: undefined,
  Harvester: 'network settings',
};
const groundworkOf = ({ facts }: ClusterPass): string | undefined => GROUNDWORK[facts.provider];

/** A cluster, from its network to its removal. Every step finds what an earlier run left. */
export const provisionedCluster = (subject: Subject<'ProvisionedCluster'>): Promise<void> =>
  runLifecycle(subject, { converge, finalize: tearDown });

async function converge(pass: ClusterPass): Promise<Report> {
  const { ticket } = pass;
  const isHandedOver = await quickly('Check whether it is already built').isHandedOver(ticket);
  if (isHandedOver) return lookAfter(pass);
  await build(pass);
  await handOver(pass);
  // The first look at the machines is what later changes start from.
  return reportOn(pass, (await mend(pass)).hold);
}

async function lookAfter(pass: ClusterPass): Promise<Report> {
  const { ticket } = pass;
  const { runId, firstExecutionRunId, continuedFromExecutionRunId } = workflowInfo();
  const wasReset = runId !== firstExecutionRunId && !continuedFromExecutionRunId;
  const { isExpired, isRestored, needsRefresh, halt } = await quickly(
    'See what is due',
  ).situationOf(ticket, wasReset);
  if (isRestored && halt) return halt;
  if (isExpired) {
    await inCloud('Check that its machines are those on record').surveyMachines(ticket);
    await pass.progress('Expired', 'Its lifetime is over, so it is being deleted');
    await quickly('Delete it').deleteExpiredCluster(ticket);
    throw startOver();
  }
  if (needsRefresh) {
    await refresh(pass);
    await handOver(pass);
  } else {
    await inCloud('Update the kubeconfig').ensureCredentials(ticket);
    await quickly('Publish the kubeconfig').publishKubeconfig(ticket);
  }

  const mended = await mend(pass);
  if (halt) return halt;
  if (!mended.hasChanges) return reportOn(pass, mended.hold);
  const hold = await change(pass);
  if (hold?.reason !== 'Unreachable') await handOver(pass);
  return reportOn(pass, hold);
}

async function handOver({ ticket }: ClusterPass): Promise<void> {
  await inCloud('Describe it in an Infrastructure').describeCluster(ticket);
  await quickly('Publish the kubeconfig').publishKubeconfig(ticket);
  await quickly('Register it with the fleet').register(ticket);
}

function reportOn(
  { ticket: { name, namespace = '' } }: ClusterPass,
  hold: Hold | undefined,
): Report {
  if (hold) return { state: 'NotReady', reason: hold.reason, message: hold.message };
  return {
    state: 'Ready',
    reason: 'Provisioned',
    message: `Registered as Cluster ${registeredName(name, namespace)}; its kubeconfig is in Secret ${ownerKubeconfigName(name)}`,
  };
}

async function build(pass: ClusterPass): Promise<void> {
  const { ticket } = pass;
  await inCloud('Choose the image').chooseImage(ticket);
  const groundwork = groundworkOf(pass);
  if (groundwork) {
    await pass.progress('CreatingNetwork', `Creating the ${groundwork}`);
    await inCloud(`Create the ${groundwork}`).ensureNetwork(ticket);
    await pass.progress('CreatingBalancer', 'Creating the load balancer');
  }
  await inCloud(
    groundwork ? 'Create the load balancer' : 'Reserve the virtual address',
  ).ensureEndpoint(ticket);
  await pass.progress('CreatingKeys', 'Creating the certificate authorities');
  await inCloud('Create the certificate authorities').ensureCredentials(ticket);

  const machines = await inCloud('Plan the machines').surveyMachines(ticket);
  await removeMachines(
    ticket,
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
    await createMachines(ticket, [master]);
  }
  await pass.progress('CreatingWorkers', `Creating ${count(wanted('worker').length, 'worker')}`);
  await createMachines(ticket, wanted('worker'));

  await pass.progress('InstallingAddons', 'Installing the add-ons');
  await inCloud('Install the add-ons').installAddons(ticket);
  await pass.progress('AwaitingNodes', 'Waiting for the nodes to become Ready');
  await inCloud('Wait for the nodes to become Ready').awaitReadyNodes(ticket);
}

/** Follows a change of the account, or rebuilds a lost status. It never makes or removes a machine. */
async function refresh(pass: ClusterPass): Promise<void> {
  const { ticket } = pass;
  await pass.progress('Refreshing', 'Bringing it up to date with its account');
  const groundwork = groundworkOf(pass);
  if (groundwork) await inCloud(`Update the ${groundwork}`).ensureNetwork(ticket);
  await inCloud("Find the API server's address").ensureEndpoint(ticket);
  await inCloud('Find the machines').surveyMachines(ticket);
  await inCloud('Update the kubeconfig').ensureCredentials(ticket);
  await inCloud('If it was restored, compare it with its backup').compareWithBackup(ticket);
  await inCloud('Update the add-ons').installAddons(ticket);
}

async function tearDown(pass: ClusterPass): Promise<Report | Finished> {
  const { ticket } = pass;
  if (pass.facts.isUnconfirmed) {
    const target = `provisionedcluster/${ticket.name} -n ${ticket.namespace}`;
    return {
      state: 'Stalled',
      reason: 'DeletionUnconfirmed',
      message: `It was deleted without a confirmation, so the cluster runs on; "slipway delete ${target}" destroys it, and "slipway detach" lets go of it`,
    };
  }
  await pass.progress('Unregistering', 'Taking the cluster out of the fleet');
  await quickly('Unregister it from the fleet').unregister(ticket);
  if (pass.facts.isDetached) {
    await quickly("Erase the hub's keys").eraseOwnCredentials(ticket);
    return {
      ...FINISHED,
      leftBehind: `Detached: it runs on, and Secret ${ownerKubeconfigName(ticket.name)} still opens it`,
    };
  }
  const trouble = await inCloud('Delete its LoadBalancer Services').removeServiceBalancers(ticket);
  if (trouble) {
    log.warn('LoadBalancer Services were not deleted; their balancers are removed by tag instead', {
      trouble,
    });
  }

  const machines = await inCloud('Find the machines').surveyMachines(ticket);
  await pass.progress('RemovingMachines', `Removing ${count(machines.length, 'machine')}`);
  await removeMachines(ticket, machines);
  const groundwork = groundworkOf(pass);
  if (groundwork) {
    await pass.progress('RemovingBalancer', 'Removing the load balancers');
    await inCloud('Remove the load balancers').removeEndpoint(ticket);
    await pass.progress('RemovingNetwork', `Removing the ${groundwork}`);
    await inCloud(`Remove the ${groundwork}`).removeNetwork(ticket);
  }
  await quickly('Erase the keys and kubeconfigs').eraseCredentials(ticket);
  return FINISHED;
}
