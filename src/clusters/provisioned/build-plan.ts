// Which machines to create for a cluster that is not built yet. planner.ts decides for a built
// cluster, and adds the named pools.
import type { Machine, MachineRole, ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { machineNameOf, mergeMachines, ordinalOf } from '../maintenance/machines.ts';

type Size = Pick<ProvisionedCluster['spec'], 'clusterName' | 'masterNum' | 'workerNum'>;

/**
 * Adds Planned machines until each role has as many as the spec asks for. The name of a failed
 * machine is never used again, because the cloud would answer its idempotency token with the dead
 * instance.
 */
export function planMachines(
  { clusterName, masterNum, workerNum }: Size,
  known: readonly Machine[],
): Machine[] {
  const recorded = mustRestartControlPlane(known) ? failAllLaunched(known) : known;
  const missing = (role: MachineRole, wanted: number): Machine[] => {
    const peers = recorded.filter((machine) => machine.role === role);
    const next = Math.max(-1, ...peers.map(ordinalOf)) + 1;
    const length = wanted - peers.filter(({ phase }) => phase !== 'Failed').length;
    return Array.from({ length }, (_, index) => ({
      name: machineNameOf(clusterName, { role }, next + index),
      role,
      phase: 'Planned',
    }));
  };
  return mergeMachines(recorded, [
    ...missing('master', masterNum),
    ...missing('worker', workerNum),
  ]);
}

/**
 * A master that failed after others had joined may have left a member in etcd, which would cost
 * quorum or block every later join. Nobody uses the cluster yet, so the build starts again.
 */
function mustRestartControlPlane(machines: readonly Machine[]): boolean {
  const phases = machines.filter(({ role }) => role === 'master').map(({ phase }) => phase);
  return phases.includes('Failed') && phases.includes('Joined');
}

const failAllLaunched = (machines: readonly Machine[]): Machine[] =>
  machines.map((machine) =>
    machine.phase === 'Planned' ? machine : { ...machine, phase: 'Failed' },
  );

/** Whether this machine runs `kubeadm init`. If two did, there would be two clusters. */
export function isInitNode(name: string, machines: readonly Machine[]): boolean {
  const masters = machines.filter(({ role, phase }) => role === 'master' && phase !== 'Failed');
  return masters[0]?.name === name && !masters.some(({ phase }) => phase === 'Joined');
}
