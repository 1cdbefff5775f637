import { annotations } from '../../../src/api/names.ts';
import type { Machine } from '../../../src/api/provisioned-cluster.ts';
import { timestamp } from '../../../src/api/status.ts';
import { policyOf } from '../../../src/clusters/accounts/operations.ts';
import { rangesOf } from '../../../src/clusters/blueprint/blueprint.ts';
import {
  bootstrapToken,
  bootstrapTokenSecret,
} from '../../../src/clusters/kubeadm/bootstrap-token.ts';
import type { BootSpec } from '../../../src/clusters/kubeadm/configuration.ts';
import type { SnapshotSource } from '../../../src/clusters/kubeadm/restore-script.ts';
import { userData } from '../../../src/clusters/kubeadm/user-data.ts';
import { hasUnrecordedMachines } from '../../../src/clusters/maintenance/changes-since-backup.ts';
import { mergeMachines, poolInName } from '../../../src/clusters/maintenance/machines.ts';
import { nodeSettingsOf } from '../../../src/clusters/pools/node-settings.ts';
import { isInitNode, planMachines } from '../../../src/clusters/provisioned/build-plan.ts';
import { isBuilt } from '../../../src/clusters/provisioned/state.ts';
import { runningRecoveryOf } from '../../../src/clusters/recovery/state.ts';
import { messageOf, required, Stalled, Superseded } from '../../../src/common/failures.ts';
import { formatDuration } from '../../../src/common/text.ts';
import { waitFor } from '../../../src/common/wait.ts';
import { nodes, secrets } from '../../../src/kube/builtin.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { metadataOf } from '../../../src/kube/objects.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import { showMachineToAutoscaler } from '../autoscaler-objects/machine-objects.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import { withClusterScope, type ClusterScope } from './cluster-scope.ts';
import { readPki, withClusterClient } from './credentials.ts';
import { markBuilt } from './handover.ts';
import {
  joiningStep,
  machineStep,
  recordAddresses,
  removeFromStatus,
  updateMachine,
} from './machine-steps.ts';
import { checkIfJoined, revokeToken } from './nodes.ts';
import { readRootPasswordHash } from './root-password.ts';

/** For a read from a cluster whose API server may not exist yet. */
const QUICK_READ_MS = 3000;
/** How often to ask the platform about a machine that has not joined. */
const PLATFORM_CHECK_INTERVAL_MS = 30_000;

/** The steps that create and destroy machines. */
export const machineActivities = (dependencies: ClusterDependencies) => ({
  /** Adds to status the machines that the platform has and, during a build, those about to be created. Returns them all. */
  recordMachines: (
    precondition: Precondition,
  ): Promise<Pick<Machine, 'name' | 'role' | 'phase'>[]> =>
    withClusterScope(dependencies, precondition, async (scope) => {
      const { cluster, provider, recordStatus } = scope;
      const isBuilding = !isBuilt(cluster) && !cluster.metadata.deletionTimestamp;
      const found = (await provider.findMachines()).map((instance): Machine => ({
        ...instance,
        pool: poolInName(cluster.spec.clusterName, instance.name),
        phase: isBuilt(cluster) ? 'Joined' : 'Planned',
      }));
      if (isBuilding && found.length > 0 && (await checkIfHandedOver(scope))) {
        await recordStatus(() => ({ restore: {} }));
        await markBuilt(scope.hub, precondition);
        throw new Superseded();
      }
      const { machines = [] } = await recordStatus((status) => {
        const known = mergeMachines(status.machines ?? [], found);
        return {
          machines: isBuilding ? planMachines(cluster.spec, known) : known,
          // This applies during a build too, since `checkIfHandedOver` misses a cluster that is slow to answer.
          ...(hasUnrecordedMachines(status, found) && { restore: {} }),
        };
      });
      return machines.map(({ name, role, phase }) => ({ name, role, phase }));
    }),

  launchMachine: joiningStep(dependencies, 'Planned', async (scope, machine) => {
    const image = scope.cluster.status?.image;
    if (!image) throw new Superseded();
    const address = await scope.provider.reserveAddress?.(machine, (addresses) =>
      recordAddresses(scope, addresses),
    );
    const instance = await scope.provider.ensureMachine({ ...machine, address }, image);
    await updateMachine(scope, machine, {
      ...instance,
      pool: machine.pool,
      zone: instance.zone ?? machine.zone,
      phase: 'Booting',
    });
    await showMachineToAutoscaler(scope, machine);
  }),

  sendBootData: joiningStep(dependencies, 'Booting', (scope, machine) =>
    withClusterClient(scope, (client) => sendBootData(scope, client, machine)),
  ),

  awaitNode: joiningStep(dependencies, 'Booting', (scope, machine) =>
    withClusterClient(scope, async (client) => {
      await awaitNode(scope, client, machine);
      await showMachineToAutoscaler(scope, machine, { hasNode: true });
      await revokeToken(scope, client, machine);
      await scope.provider.eraseBootData(machine);
      // In a cluster that is in use, the machine stays Booting until `verifyMachine` has found it healthy.
      if (!isBuilt(scope.cluster)) {
        await updateMachine(scope, machine, { phase: 'Joined', since: undefined });
      }
    }),
  ),

  /** Acts only on a machine that failed during the build or that a restore removes, or on any machine of a cluster that is being deleted. */
  removeMachine: machineStep(dependencies, async (scope, machine) => {
    if (!machine) return;
    const hasFailedInBuild = machine.phase === 'Failed' && !isBuilt(scope.cluster);
    const isRemovedByRestore = machine.phase === 'Removing' && runningRecoveryOf(scope.cluster);
    if (!hasFailedInBuild && !isRemovedByRestore && !scope.cluster.metadata.deletionTimestamp) {
      throw new Superseded();
    }
    await scope.provider.removeMachine(machine);
    await removeFromStatus(scope, machine);
  }),
});

