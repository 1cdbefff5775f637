// Takes a machine out of a cluster that is in use. Each step acts only if status records the machine as leaving.
import { TO_BE_DELETED_TAINT } from '../../../src/api/autoscaler.ts';
import type { Machine } from '../../../src/api/provisioned-cluster.ts';
import { policyOf } from '../../../src/clusters/accounts/operations.ts';
import { mayLeave } from '../../../src/clusters/kubeadm/etcd-quorum.ts';
import { isDiscarded, isJoining } from '../../../src/clusters/maintenance/machines.ts';
import { poolOf } from '../../../src/clusters/pools/groups.ts';
import { withSetback } from '../../../src/clusters/pools/setbacks.ts';
import { Stalled, Superseded } from '../../../src/common/failures.ts';
import { formatDuration } from '../../../src/common/text.ts';
import { pollFor } from '../../../src/common/wait.ts';
import { nodes } from '../../../src/kube/builtin.ts';
import { drain, releaseVolumes, setCordon } from '../../../src/kube/drain.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import { showMachineToAutoscaler } from '../autoscaler-objects/machine-objects.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import { withClusterScope } from '../provisioning/cluster-scope.ts';
import { keepConsoleOutput } from '../provisioning/console-output.ts';
import { withClusterClient } from '../provisioning/credentials.ts';
import {
  machineStep,
  recordedMachine,
  removeFromStatus,
  updateMachine,
  type MachineStep,
} from '../provisioning/machine-steps.ts';
import { checkIfJoined, fetchNode, revokeToken } from '../provisioning/nodes.ts';
import {
  listEtcdMembers,
  removeEtcdMember,
  withControlPlane,
  type ControlPlaneScope,
} from './control-plane.ts';
import { updateKubeadmConfig } from './kubeadm-config.ts';

/** If the drain's time ran out while no Slipway worker was running, evicted Pods still get this long to stop. */
const MIN_DRAIN_SECONDS = 60;

export function retiringActivities(dependencies: ClusterDependencies) {
  /** A step that is skipped if the machine is leaving, but is in none of `phases`. */
  const step = (
    phases: Machine['phase'][],
    work: (scope: ControlPlaneScope, machine: Machine) => Promise<void>,
  ): MachineStep =>
    machineStep(dependencies, async (clusterScope, machine) => {
      if (!machine) return;
      if (machine.phase !== 'Draining' && !isDiscarded(machine)) throw new Superseded();
      if (!phases.includes(machine.phase)) return;
      await withControlPlane(dependencies, clusterScope, (scope) => work(scope, machine));
    });

  return {
    drainMachine: step(['Draining', 'Failed'], drainMachine),

    leaveBalancer: step(['Draining', 'Failed'], leaveBalancer),

    leaveEtcd: step(['Draining', 'Failed'], leaveEtcd),

    removeRetiredMachine: step(['Draining', 'Failed', 'Removing'], async (scope, machine) => {
      if (machine.phase !== 'Removing') {
        // A reset can skip to this step, and a voting member of etcd must never be destroyed.
        await leaveBalancer(scope, machine);
        await leaveEtcd(scope, machine);
        if (machine.unhealthySince) await keepConsoleOutput(scope, machine);
        await updateMachine(scope, machine, { phase: 'Removing' });
      }
      await scope.provider.removeMachine(machine);
    }),

    deleteMachineNode: step(['Removing'], async (scope, machine) => {
      const { client, signal } = scope;
      const node = await fetchNode(client, machine);
      if (node) {
        // Not any earlier, because a machine that only looks dead may still be writing to them.
        await releaseVolumes(client, node, signal);
        await client.delete(nodes, node.metadata);
      }
      if (machine.role === 'master') await updateKubeadmConfig(scope, client);
      await removeFromStatus(scope, machine);
      await showMachineToAutoscaler(scope, machine);
    }),

    /** Marks the machines that never came into service as Failed, and returns their names. A Draining machine returns to service. */
    giveUpOnMachines: (precondition: Precondition, names: string[]): Promise<string[]> =>
      withClusterScope(dependencies, precondition, async (scope) => {
        const machines = names.flatMap((name) => recordedMachine(scope, name) ?? []);
        const failed = machines.filter(
          (machine) => isJoining(machine) || machine.phase === 'Failed',
        );
        for (const machine of failed) await updateMachine(scope, machine, { phase: 'Failed' });
        for (const machine of machines.filter(({ phase }) => phase === 'Draining')) {
          await withClusterClient(scope, (client) =>
            returnToService({ ...scope, client }, machine),
          );
        }
        return failed.map(({ name }) => name);
      }),

    /** Makes the pools of these failed machines wait before they try again. False unless all of them are spot or autoscaled pools. */
    backOffPools: (precondition: Precondition, names: string[], cause: string): Promise<boolean> =>
      withClusterScope(dependencies, precondition, async (scope) => {
        const { cluster, platform } = scope.stored;
        const failed = names.flatMap((name) => recordedMachine(scope, name) ?? []);
        const areElastic = failed.every(
          (machine) =>
            poolOf(cluster.spec, machine)?.autoscale ?? platform.isSpot?.(cluster.spec, machine),
        );
        if (!areElastic || failed.length === 0) return false;
        await scope.recordStatus((status) => withSetback(status, failed, cause, Date.now()));
        return true;
      }),
  };
}

