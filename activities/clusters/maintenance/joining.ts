// What a machine needs in order to join a cluster that is in use, besides the steps of a build.
import type { Machine } from '../../../src/api/provisioned-cluster.ts';
import { policyOf } from '../../../src/clusters/accounts/operations.ts';
import { machineSymptom } from '../../../src/clusters/maintenance/health-check.ts';
import { inService, isJoining } from '../../../src/clusters/maintenance/machines.ts';
import {
  kubeletVersionOf,
  nodeOf,
  nodeSymptom,
  schedulingSymptom,
} from '../../../src/clusters/maintenance/node-health.ts';
import { Stalled, Superseded } from '../../../src/common/failures.ts';
import { formatDuration } from '../../../src/common/text.ts';
import { waitFor } from '../../../src/common/wait.ts';
import { nodes } from '../../../src/kube/builtin.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import { withClusterScope } from '../provisioning/cluster-scope.ts';
import { withClusterClient } from '../provisioning/credentials.ts';
import { joiningStep, recordedMachine, updateMachine } from '../provisioning/machine-steps.ts';
import { fetchNode } from '../provisioning/nodes.ts';
import { withControlPlane, type ControlPlaneScope } from './control-plane.ts';
import { updateKubeadmConfig } from './kubeadm-config.ts';
import { chooseImage } from './launching.ts';
import { fetchLiveCluster } from './live-cluster.ts';
import { applyPoolSettings } from './pool-settings.ts';

export const joiningActivities = (dependencies: ClusterDependencies) => ({
  /** Runs once for a batch of machines, with the role and version of the first. */
  prepareToJoin: (precondition: Precondition, [name]: string[]): Promise<void> =>
    withClusterScope(dependencies, precondition, async (scope) => {
      const machine = name ? recordedMachine(scope, name) : undefined;
      if (!machine?.version) throw new Superseded();
      if (!isJoining(machine)) return;
      const { role, pool, version } = machine;
      if (machine.phase === 'Planned') {
        const choice = await chooseImage(dependencies, scope, { role, pool, version });
        await scope.recordStatus(() => choice);
      }
      await withClusterClient(scope, (client) => updateKubeadmConfig(scope, client, version));
    }),

  verifyMachine: joiningStep(dependencies, 'Booting', (clusterScope, machine) =>
    withControlPlane(dependencies, clusterScope, async (scope) => {
      await checkKubeletVersion(scope, machine);
      await applyPoolSettings(scope, machine);
      await awaitHealthy(scope, machine);
      await updateMachine(scope, machine, { phase: 'Joined', since: undefined });
    }),
  ),
});

async function checkKubeletVersion(
  { client, cluster }: ControlPlaneScope,
  machine: Machine,
): Promise<void> {
  const running = kubeletVersionOf(await fetchNode(client, machine));
  if (!running || running === machine.version) return;
  // A build does not check the patch version, so the cluster may have run this kubelet from the start.
  const allNodes = await client.list(nodes);
  const isAlreadyInUse = inService(cluster.status?.machines ?? []).some(
    (peer) =>
      peer.version === machine.version && kubeletVersionOf(nodeOf(peer, allNodes)) === running,
  );
  if (isAlreadyInUse) return;
  throw new Stalled(
    'MachineFailed',
    `machine ${machine.name} joined, but its kubelet is ${running} and not ${machine.version}; correct the image for ${machine.version}, then run "slipway retry"`,
  );
}

async function awaitHealthy(scope: ControlPlaneScope, machine: Machine): Promise<void> {
  const { joinTimeoutSeconds } = policyOf(scope.stored);
  let symptom: string | undefined;
  const poll = async (): Promise<boolean> => {
    symptom = await findSymptom(scope, machine);
    return !symptom;
  };
  await waitFor(poll, {
    signal: scope.signal,
    intervalMs: 5000,
    timeoutMs: joinTimeoutSeconds * 1000,
    onTimeout: () =>
      new Stalled(
        'MachineFailed',
        `machine ${machine.name} joined, but ${symptom} after ${formatDuration(joinTimeoutSeconds)}; check the image and the add-ons, then run "slipway retry"`,
      ),
  });
}

/** Why a new machine cannot take over from an old one yet. */
async function findSymptom(
  scope: ControlPlaneScope,
  machine: Machine,
): Promise<string | undefined> {
  if (machine.role === 'worker') {
    const node = await fetchNode(scope.client, machine);
    return nodeSymptom(node) ?? schedulingSymptom(node);
  }
  const live = await fetchLiveCluster(scope);
  return (
    machineSymptom(machine, live) ??
    schedulingSymptom(nodeOf(machine, live.nodes)) ??
    (live.etcd ? undefined : 'has no etcd that answers')
  );
}