/**
 * An object from a backup that was taken during the build does not show that the build ended. The Nodes
 * do, because they get the `made-as` annotation only after the handover.
 */
async function checkIfHandedOver(scope: ClusterScope): Promise<boolean> {
  const found = await withClusterClient(scope, (client) =>
    client.until(AbortSignal.timeout(QUICK_READ_MS)).list(metadataOf(nodes)),
  ).catch(() => []);
  return found.some(({ metadata }) => metadata.annotations?.[annotations.madeAs] !== undefined);
}

/** With `snapshot`, the machine founds the control plane anew from that snapshot. */
export async function sendBootData(
  scope: ClusterScope,
  client: KubeClient,
  machine: Machine,
  snapshot?: SnapshotSource,
): Promise<void> {
  const { cluster, account, provider } = scope;
  const { spec, status = {} } = cluster;
  const quickClient = client.until(AbortSignal.timeout(QUICK_READ_MS));
  if (await checkIfJoined(quickClient, machine).catch(() => false)) return;

  const pki = await readPki(scope);
  const token = bootstrapToken(pki.ca, machine.name);
  const isInit =
    snapshot !== undefined ||
    (!isBuilt(cluster) && isInitNode(machine.name, status.machines ?? []));
  const role = isInit ? 'init' : machine.role;
  // The init node has no API server to hold its token yet, so kubeadm creates that token.
  if (!isInit) await client.apply(secrets, bootstrapTokenSecret(token));
  if (isBuilt(cluster)) await updateMachine(scope, machine, { since: timestamp(new Date()) });
  const boot: BootSpec = {
    cluster: {
      name: spec.clusterName,
      version: spec.version,
      endpoint: required(status.endpoint, `status.endpoint of cluster ${cluster.metadata.name}`),
      ...rangesOf(scope),
      hasExternalCloudProvider: account.spec.externalCloudProvider ?? false,
      pki,
    },
    role,
    nodeName: required(machine.nodeName, `the nodeName of machine ${machine.name}`),
    providerID: required(machine.providerID, `the providerID of machine ${machine.name}`),
    token,
    pool: nodeSettingsOf(spec, machine),
    zone: machine.pool && machine.zone,
    settings: account.spec.machines,
    rootPasswordHash: await readRootPasswordHash(scope),
    snapshot,
    additions: provider.bootAdditions?.(role),
  };
  await provider.sendBootData(machine, userData(boot));
}

async function awaitNode(
  { signal, provider, recordStatus, stored }: ClusterScope,
  client: KubeClient,
  machine: Machine,
): Promise<void> {
  const { joinTimeoutSeconds } = policyOf(stored);
  let platformCheckedAt = Date.now();
  /** Why the platform thinks that the machine is late. */
  let delay: string | undefined;
  let connectionError: string | undefined;
  const poll = async (): Promise<boolean> => {
    try {
      connectionError = undefined;
      if (await checkIfJoined(client, machine)) return true;
    } catch (error) {
      connectionError = `${messageOf(error)}; check that the hub can reach that address`;
    }
    if (Date.now() < platformCheckedAt + PLATFORM_CHECK_INTERVAL_MS) return false;
    platformCheckedAt = Date.now();
    const previousDelay = delay;
    delay = await provider.checkMachine(machine);
    if (delay !== previousDelay) await recordStatus(() => ({ lastError: delay }));
    return false;
  };
  await waitFor(poll, {
    signal,
    intervalMs: 5000,
    timeoutMs: joinTimeoutSeconds * 1000,
    onTimeout() {
      const cause = delay ?? connectionError;
      return new Stalled(
        'MachineFailed',
        `machine ${machine.name} (${machine.providerID}) did not join in ${formatDuration(joinTimeoutSeconds)}${cause ? ` (${cause})` : ''}; look for the cause in its console output, then run "slipway retry" to replace it`,
      );
    },
  });
}