/** Undoes what retiring has done to a Draining machine. The balancer comes first, because the cluster may need it to answer. */
export async function returnToService(
  { provider, client }: Pick<ControlPlaneScope, 'provider' | 'client'>,
  machine: Machine,
): Promise<void> {
  if (machine.role === 'master') await provider.rejoinBalancer?.(machine);
  const node = await fetchNode(client, machine);
  // The autoscaler has cordoned such a Node too, and lifts that itself if it changes its mind.
  if (!node || node.spec?.taints?.some(({ key }) => key === TO_BE_DELETED_TAINT)) return;
  await setCordon(client, node.metadata.name, false);
}

async function drainMachine(scope: ControlPlaneScope, machine: Machine): Promise<void> {
  if (machine.phase === 'Failed') await stopJoining(scope, machine);
  const { client, signal, recordStatus, stored } = scope;
  const node = await fetchNode(client, machine);
  if (!node) return;
  const { drainTimeoutSeconds } = policyOf(stored);
  const spentMs =
    machine.phase === 'Draining' && machine.since ? Date.now() - Date.parse(machine.since) : 0;
  const blockedBy = await drain(client, node.metadata.name, {
    signal,
    intervalMs: 5000,
    timeoutMs: Math.max(
      drainTimeoutSeconds * 1000 - spentMs,
      Math.min(drainTimeoutSeconds, MIN_DRAIN_SECONDS) * 1000,
    ),
    onBlocked: (lastError) => recordStatus(() => ({ lastError })),
  });
  if (!blockedBy) return;
  throw new Stalled(
    'DrainBlocked',
    `machine ${machine.name} was not drained after ${formatDuration(drainTimeoutSeconds)}, so it stays in service. ${blockedBy}; loosen the Pod's disruption budget or delete the Pod, then run "slipway retry"`,
  );
}

/** Waits until a joining master has joined or run out of time. Otherwise it might enter etcd just before it is destroyed. */
async function stopJoining(scope: ControlPlaneScope, machine: Machine): Promise<void> {
  const { client, signal, stored } = scope;
  if (machine.role === 'master' && machine.since) {
    const timeoutMs =
      Date.parse(machine.since) + policyOf(stored).joinTimeoutSeconds * 1000 - Date.now();
    await pollFor(() => checkIfJoined(client, machine), { timeoutMs, intervalMs: 5000, signal });
  }
  await revokeToken(scope, client, machine);
}

async function leaveBalancer(
  { provider, client }: ControlPlaneScope,
  machine: Machine,
): Promise<void> {
  if (machine.role === 'master') await provider.leaveBalancer?.(machine, client);
}

/** If the removal would now cost quorum, the pass ends and the planner is asked again. */
async function leaveEtcd(scope: ControlPlaneScope, { role, nodeName }: Machine): Promise<void> {
  if (role === 'worker') return;
  const members = await listEtcdMembers(scope);
  if (!members) throw new Error('no member of etcd answers');
  const member = members.find(({ name }) => name === nodeName);
  if (!member) return;
  if (!mayLeave(members, nodeName)) throw new Superseded();
  await removeEtcdMember(scope, members, member);
}
