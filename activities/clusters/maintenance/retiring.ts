// Takes a machine out of a cluster that is in use. Each step acts only on one that is recorded as leaving.
import type { Machine } from '../../../src/api/provisioned-cluster.ts';
import { policyOf } from '../../../src/clusters/accounts/operations.ts';
import { mayLeave } from '../../../src/clusters/kubeadm/etcd-quorum.ts';
import { Stalled, Superseded } from '../../../src/common/failures.ts';
import { formatDuration } from '../../../src/common/text.ts';
import { pollFor } from '../../../src/common/wait.ts';
import { nodes } from '../../../src/kube/builtin.ts';
import { drain } from '../../../src/kube/drain.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import {
  hasJoined,
  nodeOf,
  recorded,
  revokeToken,
  strikeOff,
  update,
  type MachineStep,
} from '../provisioning/machine-steps.ts';
import { atSite } from '../provisioning/site.ts';
import { etcdMembers, expel, inside, type Inside } from './etcd.ts';
import { alignKubeadm } from './joining.ts';

/** After an outage of the worker, evicted pods still get a moment to stop. */
const LEAST_DRAIN_SECONDS = 60;

export function retiringActivities(dependencies: ClusterDependencies) {
  const step =
    (
      phases: Machine['phase'][],
      work: (within: Inside, machine: Machine) => Promise<void>,
    ): MachineStep =>
    (precondition, name) =>
      atSite(
        dependencies,
        precondition,
        async (site) => {
          const machine = recorded(site, name);
          if (!machine) return;
          if (!['Draining', 'Failed', 'Removing'].includes(machine.phase)) throw new Superseded();
          if (phases.includes(machine.phase)) {
            await inside(dependencies, site, (within) => work(within, machine));
          }
        },
        name,
      );

  return {
    drainMachine: step(['Draining', 'Failed'], async (within, machine) => {
      if (machine.phase === 'Failed') await stopJoining(within, machine);
      const { client, signal, record, stored } = within;
      const node = await nodeOf(client, machine);
      if (!node) return;
      const { drainTimeoutSeconds } = policyOf(stored);
      const spentMs =
        machine.phase === 'Draining' && machine.since ? Date.now() - Date.parse(machine.since) : 0;
      const obstacle = await drain(client, node.metadata.name, {
        signal,
        intervalMs: 5000,
        timeoutMs: Math.max(
          drainTimeoutSeconds * 1000 - spentMs,
          Math.min(drainTimeoutSeconds, LEAST_DRAIN_SECONDS) * 1000,
        ),
        onBlocked: (lastError) => record(() => ({ lastError })),
      });
      if (!obstacle) return;
      throw new Stalled(
        'DrainBlocked',
        `machine ${machine.name} was not empty after ${formatDuration(drainTimeoutSeconds)}, and stays. ${obstacle}; loosen its budget or delete it, then run "slipway retry"`,
      );
    }),

    leaveEtcd: step(['Draining', 'Failed'], leaveEtcd),

    destroyRetiredMachine: step(['Draining', 'Failed', 'Removing'], async (within, machine) => {
      if (machine.phase !== 'Removing') {
        // Checked again, since a reset can skip to this step: a voter must never be destroyed.
        await leaveEtcd(within, machine);
        await update(within, machine, { phase: 'Removing' });
      }
      await within.provider.removeMachine(machine);
    }),

    forgetMachine: step(['Removing'], async (within, machine) => {
      const { client } = within;
      const node = await nodeOf(client, machine);
      if (node) await client.delete(nodes, node.metadata);
      if (machine.role === 'master') await alignKubeadm(within, client);
      await strikeOff(within, machine);
    }),
  };
}

/** A master that is on its way into etcd is let finish or run out of time, or it might get in just before it is destroyed. */
async function stopJoining(within: Inside, machine: Machine): Promise<void> {
  const { client, signal, stored } = within;
  if (machine.role === 'master' && machine.since) {
    const timeoutMs =
      Date.parse(machine.since) + policyOf(stored).joinTimeoutSeconds * 1000 - Date.now();
    await pollFor(() => hasJoined(client, machine), { timeoutMs, intervalMs: 5000, signal });
  }
  await revokeToken(within, client, machine);
}

/** If it would cost quorum by now, the next move is planned afresh. */
async function leaveEtcd(within: Inside, { role, nodeName }: Machine): Promise<void> {
  if (role === 'worker') return;
  const members = await etcdMembers(within);
  if (!members) throw new Error('no member of etcd answers');
  const member = members.find(({ name }) => name === nodeName);
  if (!member) return;
  if (!mayLeave(members, nodeName)) throw new Superseded();
  await expel(within, members, member);
}
